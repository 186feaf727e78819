//! The examples in a statement, against the sample tests.

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::problem_check::ProblemCheck;
use super::report::{Finding, Level, Topic};
use crate::compare::{Comparison, Mode};
use crate::content::Blob;
use crate::engine::{Case, Task};
use crate::files;
use crate::results::Verdict;

/// The words that a caption such as `Sample Input 1` may be made of, beside numbers and `input` or `output`.
const EXAMPLE_WORDS: [&str; 4] = ["example", "examples", "sample", "samples"];

#[derive(Debug, PartialEq)]
struct Block {
    line: usize,
    text: String,
}

#[derive(Debug, PartialEq)]
struct Example {
    input: Block,
    output: Option<Block>,
}

impl ProblemCheck<'_> {
    pub fn check_examples(self, task: &Task) -> Result<Vec<Finding>> {
        let Some(path) = &self.problem.statement else { return Ok(Vec::new()) };
        let has_no_outputs = self.problem.rules.is_dialogue() || self.problem.rules.kind.is_exercise();
        if has_no_outputs || path.extension().is_none_or(|extension| extension != "md") {
            return Ok(Vec::new());
        }
        let evaluator = self.judge.evaluator(&task.rules)?;
        let samples: Vec<_> = self.problem.tests.iter().zip(&task.cases).filter(|(test, _)| test.sample).collect();
        let by_lines = Comparison { mode: Mode::Lines, ..Comparison::default() };
        let difference = |case: &Case, block: &Block| {
            anyhow::Ok(by_lines.compare(evaluator.text(case.input.reader()?), evaluator.text(block.text.as_bytes()))?)
        };
        let at = |level: Level, block: &Block, message: String| Finding {
            line: Some(block.line),
            ..level.finding(Topic::Statement, path, message)
        };

        let mut findings = Vec::new();
        for (index, Example { input, output }) in examples(&files::read_text(path)?).iter().enumerate() {
            let same = samples.iter().find(|(_, case)| matches!(difference(case, input), Ok(None)));
            match (same, samples.get(index).or(samples.last())) {
                (Some((test, case)), _) => {
                    let Some(output) = output else { continue };
                    let text = Blob::from_bytes(output.text.as_bytes());
                    let outcome = self.judge.in_slot(|| evaluator.judge_text(case, &text))??;
                    if outcome.verdict != Verdict::Accepted {
                        let message =
                            format!("this output differs from that of {}\n{}", test.name, outcome.full_message());
                        let outputs = outcome.evidence.and_then(|evidence| evidence.outputs);
                        findings.push(at(Level::Failure, output, message).with_outputs(outputs));
                    }
                }
                (None, Some((test, case))) => {
                    let found = difference(case, input)?.unwrap_or_default();
                    let message = format!("no sample has this input; it differs from {}\n{}", test.name, found.message);
                    findings.push(at(Level::Failure, input, message).with_outputs(Some(found.excerpts)));
                }
                (None, None) => {
                    let message = "this example is not checked: there are no tests in sample/".to_owned();
                    findings.push(at(Level::Warning, input, message));
                }
            }
        }
        Ok(findings)
    }
}

/// The code blocks that are marked `input` and `output`, or that follow a caption which says so.
fn examples(markdown: &str) -> Vec<Example> {
    let markdown = markdown.replace("\r\n", "\n").replace('\r', "\n");
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', markdown.as_bytes()).collect();
    let (mut examples, mut text, mut caption) = (Vec::<Example>::new(), String::new(), Vec::new());
    // The level of the heading that opened a section of examples. Elsewhere, `Input` heads a description.
    let (mut section, mut mark): (Option<HeadingLevel>, Vec<String>) = Default::default();
    let says_example = |words: &[String]| words.iter().any(|word| EXAMPLE_WORDS.contains(&word.as_str()));
    for (event, range) in Parser::new(&markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::Paragraph) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Paragraph) => caption = words(&text),
            Event::End(TagEnd::Heading(level)) => {
                caption = words(&text);
                section = section.filter(|opened| *opened < level).or(says_example(&caption).then_some(level));
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                mark = if let CodeBlockKind::Fenced(info) = kind { words(&info) } else { Vec::new() };
                text.clear();
            }
            Event::End(TagEnd::CodeBlock) => {
                let caption = std::mem::take(&mut caption);
                let captioned = role(&caption).filter(|_| section.is_some() || says_example(&caption));
                let line = line_ends.partition_point(|&end| end < range.start) + 1;
                let block = Block { line, text: std::mem::take(&mut text) };
                match (role(&mark).or(captioned), examples.last_mut()) {
                    (Some("input"), _) => examples.push(Example { input: block, output: None }),
                    (Some("output"), Some(Example { output: output @ None, .. })) => *output = Some(block),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    examples.retain(|example| !example.input.text.is_empty());
    examples
}

fn words(text: &str) -> Vec<String> {
    text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The one word that is left of a label such as `Sample Input 1`.
fn role(words: &[String]) -> Option<&str> {
    let mut rest = words.iter().map(String::as_str).filter(|word| !EXAMPLE_WORDS.contains(word));
    rest.next().filter(|word| ["input", "output"].contains(word) && rest.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_are_found_however_they_are_labelled() {
        for markdown in [
            "```input\n1 2\n```\n\n```output\n3\n```\n",
            "~~~ Input\r\n1 2\r\n~~~\r\nSo:\r\n~~~OUTPUT\r\n3\r\n~~~",
            "## Input\n```\nA B\n```\n## Sample Input 1\n```\n1 2\n```\n## Sample Output 1\n```text\n3\n```\n",
            "## Examples\n**Input:**\n\n    1 2\n\n### Output\n```\n3\n```\n## Input\n```\nA B\n```\n",
        ] {
            let found = examples(markdown);
            let texts: Vec<_> = found.iter().map(|it| (&*it.input.text, &*it.output.as_ref().unwrap().text)).collect();
            assert_eq!(texts, [("1 2\n", "3\n")], "{markdown}");
        }
    }

    #[test]
    fn other_code_is_no_example() {
        assert_eq!(examples("## Example\nThe input is read like this:\n```cpp\ncin >> n;\n```\n"), []);
    }
}
