//! The tree of tests under data/, with each folder's settings.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::{KattisLoader, comparison};
use crate::compare::Mode;
use crate::content::paths::{base_name, stem};
use crate::problem::load::package::PackageFile;
use crate::problem::load::paths::lies_in;
use crate::problem::load::yaml::{self, words};
use crate::problem::{Group, Problem, Scoring, Setup, Test, ValidatorArgs};

const SETTINGS_FILES: [&str; 2] = ["test_group.yaml", "testdata.yaml"];
const MAX_LEVELS: usize = 32;

/// A folder of tests.
#[derive(Debug, Default)]
pub struct DataFolder {
    /// Its path under data/.
    pub name: String,
    /// The file of its own settings, or else the folder, as a path in the package.
    pub origin: String,
    pub own: Option<FolderSettings>,
    /// Its own settings, and those of the folders above it for the keys that it lacks.
    pub inherited: FolderSettings,
    /// All of the tests under it.
    pub tests: Range<usize>,
    pub folders: Vec<DataFolder>,
}

#[derive(Clone, Debug, Default)]
pub struct FolderSettings(Map<String, Value>);

impl FolderSettings {
    /// The first of these keys that is set.
    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter().find_map(|key| self.0.get(*key)).filter(|value| !value.is_null())
    }

    pub fn words(&self, keys: &[&str]) -> Vec<String> {
        self.get(keys).map(words).unwrap_or_default()
    }

    fn over(&self, above: &Self) -> Self {
        Self(above.0.clone().into_iter().chain(self.0.clone()).collect())
    }
}

impl DataFolder {
    pub fn has_legacy_scoring(&self) -> bool {
        self.inherited.get(&["on_reject", "grader_flags", "accept_score", "range", "grading"]).is_some()
            || self.folders.iter().any(Self::has_legacy_scoring)
    }

    /// Its tests as a group that is worth nothing.
    pub fn unscored(&self) -> Group {
        Group::even(&self.name, 0.0, Scoring::Each, self.tests.clone())
    }

    pub fn folder(&self, name: &str) -> Option<&Self> {
        self.folders.iter().find(|folder| folder.name == name)
    }
}

/// The files under data/ that no test has claimed yet, and the names of the tests in judging order.
struct DataFiles {
    files: HashMap<String, PackageFile>,
    names: Vec<String>,
    /// The tests that have a folder `NAME.files`.
    with_folders: HashSet<String>,
}

impl KattisLoader<'_> {
    pub fn read_data(&self, problem: &mut Problem) -> Result<DataFolder> {
        let mut files = HashMap::new();
        for top in ["sample", "secret"] {
            for file in self.package.walk(&format!("data/{top}"))? {
                let name = format!("{top}/{}", file.name);
                if self.allows_name(&name) {
                    files.insert(name, file);
                } else if name.ends_with(".in") {
                    problem.ignored.push(self.package.shown(&format!("data/{name}")));
                }
            }
        }
        problem.ignored.sort();
        let inputs = files.keys().filter(|name| !name.contains(".files/")).filter_map(|name| name.strip_suffix(".in"));
        let mut names: Vec<String> = inputs.map(str::to_owned).collect();
        // A folder sorts by its own name, whatever follows the slash.
        names.sort_by_cached_key(|name| name.replace('/', "\0"));

        let with_folders = files.keys().filter_map(|name| Some(name.split_once(".files/")?.0.to_owned())).collect();
        problem.tests.reserve(names.len());
        let mut found = DataFiles { files, names, with_folders };
        let data = self.read_folder(String::new(), &FolderSettings::default(), &mut found, problem)?;
        let lone_answers =
            found.files.into_values().filter(|file| file.name.ends_with(".ans") && !file.name.contains(".files/"));
        problem.strays = lone_answers.map(|file| file.path).collect();
        problem.strays.sort();

        if !self.metadata.has_validator {
            let first = problem.tests.first().and_then(|test| test.setup.comparison);
            problem.rules.comparison = first.map_or_else(|| comparison::from_flags(&[]), Ok)?;
            // Cleaning would forgive a missing final line end.
            problem.rules.binary =
                problem.tests.iter().flat_map(|test| test.setup.comparison).any(|it| it.mode == Mode::Spacing);
            for test in &mut problem.tests {
                test.setup.comparison.take_if(|own| Some(*own) == first);
            }
        }
        Ok(data)
    }

    fn read_folder(
        &self,
        name: String,
        above: &FolderSettings,
        found: &mut DataFiles,
        problem: &mut Problem,
    ) -> Result<DataFolder> {
        let path = format!("data/{name}").trim_end_matches('/').to_owned();
        let depth = name.split('/').count();
        ensure!(depth <= MAX_LEVELS, "{} lies over {MAX_LEVELS} folders deep", self.package.label(&path));
        let file = SETTINGS_FILES.iter().map(|file| format!("{path}/{file}")).find(|file| self.package.has(file));
        let own = file.as_ref().map(|file| self.settings(file)).transpose()?;
        let inherited = own.as_ref().map_or_else(|| above.clone(), |own| own.over(above));
        let origin = file.unwrap_or(path);
        let template = self.template(&inherited, &origin, problem)?;

        let (first, mut folders) = (problem.tests.len(), Vec::new());
        while let Some(next) =
            found.names.get(problem.tests.len()).filter(|next| name.is_empty() || lies_in(next, &name))
        {
            let below = if name.is_empty() { 0 } else { name.len() + 1 };
            if let Some(end) = next[below..].find('/') {
                folders.push(self.read_folder(next[..below + end].to_owned(), &inherited, found, problem)?);
                continue;
            }
            let next = next.clone();
            let test = match found.files.remove(&format!("{next}.yaml")).map(|_| format!("data/{next}.yaml")) {
                Some(file) => self.template(&self.settings(&file)?.over(&inherited), &file, problem)?,
                None => template.clone(),
            };
            // A sample that has a stand-in for its input or its answer keeps the real one from teams.
            let has_stand_in = ["in.statement", "ans.statement", "out"]
                .iter()
                .any(|extension| found.files.contains_key(&format!("{next}.{extension}")));
            let sample = test.sample && lies_in(&next, "sample") && (!has_stand_in || problem.rules.is_dialogue());
            let test = Test { sample, group: name.clone(), name: next, ..test };
            problem.tests.push(self.with_files(test, found)?);
        }
        Ok(DataFolder { name, origin, own, inherited, tests: first..problem.tests.len(), folders })
    }

    fn settings(&self, file: &str) -> Result<FolderSettings> {
        let text = self.metadata.fill_constants(&self.package.optional_text(file)?.unwrap_or_default());
        yaml::parse(self.package, file, &text).map(FolderSettings)
    }

    /// What these settings give a test. It is marked as a sample unless they keep it from teams.
    fn template(&self, settings: &FolderSettings, origin: &str, problem: &Problem) -> Result<Test> {
        let own_flags = self.output_validator_flags(settings, origin, problem)?;
        let mut setup = Setup { args: settings.words(&["args"]), ..Setup::default() };
        if self.metadata.has_validator {
            setup.checker_args = own_flags;
        } else {
            let flags = [self.metadata.validator_flags.as_slice(), &own_flags].concat();
            let place = || if own_flags.is_empty() { problem.origin.clone() } else { self.package.shown(origin) };
            setup.comparison = Some(comparison::from_flags(&flags).with_context(|| place().display().to_string())?);
        }

        let validator_args = match settings.get(&["input_validator_args", "input_validator_flags"]) {
            Some(Value::Object(by_name)) => {
                let labels = problem.validators.iter().map(|validator| &validator.program.label);
                let args = |label: &str| {
                    let stem = Path::new(label).file_stem()?.to_str()?;
                    let named =
                        by_name.get("name").is_some_and(|name| name == stem).then(|| by_name.get("flags")).flatten();
                    by_name.get(base_name(label)).or(by_name.get(stem)).or(named).map(words)
                };
                ValidatorArgs::ByLabel(labels.filter_map(|label| Some((label.clone(), args(label)?))).collect())
            }
            Some(args) => ValidatorArgs::ForAll(words(args)),
            None => ValidatorArgs::None,
        };
        let sample = settings.get(&["full_feedback"]) != Some(&Value::Bool(false));
        Ok(Test { sample, setup, validator_args, ..Test::default() })
    }

    /// They are words, or a map that also names the one validator to use.
    fn output_validator_flags(
        &self,
        settings: &FolderSettings,
        origin: &str,
        problem: &Problem,
    ) -> Result<Vec<String>> {
        let value = settings.get(&["output_validator_args", "output_validator_flags"]).unwrap_or(&Value::Null);
        let Value::Object(map) = value else { return Ok(words(value)) };
        let refuse = |refused: bool, what: &str| self.package.refuse_if(refused, origin, what);
        let has_other_keys = map.keys().any(|key| key != "name" && key != "flags");
        refuse(has_other_keys, "a map of flags with keys other than `name` and `flags`")?;
        if let Some(name) = map.get("name").map(yaml::text) {
            let is_named = |label: &str| base_name(label) == name || stem(label) == name;
            let is_the_only = problem.rules.checkers.iter().all(|checker| is_named(&checker.program.label));
            refuse(!is_the_only, &format!("to use only the output validator `{name}`"))?;
        }
        Ok(words(&value["flags"]))
    }

    fn with_files(&self, mut test: Test, found: &mut DataFiles) -> Result<Test> {
        let mut claim = |extension: &str| {
            found
                .files
                .remove(&format!("{}.{extension}", test.name))
                .map(|file| self.package.checked_path(file))
                .transpose()
        };
        (test.input, test.answer) = (claim("in")?, claim("ans")?);
        if found.with_folders.contains(&test.name) {
            test.setup.files = self.files_under(&format!("data/{}.files", test.name))?;
        }
        Ok(test)
    }
}
