//! gen/GEN: where each test comes from, and the subtasks.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use crate::problem::load::groups::parse_points;
use crate::problem::load::package::Package;

pub const FILE: &str = "gen/GEN";

#[derive(Default)]
pub struct GenFile {
    pub tests: Vec<InputSource>,
    pub subtasks: Vec<Subtask>,
}

pub enum InputSource {
    Arguments(Vec<String>),
    Copy(String),
}

pub struct Subtask {
    pub name: String,
    pub points: f64,
    /// The tests that are listed under it.
    pub own: Range<usize>,
    /// The names of the subtasks whose tests it shares.
    dependencies: Vec<String>,
}

impl GenFile {
    pub fn read(package: &Package) -> Result<Self> {
        let mut gen_file = Self::default();
        for (number, line) in (1..).zip(package.optional_text(FILE)?.unwrap_or_default().lines()) {
            gen_file.add_line(line).with_context(|| format!("{}, line {number}", package.label(FILE)))?;
        }
        for name in gen_file.subtasks.iter().flat_map(|subtask| &subtask.dependencies) {
            let is_known = gen_file.position(name).is_some();
            ensure!(is_known, "{}: `STDEP:` names `{name}`, and no subtask does", package.label(FILE));
        }
        Ok(gen_file)
    }

    /// A subtask's own tests and those of all that it depends on, in order.
    pub fn tests_of(&self, subtask: usize) -> Vec<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![subtask]);
        while let Some(next) = pending.pop() {
            if reached.insert(next) {
                pending.extend(self.subtasks[next].dependencies.iter().filter_map(|name| self.position(name)));
            }
        }
        reached.into_iter().flat_map(|subtask| self.subtasks[subtask].own.clone()).collect()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.subtasks.iter().position(|subtask| subtask.name == name)
    }

    fn add_line(&mut self, line: &str) -> Result<()> {
        let (arguments, comment) = line.split_once('#').unwrap_or((line, ""));
        if !arguments.trim().is_empty() {
            self.add_test(InputSource::Arguments(shlex::split(arguments).context("a quotation mark is not closed")?));
            return Ok(());
        }
        match comment.split_once(':').map(|(command, value)| (command.trim_start(), value.trim())) {
            Some(("COPY", path)) => self.add_test(InputSource::Copy(path.to_owned())),
            Some(("ST", points)) => {
                let next = self.tests.len();
                ensure!(next == 0 || !self.subtasks.is_empty(), "the tests above this line are in no subtask");
                let points = parse_points(points).context("`ST:` takes the subtask's points")?;
                let name = format!("subtask{}", self.subtasks.len() + 1);
                self.subtasks.push(Subtask { name, points, own: next..next, dependencies: Vec::new() });
            }
            Some(("STNAME", name)) => {
                name.clone_into(&mut self.subtasks.last_mut().context("`STNAME:` must follow `ST:`")?.name)
            }
            Some(("STDEP", names)) => {
                let (last, earlier) = self.subtasks.split_last_mut().context("`STDEP:` must follow `ST:`")?;
                for name in names.split_whitespace() {
                    match name {
                        "*" => last.dependencies.extend(earlier.iter().map(|subtask| subtask.name.clone())),
                        _ => last.dependencies.push(name.to_owned()),
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_test(&mut self, source: InputSource) {
        self.tests.push(source);
        if let Some(subtask) = self.subtasks.last_mut() {
            subtask.own.end += 1;
        }
    }
}
