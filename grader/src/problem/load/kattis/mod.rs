//! The Kattis or ICPC problem package, legacy and 2025-09, with DOMjudge's additions.

mod comparison;
mod data;
mod domjudge_scoring;
mod legacy_scoring;
mod metadata;
mod programs;
mod scoring;
mod submissions;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use self::data::DataFolder;
use self::metadata::KattisMetadata;
pub use self::metadata::{DOMJUDGE_MARKER, MARKER};
use super::package::Package;
use super::paths::lies_in;
use super::{unsupported, yaml};
use crate::problem::{Group, Problem, Scoring, Solution};
use crate::units::Size;

struct KattisLoader<'a> {
    package: &'a Package<'a>,
    metadata: KattisMetadata,
}

pub fn load(package: &Package, marker: &str) -> Result<Problem> {
    // Hydro has a problem.yaml too.
    if !package.has("data") {
        unsupported::refuse_format(package)?;
    }
    let loader = KattisLoader { package, metadata: KattisMetadata::read(package)? };
    let metadata = &loader.metadata;
    let format = if metadata.is_legacy { "Kattis legacy" } else { "Kattis 2025-09" };
    let mut problem = package.problem(format, marker, metadata.limits);
    if problem.defaults.memory {
        problem.rules.limits.memory = Size::mib(2048);
    }
    if problem.defaults.output {
        problem.rules.limits.output = Size::mib(8);
    }
    problem.title = metadata.title.clone().unwrap_or(problem.title);
    problem.topics = metadata.keywords.clone();
    problem.statement = package.optional("statement/problem.en.md")?;
    problem.capital_c_is_cpp = true;
    if metadata.is_domjudge {
        problem.macros.push("DOMJUDGE".to_owned());
    }

    loader.read_programs(&mut problem)?;
    let data = loader.read_data(&mut problem)?;
    loader.require_generated_tests(&problem)?;
    loader.offer_included_files(&mut problem)?;
    problem.groups = loader.groups(&data, &mut problem)?;
    // The format accepts a test whatever it scores.
    for group in &mut problem.groups {
        group.partial_passes = true;
    }
    loader.read_submissions(&mut problem)?;

    if metadata.limits.time.is_some() {
        problem.untimed = None;
    } else if problem.untimed.is_some() || problem.solutions.iter().any(Solution::is_timed) {
        problem.derived_time = Some(metadata.time_rule);
        problem.defaults.time = false;
    }
    Ok(problem)
}

/// The file from which BAPCtools makes the tests.
const GENERATORS: &str = "generators/generators.yaml";

/// Only as much of that file as tells whether it lists any secret tests.
#[derive(Default, Deserialize)]
struct GeneratorsYaml {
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

impl KattisLoader<'_> {
    fn groups(&self, data: &DataFolder, problem: &mut Problem) -> Result<Vec<Group>> {
        if !self.metadata.is_scoring {
            return Ok(vec![Group::even("tests", 100.0, Scoring::All, 0..problem.tests.len())]);
        }
        // Drafts of the newer format kept the older scoring.
        if !self.metadata.is_legacy && !data.has_legacy_scoring() {
            return self.newer_groups(data, problem);
        }
        if (self.metadata.is_domjudge || self.states_domjudge_scores()?)
            && let Some(groups) = self.domjudge_groups(data)?
        {
            problem.format = "DOMjudge";
            for checker in problem.rules.jury_mut() {
                checker.may_score_rejections = true;
            }
            return Ok(groups);
        }
        self.legacy_groups(data)
    }

    /// The format has a file of any other name treated as absent. DOMjudge takes them all.
    fn allows_name(&self, path: &str) -> bool {
        let is_allowed = |name: &str| {
            !name.starts_with(['-', '.']) && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.-".contains(&it))
        };
        self.metadata.is_domjudge || path.split('/').all(is_allowed)
    }

    /// To judge on the samples alone would accept wrong programs.
    fn require_generated_tests(&self, problem: &Problem) -> Result<()> {
        if problem.tests.iter().all(|test| lies_in(&test.name, "sample")) {
            let plan: GeneratorsYaml = yaml::read(self.package, GENERATORS)?;
            ensure!(
                !matches!(plan.data.and_then(|data| data.secret?.data), Some(Recipes::Some(_))),
                "the tests of {} have not been generated, and that file is not supported; run `bt generate` first",
                self.package.label(GENERATORS)
            );
        }
        Ok(())
    }
}
