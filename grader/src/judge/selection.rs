//! What a command changes about a problem: its limits, its files, and which tests it has.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use globset::Glob;
use serde::{Deserialize, Serialize};

use crate::problem::{Group, Kind, Member, Problem, Recipe, Scoring, Test, seed_from};
use crate::units::{Size, TimeLimit};

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only the tests that match one of these globs.
    pub tests: Vec<String>,
    /// Only the tests that students may see.
    pub samples_only: bool,
    /// New tests that count for the verdict but not the score.
    pub fresh: usize,
    pub seed: u64,
    pub time_limit: Option<TimeLimit>,
    pub memory_limit: Option<Size>,
    pub files: Option<FileNames>,
    /// Runs also the tests that cannot change the score.
    pub skip_nothing: bool,
}

/// The files that programs may use in place of stdin and stdout. The results folder stores this.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileNames {
    pub input: String,
    pub output: String,
}

impl FileNames {
    /// In a name, this stands for the problem's id.
    pub const PROBLEM: &str = "{problem}";
}

/// `NAME` for NAME.in and NAME.out, or both names with a comma between them.
impl FromStr for FileNames {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (input, output) = match text.split_once(',') {
            Some((input, output)) => (input.trim().to_owned(), output.trim().to_owned()),
            None if text.contains('.') || text.trim().is_empty() => {
                return Err("give a name with no extension, such as sum, or two files, such as in.txt,out.txt".into());
            }
            None => (format!("{}.in", text.trim()), format!("{}.out", text.trim())),
        };
        let is_plain = |name: &str| !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ',']);
        if !is_plain(&input) || !is_plain(&output) || input == output {
            return Err("the input and the output need two different names, with no folder".into());
        }
        Ok(Self { input, output })
    }
}

impl fmt::Display for FileNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.input.strip_suffix(".in") {
            Some(name) if !name.contains('.') && self.output == format!("{name}.out") => f.write_str(name),
            _ => write!(f, "{},{}", self.input, self.output),
        }
    }
}

pub fn limit_memory(problem: &mut Problem, selection: &Selection) {
    if let Some(memory) = selection.memory_limit {
        (problem.rules.limits.memory, problem.defaults.memory) = (memory, false);
    }
}

pub fn limit_time(problem: &mut Problem, selection: &Selection) {
    let time = match selection.time_limit {
        Some(TimeLimit::Fixed(time)) => time,
        Some(TimeLimit::Scaled(factor)) => problem.rules.limits.time.mul_f64(factor),
        None => return,
    };
    (problem.rules.limits.time, problem.defaults.time) = (time, false);
}

/// Offers the selection's files and keeps its tests. Returns the other tests.
pub fn select(problem: &mut Problem, selection: &Selection) -> Result<Vec<Test>> {
    if let (Some(files), Kind::Batch) = (&selection.files, &problem.rules.kind) {
        problem.rules.input_file = Some(files.input.replace(FileNames::PROBLEM, &problem.id));
        problem.rules.output_file = Some(files.output.replace(FileNames::PROBLEM, &problem.id));
        problem.defaults.io = false;
        let data_files =
            || problem.rules.support.keys().chain(problem.tests.iter().flat_map(|it| it.setup.files.keys()));
        for name in problem.rules.input_file.iter().chain(&problem.rules.output_file) {
            ensure!(data_files().all(|data| data != name), "{name} is a data file already; leave out --files");
        }
    }
    if selection.samples_only {
        let samples = problem.tests.iter().map(|test| test.sample).collect();
        return Ok(keep(problem, samples));
    }
    keep_tests(problem, &selection.tests)
}

/// Keeps the tests that a glob matches, by their whole name, their last part or their folder. Returns the others.
fn keep_tests(problem: &mut Problem, globs: &[String]) -> Result<Vec<Test>> {
    if globs.is_empty() {
        return Ok(Vec::new());
    }
    let mut wanted = vec![false; problem.tests.len()];
    for glob in globs {
        let matcher = Glob::new(glob)?.compile_matcher();
        let whole = |name: &str| matcher.is_match(name);
        let in_part = |name: &str| name.rsplit_once('/').is_some_and(|(folder, last)| whole(folder) || whole(last));
        let exact = problem.tests.iter().any(|test| whole(&test.name));
        let matches: Vec<_> =
            problem.tests.iter().map(|test| if exact { whole(&test.name) } else { in_part(&test.name) }).collect();
        let examples = || problem.tests.iter().take(3).map(|test| test.name.as_str()).collect::<Vec<_>>().join(", ");
        ensure!(matches.contains(&true), "no test matches `{glob}`; they have names such as {}", examples());
        wanted.iter_mut().zip(matches).for_each(|(wanted, matches)| *wanted |= matches);
    }
    Ok(keep(problem, wanted))
}

/// Removes tests of a problem whose groups share their points evenly. The other tests of each group take over.
pub fn withdraw(problem: &mut Problem, is_withdrawn: &[bool]) -> Vec<Test> {
    let points: Vec<f64> = problem.groups.iter().map(|group| group.points).collect();
    let withdrawn = keep(problem, is_withdrawn.iter().map(|is_withdrawn| !is_withdrawn).collect());
    for (group, points) in problem.groups.iter_mut().zip(points).filter(|(group, _)| !group.members.is_empty()) {
        let even =
            Group::even(&group.name, points, group.scoring, Vec::from_iter(group.members.iter().map(|it| it.test)));
        (group.points, group.members) = (points, even.members);
    }
    withdrawn
}

fn keep(problem: &mut Problem, wanted: Vec<bool>) -> Vec<Test> {
    let new_index: Vec<usize> =
        wanted.iter().scan(0, |next, &wanted| Some(std::mem::replace(next, *next + usize::from(wanted)))).collect();
    for group in &mut problem.groups {
        let before = group.members.len();
        group.members = group
            .members
            .iter()
            .filter(|member| wanted[member.test])
            .map(|member| Member { test: new_index[member.test], ..*member })
            .collect();
        if group.members.len() < before && (group.scoring == Scoring::Each || group.members.is_empty()) {
            group.points = group.members.iter().map(|member| member.worth).sum();
        }
    }
    let mut wanted = wanted.into_iter();
    problem.tests.extract_if(.., |_| !wanted.next().unwrap_or(false)).collect()
}

pub fn add_fresh(problem: &mut Problem, selection: &Selection) -> Result<()> {
    if selection.fresh == 0 {
        return Ok(());
    }
    let generator = problem.generator.as_ref().context("--fresh needs a `generator`, and this problem has none")?;
    let first = problem.tests.len();
    for number in 1..=selection.fresh {
        let seed = seed_from(&[&problem.id, "fresh", &selection.seed.to_string(), &number.to_string()]);
        // From small to the largest, since small inputs find other faults than large ones.
        let size = (100 * number).div_ceil(selection.fresh) as u32;
        let recipe = Recipe { generator: generator.seeded(&[], seed, size), file: None };
        problem.tests.push(Test { name: format!("fresh/{number}"), recipe: Some(recipe), ..Test::default() });
    }
    problem.groups.push(Group::even("fresh", 0.0, Scoring::Each, first..problem.tests.len()));
    Ok(())
}
