//! CMS's score types.

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::Value;

use super::Loader;
use crate::problem::{Group, Problem, Scoring};

impl Loader<'_> {
    /// CMS heeds `score_type` only with both of the other keys.
    pub fn states_scoring(&self) -> bool {
        self.keys.score_type.is_some() && self.keys.score_type_parameters.is_some() && self.keys.n_input.is_some()
    }

    pub fn groups(&self, problem: &Problem) -> Result<Vec<Group>> {
        let sum = |points: f64| vec![Group::even("tests", points, Scoring::Each, 0..problem.tests.len())];
        if let (true, Some(kind), Some(parameters)) =
            (self.states_scoring(), &self.keys.score_type, &self.keys.score_type_parameters)
        {
            // Without a checker every outcome is 0 or 1, and their product is their minimum.
            let is_minimum = kind == "GroupMin" || kind == "GroupMul" && problem.rules.checkers.is_empty();
            self.package.refuse_if(kind != "Sum" && !is_minimum, self.marker, &format!("the score type {kind}"))?;
            let groups = match parameters.as_f64() {
                Some(each) if !is_minimum => Ok(sum(each * problem.tests.len() as f64)),
                _ => subtasks(parameters, problem),
            };
            return groups
                .with_context(|| format!("{}, `score_type_parameters`", self.package.shown(self.marker).display()));
        }
        for file in ["gen/cases.gen", "gen/gen.toml"] {
            let is_only_plan = self.plan.tests.is_empty() && self.package.has(file);
            self.package.refuse_if(is_only_plan, file, "this plan of tests, until task-maker has built the task,")?;
        }
        if self.plan.subtasks.is_empty() {
            return Ok(sum(self.keys.total_value.unwrap_or(100.0)));
        }
        let subtasks = self.plan.subtasks.iter().enumerate();
        Ok(subtasks
            .map(|(index, subtask)| Group::even(&subtask.name, subtask.points, Scoring::Min, self.plan.tests_of(index)))
            .collect())
    }
}

/// Each is its points, and either a number of tests or a pattern of their names.
fn subtasks(parameters: &Value, problem: &Problem) -> Result<Vec<Group>> {
    let shape = "it must be a list of [points, number of tests or pattern]";
    let (mut groups, mut next) = (Vec::new(), 0usize);
    for (number, subtask) in (1..).zip(parameters.as_array().context(shape)?) {
        let tests: Vec<usize> = if let Some(pattern) = subtask[1].as_str() {
            let pattern = Regex::new(&format!("^(?:{pattern})"))?;
            (0..problem.tests.len()).filter(|&test| pattern.is_match(&problem.tests[test].name)).collect()
        } else {
            let first = next;
            next = next.saturating_add(subtask[1].as_u64().context(shape)? as usize);
            ensure!(next <= problem.tests.len(), "it counts more than the {} tests", problem.tests.len());
            (first..next).collect()
        };
        ensure!(!tests.is_empty(), "subtask {number} has no tests");
        groups.push(Group::even(&format!("subtask{number}"), subtask[0].as_f64().context(shape)?, Scoring::Min, tests));
    }
    let mut unscored: Vec<bool> = vec![true; problem.tests.len()];
    groups.iter().flat_map(|group| &group.members).for_each(|member| unscored[member.test] = false);
    let rest = Group::even("unscored", 0.0, Scoring::Each, (0..unscored.len()).filter(|&test| unscored[test]));
    groups.extend(Some(rest).filter(|rest| !rest.members.is_empty()));
    Ok(groups)
}
