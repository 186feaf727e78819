//! Splits source text into tokens, for highlighting and for finding copies. It never fails: a source need not build.

mod family;
mod lexer;
pub mod python;

pub use family::Family;
pub use lexer::{Token, TokenKind, tokens};

use crate::content::{Source, is_elf};
use crate::text;
use crate::units::Size;

/// A larger file is a table of data, which nobody reads or copies by hand.
pub const MAX_FILE_SIZE: Size = Size::mib(1);

/// One file of a program, as text with LF line ends.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub family: Family,
    pub text: String,
}

impl SourceFile {
    /// The program's text files, the entry first. Files that are binary, over [`MAX_FILE_SIZE`] or gone are left out.
    pub fn all_of(source: &Source) -> Vec<Self> {
        let language = source.language.as_deref().and_then(Family::named);
        let mut files = Vec::new();
        for (name, blob) in source.files.iter().filter(|(_, blob)| blob.size() <= MAX_FILE_SIZE.0) {
            // Decoding an executable would take longer than judging it.
            if blob.head(4).is_ok_and(|start| is_elf(&start)) {
                continue;
            }
            let Ok(bytes) = blob.bytes() else { continue };
            let (family, text) = (Family::of_file(name), String::from_utf8_lossy(&text::clean(&bytes)).into_owned());
            // Compilers overlook a zero byte, so one must not hide a source.
            if family.is_some() || !text.contains('\0') {
                files.push(Self { name: name.clone(), family: family.or(language).unwrap_or(Family::Generic), text });
            }
        }
        files.sort_by_key(|file| file.name != source.name());
        files
    }
}
