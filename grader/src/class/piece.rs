//! One file of a student's, read at most once.

use std::cell::OnceCell;
use std::io::Read;
use std::path::Path;

use super::layout::Item;
use super::outline::Outline;
use super::tree::Found;
use crate::content::{Blob, is_header};
use crate::files;
use crate::units::Size;

/// Larger files are left on disk, and not searched for what they include.
const READ: Size = Size::mib(1);
const LARGEST: Size = Size::mib(256);

/// A student's file with its name repaired.
pub struct Piece<'a> {
    pub item: &'a Item,
    pub path: String,
    pub language: Option<&'a str>,
    contents: OnceCell<Result<(Blob, String), String>>,
    outline: OnceCell<Outline>,
}

impl<'a> Piece<'a> {
    pub fn new(item: &'a Item, path: String, language: Option<&'a str>) -> Self {
        Self { item, path, language, contents: OnceCell::new(), outline: OnceCell::new() }
    }

    pub fn blob(&self) -> Result<Blob, String> {
        self.contents().as_ref().map(|(blob, _)| blob.clone()).map_err(|why| format!("{}: {why}", self.item.shown))
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.text(), self.language))
    }

    pub fn is_executable(&self) -> bool {
        self.language.is_none() && matches!(&self.item.found, Found::File(path) if is_executable(path))
    }

    pub fn is_code(&self) -> bool {
        self.language.is_some() || is_header(&self.path)
    }

    pub fn text(&self) -> &str {
        self.contents().as_ref().map_or("", |(_, text)| text)
    }

    fn contents(&self) -> &Result<(Blob, String), String> {
        let read = |path| {
            let (mut file, metadata) = files::open(path)?;
            anyhow::ensure!(metadata.len() <= LARGEST.0, "it is over {LARGEST}, the limit");
            if metadata.len() > READ.0 || !self.is_code() {
                return Ok((Blob::from_file(path)?, String::new()));
            }
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            file.read_to_end(&mut bytes)?;
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            Ok((Blob::from_bytes(bytes), text))
        };
        self.contents.get_or_init(|| match &self.item.found {
            Found::File(path) => read(path).map_err(|error| error.root_cause().to_string()),
            Found::Lost(why) | Found::Sealed(why) | Found::Refused(why) => Err(why.clone()),
            Found::Clutter => Err("it is not a program".into()),
        })
    }
}

/// An ELF program or a script, whatever its permissions: downloads lose them.
pub fn is_executable(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = files::open(path).is_ok_and(|(file, _)| file.take(18).read_to_end(&mut start).is_ok());
    let is_program = start.starts_with(b"\x7fELF") && matches!(start.get(16), Some(2 | 3));
    let is_backup = path.to_string_lossy().ends_with(['~', '#']) || path.extension().is_some_and(|end| end == "bak");
    read && !is_backup && (is_program || start.starts_with(b"#!/") || start.starts_with(b"#! /"))
}
