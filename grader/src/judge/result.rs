//! Turns a job's judgement into a submission's result.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;

use super::PreparedProblem;
use super::prepare::unknown_limit;
use crate::content::{Digest, Source};
use crate::engine::{Judgement, Origin, Outcome, Score};
use crate::language::STEM;
use crate::results::{BuildRecord, Failure, GroupRecord, GroupScore, SubmissionResult, TestResult, Verdict};
use crate::text::Clean;
use crate::units::{round, total_score};

/// This much of a failed test's input is kept for reports.
const INPUT_SHOWN: u64 = 1024;

impl PreparedProblem {
    /// The result of a student who submitted nothing.
    pub fn blank_result(&self, student: &str) -> SubmissionResult {
        SubmissionResult {
            student: student.to_owned(),
            problem: self.record.id.clone(),
            max_score: self.record.max_score,
            ..SubmissionResult::default()
        }
    }

    /// Fills in `result` with how `source` did.
    pub fn result(&self, mut result: SubmissionResult, source: &Source, judgement: &Judgement) -> SubmissionResult {
        result.language.clone_from(&judgement.language);
        result.time_limit_ms = judgement.time_factor.map(|factor| round(self.record.time_limit_ms * factor, 3));
        add_origins(&mut result, source, &judgement.origins);
        let score = match &judgement.result {
            Ok(score) => score,
            Err(fault) => {
                let (verdict, message) = fault.verdict();
                let score = (verdict != Verdict::JudgeError).then_some(0.0);
                return SubmissionResult { verdict, score, message: in_own_terms(&message, source), ..result };
            }
        };
        result.tests = self.test_results(score, source);

        let decisive = result.tests.iter().find(|test| test.verdict == Verdict::JudgeError).or(result.first_failure());
        (result.verdict, result.message) = match decisive {
            None => (Verdict::Accepted, String::new()),
            Some(test) if test.message.is_empty() => (test.verdict, test.jury_message.clone()),
            Some(test) => (test.verdict, test.message.clone()),
        };
        if result.verdict == Verdict::JudgeError {
            return result;
        }
        let scores = match &score.groups {
            Ok(scores) => scores,
            Err(refusal) => {
                return SubmissionResult {
                    verdict: Verdict::JudgeError,
                    message: self.blame_checker(refusal),
                    ..result
                };
            }
        };
        result.score = Some(total_score(scores.iter().sum(), self.problem.score_decimals));
        let groups = self.record.groups.iter().zip(scores);
        result.groups = groups
            .map(|(group, score)| GroupScore { name: group.name.clone(), score: round(*score, 6) + 0.0 })
            .collect();
        result
    }

    fn blame_checker(&self, fault: &str) -> String {
        let labels: Vec<&str> = self.task.rules.jury().map(|checker| checker.program.label.as_str()).collect();
        format!("{} failed: {fault}", labels.join(" or "))
    }

    fn test_results(&self, score: &Score, source: &Source) -> Vec<TestResult> {
        let first_failure =
            |group: &GroupRecord| group.tests.iter().copied().find(|&test| score.verdicts[test].is_failure());
        let firsts: BTreeSet<usize> = self.record.groups.iter().filter_map(first_failure).collect();

        let mut results = Vec::with_capacity(score.outcomes.len());
        for (test, record) in self.record.tests.iter().enumerate() {
            let mut result =
                TestResult { name: record.name.clone(), verdict: score.verdicts[test], ..TestResult::default() };
            if let Some(outcome) = &score.outcomes[test] {
                result.time_ms = round(outcome.cpu.as_secs_f64() * 1e3, 2);
                result.memory_kib = outcome.memory >> 10;
                result.message =
                    score.refusals.get(&test).map_or_else(|| outcome.message.clone(), |it| self.blame_checker(it));
                result.jury_message.clone_from(&outcome.jury_message);
                result.output_hash = outcome.evidence.as_ref().and_then(|evidence| evidence.output_hash);
                // A limit that was derived from only some of the solutions is a lower bound: a pass holds, and a TLE may not.
                if let Some(untimed) = self.problem.untimed.as_ref().filter(|_| result.verdict == Verdict::TimeLimit) {
                    (result.verdict, result.message) = (Verdict::JudgeError, unknown_limit(untimed));
                }
                if result.verdict.is_failure() && (record.sample || firsts.contains(&test)) {
                    result.failure = Some(Box::new(self.failure(test, outcome, source)));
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
            stderr: in_own_terms(&evidence.stderr, source),
        }
    }
}

/// Records who built and ran it. On a cluster that may be several workers.
fn add_origins(result: &mut SubmissionResult, source: &Source, origins: &[Arc<Origin>]) {
    let Some(first) = origins.first() else { return };
    let list = |names: BTreeSet<&str>, separator| Vec::from_iter(names).join(separator);
    let workers = list(origins.iter().filter_map(|origin| origin.worker.as_deref()).collect(), ", ");
    result.worker = Some(workers).filter(|names| !names.is_empty());
    result.older_standard.clone_from(&first.older_standard);
    if result.language.is_some() {
        let source_hash = match Vec::from_iter(source.files.values())[..] {
            [only] => only.digest(),
            _ => Digest::of(&source.files),
        };
        let compiler = list(origins.iter().map(|origin| origin.compiler.as_str()).collect(), "; ");
        result.build = Some(BuildRecord { source_hash, compiler, command: first.command.clone() });
    }
}

pub(super) fn in_own_terms(message: &str, source: &Source) -> String {
    crate::content::notebook::name_cells(with_own_name(message, source), source)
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
