//! Columns that line up, whatever script the text is in.

use anstyle::Style;

use super::style::{PLAIN, paint};
use crate::results::Verdict;
use crate::text::{printable, width};

#[derive(Clone)]
pub struct Cell {
    text: String,
    style: Style,
    to_the_right: bool,
}

impl Cell {
    pub fn left(text: &str) -> Self {
        Self { text: printable(text).into_owned(), style: PLAIN, to_the_right: false }
    }

    pub fn right(text: &str) -> Self {
        Self { to_the_right: true, ..Self::left(text) }
    }

    pub fn verdict(verdict: Verdict) -> Self {
        Self::left(verdict.code()).styled(super::style::of(verdict))
    }

    pub fn width(&self) -> usize {
        width(&self.text)
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }
}

/// The width of each column's widest cell.
pub fn widths(rows: &[Vec<Cell>]) -> Vec<usize> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (cell, widest) in row.iter().zip(&mut widths) {
            *widest = cell.width().max(*widest);
        }
    }
    widths
}

/// The table, with `indent` spaces before it and `gap` spaces between its columns.
pub fn render(rows: &[Vec<Cell>], indent: usize, gap: usize) -> String {
    let (widths, mut table) = (widths(rows), String::new());
    for row in rows {
        // Spaces are owed until something follows them, so that no line ends in any.
        let mut owed = indent;
        for (cell, widest) in row.iter().zip(&widths) {
            let spare = widest - cell.width();
            let (before, after) = if cell.to_the_right { (spare, 0) } else { (0, spare) };
            owed += before;
            if !cell.text.is_empty() {
                table.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
                table += &paint(cell.style, &cell.text);
            }
            owed += after + gap;
        }
        table.push('\n');
    }
    table
}

/// The rows of as many tables as these columns need within `room`, two spaces apart. Each starts with `first`.
pub fn side_by_side(first: &[Cell], rest: &[Vec<Cell>], room: usize) -> Vec<Vec<Vec<Cell>>> {
    let width = |column: &[Cell]| column.iter().map(Cell::width).max().unwrap_or(0) + 2;
    let (mut tables, mut rest) = (Vec::new(), rest.iter().peekable());
    while let Some(next) = rest.next() {
        let (mut shown, mut used) = (vec![first, next], width(first) + width(next));
        while let Some(next) = rest.next_if(|next| used + width(next) <= room) {
            used += width(next);
            shown.push(next);
        }
        tables.push((0..first.len()).map(|row| shown.iter().map(|column| column[row].clone()).collect()).collect());
    }
    tables
}
