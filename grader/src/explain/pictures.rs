//! Pictures of the inputs that programs failed on.

use std::collections::BTreeMap;

use crate::content::{Blob, Digest};
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem};
use crate::results::SubmissionResult;
use crate::units::Size;

/// A larger picture would weigh down every page that shows it.
const MAX_PICTURE: Size = Size::kib(512);

/// SVG, by the hash of the input that it draws: a test's `input_hash`, or that of a counterexample's text.
pub type Pictures = BTreeMap<Digest, Vec<u8>>;

/// A picture of each input that a page shows. A visualizer that fails costs only its pictures.
pub fn pictures(judge: &Judge, problems: &[PreparedProblem], results: &[SubmissionResult]) -> Result<Pictures, Fault> {
    let mut inputs = BTreeMap::new();
    for prepared in problems.iter().filter(|prepared| prepared.problem.visualizer.is_some()) {
        for result in results.iter().filter(|result| result.problem == prepared.record.id) {
            let failed = result.tests.iter().zip(&prepared.task.cases).filter(|(test, _)| test.failure.is_some());
            let smallest = result.counterexample.iter().map(|found| Blob::from_bytes(found.input.as_bytes()));
            for input in failed.map(|(_, case)| case.input.clone()).chain(smallest) {
                inputs.insert(input.digest(), (prepared, input));
            }
        }
    }
    let draw = |(digest, (prepared, input)): (Digest, (&PreparedProblem, Blob))| {
        let warn = |error: &Fault| judge.warn(format!("{}: a picture is left out: {error:#}", prepared.record.id));
        let picture = judge.jury.draw(&prepared.problem, &input).inspect_err(warn).ok()??;
        Some((digest, Some(picture).filter(|picture| picture.size() <= MAX_PICTURE.0)?.bytes().ok()?))
    };
    Ok(judge.map(inputs, draw)?.into_iter().flatten().collect())
}
