//! From what a job returned to an entry of the results.

use std::io::Read;

use super::standing::Standing;
use super::{Exam, Judged, Outcome};
use crate::content::{Digest, Source};
use crate::language::STEM;
use crate::results::{BuildRecord, Entry, Failure, GroupScore, TestResult, Verdict};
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

        let standing = Standing::new(&self.task, &self.places, &judged.outcomes);
        let scores = standing.scores(&judged.outcomes);
        let failed = |test: &usize| {
            judged.outcomes[*test]
                .as_ref()
                .is_some_and(|outcome| outcome.verdict_for(standing.worth(*test)).is_failure())
        };
        let firsts: Vec<usize> =
            self.record.groups.iter().filter_map(|group| group.tests.iter().copied().find(failed)).collect();
        for (test, (outcome, record)) in judged.outcomes.iter().zip(&self.record.tests).enumerate() {
            let skipped = TestResult { name: record.name.clone(), verdict: Verdict::Skipped, ..TestResult::default() };
            entry.tests.push(outcome.as_ref().map_or(skipped.clone(), |outcome| {
                TestResult {
                    verdict: outcome.verdict_for(standing.worth(test)),
                    time_ms: round(outcome.cpu.as_secs_f64() * 1e3, 2),
                    memory_kib: outcome.memory >> 10,
                    message: outcome.message.clone(),
                    failure: (failed(&test) && (record.sample || firsts.contains(&test)))
                        .then(|| Box::new(self.failure(test, outcome, source))),
                    output_hash: outcome.evidence.as_ref().and_then(|evidence| evidence.output_hash),
                    ..skipped
                }
            }));
        }

        let decisive = entry.tests.iter().find(|test| test.verdict == Verdict::JudgeError).or(entry.first_failure());
        (entry.verdict, entry.message) =
            decisive.map_or((Verdict::Accepted, String::new()), |test| (test.verdict, test.message.clone()));
        if entry.verdict != Verdict::JudgeError {
            entry.score = Some(round(scores.iter().sum(), 6) + 0.0);
            let groups = self.record.groups.iter().zip(scores);
            entry.groups = groups
                .map(|(group, score)| GroupScore { name: group.name.clone(), score: round(score, 6) + 0.0 })
                .collect();
        }
        entry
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

/// A lone file is built under a standard name, which its author would not know.
fn with_own_name(message: &str, source: &Source) -> String {
    match source.name().rsplit_once('.').filter(|_| source.files.len() == 1) {
        Some((_, extension)) => message.replace(&format!("{STEM}.{}", extension.to_lowercase()), source.name()),
        None => message.to_owned(),
    }
}
