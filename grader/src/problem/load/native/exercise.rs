//! `calls` and `unit_tests`: exercises whose tests are all in one file.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, bail, ensure};
use toml::Spanned;

use super::NativeLoader;
use crate::content::Blob;
use crate::content::paths::base_name;
use crate::files;
use crate::problem::load::doctest::Doctest;
use crate::problem::load::unittest::{self, TestMethod};
use crate::problem::{InlineTest, Kind, Problem, SAMPLE, Setup, Test, TestFile};
use crate::syntax::{Family, TokenKind, tokens};
use crate::units::Size;

const MAX_SIZE: Size = Size::mib(16);

/// What an exercise's tests are made from, once the groups have said which of them are samples.
pub enum ExerciseTests {
    Calls(Doctest),
    UnitTests { text: String, methods: Vec<TestMethod> },
}

impl NativeLoader<'_> {
    pub fn exercise_key(&self) -> Option<&Spanned<String>> {
        self.keys.calls.as_ref().or(self.keys.unit_tests.as_ref())
    }

    /// Sets the problem's kind and lists its tests, if it is an exercise.
    pub fn read_exercise(&self, problem: &mut Problem) -> Result<Option<ExerciseTests>> {
        let Some(key) = self.exercise_key() else { return Ok(None) };
        self.refuse_other_kinds(key)?;
        let (name, module) = (key.get_ref(), module_name(&problem.id));
        let path = self.package.path(name).map_err(|error| self.unreadable(name, key, &error))?;
        let label = self.package.label(name);
        ensure!(path.metadata()?.len() <= MAX_SIZE.0, "{label} is over {MAX_SIZE}; move its data to `support` files");
        let text = files::read_text(&path)?.replace("\r\n", "\n").replace('\r', "\n");
        problem.defaults.io = false;

        let (tests, code) = if self.keys.calls.is_some() {
            let file = Doctest::parse(&text, &module).map_err(|error| anyhow!("{label}:{error}"))?;
            problem.tests = list_calls(&file);
            let cure = "write a call such as `>>> double(2)`, with its result on the next line";
            ensure!(!problem.tests.is_empty(), "{label} has no tests; {cure}");
            problem.rules.kind = Kind::Calls { module };
            let code = file.code();
            (ExerciseTests::Calls(file), code)
        } else {
            let file = base_name(name).to_owned();
            if file == format!("{module}.py") {
                bail!(self.file.error_at(key, format!("{file} is the student's file; name this test_{file}")));
            }
            let methods = unittest::test_methods(&text).map_err(|(line, error)| anyhow!("{label}:{line}: {error}"))?;
            problem.tests = list_methods(&text, &methods);
            let cure = "write methods named test_… in a class that derives from unittest.TestCase";
            ensure!(!problem.tests.is_empty(), "{label} has no tests; {cure}");
            problem.rules.kind = Kind::UnitTests { module, file };
            (ExerciseTests::UnitTests { text: text.clone(), methods }, text)
        };
        let methods = problem.tests.iter().flat_map(|test| test.setup.args.clone()).collect();
        problem.test_file =
            Some(TestFile { path: self.package.shown(name), code: Blob::from_bytes(code.as_bytes()), methods });
        Ok(Some(tests))
    }

    fn refuse_other_kinds(&self, key: &Spanned<String>) -> Result<()> {
        let keys = self.keys;
        let conflicts = [
            ("unit_tests", keys.calls.is_some() && keys.unit_tests.is_some()),
            ("compare", keys.unit_tests.is_some() && keys.compare.is_some()),
            ("checker", keys.checker.is_some()),
            ("interactor", keys.interactor.is_some()),
            ("output_only", keys.output_only.as_ref().is_some_and(|key| *key.get_ref())),
            ("harness", !keys.harness.is_empty()),
            ("files", keys.files.is_some()),
            ("binary", keys.binary),
            ("validator", keys.validator.is_some()),
            ("generator", keys.generator.is_some()),
            ("generate", !keys.generate.is_empty()),
        ];
        if let Some((other, _)) = conflicts.into_iter().find(|(_, is_set)| *is_set) {
            bail!(
                self.file.error_at(key, format!("this file is all of the tests, so `{other}` has no use; remove one"))
            );
        }
        Ok(())
    }
}

impl ExerciseTests {
    /// Gives each test what it runs. A program's output on a sample is shown, so a sample gets nothing of hidden tests.
    pub fn complete(&self, problem: &mut Problem) -> Result<()> {
        let Problem { tests, test_file: Some(test_file), rules, .. } = problem else { return Ok(()) };
        let sample_lines: HashSet<usize> =
            tests.iter().filter(|test| test.sample).filter_map(|test| Some(test.inline.as_ref()?.line)).collect();
        match (self, &rules.kind) {
            (Self::Calls(file), _) => {
                let is_hidden =
                    |at: usize| file.examples[at].is_test && !sample_lines.contains(&file.examples[at].line);
                for test in tests {
                    let Some(inline) = &mut test.inline else { continue };
                    let index = file.examples.partition_point(|example| example.line < inline.line);
                    let script = file.script(index, |step| test.sample && is_hidden(step));
                    let script = script.map_err(|error| anyhow!("{}:{error}", test_file.path.display()))?;
                    inline.input = Blob::from_bytes(script.as_bytes());
                }
            }
            (Self::UnitTests { text, methods }, Kind::UnitTests { file, .. }) => {
                let hidden = methods.iter().filter(|method| !sample_lines.contains(method.lines.start()));
                let for_samples = Blob::from_bytes(unittest::without(text, hidden).as_bytes());
                for test in tests {
                    test.setup
                        .files
                        .insert(file.clone(), if test.sample { &for_samples } else { &test_file.code }.clone());
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The name that the student's file is imported under: the problem's id, made into a name that Python can import.
pub fn module_name(id: &str) -> String {
    let name = id.replace(|letter: char| !letter.is_alphanumeric(), "_");
    let is_keyword = tokens(&name, Family::Python).any(|token| token.kind == TokenKind::Keyword);
    if is_keyword || name.starts_with(char::is_numeric) { format!("_{name}") } else { name }
}

fn list_calls(file: &Doctest) -> Vec<Test> {
    let (mut tests, mut counts) = (Vec::new(), HashMap::new());
    for example in file.examples.iter().filter(|example| example.is_test) {
        let number = *counts.entry(&example.section).and_modify(|count| *count += 1).or_insert(1usize);
        let answer = Blob::from_bytes(example.expected.as_bytes());
        let inline = InlineTest { line: example.line, input: Blob::empty(), answer };
        tests.push(test(&example.section, &number.to_string(), inline));
    }
    tests
}

fn list_methods(text: &str, methods: &[TestMethod]) -> Vec<Test> {
    let lines: Vec<&str> = text.lines().collect();
    let mut tests = Vec::new();
    for TestMethod { class, name, lines: range } in methods {
        let own = &lines[range.start() - 1..lines.len().min(*range.end())];
        let indent = &own[0][..own[0].len() - own[0].trim_start().len()];
        let source: String =
            own.iter().map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))).collect();
        let inline =
            InlineTest { line: *range.start(), input: Blob::from_bytes(source.as_bytes()), answer: Blob::empty() };
        let folder = if class.eq_ignore_ascii_case(SAMPLE) { SAMPLE } else { class };
        let setup = Setup { args: vec![format!("{class}.{name}")], ..Setup::default() };
        tests.push(Test { setup, ..test(folder, name, inline) });
    }
    tests
}

fn test(folder: &str, name: &str, inline: InlineTest) -> Test {
    Test {
        name: if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") },
        group: folder.to_owned(),
        sample: folder == SAMPLE,
        inline: Some(Box::new(inline)),
        ..Test::default()
    }
}
