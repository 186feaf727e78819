//! Splits source text into tokens, for highlighting and for finding copies. It never fails: a source need not build.

mod family;
mod lexer;

pub use family::Family;
pub use lexer::{Kind, Token, tokens};

use crate::content::Source;
use crate::units::Size;

/// A larger file is a table of data, which nobody reads or copies by hand.
pub const LARGEST: Size = Size::mib(1);

/// One file of a program, as text with LF line ends.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub family: Family,
    pub text: String,
}

impl SourceFile {
    pub fn new(name: &str, family: Family, bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() };
        Self { name: name.to_owned(), family, text }
    }

    /// The program's text files, the entry first. Files that are binary, over [`LARGEST`] or gone are left out.
    pub fn all_of(source: &Source) -> Vec<Self> {
        let language = source.language.as_deref().and_then(Family::named);
        let mut files: Vec<_> = (source.files.iter())
            .filter(|(_, blob)| blob.size() <= LARGEST.0)
            .filter_map(|(name, blob)| {
                let family = Family::of_file(name).or(language).unwrap_or(Family::Generic);
                Some(Self::new(name, family, &blob.bytes().ok()?))
            })
            .filter(|file| !file.text.contains('\0'))
            .collect();
        files.sort_by_key(|file| file.name != source.name());
        files
    }
}
