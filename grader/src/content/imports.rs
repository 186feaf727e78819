//! The files that a source names in its `#include`, `import`, `require`, `mod` and `uses` statements.
//!
//! Only headers and sources can be named, so a program never pulls in an answer that lies beside it.

use super::paths::{self, has_extension, is_c_source, is_header};

/// A statement that is never closed runs to the end of the file, so only this many of Pascal's are read.
const MAX_STATEMENTS: usize = 20;
const MAX_NAME: usize = 200;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A file that a source may need. One statement gives several, since `import a` may mean `a.py` or `a/__init__.py`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// From the folder of the file that names it or, in Python and Java, from that of the program's entry.
    pub path: String,
    pub kind: ImportKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportKind {
    /// A path that the source spells out. Windows finds it in any letter case.
    Path,
    /// `#include <name>`, which is nearly always a header of the system's.
    System,
    /// A module, whose file has exactly this name.
    Module,
    /// A Java package: all the sources in a folder.
    Package,
}

/// What the source called `name` may import. A commented-out statement may count too, since a spare file does no harm.
pub fn imports(name: &str, text: &str) -> Vec<Import> {
    let mut imports = match paths::extension(name).as_str() {
        "py" | "py3" | "ipynb" => python(text),
        "js" | "cjs" | "mjs" => javascript(text),
        "rs" => rust(paths::stem(name), text),
        "pas" | "pp" | "dpr" => pascal(text),
        "java" => java(text),
        "inc" => [c(text), pascal(text)].concat(),
        extension @ ("rb" | "lua" | "php" | "pl" | "jl" | "ts" | "hs" | "nim" | "zig" | "dart" | "d") => {
            added_language(extension, text)
        }
        _ => c(text),
    };
    imports.retain(|import| !import.path.starts_with('/'));
    imports
}

fn import(path: impl Into<String>, kind: ImportKind) -> Import {
    Import { path: path.into(), kind }
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The text that follows each use of a keyword, without the spaces before it.
fn after<'a>(keyword: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(keyword).filter_map(move |(at, _)| {
        let (before, rest) = (&text[..at], &text[at + keyword.len()..]);
        (!before.ends_with(is_word_letter) && !rest.starts_with(is_word_letter)).then(|| rest.trim_start())
    })
}

/// The name, with any dots in it, that a text starts with.
fn dotted_name(text: &str) -> &str {
    let letters = text.chars().take(MAX_NAME).take_while(|letter| is_word_letter(*letter) || *letter == '.');
    &text[..letters.map(char::len_utf8).sum()]
}

/// The first name of each item of the list that a text starts with: `a as b, c` gives `a` and `c`.
fn listed_names(mut text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    loop {
        text = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '(' || letter == '\\');
        if text.starts_with('#') {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
            continue;
        }
        let name = dotted_name(text);
        if name.is_empty() {
            return names;
        }
        names.push(name);
        text = text[name.len()..].trim_start();
        if let Some(alias) = text.strip_prefix("as ").map(str::trim_start) {
            text = alias[dotted_name(alias).len()..].trim_start();
        }
        match text.strip_prefix(',') {
            Some(rest) => text = rest,
            None => return names,
        }
    }
}

/// The string in quotes that a text starts with, perhaps after a bracket.
fn quoted(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(['(', '!', '=', ' ']).strip_prefix(['"', '\'', '`'])?;
    rest.split(['"', '\'', '`', '\n']).next()
}

fn c(text: &str) -> Vec<Import> {
    let included = |at: usize| {
        let before = text[..at].trim_end_matches(|letter: char| letter.is_whitespace() && !LINE_ENDS.contains(&letter));
        if !before.is_empty() && !before.ends_with(LINE_ENDS) {
            return None;
        }
        let rest = text[at + 1..].split(LINE_ENDS).next()?.trim_start().strip_prefix("include")?.trim_start();
        let path = rest.split(['"', '<', '>']).nth(1)?.replace('\\', "/");
        let kind = if rest.starts_with('<') { ImportKind::System } else { ImportKind::Path };
        (is_header(&path) || is_c_source(&path)).then(|| import(path, kind))
    };
    // To look for the sign is many times quicker than to split every line.
    memchr::memchr_iter(b'#', text.as_bytes()).filter_map(included).collect()
}

fn python(text: &str) -> Vec<Import> {
    let mut modules = Vec::new();
    let starts = text.match_indices(['\n', '\r', ';', ':']).map(|(at, _)| at + 1);
    for statement in [0].into_iter().chain(starts).map(|at| text[at..].trim_start_matches([' ', '\t'])) {
        if let Some(names) = statement.strip_prefix("import").filter(|rest| !rest.starts_with(is_word_letter)) {
            modules.extend(listed_names(names).into_iter().map(str::to_owned));
        }
        let Some(rest) = statement.strip_prefix("from").map(str::trim_start) else { continue };
        let package = dotted_name(rest);
        let Some(names) = rest[package.len()..].trim_start().strip_prefix("import") else { continue };
        modules.push(package.to_owned());
        // What is imported from a package may be a module of it.
        let dot = if package.ends_with('.') { "" } else { "." };
        modules.extend(listed_names(names).into_iter().map(|name| format!("{package}{dot}{name}")));
    }
    let mut imports = Vec::new();
    for module in modules {
        let name = module.trim_start_matches('.');
        // The first dot of a relative import is the file's own folder, and each further one is a folder up.
        let mut path = "../".repeat((module.len() - name.len()).saturating_sub(1));
        if name != module {
            imports.push(import(format!("{path}__init__.py"), ImportKind::Module));
        }
        for part in name.split_terminator('.') {
            path += part;
            imports.extend([".py", "/__init__.py"].map(|end| import(format!("{path}{end}"), ImportKind::Module)));
            path += "/";
        }
    }
    imports
}

fn javascript(text: &str) -> Vec<Import> {
    let named = ["require", "import", "from"].into_iter().flat_map(|keyword| after(keyword, text)).filter_map(quoted);
    let paths = named
        .filter(|name| name.starts_with('.'))
        .flat_map(|name| [name.to_owned(), format!("{name}.js"), format!("{}/index.js", name.trim_end_matches('/'))]);
    paths.filter(|path| has_extension(path, &["js", "cjs", "mjs"])).map(|path| import(path, ImportKind::Path)).collect()
}

fn rust(stem: &str, text: &str) -> Vec<Import> {
    let mut imports = Vec::new();
    for name in after("mod", text).map(dotted_name) {
        // The modules of a file that is itself a module lie in a folder of its name.
        for folder in [String::new(), format!("{stem}/")] {
            imports.extend([".rs", "/mod.rs"].map(|end| import(format!("{folder}{name}{end}"), ImportKind::Module)));
        }
    }
    let paths = after("include", text).chain(after("path", text)).filter_map(quoted);
    imports.extend(paths.filter(|path| has_extension(path, &["rs"])).map(|path| import(path, ImportKind::Path)));
    imports
}

fn pascal(text: &str) -> Vec<Import> {
    let (lower, mut imports) = (text.to_ascii_lowercase(), Vec::new());
    for units in after("uses", &lower).filter_map(|rest| rest.split(';').next()).take(MAX_STATEMENTS) {
        for unit in words(units) {
            imports.extend([".pas", ".pp"].map(|end| import(format!("{unit}{end}"), ImportKind::Path)));
        }
    }
    for (at, start) in lower.match_indices("{$i ").chain(lower.match_indices("{$include ")).take(MAX_STATEMENTS) {
        let path = text[at + start.len()..].split('}').next().unwrap_or_default().trim_matches([' ', '\'']);
        if has_extension(path, &["inc", "pas", "pp"]) {
            imports.push(import(path.replace('\\', "/"), ImportKind::Path));
        }
    }
    imports
}

fn java(text: &str) -> Vec<Import> {
    let names = after("import", text).map(|rest| dotted_name(rest.strip_prefix("static ").unwrap_or(rest)));
    let package = |name: &str| {
        let folders: Vec<_> = name.split('.').take_while(|part| part.starts_with(char::is_lowercase)).collect();
        import(folders.join("/"), ImportKind::Package)
    };
    names.filter(|name| !name.starts_with("java.")).map(package).collect()
}

/// In a language that judge.toml adds, any word of an import line may be a file with the same extension.
fn added_language(extension: &str, text: &str) -> Vec<Import> {
    let is_import = |line: &&str| {
        words(line).any(|word| ["import", "from", "require", "require_relative", "include"].contains(&word))
    };
    let names = text.lines().filter(is_import).flat_map(words);
    names.map(|name| import(format!("{name}.{extension}"), ImportKind::Path)).collect()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_word_letter(letter)).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(name: &str, text: &str, named: &str, unnamed: &str) {
        let found: Vec<_> = imports(name, text).into_iter().map(|import| import.path).collect();
        assert!(named.split(' ').all(|path| found.iter().any(|found| found == path)), "{found:?}");
        assert!(unnamed.split(' ').all(|path| found.iter().all(|found| found != path)), "{found:?}");
    }

    #[test]
    fn every_form_of_import_is_found() {
        let python = "import sys, a as x, b.c\ntry: import d; import e\nif 1:\n\tfrom f import (g, # one\n h)\r\
                      from . import i\nfrom ..j import k\nfrom math import gcd\n# import old";
        check(
            "s.py",
            python,
            "a.py b/__init__.py b/c.py d.py e.py f.py f/g.py f/h.py i.py ../j.py",
            "x.py gcd.py old.py",
        );
        check(
            "s.js",
            "require('./a'); import {x} from \"../b.mjs\"; require('fs')",
            "./a.js ./a/index.js ../b.mjs",
            "fs.js",
        );
        check(
            "s.rs",
            "pub mod a;\n#[path = \"x/b.rs\"] mod b; include!(\"c.rs\");",
            "a.rs a/mod.rs s/a.rs x/b.rs c.rs",
            "s.rs",
        );
        check("s.PAS", "Uses Math,\n Moves; {$I Defs.inc} {$I-}", "moves.pas moves.pp Defs.inc", "-");
        check("S.java", "import lib.grid.Board; import static util.M.*; import java.io.*;", "lib/grid util", "java/io");
        check("s.cpp", " #  include \"lib\\a.h\"\n#include<b.hpp>\n#include \"c.cpp\"", "lib/a.h b.hpp c.cpp", "s.cpp");
    }

    #[test]
    fn only_code_can_be_imported() {
        for (name, text) in [
            ("s.cpp", "#include \"1.ans\"\n#include \"/usr/a.h\""),
            ("s.rs", "include!(\"1.ans\"); include_str!(\"1.ans\")"),
            ("s.cpp", "// #include \"a.cpp\"\n#include\n\"b.cpp\""),
            ("s.pas", "{$I 1.ans}"),
            ("s.ans", "import 1"),
        ] {
            assert_eq!(imports(name, text), [], "{text}");
        }
        check("s.js", "require('./1.ans')", "./1.ans.js", "./1.ans");
    }
}
