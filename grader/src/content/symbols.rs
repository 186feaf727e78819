//! What a source defines and what it expects of other files, in the languages whose files are linked together
//! without naming each other.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::imports::words;
use super::{is_header, paths};

macro_rules! regex {
    ($text:expr) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).expect("the tests use every regex"));
        &*REGEX
    }};
}

#[derive(Debug, Default)]
pub struct Symbols {
    pub defines: BTreeSet<String>,
    /// The names that it may expect another file to define.
    pub uses: BTreeSet<String>,
    /// Unknown for a language in which any file can be run.
    pub has_main: Option<bool>,
}

impl Symbols {
    pub fn of(path: &str, text: &str) -> Self {
        let code =
            || regex!(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"#).replace_all(text, " ");
        if paths::is_c_source(path) || is_header(path) {
            let code = code();
            return Self {
                defines: captured(
                    regex!(r"(?-u)([\w:]+)\s*\([\w\s,:<>*&\[\]=.]*\)\s*(?:const\s*)?(?:try\s*)?\{"),
                    &code,
                ),
                // Only a prototype asks for another file: a mere call may be the library's.
                uses: captured(regex!(r"(?m-u)^\w[\w:<>, \t]*[ \t*&]+(\w+)\s*\([\w\s,:<>*&\[\]=.]*\)\s*;"), &code),
                has_main: Some(words(&code).any(|word| word == "main")),
            };
        }
        let definition = match paths::extension(path).as_str() {
            "go" => regex!(r"(?m-u)^(?:func|type|var|const)\s+(\w+)|^func\s*\([\w\s*]*\)\s*(\w+)"),
            "kt" => regex!(
                r"(?m-u)\b(?:class|interface|object|typealias)\s+(\w+)|^(?:\w+ )*(?:fun|val|var) [\w<>,.? ]*\b(\w+)"
            ),
            "java" | "cs" | "scala" => regex!(r"(?-u)\b(?:class|interface|enum|record|struct|object)\s+(\w+)"),
            "rs" => return Self { has_main: Some(text.contains("fn main")), ..Self::default() },
            _ => return Self::default(),
        };
        let code = code();
        let has_main = regex!(r"(?-u)\b(?:void|int|func|fun|def|Task(?:<int>)?)\s+[mM]ain\s*\(").is_match(&code)
            || paths::has_extension(path, &["cs"]) && starts_with_statement(&code);
        let mut defines = captured(definition, &code);
        // Every program has its own, so it never asks for another file's.
        defines.remove("main");
        Self { defines, uses: words(&code).map(str::to_owned).collect(), has_main: Some(has_main) }
    }
}

/// A C# program may do without `Main`. Its statements then come before any namespace or type.
fn starts_with_statement(code: &str) -> bool {
    let preamble = regex!(r"\A(?:\s+|#.*|\[[^\]]*\]|(?:global\s+)?using\s+(?:static\s+)?[\w.]+\s*(?:=[^;]*)?;)*");
    let rest = &code[preamble.find(code).map_or(0, |found| found.end())..];
    let declaration = regex!(r"\A(?:\w+\s+)*(?:namespace|class|struct|interface|enum|record|delegate)\b");
    !rest.is_empty() && !declaration.is_match(rest)
}

/// Whether a source may need files that it does not name.
pub fn is_linked(path: &str) -> bool {
    paths::is_c_source(path) || paths::has_extension(path, &["go", "java", "kt", "cs", "scala"])
}

/// The last group of each match.
fn captured(regex: &Regex, text: &str) -> BTreeSet<String> {
    let last = |found: regex::Captures| found.iter().flatten().last().map(|part| part.as_str().to_owned());
    regex.captures_iter(text).filter_map(last).collect()
}
