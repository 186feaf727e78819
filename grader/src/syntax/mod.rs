//! Splits source text into tokens, for highlighting and for finding copies. It never fails: a source need not build.

mod family;
mod lexer;

pub use family::Family;
pub use lexer::{Token, TokenKind, tokens};

use crate::content::Source;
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
        let mut files: Vec<_> = (source.files.iter())
            .filter(|(_, blob)| blob.size() <= MAX_FILE_SIZE.0)
            .filter_map(|(name, blob)| {
                let family = Family::of_file(name).or(language).unwrap_or(Family::Generic);
                let text = String::from_utf8_lossy(&text::clean(&blob.bytes().ok()?)).into_owned();
                Some(Self { name: name.clone(), family, text })
            })
            // Compilers overlook a zero byte, so one must not hide a source.
            .filter(|file| Family::of_file(&file.name).is_some() || !file.text.contains('\0'))
            .collect();
        files.sort_by_key(|file| file.name != source.name());
        files
    }
}
