//! A problem's rules in sentences, for students.

use super::markup::{memory, time};
use crate::compare::{Comparison, Mode};
use crate::results::{ProblemRecord, SubmissionResult, TaskKind};

pub fn in_plain_words(problem: &ProblemRecord, result: &SubmissionResult) -> String {
    if problem.kind == TaskKind::OutputOnly {
        return how_it_is_judged(problem);
    }
    let (time, memory) =
        (time(&result.time_limit_ms.unwrap_or(problem.time_limit_ms)), memory(&problem.memory_limit_kib));
    format!("Each test allows {time} and {memory} of memory. {}", how_it_is_judged(problem))
}

pub fn how_it_is_judged(problem: &ProblemRecord) -> String {
    let task = match problem.kind {
        TaskKind::Batch => input_and_output(problem),
        TaskKind::Interactive => return "The program talks to the judge on standard input and output.".to_owned(),
        TaskKind::Calls | TaskKind::UnitTests => {
            return "The tests import the Python file and call its functions.".to_owned();
        }
        TaskKind::OutputOnly => "The outputs are handed in, not a program.".to_owned(),
    };
    match problem.comparison {
        Some(comparison) => format!("{task} {}", what_matters(comparison)),
        None => format!("{task} A program of the judge decides whether an output is right."),
    }
}

fn input_and_output(problem: &ProblemRecord) -> String {
    let [input, output] = [&problem.input_file, &problem.output_file]
        .map(|file| file.as_ref().map(|file| format!("{file} or ")).unwrap_or_default());
    let comma = if input.is_empty() && output.is_empty() { "" } else { "," };
    format!("The program reads {input}standard input{comma} and writes {output}standard output.")
}

fn what_matters(comparison: Comparison) -> String {
    let mut text = String::from(match comparison.mode {
        Mode::Tokens => "Extra spaces and line breaks in the output do not matter.",
        Mode::Lines => "Extra spaces in the output do not matter, but line breaks do.",
        Mode::Exact | Mode::Spacing => "Spaces and line breaks in the output matter.",
        Mode::Unordered => "The words and numbers of the output may come in any order.",
        Mode::Ending => "The output must end with the answer. Prompts and labels before it do not matter.",
        Mode::Pattern => "The whole output must fit the answer, which is a regular expression.",
    });
    if comparison.ignore_case {
        text += " Letter case does not matter.";
    }
    if let Some(tolerance) = comparison.tolerance {
        text += &format!(" Numbers may be slightly off ({tolerance}).");
    }
    text
}
