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
            "java" | "kt" | "cs" | "scala" => regex!(r"(?-u)\b(?:class|interface|enum|record|struct|object)\s+(\w+)"),
            "rs" => return Self { has_main: Some(text.contains("fn main")), ..Self::default() },
            _ => return Self::default(),
        };
        let code = code();
        Self {
            defines: captured(definition, &code),
            uses: words(&code).map(str::to_owned).collect(),
            has_main: Some(regex!(r"(?-u)\b(?:void|int|func|fun|def)\s+[mM]ain\s*\(").is_match(&code)),
        }
    }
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
