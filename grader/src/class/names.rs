//! What a file's name says about it.

use crate::content::is_header;
pub use crate::content::paths::{extension, split, stem};
use crate::language::Languages;

const ARCHIVES: [&str; 8] = [".zip", ".rar", ".7z", ".tar.gz", ".tar.xz", ".tar.bz2", ".tgz", ".tar"];
/// What file managers add to the name of a copy.
const COPIES: [&str; 9] =
    [" - Copy", " - copy", " copy", " - копия", " — копия", " - Копие", " - Kopie", " - copia", " - 副本"];

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A name with each of its numbers replaced by `#`, if it has any: `s01` and `s7` are both `s#`.
pub fn form(name: &str) -> Option<String> {
    let mut form = String::new();
    for letter in name.chars() {
        if !letter.is_ascii_digit() {
            form.push(letter);
        } else if !form.ends_with('#') {
            form.push('#');
        }
    }
    (form != name).then_some(form)
}

pub fn is_archive(name: &str) -> bool {
    unarchived(name) != name
}

/// Without an archive's extension.
pub fn unarchived(name: &str) -> &str {
    let without = |ending: &str| {
        let (title, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending).then_some(title)
    };
    ARCHIVES.into_iter().find_map(without).unwrap_or(name)
}

/// A file or folder that a system or a tool made, and that is not looked into.
pub fn is_clutter(name: &str) -> bool {
    const NAMES: &str = "__MACOSX __pycache__ node_modules site-packages CMakeFiles $RECYCLE.BIN Thumbs.db desktop.ini";
    [".", "~$", "cmake-build-"].iter().any(|start| name.starts_with(start))
        || [":Zone.Identifier", ".dSYM"].iter().any(|end| name.ends_with(end))
        || is_among(name, NAMES)
}

/// Why a folder that [`is_clutter`] is not graded.
pub const CLUTTER_FOLDER: &str = "it is hidden, or named like a tool's folder; if it is a student's, rename it";

/// Clutter that is expected beside the students' folders, where anything else might be a student's.
pub fn is_usual_clutter(name: &str) -> bool {
    is_among(name, "__MACOSX __pycache__ $RECYCLE.BIN .git .github .vscode .vs .idea .venv .grader .Trashes")
}

/// A file that editing, building or trying a program leaves beside it.
pub fn is_by_product(path: &str) -> bool {
    const EXTENSIONS: &str = "bak orig swp tmp save o obj exe class pyc gch pdb ilk ppu cbp depend layout dev win iml \
        sln vcxproj filters user lpi lps tlog idb recipe lastbuildstate suo slnx csproj in inp out ans";
    const NAMES: &str = "makefile cmakelists.txt cargo.toml cargo.lock go.mod package.json input.txt output.txt";
    const FOLDERS: &str = "bin obj target build debug release";
    let (folder, name) = split(path);
    name.ends_with(['~', '#'])
        || is_among(&extension(name), EXTENSIONS)
        || is_among(name, NAMES)
        || folder.split('/').any(|folder| is_among(folder, FOLDERS))
}

/// Whether a path names a program that only tests a solution, or a version that was put aside.
pub fn is_auxiliary(path: &str) -> bool {
    const WORDS: &str =
        "brute naive slow gen generator test tests check checker stress grader stub template old backup";
    let path = path.rsplit_once('.').map_or(path, |(path, _)| path);
    path.split(|letter: char| !letter.is_alphabetic()).any(|word| is_among(word, WORDS))
}

/// A source, though perhaps in no language that the grader has been told of.
pub fn is_in_another_language(path: &str) -> bool {
    is_among(&extension(path), "kt cs fs vb rb hs swift scala php ts lua nim jl ml pl zig dart ipynb")
}

/// Whether a word, in lower case, is one that anybody might use for a program, its folder or one of its versions.
pub fn is_generic_word(word: &str) -> bool {
    const WORDS: &str = "main solution solutions sol program source src code app index lib include util utils \
        hw homework assignment project proj task console application untitled my \
        v ver version attempt try draft final last latest new old fixed copy backup";
    is_among(word, WORDS)
}

/// A folder named for the time of an attempt, as Moodle's VPL makes them: `2026-03-02-09-15-00`.
pub fn is_timestamp(name: &str) -> bool {
    name.len() == 19
        && name.split('-').map(|part| is_number(part).then_some(part.len())).eq([4, 2, 2, 2, 2, 2].map(Some))
}

/// Whether `name` is one of the words of `list`, in any letter case.
pub fn is_among(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

/// The name that a source had before browsers and editors added to it: `Camelot (1).CPP.txt` was `Camelot.cpp`.
pub fn repair(name: &str, languages: &Languages) -> String {
    let is_code = |name: &str| languages.of_file(name).is_some() || is_header(name);
    let mut name = name.trim();
    // Notepad adds .txt, and an editor that hides extensions adds the language's own again.
    while (is_code(name) || extension(name) == "txt") && is_code(original(stem(name))) {
        let inner = original(stem(name));
        if is_code(name) && languages.of_file(inner) != languages.of_file(name) {
            break;
        }
        name = inner;
    }
    if is_code(name) { format!("{}.{}", original(stem(name)), extension(name)) } else { name.to_owned() }
}

/// A stem without the marks of a copy, such as ` (1)`.
pub fn original(stem: &str) -> &str {
    let numbered = || stem.strip_suffix(')')?.rsplit_once('(').filter(|(_, count)| count.len() < 3 && is_number(count));
    let shorter = numbered().map(|(stem, _)| stem).or_else(|| COPIES.iter().find_map(|mark| stem.strip_suffix(mark)));
    match shorter.map(str::trim_end) {
        Some(shorter) if !shorter.is_empty() => original(shorter),
        _ => stem.trim_end(),
    }
}

/// Without the `-1` that Canvas adds to a name uploaded again. It goes before the first dot or the last.
pub fn without_upload_count(name: &str) -> String {
    let without = |dot: usize| {
        let (stem, count) = name[..dot].rsplit_once('-')?;
        (count.len() < 3 && is_number(count) && !stem.is_empty()).then(|| format!("{stem}{}", &name[dot..]))
    };
    name.rfind('.').and_then(without).or_else(|| name.find('.').and_then(without)).unwrap_or_else(|| name.to_owned())
}
