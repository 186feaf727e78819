//! CMS's score types.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::Value;

use super::gen_file::Subtask;
use super::{CmsLoader, SOURCE_MARKER};
use crate::problem::load::groups::add_unscored;
use crate::problem::load::yaml;
use crate::problem::{Group, Problem, Scoring};

impl CmsLoader<'_> {
    /// CMS heeds `score_type` only with both of the other keys.
    pub fn states_scoring(&self) -> bool {
        self.keys.score_type.is_some() && self.keys.score_type_parameters.is_some() && self.keys.n_input.is_some()
    }

    pub fn groups(&self, problem: &Problem) -> Result<Vec<Group>> {
        let whole = |points: f64, scoring| vec![Group::even("tests", points, scoring, 0..problem.tests.len())];
        let kind = self.keys.score_type.as_deref();
        if let (true, Some(kind), Some(parameters)) = (self.states_scoring(), kind, &self.keys.score_type_parameters) {
            // Without a checker every outcome is 0 or 1, and their product is their minimum.
            let is_minimum = kind == "GroupMin" || kind == "GroupMul" && problem.rules.checkers.is_empty();
            self.package.refuse_if(kind != "Sum" && !is_minimum, self.marker, &format!("the score type {kind}"))?;
            let groups = match parameters.as_f64() {
                Some(each) if !is_minimum => Ok(whole(each * problem.tests.len() as f64, Scoring::Each)),
                _ => subtasks(parameters, if is_minimum { Scoring::Min } else { Scoring::Each }, problem),
            };
            return groups.with_context(|| format!("{}, `score_type_parameters`", self.package.label(self.marker)));
        }

        // With no parameters a score type is task-maker's, which also spells it in lower case.
        let (is_source, subtasks) = (self.marker == SOURCE_MARKER, &self.gen_file.subtasks);
        let scoring = match kind {
            Some("sum") => Scoring::Each,
            Some("min") => Scoring::Min,
            Some("Sum") if is_source || subtasks.is_empty() => Scoring::Each,
            Some("GroupMin") if is_source || !subtasks.is_empty() => Scoring::Min,
            Some(kind) => bail!(
                "{}: CMS and task-maker differ on `score_type: {kind}` here; give both `score_type_parameters` and \
                 `n_input` with it, or remove it",
                self.package.label(self.marker)
            ),
            None if subtasks.is_empty() || is_source && subtasks.len() == 1 => Scoring::Each,
            None => Scoring::Min,
        };
        if subtasks.is_empty() {
            return Ok(whole(self.keys.total_value.unwrap_or(100.0), scoring));
        }
        let group =
            |(index, it): (usize, &Subtask)| Group::even(&it.name, it.points, scoring, self.gen_file.tests_of(index));
        Ok(subtasks.iter().enumerate().map(group).collect())
    }
}

/// Each is a pair or a table of its points and its tests: their number, a pattern of their names, or the names.
fn subtasks(parameters: &Value, scoring: Scoring, problem: &Problem) -> Result<Vec<Group>> {
    let shape = "it must be a list of [points, tests] or of {max_score: points, testcases: tests}";
    let (mut groups, mut next) = (Vec::new(), 0usize);
    for (number, subtask) in (1..).zip(parameters.as_array().context(shape)?) {
        let points = subtask.get("max_score").unwrap_or(&subtask[0]).as_f64().context(shape)?;
        let tests: Vec<usize> = match subtask.get("testcases").unwrap_or(&subtask[1]) {
            Value::String(pattern) => {
                let pattern = Regex::new(&format!("^(?:{pattern})"))?;
                (0..problem.tests.len()).filter(|&test| pattern.is_match(&problem.tests[test].name)).collect()
            }
            Value::Array(names) => {
                let index = |name: String| {
                    let index = name.parse().ok().filter(|index| *index < problem.tests.len());
                    index.with_context(|| format!("subtask {number} names the test {name}, which does not exist"))
                };
                let tests = names.iter().map(yaml::text).map(index).collect::<Result<BTreeSet<usize>>>()?;
                tests.into_iter().collect()
            }
            count => {
                let first = next;
                next = next.saturating_add(count.as_u64().context(shape)? as usize);
                ensure!(next <= problem.tests.len(), "it counts more than the {} tests", problem.tests.len());
                (first..next).collect()
            }
        };
        ensure!(!tests.is_empty(), "subtask {number} has no tests");
        groups.push(Group::even(&format!("subtask{number}"), points, scoring, tests));
    }
    add_unscored(&mut groups, problem.tests.len());
    Ok(groups)
}
