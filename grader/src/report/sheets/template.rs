//! Finds the students and the grade columns in a Moodle worksheet or a Canvas export.
//!
//! Headings are in the teacher's language, so the shape of the cells decides.

use anyhow::{Context, Result, bail};

use super::worksheet::WorksheetColumns;
use crate::class::{CsvRow, CsvTable, Person};

pub struct Template {
    format: GradebookFormat,
    /// Indices into the table's rows.
    pub students: Vec<usize>,
    pub columns: Vec<GradeColumn>,
    /// The columns that say who a row is, beside its id and its name.
    details: Vec<usize>,
    /// Moodle's column "Grade can be changed".
    can_change: Option<usize>,
    /// Canvas has none of these.
    pub worksheet: WorksheetColumns,
}

/// "No" in lower case, from the string `no` of Moodle's language packs. None of these is a pack's word for "Yes".
/// A word that is missing costs only a note: Moodle skips a locked row whatever it holds.
const NO: &str = "'ikai,ei,ez,hayır,hindi,jo,kao,không,kāo,leai,na,ne,nee,nei,nein,nej,nem,nie,no,non,nu,não,níl/ní hea,\
    nē,nōn,tidak,yo'q,όχι,жоқ,не,нет,ні,үгүй,ոչ,לא,خیر,لا,ނޫން,नहीं,नाही,ના,இல்லை,ಬೇಡ,නැත,ไม่,མེན,არა,ទេ,否,いいえ,아니오";

enum GradebookFormat {
    Moodle { id: usize, name: usize },
    Canvas { id: usize },
}

/// Where the grades of one assignment go.
pub struct GradeColumn {
    pub index: usize,
    pub title: String,
    /// As it is written, with the file's own decimal mark.
    pub maximum: String,
}

impl Template {
    pub fn find(table: &CsvTable) -> Result<Self> {
        let headings = || (0..table.rows.len().min(20)).filter(|at| table.rows[*at].cells.len() > 2);
        let canvas = headings().find_map(|at| Self::canvas(table, at));
        canvas.map(Ok).or_else(|| Self::moodle(table)).context(
            "it is neither Moodle's grading worksheet (the assignment's \"Download grading worksheet\") \
             nor Canvas's gradebook export, with its columns in their order",
        )?
    }

    /// The first column is `Participant 657755`. The grade comes right before the maximum, which every row repeats.
    fn moodle(table: &CsvTable) -> Option<Result<Self>> {
        let find = |heading| table.rows.iter().take(20).find_map(|row| row.column(heading));
        let (id, name) = (find("identifier").unwrap_or(0), find("fullname").unwrap_or(1));
        let is_student = |row: &CsvRow| participant(row.cell(id)).is_some() && row.filled() > 1;
        let students: Vec<_> = (0..table.rows.len()).filter(|at| is_student(&table.rows[*at])).collect();
        let heading = table.rows[..*students.first()?].iter().rfind(|row| row.filled() > 2)?;
        let rows = || students.iter().map(|at| &table.rows[*at]);
        let maximum = |column| table.rows[students[0]].cell(column);
        let odd_row = |column| {
            rows().find(|row| {
                number(row.cell(column)).is_none_or(|max| max <= 0.0 || Some(max) != number(maximum(column)))
            })
        };
        let is_grade =
            |column| rows().all(|row| matches!(row.cell(column), "" | "-") || number(row.cell(column)).is_some());
        let shaped = || (3..heading.cells.len()).rfind(|column| odd_row(*column).is_none() && is_grade(column - 1));
        let template = || {
            let found = find("grade").zip(find("maximumgrade"));
            let found = found.or_else(|| shaped().filter(|_| find("scale").is_none()).map(|max| (max - 1, max)));
            let (index, max) =
                found.context("no column holds the maximum grade; in Moodle, set the grade's type to \"Point\"")?;
            if let Some(row) = odd_row(max) {
                bail!("line {}: {:?} is not the maximum grade; download it again", row.line, row.cell(max));
            }
            let named = ["emailaddress", "idnumber", "username", "group"].into_iter().filter_map(find);
            Ok(Self {
                format: GradebookFormat::Moodle { id, name },
                columns: vec![GradeColumn { index, title: heading.cell(index).into(), maximum: maximum(max).into() }],
                details: if id == 0 { (2..index).collect() } else { named.collect() },
                students: students.clone(),
                worksheet: WorksheetColumns::find(heading, &Vec::from_iter(rows()), max),
                // It follows the maximum, or the state of the marking workflow after that.
                can_change: find("gradecanbechanged")
                    .or_else(|| (max + 1..=max + 2).find(|column| rows().any(|row| is_no(row.cell(*column))))),
            })
        };
        Some(template())
    }

    /// Assignments are `Title (98765)`. Their maximums are in a row without an id, above the students.
    fn canvas(table: &CsvTable, at: usize) -> Option<Self> {
        let heading = &table.rows[at];
        let is_assignment = |column: &usize| {
            let id = heading.cell(*column).strip_suffix(')').and_then(|title| title.rsplit_once('('));
            id.is_some_and(|(_, id)| id.parse::<u64>().is_ok())
        };
        let assignments: Vec<_> = (2..heading.cells.len()).filter(is_assignment).collect();
        let first = *assignments.first()?;
        let below = || (at + 1..table.rows.len()).map(|at| (at, &table.rows[at]));
        let has_id = |row: &CsvRow, column| row.id(column).parse::<u64>().is_ok();
        let id =
            heading.column("id").or_else(|| (1..first).find(|column| below().any(|(_, row)| has_id(row, *column))))?;
        let is_points =
            |row: &&CsvRow| row.cell(id).is_empty() && assignments.iter().any(|at| number(row.cell(*at)).is_some());
        let points = below().map(|(_, row)| row).filter(is_points).min_by_key(|row| row.cell(0) != "Points Possible");
        let column = |index: &usize| GradeColumn {
            index: *index,
            title: heading.cell(*index).into(),
            maximum: points.map_or("", |row| row.cell(*index)).into(),
        };
        Some(Self {
            format: GradebookFormat::Canvas { id },
            students: below().filter(|(_, row)| has_id(row, id)).map(|(at, _)| at).collect(),
            columns: assignments.iter().map(column).collect(),
            // The last before the assignments is the section.
            details: (id + 1..first - 1).collect(),
            can_change: None,
            worksheet: WorksheetColumns::default(),
        })
    }

    pub fn person<'a>(&self, row: &'a CsvRow) -> Person<'a> {
        let (id, name) = match self.format {
            GradebookFormat::Moodle { id, name } => {
                (participant(row.cell(id)).unwrap_or_default(), row.cell(name).to_owned())
            }
            GradebookFormat::Canvas { id } => {
                (row.id(id), (0..id).map(|at| row.cell(at)).collect::<Vec<_>>().join(" "))
            }
        };
        let is_id = |cell: &&str| !cell.is_empty() && !cell.contains(' ');
        Person { ids: [id].into_iter().chain(self.details(row).filter(is_id)).collect(), names: vec![name] }
    }

    pub fn is_moodle(&self) -> bool {
        matches!(self.format, GradebookFormat::Moodle { .. })
    }

    /// Whether Moodle will skip a row: its grade is locked or overridden in the course's gradebook.
    pub fn is_locked(&self, row: &CsvRow) -> bool {
        self.can_change.is_some_and(|column| is_no(row.cell(column)))
    }

    /// The cells that may name the team of a row's student.
    pub fn teams<'a>(&self, row: &'a CsvRow) -> impl Iterator<Item = &'a str> {
        self.details(row).filter(|_| self.is_moodle())
    }

    fn details<'a>(&self, row: &'a CsvRow) -> impl Iterator<Item = &'a str> {
        self.details.iter().map(|column| row.id(*column))
    }
}

impl GradeColumn {
    pub fn max_grade(&self) -> Result<f64> {
        // Both systems write two decimals, so a spreadsheet has been at work: it is 1000, or 1 with three decimals.
        if let Some((whole, fraction)) = self.maximum.split_once(['.', ','])
            && fraction.len() == 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit())
        {
            let (title, written) = (&self.title, &self.maximum);
            bail!(
                "the maximum of {title:?}, {written}, is ambiguous; write it as {whole}{fraction}, or with two decimals"
            );
        }
        match number(&self.maximum) {
            Some(max) if max > 0.0 => Ok(max),
            _ => bail!("{:?} has no points possible; give the assignment points, and export it again", self.title),
        }
    }
}

fn is_no(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    NO.split(',').any(|no| no == cell)
}

/// The number in `Participant 657755`, in any language.
fn participant(cell: &str) -> Option<&str> {
    let word = cell.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (word.len() < cell.len() && word.contains(char::is_alphabetic)).then(|| &cell[word.len()..])
}

/// As both systems read numbers: the last point or comma is the decimal mark.
pub fn number(text: &str) -> Option<f64> {
    let (whole, fraction) = text.rsplit_once(['.', ',']).unwrap_or((text, "0"));
    let whole = whole.replace(['.', ',', ' ', '\u{a0}', '\u{202f}'], "");
    let is_date = text.matches('.').count() > 1;
    format!("{whole}.{fraction}").parse().ok().filter(|_| !text.is_empty() && !is_date)
}
