//! Rows of cells, as CSV and as a workbook. Text stays text in both.

use anyhow::Result;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet};

use super::PLACES;
use crate::text::{printable, shorten};
use crate::units::{decimal, round};

pub enum SheetCell {
    Text(String),
    Number(f64),
    Blank,
}

/// The first row has the headings.
pub type Sheet = Vec<Vec<SheetCell>>;

pub fn text(text: &str) -> SheetCell {
    let line = text.replace('\n', " ");
    if text.is_empty() { SheetCell::Blank } else { SheetCell::Text(printable(&shorten(&line, 2000)).into_owned()) }
}

pub fn optional(value: &Option<String>) -> SheetCell {
    text(value.as_deref().unwrap_or_default())
}

pub fn number(number: Option<f64>) -> SheetCell {
    number.map_or(SheetCell::Blank, |number| SheetCell::Number(round(number, PLACES)))
}

pub fn to_csv(sheet: &Sheet) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in sheet {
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

pub fn to_xlsx(title: &str, sheets: &[(&str, Sheet)]) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    // With a fixed date, the same scores give the same file.
    let properties = DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?);
    workbook.set_properties(&properties.set_title(printable(title)));
    for (name, sheet) in sheets {
        fill(workbook.add_worksheet().set_name(*name)?, sheet)?;
    }
    Ok(workbook.save_to_buffer()?)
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
