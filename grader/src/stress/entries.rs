//! From sources to suspects, and from their fates to results.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Catch, Lab, Plan, Suspect, hunt};
use crate::content::Source;
use crate::results::{Entry, TestResult, Verdict};
use crate::runner::Fault;

/// The name of a counterexample among an entry's tests. Like a fresh test, it counts for the verdict and not the score.
const TEST: &str = "stress";

/// Hunts for the entries that have a source, and writes down how each fared. The catch's fates are by entry.
pub fn examine(lab: &Lab, entries: &mut [Entry], sources: &[Option<Source>], plan: &Plan) -> Result<Catch> {
    let build = |source: &Option<Source>| source.as_ref().map(|source| Suspect::build(lab.judge, lab.exam, source));
    let (built, warmed) =
        lab.judge.threads.join(|| Vec::from_par_iter(sources.par_iter().map(build)), || lab.warm_up());
    warmed?;
    let (mut suspects, mut places) = (Vec::new(), Vec::new());
    for (place, (entry, built)) in entries.iter_mut().zip(built).enumerate() {
        match built {
            None => {}
            Some(Err(Fault::Rejected(output))) => (entry.verdict, entry.message) = (Verdict::CompileError, output),
            Some(Err(Fault::Judge(cause))) => (entry.verdict, entry.message) = (Verdict::JudgeError, cause),
            Some(Ok(suspect)) => {
                entry.language = Some(suspect.language().to_owned());
                suspects.push(suspect);
                places.push(place);
            }
        }
    }

    let mut catch = hunt(lab, &suspects, plan)?;
    let mut fates: Vec<_> = entries.iter().map(|_| Default::default()).collect();
    for (place, fate) in places.into_iter().zip(catch.fates) {
        ensure!(
            fate.cases_tried > 0 || fate.broken_by.is_some(),
            "the generator made no input that is valid for the group; name another with --group, or raise --time"
        );
        let (entry, found) = (&mut entries[place], fate.broken_by.as_ref().map(|(_, found)| found));
        let (verdict, message) = found.map_or((Verdict::Accepted, ""), |found| (found.verdict, &found.message));
        if !entry.verdict.is_failure() {
            (entry.verdict, entry.message) = (verdict, message.to_owned());
        }
        let jury_message = found.map(|found| found.jury_message.clone()).unwrap_or_default();
        let test = TestResult {
            name: TEST.into(),
            verdict,
            message: message.to_owned(),
            jury_message,
            ..TestResult::default()
        };
        entry.tests.push(test);
        entry.counterexample = found.cloned();
        fates[place] = fate;
    }
    catch.fates = fates;
    Ok(catch)
}
