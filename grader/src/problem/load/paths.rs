//! What the names of files say. A relative path is text, with `/` between folders.

use std::path::Path;

use crate::content::paths::has_extension;

/// What file managers and version control leave behind.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "__MACOSX" | "__pycache__" | "Thumbs.db" | "desktop.ini")
}

/// Whether it is a note, a backup or data that lies among programs, and is none itself.
pub fn is_clutter(name: &str) -> bool {
    const EXTENSIONS: [&str; 19] = [
        "ans", "bak", "class", "disabled", "in", "json", "log", "md", "o", "old", "orig", "out", "pdf", "pyc", "swp",
        "tex", "tmp", "txt", "yaml",
    ];
    let name = name.to_lowercase();
    has_extension(&name, &EXTENSIONS) || name.ends_with('~') || name.starts_with("readme") || name == "makefile"
}

/// Whether a file of this name stays in the folder where it is made.
pub fn is_plain_name(name: &str) -> bool {
    (1..=200).contains(&name.len()) && !name.starts_with('.') && !name.contains(['/', '\\', '\0'])
}

pub fn lies_in(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub fn is_archive(path: &Path) -> bool {
    let is_zip = |extension: &std::ffi::OsStr| ["zip", "kpp"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    path.extension().is_some_and(is_zip) && path.is_file()
}

/// A folder's name, or a zip's without the extension.
pub fn id_of(path: &Path) -> String {
    let name = if is_archive(path) { path.file_stem() } else { path.file_name() };
    name.map_or_else(|| "problem".to_owned(), |name| name.to_string_lossy().into_owned())
}
