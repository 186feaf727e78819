//! Groups: who is in each, what it is worth, and what it requires.

use anyhow::{Error, Result, bail};
use toml::Spanned;

use super::NativeLoader;
use super::keys::GroupKeys;
use crate::config::{Parsed, suggest};
use crate::problem::load::groups::put_requirements_first;
use crate::problem::load::paths::lies_in;
use crate::problem::{Group, Problem, SAMPLE, Scoring, Test};

const ALL_POINTS: f64 = 100.0;

impl NativeLoader<'_> {
    pub fn read_groups(&self, problem: &mut Problem) -> Result<()> {
        let declared = &self.keys.group;
        let sample_keys = declared.iter().find(|keys| keys.name() == SAMPLE);
        if let Some(key) = sample_keys.and_then(|keys| keys.tests.as_ref()) {
            for index in self.select(key, &problem.tests)? {
                problem.tests[index].sample = true;
            }
        }
        self.sort_by_group(problem)?;
        let (samples, secret): (Vec<_>, Vec<_>) =
            (0..problem.tests.len()).partition(|&test| problem.tests[test].sample);
        if !samples.is_empty() && sample_keys.is_none() {
            problem.groups.push(Group::even(SAMPLE, 0.0, Scoring::Each, samples));
        }
        if declared.is_empty() {
            if !secret.is_empty() {
                problem.groups.push(Group::even("tests", ALL_POINTS, Scoring::Each, secret));
            }
            return Ok(());
        }

        problem.declares_groups = true;
        let first = problem.groups.len();
        for keys in declared {
            if problem.groups.iter().any(|group| group.name == keys.name()) {
                bail!(self.file.error_at(&keys.name, "another group has this name"));
            }
            let group = Group::even(keys.name(), self.points(keys)?, keys.scoring, self.members(keys, problem)?);
            problem.groups.push(group);
        }
        for (index, keys) in declared.iter().enumerate() {
            let Some(key) = &keys.requires else { continue };
            for Parsed(required) in &key.get_ref().0 {
                match problem.groups.iter().position(|group| group.name == *required) {
                    Some(required) => problem.groups[first + index].requires.push(required),
                    None if required == SAMPLE && problem.tests.is_empty() => {}
                    None if required == SAMPLE => bail!(self.file.error_at(key, "there are no tests in sample/")),
                    None => bail!(self.unknown_group(key, required)),
                }
            }
        }
        self.set_test_groups(problem)?;
        put_requirements_first(&mut problem.groups).map_err(|group| {
            self.file.error_at(&declared[group - first].name, "this group requires itself, directly or through others")
        })
    }

    /// Samples come first, then each group's tests in the order in which the groups are declared.
    fn sort_by_group(&self, problem: &mut Problem) -> Result<()> {
        let declared = &self.keys.group;
        let by_folder = |test: &Test| declared.iter().position(|keys| keys.name() == test.group);
        let mut places: Vec<Option<usize>> = problem.tests.iter().map(by_folder).collect();
        for (place, keys) in declared.iter().enumerate() {
            let Some(key) = &keys.tests else { continue };
            for test in self.select(key, &problem.tests)? {
                places[test].get_or_insert(place);
            }
        }
        let mut order: Vec<_> = places.into_iter().zip(problem.tests.drain(..)).collect();
        order.sort_by_key(|(place, test)| (!test.sample).then_some(place.unwrap_or(usize::MAX)));
        problem.tests = order.into_iter().map(|(_, test)| test).collect();
        Ok(())
    }

    pub fn unknown_group<T>(&self, key: &Spanned<T>, name: &str) -> Error {
        let cure = suggest(name, self.keys.group.iter().map(GroupKeys::name));
        self.file.error_at(key, format!("no [[group]] is named `{name}`; {cure}"))
    }

    /// The tests in the group's folder, and those that it lists.
    fn members(&self, keys: &GroupKeys, problem: &Problem) -> Result<Vec<usize>> {
        let (name, tests) = (self.plain_name(&keys.name)?, &problem.tests);
        let mut members = keys.tests.as_ref().map(|key| self.select(key, tests)).transpose()?.unwrap_or_default();
        members.extend((0..tests.len()).filter(|&test| lies_in(&tests[test].name, &name)));
        members.sort_unstable();
        members.dedup();
        if members.is_empty() && !tests.is_empty() && !self.package.context.unfinished {
            let folder = problem.testdata.as_ref().map_or_else(|| self.package.shown(&name), |tests| tests.join(&name));
            let cure = format!("put some in {}, or give it a [[generate]] recipe", folder.display());
            bail!(self.file.error_at(&keys.name, format!("the group `{name}` has no tests; {cure}")));
        }
        Ok(members)
    }

    /// Groups that state no points share what the others leave of 100.
    fn points(&self, keys: &GroupKeys) -> Result<f64> {
        let is_sample = |keys: &GroupKeys| keys.name() == SAMPLE;
        match &keys.points {
            Some(points) if is_sample(keys) && *points.get_ref() != 0.0 => {
                Err(self.file.error_at(points, "the group `sample` is worth nothing; give the group another name"))
            }
            Some(points) if (0.0..=1e9).contains(points.get_ref()) => Ok(*points.get_ref()),
            Some(points) => Err(self.file.error_at(points, "points are a number from 0 to 1e9")),
            None if is_sample(keys) => Ok(0.0),
            None => {
                let stated: f64 = self.keys.group.iter().flat_map(|keys| &keys.points).map(Spanned::get_ref).sum();
                let sharing = self.keys.group.iter().filter(|keys| keys.points.is_none() && !is_sample(keys)).count();
                if stated >= ALL_POINTS {
                    let message = "the other groups leave no points for this one; give it `points`";
                    bail!(self.file.error_at(&keys.name, message));
                }
                Ok((ALL_POINTS - stated) / sharing as f64)
            }
        }
    }

    /// Sets the group whose constraints each test must keep: that of its folder, or else the first that lists it.
    fn set_test_groups(&self, problem: &mut Problem) -> Result<()> {
        let mut names: Vec<Option<&str>> = vec![None; problem.tests.len()];
        for group in &problem.groups {
            for member in &group.members {
                if names[member.test].is_none() || problem.tests[member.test].group == group.name {
                    names[member.test] = Some(&group.name);
                }
            }
        }
        for (test, name) in problem.tests.iter_mut().zip(names) {
            if name.is_none() && !self.package.context.unfinished {
                let cure = "move it to a group's folder, declare its group, or `exclude` it";
                let message = format!("the test `{}` is in no group; {cure}", test.name);
                bail!(self.file.error_at(&self.keys.group[0].name, message));
            }
            test.group = name.unwrap_or_default().to_owned();
        }
        Ok(())
    }
}
