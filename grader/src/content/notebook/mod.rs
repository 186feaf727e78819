//! A Jupyter notebook as a Python script.
//!
//! It becomes one as soon as it is read, so its outputs and pictures reach no cache key, no worker and no page. A
//! comment heads each cell of the script, and that is how a line is traced back to its cell.

mod magics;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail, ensure};
use regex::{Captures, Regex};
use serde::Deserialize;

use super::{Source, paths};
use crate::text;

const HEADING: (&str, &str) = ("# ---- cell ", " ----");

/// What matters here of nbformat 4, and of version 3, which kept its cells in worksheets.
#[derive(Deserialize)]
struct Notebook {
    cells: Option<Vec<Cell>>,
    worksheets: Option<Vec<Notebook>>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    #[serde(alias = "input")]
    source: Option<Lines>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a cell's source is not text")]
enum Lines {
    Joined(String),
    Split(Vec<String>),
}

/// A place in a notebook. Cells of every type are counted, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellLine {
    pub cell: u32,
    pub line: u32,
}

pub fn is_notebook(path: &str) -> bool {
    paths::has_extension(path, &["ipynb"])
}

/// The code cells in order, each with as many lines as it had.
pub fn to_script(bytes: &[u8]) -> Result<String> {
    let cure = "save it again from Jupyter, or hand in its code as a .py file";
    let notebook: Notebook = serde_json::from_str(&as_strict_json(&String::from_utf8_lossy(&text::clean(bytes))))
        .map_err(|error| anyhow!("it is a damaged notebook, or none at all ({error}); {cure}"))?;
    let language =
        ["/kernelspec/language", "/language_info/name"].iter().find_map(|key| notebook.metadata.pointer(key));
    if let Some(language) = language.and_then(|name| name.as_str()).filter(|name| !name.is_empty()) {
        let is_python = language.to_lowercase().contains("python");
        ensure!(is_python, "it is a notebook in {}, and only those in Python are judged", text::shorten(language, 40));
    }
    let cells = match (notebook.cells, notebook.worksheets) {
        (Some(cells), _) => cells,
        (None, Some(sheets)) => sheets.into_iter().flat_map(|sheet| sheet.cells).flatten().collect(),
        (None, None) => bail!("it is not a notebook, as it has no `cells`; {cure}"),
    };
    let mut script = String::new();
    for (number, cell) in (1..).zip(cells).filter(|(_, cell)| cell.cell_type == "code") {
        let code = match cell.source {
            Some(Lines::Joined(code)) => code,
            Some(Lines::Split(lines)) => lines.concat(),
            None => bail!("it is a damaged notebook (cell {number} has no source); {cure}"),
        };
        script += &format!("{}{number}{}\n", HEADING.0, HEADING.1);
        script += &magics::without_magics(&String::from_utf8_lossy(&text::clean(code.as_bytes())));
    }
    Ok(script)
}

/// Python writes `NaN` and `Infinity` into a saved chart's data, and JSON has neither. Jupyter puts each value on a
/// line of its own, and no string can end a line without its quote, so code is never touched.
fn as_strict_json(text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    for line in text.lines() {
        let value = line.trim_end_matches(',');
        match value.strip_suffix("NaN").or(value.strip_suffix("Infinity")) {
            Some(start) => strict.extend([start, "0", &line[value.len()..], "\n"]),
            None => strict.extend([line, "\n"]),
        }
    }
    strict
}

/// The place in its notebook of each line of a script. A heading is line 0 of its cell. An ordinary script has none.
pub fn places(script: &str) -> impl Iterator<Item = CellLine> {
    let mut last: Option<CellLine> = None;
    script.lines().map_while(move |line| {
        let heading = line.strip_prefix(HEADING.0).and_then(|rest| rest.strip_suffix(HEADING.1)?.parse().ok());
        last = match heading {
            Some(cell) => Some(CellLine { cell, line: 0 }),
            None => last.map(|last| CellLine { line: last.line + 1, ..last }),
        };
        last
    })
}

/// The place of a script's line, which is counted from 1.
pub fn place_of(script: &str, line: u32) -> Option<CellLine> {
    places(script).nth(line.checked_sub(1)? as usize)
}

/// What Python said of a program, with cells in place of the lines of its notebook's script.
pub fn name_cells(message: String, source: &Source) -> String {
    static FRAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(File ".*(?i:\.ipynb)", )line (\d+)"#).expect("the pattern is tested"));
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^((?:Syntax|Indentation)Error: .* (?:on|at) )line (\d+)").expect("the pattern is tested")
    });
    let notebook = source.files.get(source.name()).filter(|_| is_notebook(source.name()));
    let Some(Ok(script)) = notebook.map(|blob| blob.bytes()) else { return message };
    let script = String::from_utf8_lossy(&script);
    let rename = |found: &Captures| match found[2].parse().ok().and_then(|line| place_of(&script, line)) {
        Some(CellLine { cell, line }) => format!("{}cell {cell}, line {line}", &found[1]),
        None => found[0].to_owned(),
    };
    MENTION.replace_all(&FRAME.replace_all(&message, rename), rename).into_owned()
}
