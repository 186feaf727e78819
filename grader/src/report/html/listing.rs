//! Highlighted source code.

use std::fmt::Write;
use std::ops::RangeInclusive;

use askama::filters::Escaper;

use super::Extras;
use super::markup::AsText;
use crate::content::Source;
use crate::content::notebook::{self, CellLine};
use crate::results::{Diagnosis, SubmissionResult};
use crate::syntax::{self, SourceFile, TokenKind};

/// How much of a submission's text a page shows.
const MAX_BYTES: usize = 128 << 10;

pub struct SourceListing {
    pub file: String,
    /// A numbered list of lines; empty if the file is too large to show.
    pub html: String,
    /// Whether the end is left out.
    pub cut: bool,
    /// The text of the line that the diagnosis names, if it is in this file.
    pub faulty_line: Option<String>,
}

pub fn of_submission(result: &SubmissionResult, extras: &Extras) -> Vec<SourceListing> {
    let submitted = extras.submitted(&result.student, &result.problem);
    submitted.map(|submitted| of_source(&submitted.source, result.diagnosis.as_ref())).unwrap_or_default()
}

/// Each file, with the line that the diagnosis names marked.
pub fn of_source(source: &Source, diagnosis: Option<&Diagnosis>) -> Vec<SourceListing> {
    let files = SourceFile::all_of(source);
    let fault = diagnosis.and_then(|diagnosis| {
        let named = |file: &SourceFile| diagnosis.file.as_ref().is_some_and(|name| *name == file.name);
        let (at, line) = (files.iter().position(named).or((files.len() == 1).then_some(0))?, diagnosis.line?);
        let Some(cell) = diagnosis.cell else { return Some((at, line as usize)) };
        Some((at, 1 + notebook::places(&files[at].text).position(|place| place == CellLine { cell, line })?))
    });

    let mut room = MAX_BYTES;
    let mut listings = Vec::new();
    for (at, mut file) in files.into_iter().enumerate() {
        let cut = file.text.len() > room;
        file.text.truncate(file.text.floor_char_boundary(room));
        room -= file.text.len();
        let marked = fault.filter(|(file, _)| *file == at).map(|(_, line)| line);
        let faulty_line = marked.map(|line| lines(&file, line..=line, marked)).filter(|html| !html.is_empty());
        listings.push(SourceListing { html: lines(&file, 1..=usize::MAX, marked), file: file.name, cut, faulty_line });
    }
    let too_large = source.files.iter().filter(|(_, blob)| blob.size() > syntax::MAX_FILE_SIZE.0);
    let named = |name: &String| SourceListing { file: name.clone(), html: String::new(), cut: true, faulty_line: None };
    listings.extend(too_large.map(|(name, _)| named(name)));
    listings
}

/// Some lines of a file, counted from 1; empty if it has none of them.
pub fn lines(file: &SourceFile, shown: RangeInclusive<usize>, marked: Option<usize>) -> String {
    let mut html = String::new();
    let (mut line, mut open) = (1, false);
    // A notebook's lines are numbered anew in each cell.
    let places: Vec<_> = notebook::places(&file.text).collect();
    for token in syntax::tokens(&file.text, file.family) {
        // One-letter elements keep a report of 5,000 sources small. The style sheet gives them their colours.
        let (before, after) = match token.kind {
            TokenKind::Keyword | TokenKind::Directive => ("<b>", "</b>"),
            TokenKind::Type => ("<u>", "</u>"),
            TokenKind::Comment => ("<i>", "</i>"),
            TokenKind::Text => ("<q>", "</q>"),
            TokenKind::Number => ("<s>", "</s>"),
            TokenKind::Space | TokenKind::Name | TokenKind::Symbol => ("", ""),
        };
        for piece in token.text.split_inclusive('\n') {
            if shown.contains(&line) {
                let number = places.get(line - 1).map_or(line, |place| place.line as usize);
                if html.is_empty() {
                    _ = write!(html, "<ol class=\"code\" start=\"{number}\">");
                }
                if !open && number == 0 {
                    html.push_str("<li value=\"0\">");
                } else if !open {
                    html.push_str(if marked == Some(line) { "<li class=\"fault\">" } else { "<li>" });
                }
                html.push_str(before);
                _ = AsText.write_escaped_str(&mut html, piece);
                html.push_str(after);
            }
            open = !piece.ends_with('\n');
            line += usize::from(!open);
        }
        if line > *shown.end() {
            break;
        }
    }
    if html.is_empty() { html } else { html + "</ol>" }
}
