//! Submissions that fail only for their prompts or labels.

use std::io;

use crate::compare::Comparison;
use crate::engine::Case;
use crate::text::Clean;

/// The index of an answer that would pass every test although the answers differ, as `not prime` ends with `prime`.
pub fn answer_that_passes_all(comparison: Comparison, cases: &[Case]) -> io::Result<Option<usize>> {
    let Some(longest) = (0..cases.len()).max_by_key(|&index| cases[index].answer.size()) else { return Ok(None) };
    let passes = |output: &Case, test: &Case| {
        let difference = comparison.compare(Clean::new(test.answer.reader()?), Clean::new(output.answer.reader()?))?;
        io::Result::Ok(difference.is_none())
    };
    let mut answers_differ = false;
    for case in cases {
        if !passes(&cases[longest], case)? {
            return Ok(None);
        }
        answers_differ |= !passes(case, &cases[longest])?;
    }
    Ok(answers_differ.then_some(longest))
}
