//! Scores in the legacy format: the default grader's tree, flattened into groups.

use std::ops::Range;

use anyhow::{Context, Result};

use super::KattisLoader;
use super::data::{DataFolder, FolderSettings};
use crate::problem::load::yaml;
use crate::problem::{Cap, Group, Member, Scoring};

/// How one folder makes a result from those of its tests and folders.
pub(super) struct GraderSettings {
    /// The flag `sum`, `avg`, `min` or `max`.
    pub aggregation: &'static str,
    /// Nothing after its first rejected child is judged.
    pub breaks: bool,
    always_accepts: bool,
    accepts_any: bool,
    pub ignores_samples: bool,
    pub accept_score: f64,
    pub greatest_score: Option<f64>,
}

enum FolderPart<'a> {
    Tests(Range<usize>),
    Folder(&'a DataFolder),
}

impl KattisLoader<'_> {
    pub fn legacy_groups(&self, data: &DataFolder) -> Result<Vec<Group>> {
        let mut groups = Vec::new();
        self.flatten(data, 1.0, Vec::new(), &mut groups)?;
        Ok(groups)
    }

    /// Adds the groups whose scores add up to the folder's, times `weight`.
    fn flatten(
        &self,
        folder: &DataFolder,
        mut weight: f64,
        mut requires: Vec<usize>,
        groups: &mut Vec<Group>,
    ) -> Result<()> {
        let grading = self.grading(folder)?;
        let refuse = |refused: bool, what: &str| self.package.refuse_if(refused, &folder.origin, what);
        let is_ignored = |child: &DataFolder| grading.ignores_samples && child.name == "sample";
        let loose_tests = folder.tests.len() - folder.folders.iter().map(|child| child.tests.len()).sum::<usize>();
        let count = loose_tests + folder.folders.iter().filter(|child| !is_ignored(child)).count();

        match grading.aggregation {
            _ if count <= 1 => {}
            "min" if !folder.folders.iter().any(is_ignored) => {
                let members = self.minimum(folder, weight)?;
                let points = members.iter().map(|member| member.worth).fold(f64::INFINITY, f64::min);
                let (name, cap) = (group_name(folder), self.cap(&grading, weight));
                let scoring = Scoring::Min;
                groups.push(Group { name, points, scoring, members, requires, cap, ..Group::default() });
                return Ok(());
            }
            "avg" => {
                refuse(grading.breaks, "`avg` with `on_reject: break`")?;
                refuse(self.metadata.has_custom_score, "`avg` of a validator's own scores")?;
                weight /= count as f64;
            }
            other => refuse(other != "sum", &format!("the grader flag `{other}`"))?,
        }

        let mut children = children(folder).into_iter().peekable();
        while let Some(child) = children.next() {
            let first = groups.len();
            let mut can_reject = true;
            match child {
                FolderPart::Folder(child) => {
                    if is_ignored(child) {
                        groups.push(child.unscored());
                    } else {
                        self.flatten(child, weight, requires.clone(), groups)?;
                    }
                    let own = self.grading(child)?;
                    let decides_the_rest = grading.breaks && children.peek().is_some() && child.tests.len() > 1;
                    refuse(decides_the_rest && own.accepts_any, "`on_reject: break` over `accept_if_any_accepted`")?;
                    can_reject = !own.always_accepts;
                }
                FolderPart::Tests(tests) => {
                    let points = weight * self.worth(&grading, loose_tests) * tests.len() as f64;
                    let mut name = group_name(folder);
                    if groups.iter().any(|group| group.name == name) {
                        name += &format!(" ({})", groups.len());
                    }
                    let (group, cap) = (Group::even(&name, points, Scoring::Each, tests), self.cap(&grading, weight));
                    groups.push(Group { requires: requires.clone(), stops: grading.breaks, cap, ..group });
                }
            }
            if grading.breaks && can_reject {
                requires.extend(first..groups.len());
            }
        }
        Ok(())
    }

    /// The tests of a folder whose score is the least of theirs.
    fn minimum(&self, folder: &DataFolder, weight: f64) -> Result<Vec<Member>> {
        let grading = self.grading(folder)?;
        let is_minimum = grading.aggregation == "min" || folder.tests.len() == 1;
        self.package.refuse_if(!is_minimum, &folder.origin, &format!("`{}` below `min`", grading.aggregation))?;
        let (worth, mut members) = (weight * self.worth(&grading, 1), Vec::new());
        for child in children(folder) {
            match child {
                FolderPart::Tests(tests) => members.extend(tests.map(|test| Member { test, worth })),
                FolderPart::Folder(child) => members.extend(self.minimum(child, weight)?),
            }
        }
        Ok(members)
    }

    /// The most that one of `count` tests earns. Of a validator's own scores, only the folder's range tells.
    fn worth(&self, grading: &GraderSettings, count: usize) -> f64 {
        if self.metadata.has_custom_score {
            grading.greatest_score.unwrap_or(0.0) / count as f64
        } else {
            grading.accept_score
        }
    }

    /// A validator's own scores may be uneven, so the range bounds only their result.
    fn cap(&self, grading: &GraderSettings, weight: f64) -> Cap {
        match grading.greatest_score {
            _ if !self.metadata.has_custom_score => Cap::Test,
            Some(greatest) => Cap::Group(weight * greatest),
            None => Cap::Unbounded,
        }
    }

    fn grading(&self, folder: &DataFolder) -> Result<GraderSettings> {
        self.grading_by(&folder.inherited, folder)
    }

    pub(super) fn grading_by(&self, settings: &FolderSettings, folder: &DataFolder) -> Result<GraderSettings> {
        let is = |key: &str, word: &str| settings.get(&[key]).is_some_and(|value| value == word);
        let number = |key: &str, usual: f64| {
            let number = settings.get(&[key]).map_or(Some(usual), |value| yaml::text(value).parse().ok());
            let error_at = || format!("{}: `{key}` must be a number", self.package.label(&folder.origin));
            number.filter(|number| number.is_finite()).with_context(error_at)
        };
        self.package.refuse_if(is("grading", "custom"), &folder.origin, "a custom grader")?;
        self.package.refuse_if(number("reject_score", 0.0)? != 0.0, &folder.origin, "a `reject_score` other than 0")?;

        let flags = settings.words(&["grader_flags"]);
        let last_of = |words: &[&'static str]| {
            flags.iter().rev().find_map(|flag| words.iter().copied().find(|word| word == flag))
        };
        let greatest_score = settings.words(&["range"]).get(1).and_then(|bound| bound.parse().ok());
        Ok(GraderSettings {
            aggregation: last_of(&["sum", "avg", "min", "max"]).unwrap_or("sum"),
            breaks: !is("on_reject", "continue"),
            always_accepts: last_of(&["worst_error", "no_errors", "first_error", "always_accept"])
                == Some("always_accept"),
            accepts_any: last_of(&["accept_if_any_accepted"]).is_some(),
            ignores_samples: last_of(&["ignore_sample"]).is_some(),
            accept_score: number("accept_score", 1.0)?,
            greatest_score: greatest_score.filter(|bound: &f64| bound.is_finite()),
        })
    }
}

fn group_name(folder: &DataFolder) -> String {
    if folder.name.is_empty() { "tests".to_owned() } else { folder.name.clone() }
}

/// The folders, and the runs of tests between them.
fn children(folder: &DataFolder) -> Vec<FolderPart<'_>> {
    let (mut children, mut next) = (Vec::new(), folder.tests.start);
    for child in &folder.folders {
        children.extend([FolderPart::Tests(next..child.tests.start), FolderPart::Folder(child)]);
        next = child.tests.end;
    }
    children.push(FolderPart::Tests(next..folder.tests.end));
    children.retain(|child| !matches!(child, FolderPart::Tests(tests) if tests.is_empty()));
    children
}
