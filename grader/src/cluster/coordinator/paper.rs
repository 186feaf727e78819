//! One distinct program on one task: what is known of it so far, from the cache and from workers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::roster::Needs;
use crate::cache::{Cache, Journal};
use crate::cluster::card::settings;
use crate::content::{Digest, Source};
use crate::judge::{Job, Judge, Judged, Outcome, Task};
use crate::language::Languages;
use crate::problem::Kind;
use crate::results::Verdict;

/// What all the papers of one task share.
pub struct Sheet {
    /// With the language of each of the jury's programs named.
    pub task: Task,
    pub digest: Digest,
    rules_key: Digest,
    case_keys: Vec<Digest>,
    languages: BTreeSet<String>,
}

pub struct Paper {
    pub source: Source,
    pub sheet: Arc<Sheet>,
    pub needs: Needs,
    time_factor: Option<f64>,
    key: Digest,
    outcomes: Vec<Option<Outcome>>,
    rejection: Option<(Verdict, String)>,
    /// Each worker that has had a part in it, with its compiler and command.
    workers: BTreeMap<String, Option<(String, String)>>,
}

/// What one worker found. Tests go by their content, so that it outlasts changes to the others.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub worker: String,
    /// Of the worker's processor and compilers.
    pub kind: Digest,
    pub toolchain: Option<(String, String)>,
    pub rejection: Option<(Verdict, String)>,
    pub outcomes: Vec<(Digest, Outcome)>,
}

pub fn fault(reason: String) -> Judged {
    Judged::rejected(Verdict::JudgeError, reason)
}

/// The distinct papers and, for each job, which is its own or why it has none.
pub fn set(judge: &Judge, jobs: &[Job]) -> (Vec<Paper>, Vec<Result<usize, String>>) {
    let languages = &judge.runner.languages;
    let mut sheets = HashMap::new();
    for Job { task, .. } in jobs {
        sheets.entry(Arc::as_ptr(task).addr()).or_insert_with(|| Sheet::new(task, languages).map(Arc::new));
    }
    let paper = |job: &Job| {
        let sheet = sheets[&Arc::as_ptr(&job.task).addr()].as_ref().map_err(|error| format!("{error:#}"))?;
        Paper::new(job.source.clone(), sheet.clone(), languages).map_err(|error| format!("{error:#}"))
    };
    let all: Vec<_> = judge.threads.install(|| jobs.par_iter().map(paper).collect());

    let (mut papers, mut seats) = (Vec::new(), HashMap::new());
    let seat = |paper: Result<Paper, String>| {
        let paper = paper.inspect_err(|fault| judge.warn(fault.clone()))?;
        Ok(*seats.entry((paper.key, paper.sheet.digest)).or_insert_with(|| {
            papers.push(paper);
            papers.len() - 1
        }))
    };
    let seats = all.into_iter().map(seat).collect();
    (papers, seats)
}

impl Sheet {
    fn new(task: &Task, known: &Languages) -> Result<Self> {
        let (mut task, mut languages) = (task.clone(), BTreeSet::new());
        for source in task.rules.jury_sources() {
            source.language = Some(known.of_source(source)?.to_owned());
            languages.extend(source.language.clone());
        }
        let (rules_key, case_keys) = (Digest::of(&task.rules), task.cases.iter().map(Digest::of).collect());
        Ok(Self { digest: Digest::of(&task), task, rules_key, case_keys, languages })
    }
}

impl Paper {
    fn new(mut source: Source, sheet: Arc<Sheet>, languages: &Languages) -> Result<Self> {
        let staged =
            (!matches!(sheet.task.rules.kind, Kind::OutputOnly)).then(|| languages.stage(&source)).transpose()?;
        source.language = staged.as_ref().map(|staged| staged.language.clone());
        let program = staged.as_ref().map_or_else(|| Digest::of(&source), Digest::of);
        let needs: BTreeSet<_> = sheet.languages.iter().chain(&source.language).cloned().collect();
        let settings: Vec<_> = needs.iter().filter_map(|name| Some(settings(name, languages.get(name)?))).collect();
        Ok(Self {
            time_factor: source.language.as_ref().and_then(|name| languages.get(name)?.time_factor),
            key: Digest::of(&(program, sheet.rules_key, settings)),
            outcomes: vec![None; sheet.task.cases.len()],
            needs: Arc::new(needs),
            rejection: None,
            workers: BTreeMap::new(),
            source,
            sheet,
        })
    }

    pub fn time_limit(&self) -> Duration {
        self.sheet.task.rules.limits.time.mul_f64(self.time_factor.unwrap_or(1.0))
    }

    /// Takes in what earlier commands learnt, from these kinds of worker; or from any, if no kind is named.
    pub fn recall(&mut self, cache: &Cache, kinds: &BTreeSet<Digest>) {
        let mut findings = BTreeMap::from_iter(self.journal(cache).read());
        findings.retain(|_, finding| kinds.is_empty() || kinds.contains(&finding.kind));
        let mut known = HashMap::new();
        for (index, finding) in findings.values().enumerate() {
            known.extend(finding.outcomes.iter().map(|(case, outcome)| (case, (index, outcome))));
        }
        let mut is_used: Vec<_> = findings.values().map(|finding| finding.rejection.is_some()).collect();
        for (outcome, case) in self.outcomes.iter_mut().zip(&self.sheet.case_keys) {
            if let Some(&(index, known)) = known.get(case) {
                (*outcome, is_used[index]) = (Some(known.clone()), true);
            }
        }
        findings.values().zip(is_used).filter(|(_, is_used)| *is_used).for_each(|(finding, _)| self.credit(finding));
    }

    /// Takes in a worker's outcomes for these tests, and keeps all but the judge's own failures.
    pub fn record(&mut self, cache: &Cache, worker: String, kind: Digest, tests: &[usize], judged: Judged) {
        let Judged { toolchain, rejection, outcomes, .. } = judged;
        if rejection.is_none() && outcomes.iter().all(Option::is_none) {
            return;
        }
        let mut finding = Finding { worker, kind, toolchain, rejection, outcomes: Vec::new() };
        for (&test, outcome) in tests.iter().zip(outcomes).filter(|_| finding.rejection.is_none()) {
            let lasting = outcome.clone().filter(|outcome| outcome.verdict != Verdict::JudgeError);
            finding.outcomes.extend(lasting.map(|outcome| (self.sheet.case_keys[test], outcome)));
            self.outcomes[test] = outcome;
        }
        self.credit(&finding);
        if finding.rejection.as_ref().is_none_or(|(verdict, _)| *verdict != Verdict::JudgeError) {
            self.journal(cache).put(Digest::of(&finding), &finding);
        }
    }

    pub fn give_up(&mut self, reason: String) {
        self.rejection.get_or_insert((Verdict::JudgeError, reason));
    }

    /// Whether no worker has said anything of it.
    pub fn is_blank(&self) -> bool {
        self.workers.is_empty()
    }

    /// Those of these tests that are yet to be run.
    pub fn wanted(&self, tests: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut open: Vec<_> =
            tests.into_iter().filter(|&test| self.rejection.is_none() && self.outcomes[test].is_none()).collect();
        if !open.is_empty() {
            let needed = self.sheet.task.needed(&self.outcomes);
            open.retain(|&test| needed[test]);
        }
        open
    }

    pub fn finish(self) -> Judged {
        let needed = self.sheet.task.needed(&self.outcomes);
        let toolchains: BTreeMap<_, _> = self.workers.values().flatten().cloned().collect();
        let compilers = toolchains.keys().cloned().collect::<Vec<_>>().join("; ");
        Judged {
            language: self.source.language,
            toolchain: toolchains.into_values().next().map(|command| (compilers, command)),
            older_standard: None,
            time_factor: self.time_factor,
            rejection: self.rejection,
            outcomes: self
                .outcomes
                .into_iter()
                .zip(needed)
                .map(|(outcome, needed)| outcome.filter(|_| needed))
                .collect(),
            worker: Some(self.workers.into_keys().collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty()),
        }
    }

    fn credit(&mut self, finding: &Finding) {
        self.workers.insert(finding.worker.clone(), finding.toolchain.clone());
        self.rejection = self.rejection.take().or(finding.rejection.clone());
    }

    fn journal<'c>(&self, cache: &'c Cache) -> Journal<'c, Finding> {
        cache.journal("findings", &self.key)
    }
}
