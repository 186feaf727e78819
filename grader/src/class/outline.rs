//! What a source file offers and what it wants from other files, as far as its text shows.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::names;

macro_rules! regex {
    ($text:expr) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).expect("the tests use every regex"));
        &*REGEX
    }};
}

#[derive(Debug, Default)]
pub struct Outline {
    /// The paths that it includes.
    pub includes: Vec<String>,
    /// The words of its import lines, in lower case.
    pub imports: BTreeSet<String>,
    pub defines: BTreeSet<String>,
    /// The names that it may expect another file to define.
    pub uses: BTreeSet<String>,
    /// Unknown for a language in which any file can be run.
    pub has_main: Option<bool>,
}

impl Outline {
    /// `language` is absent for a header.
    pub fn of(text: &str, language: Option<&str>) -> Self {
        let all = |regex: &Regex, text: &str| -> BTreeSet<String> {
            let last = |found: regex::Captures| found.iter().flatten().last().map(|part| part.as_str().to_owned());
            regex.captures_iter(text).filter_map(last).collect()
        };
        let code =
            || regex!(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"#).replace_all(text, " ");
        match language {
            None | Some("c" | "cpp") => {
                let code = code();
                let defines =
                    all(regex!(r"(?-u)([\w:]+)\s*\([\w\s,:<>*&\[\]=.]*\)\s*(?:const\s*)?(?:try\s*)?\{"), &code);
                // Only a prototype asks for another file: a mere call may be the library's.
                let uses = all(regex!(r"(?m-u)^\w[\w:<>, \t]*[ \t*&]+(\w+)\s*\([\w\s,:<>*&\[\]=.]*\)\s*;"), &code);
                let has_main = Some(words(&code).any(|word| word == "main"));
                Self { includes: includes(text), defines, uses, has_main, ..Self::default() }
            }
            Some(language @ ("java" | "go" | "kotlin" | "csharp" | "scala")) => {
                let code = code();
                let defines = match language {
                    "go" => all(regex!(r"(?m-u)^(?:func|type|var|const)\s+(\w+)|^func\s*\([\w\s*]*\)\s*(\w+)"), &code),
                    _ => all(regex!(r"(?-u)\b(?:class|interface|enum|record|struct|object)\s+(\w+)"), &code),
                };
                let has_main = Some(regex!(r"(?-u)\b(?:void|int|func|fun|def)\s+[mM]ain\s*\(").is_match(&code));
                Self { uses: words(&code).map(str::to_owned).collect(), defines, has_main, ..Self::default() }
            }
            Some(language) => {
                let statements = match language {
                    "pascal" => regex!(r"(?i-u:\buses\b)[^;]*|\{\$[iI][^}]*"),
                    _ => regex!(r"(?-u:\b(?:import|from|require|mod|include)\b)[^\n;]*"),
                };
                let imports = statements.find_iter(text).flat_map(|found| words(found.as_str())).map(str::to_lowercase);
                let has_main = (language == "rust").then(|| text.contains("fn main"));
                Self { imports: imports.collect(), has_main, ..Self::default() }
            }
        }
    }

    /// Whether an import line names the module at `path`.
    pub fn imports_file(&self, path: &str) -> bool {
        let (folder, stem) = (names::split(path).0, names::stem(path));
        let is_package = names::is_among(stem, "__init__ mod index") && !folder.is_empty();
        let module = if is_package { names::split(folder.trim_end_matches('/')).1 } else { stem };
        self.imports.contains(&module.to_lowercase())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

fn includes(text: &str) -> Vec<String> {
    let named = |line: &str| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
        Some(rest.split(['"', '<', '>']).nth(1)?.replace('\\', "/"))
    };
    text.lines().filter_map(named).collect()
}
