//! The Kattis or ICPC problem package, legacy and 2025-09, with DOMjudge's additions.

mod comparison;
mod data;
mod legacy_scoring;
mod metadata;
mod programs;
mod scoring;
mod submissions;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use self::data::Data;
use self::metadata::Metadata;
pub use self::metadata::{DOMJUDGE_MARKER, MARKER};
use super::package::Package;
use super::yaml;
use crate::problem::{Group, Problem, Scoring, Solution};
use crate::units::Size;

struct Loader<'a> {
    package: &'a Package<'a>,
    metadata: Metadata,
}

pub fn load(package: &Package) -> Result<Problem> {
    let loader = Loader { package, metadata: Metadata::read(package)? };
    let metadata = &loader.metadata;
    let format = if metadata.is_legacy { "Kattis legacy" } else { "Kattis 2025-09" };
    let mut problem =
        package.problem(format, if package.has(MARKER) { MARKER } else { DOMJUDGE_MARKER }, metadata.limits);
    if problem.defaults.memory {
        problem.rules.limits.memory = Size::mib(2048);
    }
    if problem.defaults.output {
        problem.rules.limits.output = Size::mib(8);
    }
    problem.title = metadata.title.clone().unwrap_or(problem.title);
    problem.topics = metadata.keywords.clone();
    problem.statement = package.optional("statement/problem.en.md")?;

    loader.read_programs(&mut problem)?;
    let data = loader.read_data(&mut problem)?;
    loader.require_generated_tests(&problem)?;
    problem.groups = loader.groups(&data, &mut problem)?;
    loader.read_submissions(&mut problem)?;
    let is_timed = |solution: &Solution| solution.sets_time_limit || !solution.timed_tests.is_empty();
    if metadata.limits.time.is_none() && problem.solutions.iter().any(is_timed) {
        problem.derived_time = Some(metadata.time_rule);
        problem.defaults.time = false;
    }
    Ok(problem)
}

/// The file from which BAPCtools makes the tests.
const GENERATORS: &str = "generators/generators.yaml";

#[derive(Default, Deserialize)]
struct Plan {
    data: Option<PlannedData>,
}

#[derive(Deserialize)]
struct PlannedData {
    secret: Option<PlannedFolder>,
}

#[derive(Deserialize)]
struct PlannedFolder {
    data: Option<Recipes>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Recipes {
    Empty([(); 0]),
    Some(IgnoredAny),
}

impl Loader<'_> {
    fn groups(&self, data: &Data, problem: &mut Problem) -> Result<Vec<Group>> {
        if !self.metadata.is_scoring {
            return Ok(vec![Group::even("tests", 100.0, Scoring::All, 0..problem.tests.len())]);
        }
        // Drafts of the newer format kept the older scoring.
        if self.metadata.is_legacy || data.has_legacy_scoring() {
            self.legacy_groups(data)
        } else {
            self.newer_groups(data, problem)
        }
    }

    /// To judge on the samples alone would accept wrong programs.
    fn require_generated_tests(&self, problem: &Problem) -> Result<()> {
        if problem.tests.iter().all(|test| test.sample) {
            let plan: Plan = yaml::read(self.package, GENERATORS)?;
            ensure!(
                !matches!(plan.data.and_then(|data| data.secret?.data), Some(Recipes::Some(_))),
                "the tests of {} have not been generated, and that file is not supported; run `bt generate` first",
                self.package.shown(GENERATORS).display()
            );
        }
        Ok(())
    }
}
