//! scores.csv and scores.xlsx: a line for each student.

use anyhow::Result;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet};

use super::{PLACES, StudentScores, student_scores, total};
use crate::results::{Results, SubmissionResult, Verdict};
use crate::text::{printable, shorten};
use crate::units::{decimal, round};

enum SheetCell {
    Text(String),
    Number(f64),
    Blank,
}

pub fn csv(results: &Results) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in scores(results) {
        writer.write_record(line.iter().map(|cell| match cell {
            SheetCell::Text(text) => without_formulas(text),
            SheetCell::Number(number) => decimal(*number, PLACES),
            SheetCell::Blank => String::new(),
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

fn scores(results: &Results) -> Vec<Vec<SheetCell>> {
    let problems = results.problems.iter().map(|problem| problem.id.as_str());
    let heading = ["student", "name"].into_iter().chain(problems).chain(["total", "notes"]).map(text).collect();
    let line = |StudentScores { id, name, work }: StudentScores| {
        let notes = work.iter().flatten().flat_map(|result| {
            let notes = [(result.verdict == Verdict::JudgeError, "JE"), (result.late, "late")];
            notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| format!("{}: {note}", result.problem))
        });
        let end = [number(total(work.iter().flatten().copied())), text(&notes.collect::<Vec<_>>().join(", "))];
        let scores = work.iter().map(|result| number(result.and_then(|result| result.score)));
        [text(id), text(name.unwrap_or_default())].into_iter().chain(scores).chain(end).collect()
    };
    [heading].into_iter().chain(student_scores(results).into_iter().map(line)).collect()
}

fn submissions(results: &Results) -> Vec<Vec<SheetCell>> {
    let heading =
        ["student", "name", "problem", "verdict", "score", "out of", "first failing test", "language", "file"];
    let optional = |value: &Option<String>| text(value.as_deref().unwrap_or_default());
    let line = |result: &SubmissionResult| {
        vec![
            text(&result.student),
            optional(&result.name),
            text(&result.problem),
            text(result.verdict.code()),
            number(result.score),
            number(Some(result.max_score)),
            text(result.first_failure().map_or("", |test| &test.name)),
            optional(&result.language),
            optional(&result.file),
        ]
    };
    [heading.map(text).into()].into_iter().chain(results.results.iter().map(line)).collect()
}

fn text(text: &str) -> SheetCell {
    if text.is_empty() { SheetCell::Blank } else { SheetCell::Text(printable(&shorten(text, 2000)).into_owned()) }
}

fn number(number: Option<f64>) -> SheetCell {
    number.map_or(SheetCell::Blank, |number| SheetCell::Number(round(number, PLACES)))
}

fn fill(sheet: &mut Worksheet, lines: &[Vec<SheetCell>]) -> Result<()> {
    sheet.set_row_format(0, &Format::new().set_bold())?;
    for (row, line) in (0..).zip(lines) {
        for (column, cell) in (0..).zip(line) {
            match cell {
                SheetCell::Text(text) => sheet.write_string(row, column, text)?,
                SheetCell::Number(number) => sheet.write_number(row, column, *number)?,
                SheetCell::Blank => continue,
            };
        }
    }
    sheet.autofilter(0, 0, lines.len() as u32 - 1, lines[0].len() as u16 - 1)?.set_freeze_panes(1, 1)?.autofit();
    Ok(())
}

/// Text that no spreadsheet takes for a formula, even one that splits lines at semicolons.
fn without_formulas(text: &str) -> String {
    let is_formula = |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    text.split_inclusive(';').flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}
