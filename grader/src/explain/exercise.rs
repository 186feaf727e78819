//! The usual mistakes in a function exercise. A kind names only functions, so it may be shown for a hidden test.

use std::collections::HashSet;

use super::cause::{Cause, SourceLine};
use super::diagnoser::{ChosenTests, Diagnoser, judged};
use super::{modules, trace};
use crate::engine::Remark;
use crate::fault::Fault;
use crate::results::Verdict;
use crate::syntax::python::{self, Definition};
use crate::text::nearest;

/// A function, a class or a method in the student's files.
struct Function {
    name: String,
    place: SourceLine,
    prints: bool,
    returns_value: bool,
}

impl Diagnoser<'_> {
    pub fn mistake_in_exercise(&self, verdict: Verdict, tests: &ChosenTests) -> Result<Option<Cause>, Fault> {
        let has_ended = matches!(verdict, Verdict::WrongAnswer | Verdict::RuntimeError);
        let Some(file) = self.prepared.problem.test_file.as_ref().filter(|_| has_ended) else { return Ok(None) };
        let cases = Vec::from_iter(tests.failing.iter().map(|&test| (test, self.case(test))));
        self.cached((&cases, &file.code), || {
            let (functions, code) = (self.functions(), String::from_utf8_lossy(&file.code.bytes()?).into_owned());
            let tested: HashSet<&str> = python::names(&code).collect();
            let untested = Vec::from_iter(functions.iter().filter(|function| !tested.contains(function.name.as_str())));
            let program = self.judge.runner.build(&self.build)?;
            for &(test, case) in &cases {
                let outcome = judged(self.evaluator.test(&program, case))?;
                let evidence = outcome.evidence.unwrap_or_default();
                let input = String::from_utf8_lossy(&case.input.bytes()?).into_owned();
                let cause = match &evidence.remark {
                    // The name comes from the program's process, which could put a test's data in its place.
                    Some(Remark::Missing(name)) if tested.contains(name.as_str()) => Some(missing(name, &untested)),
                    Some(Remark::PrintedAnswer) => called(&functions, &input).find(|it| it.prints).map(printing),
                    Some(Remark::PrintedAndGaveNone) => {
                        called(&functions, &input).find(|it| it.prints && !it.returns_value).map(printing)
                    }
                    _ => None,
                };
                let crash = || {
                    trace::crash(&self.build.staged.language, &evidence.stderr, &self.own_files)
                        .map(|crash| modules::explain_import(crash, &evidence.stderr))
                        .or_else(|| called(&functions, &input).find_map(|it| other_parameters(it, &outcome.message)))
                        .filter(|_| verdict == Verdict::RuntimeError)
                };
                if let Some(cause) = cause.or_else(crash) {
                    return Ok(Some(cause.on_test(test)));
                }
            }
            Ok(None)
        })
    }

    fn functions(&self) -> Vec<Function> {
        let mut functions = Vec::new();
        for (file, text) in &self.own_files {
            let statements = python::statements(text);
            for definition in python::definitions(&statements) {
                functions.push(Function::new(file, &definition));
                if definition.is_class {
                    functions.extend(python::definitions(definition.body).iter().map(|it| Function::new(file, it)));
                }
            }
        }
        functions
    }
}

impl Function {
    fn new(file: &str, definition: &Definition) -> Self {
        let (mut prints, mut returns_value) = (false, false);
        for statement in std::iter::once(definition.header).chain(definition.body).filter(|_| !definition.is_class) {
            let words = Vec::from_iter(statement.words());
            prints |= words.contains(&"print");
            returns_value |= words.windows(2).any(|pair| pair[0] == "return" && !["print", "None"].contains(&pair[1]));
        }
        let place = SourceLine { file: file.to_owned(), line: *definition.header.lines.start() as u32 };
        Self { name: definition.name.to_owned(), place, prints, returns_value }
    }
}

/// The functions that a test names, its last first.
fn called<'a>(functions: &'a [Function], input: &str) -> impl Iterator<Item = &'a Function> {
    let names = Vec::from_iter(python::names(input));
    names.into_iter().rev().filter_map(|name| functions.iter().find(|function| function.name == name))
}

fn printing(Function { name, place, .. }: &Function) -> Cause {
    let message = format!("{name} prints its result, so its caller gets None; write `return` in place of `print`");
    Cause::new(&format!("the function {name} prints its result instead of returning it"), message)
        .at(Some(place.clone()))
}

/// `untested` are the functions that no test names.
fn missing(wanted: &str, untested: &[&Function]) -> Cause {
    let others = Vec::from_iter(untested.iter().filter(|it| it.name != "main" && !it.name.starts_with("__")));
    let close = nearest(wanted, others.iter().map(|function| function.name.as_str()));
    let Some(Function { name, place, .. }) =
        others.iter().find(|it| close.map_or(others.len() == 1, |close| it.name == close))
    else {
        let message = format!("the tests call {wanted}, and the file defines nothing of that name");
        return Cause::new(&format!("there is no function named {wanted}"), message);
    };
    let message = format!("the tests call {wanted}, but the file defines {name}; the name must be exactly {wanted}");
    Cause::new(&format!("there is no function named {wanted}, but there is {name}"), message).at(Some(place.clone()))
}

fn other_parameters(Function { name, place, .. }: &Function, failure: &str) -> Option<Cause> {
    let (_, error) = failure.split_once("TypeError: ")?;
    let (_, complaint) = error.split_once(&format!("{name}() "))?;
    let complaint = complaint.lines().next()?.split(", expected ").next()?;
    let kind = format!("the function {name} has other parameters than the task asks for");
    Some(
        Cause::new(&kind, format!("{name} {complaint}; give it the parameters that the task asks for"))
            .at(Some(place.clone())),
    )
}
