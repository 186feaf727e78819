//! Draws the difference between two excerpts, for any kind of report. It has no say in verdicts.

use std::ops::Range;

use similar::DiffTag;

use super::align::{align, common_ends, pieces};
use super::scan::{is_space, token_length};
use super::{Comparison, Excerpt, Excerpts, Focus, Mode, unordered};
use crate::text;

const CONTEXT_LINES: usize = 2;
const CHANGED_LINES: usize = 4;
/// A row has about this many columns; a long one keeps `LEAD` of them before its first change.
const COLUMNS: usize = 68;
const LEAD: usize = 28;

#[derive(Clone, Debug, PartialEq)]
pub struct DiffRow {
    pub side: Side,
    /// Its number in the answer for [`Side::Expected`], and otherwise in the output.
    pub line: u64,
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Both,
    Expected,
    Actual,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    /// Printable. A changed space is `·` and a changed line end is `↵`.
    pub text: String,
    pub changed: bool,
}

impl Excerpts {
    /// A short diff: the first lines that differ, between a few that agree.
    pub fn rows(&self) -> Vec<DiffRow> {
        let Focus { expected, actual, comparison } = self.focus.unwrap_or_else(|| self.guess_focus());
        let (mut expected, mut actual) = (Pane::new(&self.expected, expected), Pane::new(&self.actual, actual));
        // In these modes the lines of the two texts do not pair up.
        if matches!(comparison.mode, Mode::Unordered | Mode::Ending | Mode::Pattern) {
            match comparison.mode {
                Mode::Ending => [&mut expected, &mut actual].into_iter().for_each(Pane::mark_token),
                Mode::Pattern => actual.mark_token(),
                // A token's partner may lie outside an excerpt.
                _ if !self.expected.whole || !self.actual.whole => {}
                _ => {
                    expected.marks = unordered::surplus(&comparison, expected.text.as_bytes(), actual.text.as_bytes());
                    actual.marks = unordered::surplus(&comparison, actual.text.as_bytes(), expected.text.as_bytes());
                }
            }
            let rows = |pane: &Pane, side| pane.rows(side, pane.first..pane.first + CHANGED_LINES);
            return [rows(&expected, Side::Expected), rows(&actual, Side::Actual)].concat();
        }
        expected.face(&actual);
        actual.face(&expected);

        let (left, right, agreeing) = first_hunk(&comparison, &expected, &actual);
        let is_complete = agreeing > 0 || (self.expected.whole && self.actual.whole);
        mark_changes(&comparison, (&mut expected, left), (&mut actual, right), is_complete);
        let after = actual.first + right;
        let trailing = if left.max(right) <= CHANGED_LINES { agreeing.min(CONTEXT_LINES) } else { 0 };
        [
            actual.rows(Side::Both, actual.first.saturating_sub(CONTEXT_LINES)..actual.first),
            expected.rows(Side::Expected, expected.first..expected.first + left.min(CHANGED_LINES)),
            actual.rows(Side::Actual, actual.first..actual.first + right.min(CHANGED_LINES)),
            actual.rows(Side::Both, after..after + trailing),
        ]
        .concat()
    }

    /// The first tokens that differ.
    fn guess_focus(&self) -> Focus {
        let comparison = Comparison::default();
        let (expected, actual) = (&self.expected.text, &self.actual.text);
        let [left, right] = [expected, actual].map(|text| pieces(comparison.mode, text, 0..text.len()));
        let same = left.iter().zip(&right).take_while(|&(l, r)| expected[l.clone()] == actual[r.clone()]).count();
        let token = |pieces: &[Range<usize>], end| pieces.get(same).cloned().unwrap_or(end..end);
        let (left, right) = (token(&left, expected.len()), token(&right, actual.len()));
        let (shared, _) = common_ends(&expected[left.clone()], &actual[right.clone()]);
        Focus { expected: left.start + shared, actual: right.start + shared, comparison }
    }
}

/// One side of the diff.
struct Pane<'a> {
    text: &'a str,
    first_line: u64,
    /// Each with its line end.
    lines: Vec<Range<usize>>,
    focus: usize,
    /// The index of the first line that differs.
    first: usize,
    marks: Vec<Range<usize>>,
}

impl<'a> Pane<'a> {
    fn new(excerpt: &'a Excerpt, focus: usize) -> Self {
        let (text, focus) = (&excerpt.text[..], excerpt.text.floor_char_boundary(focus));
        let mut end = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            end += line.len();
            end - line.len()..end
        });
        let first = text[..focus].matches('\n').count();
        Self { text, first_line: excerpt.first_line, lines: lines.collect(), focus, first, marks: Vec::new() }
    }

    /// If this text has ended and the other is in the middle of a line, shows this one's last line too.
    fn face(&mut self, other: &Self) {
        let lead = other.lines.get(other.first).map_or("", |line| &other.text[line.start..other.focus]);
        if self.focus == self.text.len() && !lead.trim_ascii().is_empty() {
            self.first = self.text.trim_ascii_end().matches('\n').count();
        }
    }

    /// Marks from the focus to the end of its token.
    fn mark_token(&mut self) {
        self.marks.push(self.focus..self.focus + token_length(&self.text.as_bytes()[self.focus..]));
    }

    /// Where the token starts that the focus is in, or just after.
    fn token_start(&self) -> Option<usize> {
        let length = self.text[..self.focus].bytes().rev().take_while(|&byte| !is_space(byte)).count();
        (length > 0).then(|| self.focus - length)
    }

    /// The lines from the first that differs, as many as it takes to align the few that are shown.
    fn lines_to_align(&self) -> Vec<&'a str> {
        self.lines.iter().skip(self.first).take(3 * CHANGED_LINES).map(|line| &self.text[line.clone()]).collect()
    }

    fn rows(&self, side: Side, indices: Range<usize>) -> Vec<DiffRow> {
        let lines = self.lines.iter().zip(self.first_line..).take(indices.end).skip(indices.start);
        lines.map(|(range, line)| DiffRow { side, line, spans: self.spans(range.clone()) }).collect()
    }

    fn spans(&self, line: Range<usize>) -> Vec<Span> {
        let cells = self.text[line.clone()].char_indices().filter_map(|(offset, character)| {
            let changed = self.marks.iter().any(|mark| mark.contains(&(line.start + offset)));
            let text = match (character, changed) {
                ('\n', false) => return None,
                ('\n', true) => "↵".into(),
                (' ', true) => "·".into(),
                ('\t', false) => " ".into(),
                _ => text::printable(character.encode_utf8(&mut [0; 4])).into_owned(),
            };
            Some(Span { text, changed })
        });
        let mut cells: Vec<_> = cells.collect();
        let centre = if (line.start..=line.end).contains(&self.focus) {
            self.text[line.start..self.focus].chars().count().min(cells.len())
        } else {
            cells.iter().position(|cell| cell.changed).unwrap_or(0)
        };
        narrow(&mut cells, centre);
        let runs = cells.chunk_by(|left, right| left.changed == right.changed);
        runs.map(|run| Span { text: run.iter().map(|cell| &cell.text[..]).collect(), changed: run[0].changed })
            .collect()
    }
}

/// Cuts a row of single characters down to those around `centre`.
fn narrow(cells: &mut Vec<Span>, centre: usize) {
    fn fitting<'a>(cells: impl Iterator<Item = &'a Span>, columns: usize) -> usize {
        let widths = cells.scan(0, |sum, cell| {
            *sum += text::width(&cell.text).max(1);
            Some(*sum)
        });
        widths.take_while(|&sum| sum <= columns).count()
    }
    if fitting(cells.iter(), COLUMNS) == cells.len() {
        return;
    }
    let start = centre - fitting(cells[..centre].iter().rev(), LEAD);
    let end = start + fitting(cells[start..].iter(), COLUMNS);
    let cut = Span { text: "…".into(), changed: false };
    if end < cells.len() {
        cells.splice(end.., [cut.clone()]);
    }
    if start > 0 {
        cells.splice(..start, [cut]);
    }
}

/// How many lines of each side differ from the focus on, and how many then agree.
fn first_hunk(comparison: &Comparison, expected: &Pane, actual: &Pane) -> (usize, usize, usize) {
    let same = |left: &str, right: &str| matches!(comparison.compare(left.as_bytes(), right.as_bytes()), Ok(None));
    let (left, right) = (expected.lines_to_align(), actual.lines_to_align());
    let operations = align(&left, &right, same);
    // Lines with the focus can look alike if the texts are laid out differently.
    let agreement = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal).find_map(|operation| {
        let (old, new) = (operation.old_range(), operation.new_range());
        let skip = usize::from(old.start == 0 && new.start == 0);
        (old.len() > skip).then(|| (old.start + skip, new.start + skip, old.len() - skip))
    });
    agreement.unwrap_or((left.len(), right.len(), 0))
}

/// Marks what differs in the given number of lines of each side.
fn mark_changes<'a>(
    comparison: &Comparison,
    expected: (&mut Pane<'a>, usize),
    actual: (&mut Pane<'a>, usize),
    is_complete: bool,
) {
    let is_inside_token = expected.0.token_start().is_some() && actual.0.token_start().is_some();
    let [(expected, left), (actual, right)] = [expected, actual].map(|(pane, lines)| {
        let start = pane.token_start().filter(|_| is_inside_token).unwrap_or(pane.focus);
        let end = pane.lines.iter().take(pane.first + lines).next_back().map_or(0, |line| line.end);
        let end = if is_complete { end } else { pane.text[..end].trim_end_matches('…').len() };
        let pieces = pieces(comparison.mode, pane.text, start..end.max(start));
        (pane, pieces)
    });
    let old: Vec<_> = left.iter().map(|piece| &expected.text[piece.clone()]).collect();
    let new: Vec<_> = right.iter().map(|piece| &actual.text[piece.clone()]).collect();
    let mut operations = align(&old, &new, |old, new| comparison.same_token(old.as_bytes(), new.as_bytes()));
    // Excerpts are cut at different places, which is no difference.
    if !is_complete && operations.iter().rev().skip(1).any(|operation| operation.tag() != DiffTag::Equal) {
        operations.pop();
    }
    for operation in operations.into_iter().filter(|operation| operation.tag() != DiffTag::Equal) {
        let (mut left, mut right) = (left[operation.old_range()].to_vec(), right[operation.new_range()].to_vec());
        for (left, right) in left.iter_mut().zip(&mut right) {
            let (start, end) = common_ends(&expected.text[left.clone()], &actual.text[right.clone()]);
            (*left, *right) = (left.start + start..left.end - end, right.start + start..right.end - end);
        }
        expected.marks.extend(left);
        actual.marks.extend(right);
    }
}
