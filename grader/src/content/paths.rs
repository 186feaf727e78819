//! The paths of a program's files, which are relative and have `/` between folders on every system.

use relative_path::RelativePath;

/// The folder with its slash, and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn base_name(path: &str) -> &str {
    split(path).1
}

/// A file's name without its extension.
pub fn stem(path: &str) -> &str {
    let name = base_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The extension in lower case, or nothing.
pub fn extension(path: &str) -> String {
    split(path).1.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase())
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| extensions.iter().any(|known| known.eq_ignore_ascii_case(end)))
}

pub fn is_header(path: &str) -> bool {
    has_extension(path, &["h", "hh", "hpp", "hxx", "inc", "tcc"])
}

pub fn is_cpp_source(path: &str) -> bool {
    has_extension(path, &["cpp", "cc", "cxx", "c++"])
}

pub fn is_c_source(path: &str) -> bool {
    has_extension(path, &["c"]) || is_cpp_source(path)
}

/// Whether `ending` is the last names of a path, in any letter case.
pub fn ends_with(path: &str, ending: &str) -> bool {
    let mut names = path.rsplit('/');
    ending.rsplit('/').all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
}

/// The deepest folder that holds all the paths, with its slash.
pub fn common_folder<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let shared = |mut folder: &'a str, other: &'a str| {
        while !other.starts_with(folder) {
            folder = split(&folder[..folder.len() - 1]).0;
        }
        folder
    };
    paths.map(|path| split(path).0).reduce(shared).unwrap_or("")
}

/// `path` from `folder`, without `.` and `..`; nothing if it leads above the top.
pub fn join(folder: &str, path: &str) -> Option<String> {
    let joined = RelativePath::new(folder).join_normalized(path);
    (!joined.starts_with("..")).then(|| joined.into_string())
}
