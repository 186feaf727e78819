//! DOMjudge's own reading of the legacy format's scores.
//!
//! There a group is a folder with a file of settings, and inherits nothing. Only the tests of the innermost groups
//! score. Such a group earns its `accept_score` once, if all of its tests pass, or else what the validator gives them.

use anyhow::Result;

use super::KattisLoader;
use super::data::DataFolder;
use super::legacy_scoring::GraderSettings;
use crate::problem::load::groups::add_unscored;
use crate::problem::load::jury::tagged;
use crate::problem::{Cap, Group, Scoring};

pub const SCORE_TAG: &str = "@EXPECTED_SCORE@:";

impl KattisLoader<'_> {
    /// Only DOMjudge reads this comment, so a package that has it was made for DOMjudge's scores.
    pub fn states_domjudge_scores(&self) -> Result<bool> {
        let has_tag = |name: &String| self.source(name).is_ok_and(|source| !tagged(&source, SCORE_TAG).is_empty());
        Ok(self.submission_names(&mut Vec::new())?.iter().any(has_tag))
    }

    /// None where DOMjudge has no points to give, so that the package can only be meant for the format's own scores.
    pub fn domjudge_groups(&self, data: &DataFolder) -> Result<Option<Vec<Group>>> {
        let mut groups = Vec::new();
        if data.own.is_some() {
            self.add_groups(data, 1.0, Vec::new(), &mut groups)?;
        }
        if !groups.iter().any(|group| group.points > 0.0 || group.cap == Cap::Unbounded) {
            return Ok(None);
        }
        add_unscored(&mut groups, data.tests.len());
        Ok(Some(groups))
    }

    /// Adds the groups whose scores add up to the folder's, times `weight`.
    fn add_groups(
        &self,
        folder: &DataFolder,
        weight: f64,
        mut requires: Vec<usize>,
        groups: &mut Vec<Group>,
    ) -> Result<()> {
        let grading = self.own_grading(folder)?;
        let refuse = |refused: bool| {
            self.package.refuse_if(refused, &folder.origin, &format!("`{}` of such groups", grading.aggregation))
        };
        if subgroups(folder).next().is_none() {
            groups.push(Group { requires, ..self.innermost(folder, weight)? });
            return Ok(());
        }
        let children: Vec<&DataFolder> =
            subgroups(folder).filter(|child| !(grading.ignores_samples && child.name == "sample")).collect();
        let weight = if grading.aggregation == "avg" { weight / children.len() as f64 } else { weight };
        let first = groups.len();
        for child in &children {
            self.add_groups(child, weight, requires.clone(), groups)?;
            if grading.breaks {
                requires.extend(first..groups.len());
                requires.sort_unstable();
                requires.dedup();
            }
        }
        match grading.aggregation {
            _ if children.len() <= 1 => {}
            "avg" => refuse(grading.breaks)?,
            "sum" => {}
            // The least of several scores that are each all or nothing is all or nothing.
            aggregation => {
                let parts = groups.split_off(first);
                let are_whole = parts.len() == children.len() && parts.iter().all(|it| it.scoring == Scoring::All);
                refuse(aggregation != "min" || !are_whole)?;
                let points = parts.iter().map(|part| part.points).fold(f64::INFINITY, f64::min);
                let tests = parts.iter().flat_map(|part| &part.members).map(|member| member.test);
                requires.retain(|&required| required < first);
                groups.push(Group { requires, ..Group::even(&folder.name, points, Scoring::All, tests) });
            }
        }
        Ok(())
    }

    fn innermost(&self, folder: &DataFolder, weight: f64) -> Result<Group> {
        let grading = self.own_grading(folder)?;
        let is_own = |test: &usize| !folder.folders.iter().any(|below| below.tests.contains(test));
        let tests: Vec<usize> = folder.tests.clone().filter(is_own).collect();
        let has_accept_score = folder.own.as_ref().is_some_and(|own| own.get(&["accept_score"]).is_some());
        if has_accept_score && !tests.is_empty() {
            return Ok(Group::even(&folder.name, weight * grading.accept_score, Scoring::All, tests));
        }
        if !self.metadata.has_validator || tests.is_empty() {
            return Ok(Group::even(&folder.name, 0.0, Scoring::Each, tests));
        }
        let scoring = if grading.aggregation == "min" { Scoring::Min } else { Scoring::Each };
        let is_exact = weight == 1.0 && (tests.len() == 1 || matches!(grading.aggregation, "sum" | "min"));
        self.package.refuse_if(!is_exact, &folder.origin, "`avg` or `max` of a validator's own scores")?;
        let group = Group::even(&folder.name, grading.greatest_score.unwrap_or(0.0), scoring, tests);
        Ok(Group { stops: grading.breaks, cap: grading.greatest_score.map_or(Cap::Unbounded, Cap::Group), ..group })
    }

    fn own_grading(&self, folder: &DataFolder) -> Result<GraderSettings> {
        self.grading_by(&folder.own.clone().unwrap_or_default(), folder)
    }
}

fn subgroups(folder: &DataFolder) -> impl Iterator<Item = &DataFolder> {
    folder.folders.iter().filter(|child| child.own.is_some())
}
