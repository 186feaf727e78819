//! From what a job returned to an entry of the results.

use std::io::Read;

use super::exam::unknown_limit;
use super::standing::Standing;
use super::{Exam, Judged, Outcome};
use crate::content::{Digest, Source};
use crate::language::STEM;
use crate::results::{BuildRecord, Entry, Failure, GroupRecord, GroupScore, TestResult, Verdict};
use crate::text::Clean;
use crate::units::round;

const INPUT_SHOWN: u64 = 1024;

impl Exam {
    /// An entry with no verdict yet: nothing submitted.
    pub fn blank_entry(&self, student: &str) -> Entry {
        Entry {
            student: student.to_owned(),
            problem: self.record.id.clone(),
            max_score: self.record.max_score,
            ..Entry::default()
        }
    }

    /// Fills in `entry` with how `source` did.
    pub fn entry(&self, entry: Entry, source: &Source, judged: Judged) -> Entry {
        let source_hash = match source.files.values().collect::<Vec<_>>()[..] {
            [only] => only.digest(),
            _ => Digest::of(&source.files),
        };
        let mut entry = Entry {
            language: judged.language,
            build: judged.toolchain.map(|(compiler, command)| BuildRecord { source_hash, compiler, command }),
            time_limit_ms: judged.time_factor.map(|factor| round(self.record.time_limit_ms * factor, 3)),
            older_standard: judged.older_standard,
            worker: judged.worker,
            ..entry
        };
        if let Some((verdict, message)) = judged.rejection {
            let score = (verdict != Verdict::JudgeError).then_some(0.0);
            return Entry { verdict, score, message: with_own_name(&message, source), ..entry };
        }

        let mut outcomes = judged.outcomes;
        let standing = Standing::new(&self.task, &self.places, &outcomes);
        for (test, outcome) in outcomes.iter_mut().enumerate() {
            let Some(outcome) = outcome else { continue };
            let fault = standing.fault(test, outcome).map(|fault| self.blame_checker(&fault));
            if let Some(fault) = fault.or_else(|| self.doubt_about_time(outcome)) {
                (outcome.verdict, outcome.message) = (Verdict::JudgeError, fault);
            }
        }
        entry.tests = self.test_results(&outcomes, &standing, source);

        let decisive = entry.tests.iter().find(|test| test.verdict == Verdict::JudgeError).or(entry.first_failure());
        (entry.verdict, entry.message) = match decisive {
            None => (Verdict::Accepted, String::new()),
            Some(test) if test.message.is_empty() => (test.verdict, test.jury_message.clone()),
            Some(test) => (test.verdict, test.message.clone()),
        };
        if entry.verdict == Verdict::JudgeError {
            return entry;
        }
        let scores = standing.scores(&outcomes);
        if let Some(fault) = self.task.groups.iter().zip(&scores).find_map(|(group, &score)| group.refuses_score(score))
        {
            return Entry { verdict: Verdict::JudgeError, message: self.blame_checker(&fault), ..entry };
        }
        let mut total = round(scores.iter().sum(), 6);
        if let Some(decimals) = self.problem.score_decimals {
            // CMS rounds as Python does.
            let unit = 10f64.powi(decimals.min(6).into());
            total = (total * unit).round_ties_even() / unit;
        }
        entry.score = Some(total + 0.0);
        let groups = self.record.groups.iter().zip(scores);
        entry.groups = groups
            .map(|(group, score)| GroupScore { name: group.name.clone(), score: round(score, 6) + 0.0 })
            .collect();
        entry
    }

    fn blame_checker(&self, fault: &str) -> String {
        let labels: Vec<&str> = self.task.rules.jury().map(|checker| checker.program.label.as_str()).collect();
        format!("{} failed: {fault}", labels.join(" or "))
    }

    /// A limit that was derived from only some of the solutions is a lower bound: a pass holds, and a TLE may not.
    fn doubt_about_time(&self, outcome: &Outcome) -> Option<String> {
        self.problem.untimed.as_deref().filter(|_| outcome.verdict == Verdict::TimeLimit).map(unknown_limit)
    }

    fn test_results(&self, outcomes: &[Option<Outcome>], standing: &Standing, source: &Source) -> Vec<TestResult> {
        let verdict =
            |test: usize| outcomes[test].as_ref().map_or(Verdict::Skipped, |it| it.verdict_for(standing.worth(test)));
        let first_failure = |group: &GroupRecord| group.tests.iter().copied().find(|&test| verdict(test).is_failure());
        let firsts: Vec<usize> = self.record.groups.iter().filter_map(first_failure).collect();

        let mut results = Vec::with_capacity(outcomes.len());
        for (test, (outcome, record)) in outcomes.iter().zip(&self.record.tests).enumerate() {
            let mut result = TestResult { name: record.name.clone(), verdict: verdict(test), ..TestResult::default() };
            if let Some(outcome) = outcome {
                result.time_ms = round(outcome.cpu.as_secs_f64() * 1e3, 2);
                result.memory_kib = outcome.memory >> 10;
                result.message.clone_from(&outcome.message);
                result.jury_message.clone_from(&outcome.jury_message);
                result.output_hash = outcome.evidence.as_ref().and_then(|evidence| evidence.output_hash);
                if result.verdict.is_failure() && (record.sample || firsts.contains(&test)) {
                    let mut failure = self.failure(test, outcome, source);
                    if record.sample && self.task.rules.is_dialogue() {
                        keep_for_jury(&mut failure, &mut result.jury_message);
                    }
                    result.failure = Some(Box::new(failure));
                }
            }
            results.push(result);
        }
        results
    }

    fn failure(&self, test: usize, outcome: &Outcome, source: &Source) -> Failure {
        let (input, mut start) = (&self.task.cases[test].input, Vec::new());
        // It is only for show, so an input that has since changed is left out.
        let _ = input.reader().and_then(|reader| Clean::new(reader).take(INPUT_SHOWN).read_to_end(&mut start));
        let evidence = outcome.evidence.as_deref().cloned().unwrap_or_default();
        Failure {
            input: String::from_utf8_lossy(&start).into_owned(),
            input_bytes: if (start.len() as u64) < INPUT_SHOWN { start.len() as u64 } else { input.size() },
            outputs: evidence.outputs,
            stderr: with_own_name(&evidence.stderr, source),
        }
    }
}

/// Students see a sample's failure, but in a dialogue its input and its answer are the jury's secrets.
fn keep_for_jury(failure: &mut Failure, jury_message: &mut String) {
    *jury_message = format!("{jury_message}\nthe input starts: {}", failure.input).trim().to_owned();
    failure.input.clear();
    failure.outputs = None;
}

/// A lone file is built under a standard name, which its author would not know.
fn with_own_name(message: &str, source: &Source) -> String {
    let Some((_, extension)) = source.name().rsplit_once('.').filter(|_| source.files.len() == 1) else {
        return message.to_owned();
    };
    // Some formats have `.C` built as C++.
    let message =
        if extension == "C" { message.replace(&format!("{STEM}.cpp"), source.name()) } else { message.to_owned() };
    message.replace(&format!("{STEM}.{}", extension.to_lowercase()), source.name())
}
