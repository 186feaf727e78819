//! adjustments.csv: the scores and comments that the coach gives by hand.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::class::{CsvRow, CsvTable};
use crate::config::suggest;
use crate::content::Digest;
use crate::files::familiar;
use crate::text;

pub const HEADINGS: [&str; 5] = ["assignment", "student", "problem", "score", "comment"];
/// Title rows may stand above the headings.
const MAX_TITLE_ROWS: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Adjustments {
    pub path: PathBuf,
    /// For each cell of a row, which of the [`HEADINGS`] it stands under.
    pub columns: Vec<Option<&'static str>>,
    pub rows: Vec<AdjustmentRow>,
}

/// The cells of one row, as they were typed.
#[derive(Clone, Debug)]
pub struct AdjustmentRow {
    pub line: u64,
    pub assignment: String,
    pub student: String,
    pub problem: String,
    pub score: String,
    pub comment: String,
}

/// What the coach does to a score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    Set(f64),
    Add(f64),
}

/// An adjustment as a results folder remembers it, to notice when the work under it changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppliedAdjustment {
    pub student: String,
    /// A comment on the whole assignment has none.
    pub problem: Option<String>,
    pub mark: Option<Mark>,
    pub comment: String,
    /// Stands for the work that the coach had seen when they wrote it.
    pub work: Digest,
}

impl Adjustments {
    /// The file of `--adjustments`, as a results folder records it.
    pub fn read_given(path: Option<&Path>, encoding: Option<&'static Encoding>) -> Result<Self> {
        let Some(path) = path.map(familiar) else { return Ok(Self::default()) };
        let cure = "give --adjustments another file, or an empty one";
        ensure!(path.exists(), "the class was graded with {}, which is gone; {cure}", path.display());
        Self::read(&path, encoding)
    }

    pub(super) fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        if path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            return Ok(Self { path: path.to_owned(), ..Self::default() });
        }
        Self::from_rows(path, CsvTable::read(path, encoding)?.rows)
    }

    pub fn from_rows(path: &Path, mut rows: Vec<CsvRow>) -> Result<Self> {
        let mut adjustments = Self { path: path.to_owned(), ..Self::default() };
        rows.retain(|row| !row.is_blank());
        let at = rows.iter().take(MAX_TITLE_ROWS).position(|row| row.filled() > 1 && row.column("student").is_some());
        let at =
            at.with_context(|| format!("{} has no headings; start it with {}", path.display(), HEADINGS.join(",")))?;
        let heading = &rows[at];
        let columns = HEADINGS.map(|name| heading.column(&format!("{name} {name}s")));
        // A misspelt heading would leave its whole column unread.
        let absent = || HEADINGS.iter().zip(columns).filter(|(_, column)| column.is_none()).map(|(name, _)| *name);
        for column in (0..heading.cells.len()).filter(|column| !columns.contains(&Some(*column))) {
            let cell = heading.cell(column);
            if !cell.is_empty() && absent().next().is_some() {
                let cure = text::nearest(cell, absent()).map_or_else(
                    || format!("beside columns of your own, have all of {}", HEADINGS.join(", ")),
                    |nearest| format!("did you mean `{nearest}`?"),
                );
                return Err(adjustments.error(heading.line, format!("unknown column `{cell}`; {cure}")));
            }
        }

        let heading_of = |column| columns.iter().position(|known| *known == Some(column)).map(|at| HEADINGS[at]);
        adjustments.columns = (0..heading.cells.len()).map(heading_of).collect();
        let [assignment, student, problem, score, comment] = columns;
        for row in rows[at + 1..].iter().filter(|row| row.cells != heading.cells) {
            let id = |column: Option<usize>| column.map_or("", |column| row.id(column)).to_owned();
            let comment =
                comment_of(row, comment, heading.cells.len()).map_err(|why| adjustments.error(row.line, why))?;
            let score = score.map_or("", |column| row.cell(column)).to_owned();
            if !score.is_empty() || !comment.is_empty() {
                let (assignment, student, problem) = (id(assignment), id(student), id(problem));
                adjustments.rows.push(AdjustmentRow { line: row.line, assignment, student, problem, score, comment });
            }
        }
        Ok(adjustments)
    }

    /// The rows of one of the course's assignments, whose ids are `all`. A row that names none is for `unnamed`.
    pub fn of_assignment(&self, id: &str, all: &[&str], unnamed: Option<&str>) -> Result<Self> {
        let mut own = Self { path: self.path.clone(), ..Self::default() };
        for row in &self.rows {
            if self.assignment_of(row, all, unnamed)? == id {
                own.rows.push(row.clone());
            }
        }
        Ok(own)
    }

    /// Which of `all` a row is about.
    pub fn assignment_of<'a>(&self, row: &AdjustmentRow, all: &[&'a str], unnamed: Option<&'a str>) -> Result<&'a str> {
        let typed = row.assignment.as_str();
        let in_any_case = || all.iter().find(|known| known.to_lowercase() == typed.to_lowercase());
        match all.iter().find(|known| **known == typed).or_else(in_any_case) {
            Some(named) => Ok(named),
            None if typed.is_empty() => unnamed
                .or(all.first().copied().filter(|_| all.len() == 1))
                .ok_or_else(|| self.error(row.line, format!("name the assignment: {}", all.join(", ")))),
            None => {
                let cure = suggest(typed, all.iter().copied());
                Err(self.error(row.line, format!("there is no assignment `{typed}`; {cure}")))
            }
        }
    }

    /// For a class that is graded with no assignment, the rows must not be about several.
    pub fn of_plain_class(self) -> Result<Self> {
        let mut named = self.rows.iter().filter(|row| !row.assignment.is_empty());
        if let Some(first) = named.next()
            && let Some(other) = named.find(|row| row.assignment.to_lowercase() != first.assignment.to_lowercase())
        {
            let both = format!("{} and {}", first.assignment, other.assignment);
            return Err(self.error(other.line, format!("the file is about both {both}; name one with --assignment")));
        }
        Ok(self)
    }

    pub fn error(&self, line: u64, message: impl Display) -> Error {
        anyhow!("{}, line {line}: {message}", self.path.display())
    }
}

/// Whoever types the file by hand seldom puts a comment with commas in quotation marks.
fn comment_of(row: &CsvRow, column: Option<usize>, width: usize) -> Result<String> {
    let comment = column.map_or("", |column| row.cell(column));
    let beyond: Vec<_> = (width..row.cells.len()).map(|column| row.cell(column)).collect();
    if (1..=2).contains(&comment.len()) && comment.bytes().all(|byte| byte.is_ascii_digit()) {
        bail!("the comment `{comment}` may be the decimals of the score; write those after a point, as in 72.5");
    }
    if column != Some(width - 1) && beyond.iter().any(|cell| !cell.is_empty()) {
        bail!("the row has more cells than there are headings; put a cell that has a comma in quotation marks");
    }
    let parts: Vec<_> = [comment].into_iter().chain(beyond).filter(|part| !part.is_empty()).collect();
    Ok(parts.join(", ").replace("\r\n", "\n"))
}

impl Mark {
    /// `70`, `72,5` or `70%` sets the score, and `+5` or `-5` changes it. A spreadsheet drops a plus sign, but keeps
    /// `'+5`, `plus 5` and `set 5`.
    pub fn parse(text: &str, max_score: f64) -> Option<Self> {
        let text: String = text.trim_start_matches('\'').to_lowercase().split_whitespace().collect();
        let after = |starts: &[&str]| starts.iter().find_map(|start| text.strip_prefix(start));
        let points = |number: &str| {
            let (number, unit) = number.strip_suffix('%').map_or((number, 1.0), |number| (number, max_score / 100.0));
            // `1,000` is one or a thousand, by the country.
            let is_unclear = number.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
            let is_plain = number.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
            let value: f64 = number.replace(',', ".").parse().ok().filter(|_| is_plain && !is_unclear)?;
            Some(value * unit).filter(|points| *points < 1e12)
        };
        if let Some(number) = after(&["+", "plus"]) {
            points(number).map(Self::Add)
        } else if let Some(number) = after(&["-", "−", "–", "minus"]) {
            points(number).map(|points| Self::Add(-points))
        } else {
            points(after(&["set"]).unwrap_or(&text)).map(Self::Set)
        }
    }
}
