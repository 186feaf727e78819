//! Scores in the 2025-09 format.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::KattisLoader;
use super::data::DataFolder;
use crate::problem::load::yaml;
use crate::problem::{Cap, Group, Note, Problem, Scoring};

impl KattisLoader<'_> {
    pub fn newer_groups(&self, data: &DataFolder, problem: &mut Problem) -> Result<Vec<Group>> {
        let mut groups: Vec<Group> = data.folder("sample").map(DataFolder::unscored).into_iter().collect();
        let Some(secret) = data.folder("secret") else { return Ok(groups) };
        let whole = self.group(secret, Some(100.0), Scoring::Each, &groups, problem)?;
        if secret.folders.iter().all(|folder| folder.own.is_none()) {
            groups.push(whole);
            return Ok(groups);
        }

        let grouped: usize = secret.folders.iter().map(|folder| folder.tests.len()).sum();

        let cure = "move the tests into a group";
        ensure!(
            grouped == secret.tests.len(),
            "{} has both groups and tests; {cure}",
            self.package.label("data/secret")
        );
        self.package.refuse_if(whole.scoring == Scoring::Min, &secret.origin, "the minimum of groups")?;
        if whole.scoring == Scoring::All {
            groups.push(whole);
            return Ok(groups);
        }
        for folder in &secret.folders {
            let mut group = self.group(folder, None, Scoring::All, &groups, problem)?;
            group.requires.extend(&whole.requires);
            groups.push(group);
        }
        Ok(groups)
    }

    fn group(
        &self,
        folder: &DataFolder,
        points: Option<f64>,
        scoring: Scoring,
        earlier: &[Group],
        problem: &mut Problem,
    ) -> Result<Group> {
        let (settings, place) = (folder.own.clone().unwrap_or_default(), self.package.shown(&folder.origin));
        let error_at = |key: &str, cure: &str| anyhow!("{}: `{key}` must be {cure}", place.display());
        // Drafts had these keys under `scoring`.
        let get = |key: &str, draft: &str| settings.get(&[key]).or_else(|| settings.get(&["scoring"])?.get(draft));

        let points = match get("max_score", "score") {
            None => points,
            Some(Value::String(word)) if word == "unbounded" => None,
            Some(value) => match value.as_f64() {
                Some(points @ 0.0..) => Some(points),
                _ => return Err(error_at("max_score", "a number or `unbounded`")),
            },
        };
        let scoring = match get("score_aggregation", "aggregation").map(yaml::text).as_deref() {
            None => scoring,
            Some("pass-fail") => Scoring::All,
            Some("sum") => Scoring::Each,
            Some("min") => Scoring::Min,
            Some(_) => return Err(error_at("score_aggregation", "pass-fail, sum or min")),
        };
        if points.is_none() {
            if scoring == Scoring::All || !self.metadata.has_validator {
                return Err(error_at("max_score", "a number, unless an output validator gives the scores"));
            }
            let message = format!("{} has no greatest score, so it adds nothing to the maximum", folder.name);
            problem.notes.push(Note::Warning(message));
        }

        let mut group = Group::even(&folder.name, points.unwrap_or(0.0), scoring, folder.tests.clone());
        group.cap = if points.is_some() { Cap::Test } else { Cap::Unbounded };
        for name in get("require_pass", "require_pass").map(yaml::words).unwrap_or_default() {
            let is_named = |group: &Group| group.name == name || group.name.strip_prefix("secret/") == Some(&name);
            match earlier.iter().position(is_named) {
                Some(required) => group.requires.push(required),
                // A package need not have samples.
                None if name == "sample" => {}
                None => return Err(error_at("require_pass", &format!("an earlier group, not {name}"))),
            }
        }
        Ok(group)
    }
}
