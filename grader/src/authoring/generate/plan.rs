//! What has to be written for one test. Nothing here touches the test folder.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::authoring::test_folder::{StoredFile, TestFolder};
use crate::content::{Blob, Digest};
use crate::judge::Judge;
use crate::problem::{Kind, Test};

/// A file as it should be.
pub struct PlannedFile {
    /// Its path from the test folder.
    pub name: String,
    pub data: Blob,
    pub fingerprint: Digest,
    /// The file that is there now.
    pub stored: Option<StoredFile>,
    /// Whether the manifest is to list it.
    pub is_claimed: bool,
}

pub struct TestPlan {
    /// The input comes first.
    pub files: Vec<PlannedFile>,
    /// A person's file that stands in the way of a recipe.
    pub kept: Option<PathBuf>,
    /// The fingerprint of the input that the test will have.
    pub fingerprint: Digest,
}

pub struct Planner<'a> {
    pub judge: &'a Judge,
    pub folder: &'a TestFolder<'a>,
    pub force: bool,
}

impl PlannedFile {
    pub fn is_current(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.fingerprint == self.fingerprint)
    }
}

impl Planner<'_> {
    pub fn plan(&self, test: &Test) -> Result<TestPlan> {
        let Self { judge, folder, force } = *self;
        let (input_file, answer_file) = (format!("{}.in", test.name), format!("{}.ans", test.name));
        let input = test.input.as_deref().map(|path| folder.read(path, &input_file)).transpose()?;
        let answer = test.answer.as_deref().map(|path| folder.read(path, &answer_file)).transpose()?;

        let generated = match &test.recipe {
            Some(recipe) => Some(self.plan_file(input_file, judge.jury.generate(recipe)?, input.clone())?),
            None => None,
        };
        // An answer that a person wrote keeps its input from being replaced too, since it would not fit a new one.
        let is_replaced = input.is_some() && generated.as_ref().is_some_and(|generated| !generated.is_current());
        let obstacle = input.iter().chain(&answer).find(|file| is_replaced && !file.is_own && !force);
        let mut kept = obstacle.map(|file| file.path.clone());
        let generated = generated.filter(|_| kept.is_none());
        let (data, fingerprint) = match (&generated, &input) {
            (Some(generated), _) => (&generated.data, generated.fingerprint),
            (None, Some(input)) => (&input.data, input.fingerprint),
            (None, None) => bail!("it has no input"),
        };
        if let Some(complaint) = judge.jury.validate(folder.problem, test, data)? {
            bail!("{} input is invalid\n{complaint}", if generated.is_some() { "the generator's" } else { "the" });
        }

        let may_replace_answer = answer.as_ref().is_none_or(|answer| answer.is_own || force);
        let mut written = None;
        if self.can_answer() && (may_replace_answer || generated.is_some()) {
            let planned = self.plan_file(answer_file, judge.jury.answer(folder.problem, data, &test.setup)?, answer)?;
            match (&planned.stored, planned.is_current()) {
                // Even --force does not claim a person's answer that is right already.
                (Some(stored), true) if !stored.is_own && generated.is_none() => {}
                (Some(stored), false) if !may_replace_answer => kept = Some(stored.path.clone()),
                _ => written = Some(planned),
            }
        } else if let Some(answer) = answer {
            let is_stale = generated.is_some() && is_replaced && answer.data.size() > 0;
            ensure!(!is_stale, "its input has changed, and there is no `reference` to write the new answer");
        } else {
            written = self.first_answer(test, data)?;
        }
        Ok(TestPlan { files: generated.into_iter().chain(written).collect(), kept, fingerprint })
    }

    /// The answer of a test that has none. An interactor can do without.
    pub fn first_answer(&self, test: &Test, input: &Blob) -> Result<Option<PlannedFile>> {
        if matches!(self.folder.problem.rules.kind, Kind::Interactive(_)) && !self.can_answer() {
            return Ok(None);
        }
        let answer = self.judge.jury.answer(self.folder.problem, input, &test.setup)?;
        self.plan_file(format!("{}.ans", test.name), answer, None).map(Some)
    }

    /// A file that is already as gen would write it becomes gen's own, unless a person is known to have edited it.
    pub fn plan_file(&self, file: String, data: Blob, stored: Option<StoredFile>) -> Result<PlannedFile> {
        let fingerprint = self.folder.fingerprint(&data)?;
        let is_claimed = stored.as_ref().is_none_or(|stored| {
            stored.path.ends_with(&file) && (stored.is_own || self.force || !self.folder.manifest.lists(&file))
        });
        Ok(PlannedFile { name: file, data, fingerprint, stored, is_claimed })
    }

    pub fn can_answer(&self) -> bool {
        let rules = &self.folder.problem.rules;
        // A testlib interactor leaves a file for its checker, and the reference's is the answer.
        let leaves_file = matches!(rules.kind, Kind::Interactive(_)) && !rules.checkers.is_empty();
        self.folder.problem.reference.is_some()
            && (leaves_file || !rules.is_dialogue())
            && rules.comparison.takes_output_as_answer()
    }
}
