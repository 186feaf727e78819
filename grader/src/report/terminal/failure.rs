//! The parts that show why something failed.

use super::style::{BAD, FAINT, GOOD, PLAIN, paint};
use crate::compare::{Difference, Excerpts, Side};
use crate::judge::{Speaker, Turn};
use crate::results::Counterexample;
use crate::text::{printable, printable_lines, shorten};

const MAX_LINE_WIDTH: usize = 160;

/// A titled, indented text of at most `max_lines`. Nothing, if the text is empty.
pub fn block(title: &str, text: &str, max_lines: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let text = printable_lines(text);
    let mut block = format!("  {}\n", paint(FAINT, title));
    block.extend(text.lines().take(max_lines).map(|line| format!("    {}\n", shorten(line, MAX_LINE_WIDTH))));
    if text.lines().nth(max_lines).is_some() {
        block += &format!("    {}\n", paint(FAINT, "…"));
    }
    block
}

/// The first line of what was said about a test, and of what was said to the jury alone.
pub fn headline(message: &str, jury_message: &str) -> String {
    let lines = [message, jury_message].into_iter().filter_map(|message| message.lines().next());
    lines.collect::<Vec<_>>().join("; ")
}

/// What a checker said for the jury alone. Whoever runs the grader has the tests, so may see it.
pub fn jury_message(message: &str) -> String {
    block("for the jury", message, 12)
}

pub fn diff(excerpts: &Excerpts) -> String {
    let rows = excerpts.rows();
    let digits = rows.iter().map(|row| row.line.to_string().len()).max().unwrap_or(1);
    // A checker may accept other outputs than the jury's.
    let expected = if excerpts.focus.is_some() { "- expected" } else { "- the jury's answer" };
    let mut diff = format!("  {} {}\n", paint(GOOD, expected), paint(BAD, "+ output"));
    for row in rows {
        let (mark, style) = match row.side {
            Side::Both => (" ", PLAIN),
            Side::Expected => ("-", GOOD),
            Side::Actual => ("+", BAD),
        };
        diff += &format!("    {} {} ", paint(FAINT, &format!("{:digits$}", row.line)), paint(style, mark));
        diff.extend(
            row.spans.iter().map(|span| paint(if span.changed { style.bold().underline() } else { style }, &span.text)),
        );
        diff.push('\n');
    }
    diff
}

pub fn difference(difference: &Difference) -> String {
    format!("{}\n{}", printable(&difference.message), diff(&difference.excerpts))
}

pub fn counterexample(found: &Counterexample) -> String {
    let parts = [("input", &found.input), ("expected", &found.expected), ("output", &found.actual)];
    parts.map(|(title, text)| block(title, text, 40)).concat()
}

pub fn transcript(test: &str, turns: &[Turn]) -> String {
    let mut transcript = format!("\nTranscript of {} (< interactor, > submission)\n", printable(test));
    for Turn { speaker, said, .. } in turns {
        let (mark, style) = if *speaker == Speaker::Interactor { ('<', FAINT) } else { ('>', PLAIN) };
        let said = String::from_utf8_lossy(said);
        transcript.extend(
            said.lines()
                .map(|line| paint(style, &format!("  {mark} {}", shorten(&printable(line), MAX_LINE_WIDTH))) + "\n"),
        );
    }
    transcript
}
