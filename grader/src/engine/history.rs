//! What the cache knows of one job. Each result is added as it comes, so an interrupted command loses nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::judging::Judging;
use super::{Job, Machines, Origin, Outcome};
use crate::cache::{Cache, Journal};
use crate::content::Digest;
use crate::fault::Fault;
use crate::results::Verdict;

/// A stall that spoilt a confirmation is taken to be over after this long.
const STALL_TIME: Duration = Duration::from_secs(5);

pub struct History {
    journal: Journal<HistoryRecord>,
    /// The origins that the journal has.
    origins: HashSet<u64>,
}

/// An origin is written once, and the records after it name it by a short hash. Tests go by their content, so their
/// outcomes outlast changes to the other tests.
#[derive(Serialize, Deserialize)]
enum HistoryRecord {
    Origin(Origin),
    Outcome { origin: u64, case: Digest, outcome: Outcome, time: SystemTime },
    CompileError { origin: u64, output: String },
}

impl History {
    pub fn new(cache: &Cache, job: &Job) -> Self {
        Self { journal: cache.journal("outcomes", &job.key), origins: HashSet::new() }
    }

    /// Tells a judging what these machines have found before.
    pub fn recall(&mut self, machines: &Machines, judging: &mut Judging, now: SystemTime) {
        let (mut trusted, mut outcomes) = (HashMap::new(), HashMap::new());
        let mut confirmations: HashMap<Digest, Vec<SystemTime>> = HashMap::new();
        for record in self.journal.read() {
            match record {
                HistoryRecord::Origin(origin) => {
                    let hash = Digest::of(&origin).short();
                    self.origins.insert(hash);
                    if machines.include(&origin) {
                        trusted.insert(hash, Arc::new(origin));
                    }
                }
                HistoryRecord::Outcome { origin, case, outcome, time } if trusted.contains_key(&origin) => {
                    if outcome.verdict == Verdict::TimeLimit && outcome.ran_alone {
                        confirmations.entry(case).or_default().push(time);
                    }
                    outcomes.insert(case, (origin, outcome));
                }
                HistoryRecord::CompileError { origin, output } if trusted.contains_key(&origin) => {
                    judging.credit(&trusted[&origin]);
                    return judging.reject(Fault::Compile(output));
                }
                _ => {}
            }
        }

        // The engine can hold back only its own work. If something else stalls the machine, a program finishes no test
        // at all, not even alone. Such a zero must not last, so it is confirmed once more, at a later time.
        let may_have_stalled = matches!(machines, Machines::This(_))
            && outcomes.values().all(|(_, outcome)| outcome.verdict == Verdict::TimeLimit);
        let task = judging.job().task.clone();
        for (test, case) in task.case_keys.iter().enumerate() {
            let Some((origin, mut outcome)) = outcomes.remove(case) else { continue };
            if may_have_stalled && let Some([only]) = confirmations.get(case).map(Vec::as_slice) {
                outcome.ran_alone &= now < *only + STALL_TIME;
            }
            judging.credit(&trusted[&origin]);
            judging.record(test, outcome);
        }
    }

    /// The judge's own failure may pass, so it is never kept.
    pub fn save(&mut self, origin: &Origin, case: Digest, outcome: &Outcome) {
        if outcome.verdict != Verdict::JudgeError {
            let origin = self.introduce(origin);
            self.journal.put(&HistoryRecord::Outcome {
                origin,
                case,
                outcome: outcome.clone(),
                time: SystemTime::now(),
            });
        }
    }

    pub fn save_fault(&mut self, origin: &Origin, fault: &Fault) {
        if let Fault::Compile(output) = fault {
            let origin = self.introduce(origin);
            self.journal.put(&HistoryRecord::CompileError { origin, output: output.clone() });
        }
    }

    /// Until the next result. A large class has more jobs than a process may have open files.
    pub fn close(&mut self) {
        self.journal.close();
    }

    fn introduce(&mut self, origin: &Origin) -> u64 {
        let hash = Digest::of(origin).short();
        if self.origins.insert(hash) {
            self.journal.put(&HistoryRecord::Origin(origin.clone()));
        }
        hash
    }
}
