//! scores.csv and scores.xlsx: a line for each student.

use anyhow::Result;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet};

use super::{PLACES, StudentScores, student_scores, total};
use crate::results::{Results, SubmissionResult, Verdict};
use crate::text::{printable, shorten};
use crate::units::{decimal, round};

enum Cell {
    Text(String),
    Number(f64),
    Blank,
}

pub fn csv(results: &Results) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in scores(results) {
        writer.write_record(line.iter().map(|cell| match cell {
            Cell::Text(text) => defused(text),
            Cell::Number(number) => decimal(*number, PLACES),
            Cell::Blank => String::new(),
        }))?;
    }
    let bytes = writer.into_inner()?;
    // Without the mark, Excel reads the file in the system's code page.
    Ok(if bytes.is_ascii() { bytes } else { ["\u{feff}".as_bytes(), &bytes].concat() })
}

pub fn xlsx(results: &Results) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    // With a fixed date, the same scores give the same file.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    fill(workbook.add_worksheet().set_name("Scores")?, &scores(results))?;
    fill(workbook.add_worksheet().set_name("Submissions")?, &submissions(results))?;
    Ok(workbook.save_to_buffer()?)
}

fn scores(results: &Results) -> Vec<Vec<Cell>> {
    let problems = results.problems.iter().map(|problem| problem.id.as_str());
    let heading = ["student", "name"].into_iter().chain(problems).chain(["total", "notes"]).map(text).collect();
    let line = |StudentScores { id, name, work }: StudentScores| {
        let notes = work.iter().flatten().flat_map(|entry| {
            let notes = [(entry.verdict == Verdict::JudgeError, "JE"), (entry.late, "late")];
            notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| format!("{}: {note}", entry.problem))
        });
        let end = [number(total(work.iter().flatten().copied())), text(&notes.collect::<Vec<_>>().join(", "))];
        let scores = work.iter().map(|entry| number(entry.and_then(|entry| entry.score)));
        [text(id), text(name.unwrap_or_default())].into_iter().chain(scores).chain(end).collect()
    };
    [heading].into_iter().chain(student_scores(results).into_iter().map(line)).collect()
}

fn submissions(results: &Results) -> Vec<Vec<Cell>> {
    let heading =
        ["student", "name", "problem", "verdict", "score", "out of", "first failing test", "language", "file"];
    let optional = |value: &Option<String>| text(value.as_deref().unwrap_or_default());
    let line = |entry: &SubmissionResult| {
        vec![
            text(&entry.student),
            optional(&entry.name),
            text(&entry.problem),
            text(entry.verdict.code()),
            number(entry.score),
            number(Some(entry.max_score)),
            text(entry.first_failure().map_or("", |test| &test.name)),
            optional(&entry.language),
            optional(&entry.file),
        ]
    };
    [heading.map(text).into()].into_iter().chain(results.results.iter().map(line)).collect()
}

fn text(text: &str) -> Cell {
    if text.is_empty() { Cell::Blank } else { Cell::Text(printable(&shorten(text, 2000)).into_owned()) }
}

fn number(number: Option<f64>) -> Cell {
    number.map_or(Cell::Blank, |number| Cell::Number(round(number, PLACES)))
}

fn fill(sheet: &mut Worksheet, lines: &[Vec<Cell>]) -> Result<()> {
    sheet.set_row_format(0, &Format::new().set_bold())?;
    for (row, line) in (0..).zip(lines) {
        for (column, cell) in (0..).zip(line) {
            match cell {
                Cell::Text(text) => sheet.write_string(row, column, text)?,
                Cell::Number(number) => sheet.write_number(row, column, *number)?,
                Cell::Blank => continue,
            };
        }
    }
    sheet.autofilter(0, 0, lines.len() as u32 - 1, lines[0].len() as u16 - 1)?.set_freeze_panes(1, 1)?.autofit();
    Ok(())
}

/// Text that no spreadsheet takes for a formula, even one that splits lines at semicolons.
fn defused(text: &str) -> String {
    let is_formula = |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    text.split_inclusive(';').flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}
