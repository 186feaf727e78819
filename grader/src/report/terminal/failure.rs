//! The parts that show why something failed.

use super::style::{BAD, FAINT, GOOD, PLAIN, paint};
use crate::compare::{Difference, Excerpts, Side};
use crate::judge::{Speaker, Turn};
use crate::results::Counterexample;
use crate::text::{printable, printable_lines, shorten};

const WIDEST_LINE: usize = 160;

/// A titled, indented text of at most `most` lines. Nothing, if the text is empty.
pub fn block(title: &str, text: &str, most: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let text = printable_lines(text);
    let mut block = format!("  {}\n", paint(FAINT, title));
    block.extend(text.lines().take(most).map(|line| format!("    {}\n", shorten(line, WIDEST_LINE))));
    if text.lines().nth(most).is_some() {
        block += &format!("    {}\n", paint(FAINT, "…"));
    }
    block
}

pub fn diff(excerpts: &Excerpts) -> String {
    let rows = excerpts.rows();
    let digits = rows.iter().map(|row| row.line.to_string().len()).max().unwrap_or(1);
    let mut diff = format!("  {} {}\n", paint(GOOD, "- expected"), paint(BAD, "+ output"));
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
    for (speaker, said) in turns {
        let (mark, style) = if *speaker == Speaker::Interactor { ('<', FAINT) } else { ('>', PLAIN) };
        let said = String::from_utf8_lossy(said);
        transcript.extend(
            said.lines()
                .map(|line| paint(style, &format!("  {mark} {}", shorten(&printable(line), WIDEST_LINE))) + "\n"),
        );
    }
    transcript
}
