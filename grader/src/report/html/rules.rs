//! A problem's rules in sentences, for students.
//!
//! Results keep the I/O and the comparison only in the problem's one-line summary, so they are read from that.

use super::markup::{memory, time};
use crate::results::{ProblemRecord, SubmissionResult};

pub fn in_plain_words(problem: &ProblemRecord, entry: &SubmissionResult) -> String {
    let summary = problem.summary.replace(" (default)", "");
    let mut sentences = Vec::new();
    if !summary.contains(", output only") {
        let limit = time(&entry.time_limit_ms.unwrap_or(problem.time_limit_ms));
        sentences.push(format!("Each test allows {limit} and {} of memory.", memory(&problem.memory_limit_kib)));
    }
    sentences.extend(summary.split(", ").filter_map(sentence));
    sentences.dedup();
    sentences.join(" ")
}

fn sentence(part: &str) -> Option<String> {
    if let Some((input, output)) = part.strip_suffix(" or stdin/stdout").and_then(|files| files.split_once('/')) {
        let either = |file: &str, stream: &str| match file {
            "stdin" | "stdout" => stream.to_owned(),
            _ => format!("{file} or {stream}"),
        };
        let (input, output) = (either(input, "standard input"), either(output, "standard output"));
        return Some(format!("The program reads {input}, and writes {output}."));
    }
    let sentence = match part {
        "stdin/stdout" => "The program reads standard input and writes standard output.",
        "output only" => "The outputs are handed in, not a program.",
        "tokens" => "Extra spaces and line breaks in the output do not matter.",
        "lines" => "Extra spaces in the output do not matter, but line breaks do.",
        "exact" | "spacing" => "Spaces and line breaks in the output matter.",
        "unordered" => "The words and numbers of the output may come in any order.",
        "any case" => "Letter case does not matter.",
        _ if part.starts_with("interactive with ") => "The program talks to the judge on standard input and output.",
        _ if part.starts_with("checked by ") => "A program of the judge decides whether an output is right.",
        _ if part.contains("tolerance ") => return Some(format!("Numbers may be slightly off ({part}).")),
        _ => return None,
    };
    Some(sentence.to_owned())
}
