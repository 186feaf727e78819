//! Scores in the 2025-09 format.

use anyhow::{Context, Result, anyhow, ensure};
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
        let place = self.package.shown("data/secret");
        ensure!(
            grouped == secret.tests.len(),
            "{} has both groups and tests; move the tests into a group",
            place.display()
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
            Some(value) => Some(
                value
                    .as_f64()
                    .filter(|points| *points >= 0.0)
                    .ok_or_else(|| error_at("max_score", "a number or `unbounded`"))?,
            ),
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
            let required = earlier
                .iter()
                .position(|group| group.name == name || group.name.strip_prefix("secret/") == Some(&name));
            if required.is_some() || name != "sample" {
                group.requires.push(
                    required.with_context(|| error_at("require_pass", &format!("an earlier group, not {name}")))?,
                );
            }
        }
        Ok(group)
    }
}
