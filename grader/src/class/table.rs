//! CSV files as spreadsheets and gradebooks save them.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};

use crate::files;
use crate::units::Size;

const MAX_SIZE: Size = Size::mib(64);

pub struct CsvTable {
    /// As it was read, without a byte order mark.
    text: String,
    separator: u8,
    ends_lines_with_crlf: bool,
    has_byte_order_mark: bool,
    /// The line of a quotation mark that is not closed, and so swallows the rows after it.
    open_quote: Option<u64>,
    pub rows: Vec<CsvRow>,
}

#[derive(Clone)]
pub struct CsvRow {
    pub line: u64,
    /// Where it stands in the text, without the end of its line.
    span: Range<usize>,
    pub cells: Vec<String>,
}

impl CsvTable {
    /// `encoding` is used only if the file is not UTF-8 and has no byte order mark.
    pub fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let name = path.display();
        let (mut file, metadata) = files::open(path)?;
        ensure!(metadata.len() <= MAX_SIZE.0, "{name} is over {MAX_SIZE}, the limit");
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        Self::from_bytes(path, &bytes, encoding)
    }

    /// The table that the file at `path` would be with these bytes.
    pub fn from_bytes(path: &Path, bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Self> {
        let name = path.display();
        let (text, encoding, _) = encoding.filter(|_| str::from_utf8(bytes).is_err()).unwrap_or(UTF_8).decode(bytes);
        if text.starts_with("PK\x03\x04") || text.contains('\0') {
            bail!("{name} is not a CSV file; save it as \"CSV UTF-8\"");
        }
        if let Some(line) = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)) {
            let cure =
                "save the file as \"CSV UTF-8\", or name its code page with --encoding or an assignment's `encoding`";
            bail!("{name}, line {}: the text is not {}; {cure}", line + 1, encoding.name());
        }
        // Excel's way to name the separator.
        let start = if text.starts_with("sep=") { text.find('\n').unwrap_or(0) } else { 0 };
        let mut best: Option<Self> = None;
        // A comma comes last, since names and numbers hold commas too.
        for separator in *b"\t;|," {
            let table = Self::parse(&text, start, separator).with_context(|| format!("cannot read {name}"))?;
            if best.as_ref().is_none_or(|best| table.well_formed_rows() > best.well_formed_rows()) {
                best = Some(table);
            }
        }
        let table = best
            .filter(|table| !table.rows.iter().all(CsvRow::is_blank))
            .with_context(|| format!("{name} is empty"))?;
        if let Some(line) = table.open_quote {
            bail!("{name}, line {line}: a quotation mark is not closed; close it, or take it away");
        }
        // A spreadsheet reads the UTF-8 copy of a file in a code page rightly only if it is marked.
        let has_byte_order_mark = bytes.starts_with(b"\xef\xbb\xbf") || encoding.output_encoding() != UTF_8;
        Ok(Self { text: text.into_owned(), has_byte_order_mark, ..table })
    }

    /// The table in UTF-8, with the separator and the line ends that it was saved with.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.write(self.byte_order_mark().into(), self.rows.iter().map(|row| &row.cells))
    }

    /// The file in UTF-8 without the rows of these lines, and with more rows at its end. All else stays as it was typed.
    pub fn edited(&self, removed: &[u64], added: &[Vec<String>]) -> Result<Vec<u8>> {
        let (mut text, mut kept_from) = (self.byte_order_mark().to_owned(), 0);
        for row in self.rows.iter().filter(|row| removed.contains(&row.line)) {
            text += &self.text[kept_from..row.span.start];
            let rest = &self.text[row.span.end..];
            kept_from = row.span.end + if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) };
        }
        text += &self.text[kept_from..];
        if !text.ends_with(['\n', '\r']) {
            text += if self.ends_lines_with_crlf { "\r\n" } else { "\n" };
        }
        // A spreadsheet takes a cell that starts with a space for text, and this module trims it.
        let as_text =
            |cell: &String| if cell.starts_with(['=', '+', '-', '@']) { format!(" {cell}") } else { cell.clone() };
        self.write(text.into_bytes(), added.iter().map(|cells| cells.iter().map(as_text)))
    }

    fn byte_order_mark(&self) -> &'static str {
        if self.has_byte_order_mark { "\u{feff}" } else { "" }
    }

    fn write(&self, start: Vec<u8>, rows: impl Iterator<Item: IntoIterator<Item: AsRef<[u8]>>>) -> Result<Vec<u8>> {
        let ending = if self.ends_lines_with_crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let mut writer =
            csv::WriterBuilder::new().delimiter(self.separator).terminator(ending).flexible(true).from_writer(start);
        for cells in rows {
            writer.write_record(cells)?;
        }
        Ok(writer.into_inner()?)
    }

    /// The rows begin at the byte `skipped`.
    fn parse(text: &str, skipped: usize, separator: u8) -> Result<Self> {
        let text = &text[skipped..];
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut record, mut rows, mut open_quote) = (csv::StringRecord::new(), Vec::new(), None);
        while reader.read_record(&mut record)? {
            // A record's position is where the one before it ended.
            let (line, start) = record.position().map_or((1, 0), |position| (position.line(), position.byte()));
            let written = &text[start as usize..reader.position().byte() as usize];
            let ends = written.bytes().take_while(|byte| b"\r\n".contains(byte));
            let line = line + ends.filter(|byte| *byte == b'\n').count() as u64;
            let is_closed = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
            if record.iter().any(|cell| cell.contains(['\n', '\r']) && !is_closed(cell)) {
                open_quote.get_or_insert(line);
            }
            let begins = skipped + start as usize + written.len() - written.trim_start_matches(['\r', '\n']).len();
            let span = begins..begins + written.trim_matches(['\r', '\n']).len();
            rows.push(CsvRow { line, span, cells: record.iter().map(str::to_owned).collect() });
        }
        Ok(Self {
            text: String::new(),
            separator,
            ends_lines_with_crlf: text.contains("\r\n"),
            has_byte_order_mark: false,
            open_quote,
            rows,
        })
    }

    /// How many rows have several cells, none of them left in quotes.
    fn well_formed_rows(&self) -> usize {
        let is_torn = |cell: &String| cell.matches('"').count() % 2 == 1 && cell.ends_with('"');
        self.rows.iter().filter(|row| row.cells.len() > 1 && !row.cells.iter().any(is_torn)).count()
    }
}

impl CsvRow {
    /// A cell without the spaces around it. It is empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// A cell that holds an id. A spreadsheet that took `101` for a number may have saved it as `101.0`.
    pub fn id(&self, column: usize) -> &str {
        let cell = self.cell(column);
        match cell.split_once(['.', ',']) {
            Some((whole, "0" | "00")) if super::names::is_number(whole) => whole,
            _ => cell,
        }
    }

    pub fn set(&mut self, column: usize, cell: String) {
        self.cells.resize(self.cells.len().max(column + 1), String::new());
        self.cells[column] = cell;
    }

    /// How many cells hold anything.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub fn is_blank(&self) -> bool {
        self.filled() == 0
    }

    /// The first column whose heading is one of `headings`, which are in lower case with nothing but letters.
    pub fn column(&self, headings: &str) -> Option<usize> {
        let plain: Vec<String> = self.cells.iter().map(|cell| super::people::words(cell).concat()).collect();
        headings.split_whitespace().find_map(|heading| plain.iter().position(|cell| cell == heading))
    }
}

/// The value of `--encoding`.
pub fn parse_encoding(name: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or_else(|| "name one such as windows-1252, windows-1251, cp866, gbk, big5, shift_jis or euc-kr".to_owned())
}
