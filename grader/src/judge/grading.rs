//! Judges any number of submissions, and returns their entries.

use std::sync::Arc;

use anyhow::Result;

use super::{Exam, Job, Judge, Judged, Pool};
use crate::content::Source;
use crate::problem::{Kind, Problem, read_capital_c_as_cpp};
use crate::results::{Entry, Verdict};
use crate::runner::Build;

pub struct Submission<'exam> {
    pub exam: &'exam Exam,
    /// [`Exam::blank_entry`], with whatever is known already.
    pub entry: Entry,
    /// An error says why it cannot be judged, and makes it JE.
    pub source: Result<Source, String>,
}

impl Judge {
    /// Builds a source ahead of need, if no preparation could speed that up. Any fault shows when it is judged.
    pub fn warm_up(&self, source: &Source) {
        let worth_it = |build: &Arc<Build>| self.runner.needs_compiler(build) && !build.gains_from_preparation();
        if let Some(build) = self.runner.plan(source).ok().filter(worth_it) {
            let _ = self.runner.build(&build);
        }
    }

    pub fn grade(&self, pool: &dyn Pool, submissions: Vec<Submission>) -> Result<Vec<Entry>> {
        let job = |Submission { exam, source, .. }: &Submission| {
            let source = self.dress(&exam.problem, source.as_ref().map_err(|reason| anyhow::anyhow!("{reason}"))?)?;
            anyhow::Ok(Job { source, task: exam.task.clone() })
        };
        let (mut jobs, mut faults) = (Vec::new(), Vec::new());
        for submission in &submissions {
            faults.push(job(submission).map(|job| jobs.push(job)).err());
        }
        let mut executed = pool.execute(&jobs)?.into_iter();
        let entry = |(submission, fault): (Submission, Option<anyhow::Error>)| {
            let judged = match fault {
                Some(fault) => Judged::rejected(Verdict::JudgeError, format!("{fault:#}")),
                None => executed.next().expect("a pool returns one result for each job"),
            };
            submission.exam.entry(submission.entry, &submission.source.unwrap_or_default(), judged)
        };
        Ok(submissions.into_iter().zip(faults).map(entry).collect())
    }

    /// A submission with its language and its macros named, and with the jury's harness for that language if there is one.
    pub fn dress(&self, problem: &Problem, source: &Source) -> Result<Source> {
        let mut source = source.clone();
        if matches!(problem.rules.kind, Kind::OutputOnly) {
            return Ok(source);
        }
        source.macros.clone_from(&problem.macros);
        if problem.capital_c_is_cpp {
            read_capital_c_as_cpp(&mut source);
        }
        let language = self.runner.languages.of_source(&source)?;
        source.language = Some(language.to_owned());
        let Some(harness) = problem.harnesses.get(language).or(problem.harnesses.get("")) else { return Ok(source) };
        if let (Some(stem), Some(entry)) = (&harness.submission_stem, &mut source.entry) {
            let name = entry.rsplit_once('.').map_or(stem.clone(), |(_, extension)| format!("{stem}.{extension}"));
            let file = source.files.remove(&std::mem::replace(entry, name));
            source.files.extend(file.map(|file| (entry.clone(), file)));
        }
        source.files.extend(harness.files.clone());
        source.entry = harness.entry.clone().or(source.entry);
        Ok(source)
    }
}
