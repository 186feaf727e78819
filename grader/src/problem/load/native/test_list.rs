//! The stored tests and the recipes' tests, as one list.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::keys::{GroupKeys, RecipeKeys};
use super::{MARKER, NativeLoader};
use crate::content::paths::base_name;
use crate::problem::load::pairs::{IoFileNames, PairedFiles, TestFiles};
use crate::problem::load::paths::lies_in;
use crate::problem::load::unsupported::refuse_settings;
use crate::problem::{Kind, Problem, Recipe, SAMPLE, Test, seed_from};
use crate::text::natural_order;

const MAX_GENERATED: u32 = 1_000_000;

/// A folder of one of these names only holds the tests, and is no group.
const TEST_FOLDERS: [&str; 5] = ["tests", "testdata", "testcases", "test", "data"];

/// What is known of a test from one side: its files, or its recipe. Small, so that many sort quickly.
struct PartialTest {
    files: TestFiles,
    /// It comes with the index of its `[[generate]]` table, for messages.
    recipe: Option<Box<(usize, Recipe)>>,
}

impl NativeLoader<'_> {
    pub fn read_tests(&self, problem: &mut Problem) -> Result<()> {
        let stored = self.stored(problem)?;
        problem.strays.extend(stored.spares);
        let mut parts: Vec<PartialTest> =
            stored.tests.into_iter().map(|files| PartialTest { files, recipe: None }).collect();
        for table in 0..self.keys.generate.len() {
            self.add_recipe(table, problem, &mut parts)?;
        }
        let mut tests = self.merge(parts, &problem.id)?;
        if problem.test_file.is_some() {
            let stored = std::mem::replace(&mut tests, std::mem::take(&mut problem.tests));
            problem.strays.extend(stored.into_iter().flat_map(|test| test.input.into_iter().chain(test.answer)));
        }
        let excluded = self.keys.exclude.as_ref().map(|key| self.select(key, &tests)).transpose()?.unwrap_or_default();
        problem.excluded = excluded.iter().map(|&test| tests[test].name.clone()).collect();

        // The reference writes missing answers, and an interactor needs none.
        let needs_no_answers = problem.reference.is_some() || matches!(problem.rules.kind, Kind::Interactive(_));
        let mut kept = (0..).map(|index| excluded.binary_search(&index).is_err());
        tests.retain(|_| kept.next() == Some(true));
        let is_whole = |test: &Test| {
            test.recipe.is_some()
                || test.inline.is_some()
                || test.input.is_some() && (test.answer.is_some() || needs_no_answers)
        };
        let incomplete = tests.extract_if(.., |test| !is_whole(test));
        problem.strays.extend(incomplete.flat_map(|test| test.input.into_iter().chain(test.answer)));
        problem.tests = tests;
        if matches!(problem.rules.kind, Kind::OutputOnly) {
            name_outputs(&mut problem.tests);
        }
        self.attach_files(stored.attached, problem)?;
        // Support files may lie among the tests.
        let real = |path: &str| self.package.path(path).ok()?.canonicalize().ok();
        for support in self.support_paths().into_iter().filter_map(real) {
            problem.strays.retain(|stray| !stray.canonicalize().is_ok_and(|stray| stray.starts_with(&support)));
        }
        problem.strays.sort();
        Ok(())
    }

    /// One test for each name, in natural order, samples first.
    fn merge(&self, mut parts: Vec<PartialTest>, id: &str) -> Result<Vec<Test>> {
        parts.sort_by(|a, b| natural_order(&a.files.name, &b.files.name));
        parts.sort_by_key(|part| !lies_in(&part.files.name, SAMPLE));
        let mut tests: Vec<Test> = Vec::with_capacity(parts.len());
        for PartialTest { files: TestFiles { name, input, answer }, recipe } in parts {
            let mut test = tests.pop_if(|last| last.name == name).unwrap_or_else(|| {
                let group = name.split_once('/').map_or("", |(folder, _)| folder).to_owned();
                Test { sample: group == SAMPLE, name, group, ..Test::default() }
            });
            ensure!(
                test.input.is_none() || input.is_none(),
                "the problem `{id}` has two tests named `{}`; rename the files of one",
                test.name
            );
            (test.input, test.answer) = (test.input.or(input), test.answer.or(answer));
            if let Some((table, recipe)) = recipe.map(|recipe| *recipe)
                && test.recipe.replace(recipe).is_some()
            {
                let message = format!("another recipe makes `{}`; give one a new `name`", test.name);
                bail!(self.file.error_at(&self.keys.generate[table], message));
            }
            tests.push(test);
        }
        Ok(tests)
    }

    /// A workspace's problem has its tests in testdata/ID, unless it was dropped in with them.
    fn stored(&self, problem: &mut Problem) -> Result<PairedFiles> {
        let package = self.package;
        // What lies beside problem.toml cannot spoil tests that are kept elsewhere.
        let has_testdata = package.workspace().is_some_and(|workspace| workspace.testdata.exists());
        let mut known = self.support_paths();
        known.extend(self.exercise_key().map(|key| key.get_ref().as_str()));
        let mut own = PairedFiles::find_except(package, &known)
            .or_else(|error| if has_testdata { Ok(PairedFiles::default()) } else { Err(error) })?;
        if let Some(workspace) = package.workspace() {
            let has_own = own.whole().next().is_some()
                || !own.attached.is_empty()
                || TEST_FOLDERS.iter().any(|folder| package.has(folder));
            if has_testdata || !has_own {
                let mut stored = PairedFiles::find(&package.testdata(workspace))?;
                self.refuse_unread_settings(own.others.iter().chain(&stored.others), problem)?;
                stored.spares.append(&mut stored.others);
                stored.spares.extend(own.whole().map(|(_, input, _)| input.to_owned()));
                problem.folders.extend(has_testdata.then(|| workspace.testdata.clone()));
                problem.testdata = Some(workspace.testdata.clone());
                return Ok(stored);
            }
        }

        self.refuse_unread_settings(&own.others, problem)?;
        let is_group = |folder: &str| self.keys.group.iter().any(|group| group.name() == folder);
        let folder =
            TEST_FOLDERS.into_iter().find(|folder| !is_group(folder) && own.strip_folder(folder)).unwrap_or("");
        if problem.format == MARKER && package.zip.is_none() {
            problem.testdata = Some(package.path(folder)?);
        }
        if let Some(IoFileNames { input, output, any_case }) =
            own.infer_io_names(&problem.id).filter(|_| problem.defaults.io)
        {
            problem.rules.any_case = any_case;
            (problem.rules.input_file, problem.rules.output_file) = (Some(input), Some(output));
        }
        Ok(own)
    }

    /// A problem.toml is the user's word on how to judge, whatever else lies among the tests.
    fn refuse_unread_settings<'a>(
        &self,
        files: impl IntoIterator<Item = &'a PathBuf>,
        problem: &Problem,
    ) -> Result<()> {
        if self.package.has(MARKER) {
            return Ok(());
        }
        let time_limit = self.package.optional(".timelimit")?;
        let mut files: Vec<&Path> = files.into_iter().map(PathBuf::as_path).collect();
        files.extend(time_limit.as_deref());
        files.retain(|file| Path::new(&self.package.label_of(file)) != problem.origin);
        // The shallowest says the most about what the folder is.
        files.sort_by_key(|file| (file.components().count(), *file));
        files.into_iter().try_for_each(|file| refuse_settings(self.package, file))
    }

    fn add_recipe(&self, table: usize, problem: &Problem, parts: &mut Vec<PartialTest>) -> Result<()> {
        let key = &self.keys.generate[table];
        let keys = key.get_ref();
        let own_generator = keys.generator.as_ref().map(|key| self.plain_program(key)).transpose()?;
        let Some(generator) = own_generator.as_ref().or(problem.generator.as_ref()) else {
            bail!(self.file.error_at(key, "a recipe needs a generator; add `generator = \"gen.cpp\"` at the top"));
        };
        let name = keys.name.as_ref().map_or(Ok("random".to_owned()), |name| self.plain_name(name))?;
        let count = keys.count.as_ref().map_or(Ok(1), |count| self.in_range(count, 1..=MAX_GENERATED))?;
        let size = keys.size.as_ref().map_or(Ok(100), |size| self.in_range(size, 1..=100))?;
        let group = self.recipe_group(keys)?;
        if parts.len() > MAX_GENERATED as usize {
            bail!(self.file.error_at(key, format!("the problem already has over {MAX_GENERATED} tests")));
        }

        for index in 1..=count {
            let seed = seed_from(&[&problem.id, &group, &name, &index.to_string()]);
            let recipe = Recipe { generator: generator.seeded(&keys.args.0, seed, size), file: None };
            let test = if group.is_empty() { format!("{name}-{index}") } else { format!("{group}/{name}-{index}") };
            let files = TestFiles { name: test, input: None, answer: None };
            parts.push(PartialTest { files, recipe: Some(Box::new((table, recipe))) });
        }
        Ok(())
    }

    fn recipe_group(&self, keys: &RecipeKeys) -> Result<String> {
        let Some(group) = &keys.group else { return Ok(String::new()) };
        let (name, declared) = (self.plain_name(group)?, &self.keys.group);
        if !declared.is_empty() && name != SAMPLE && !declared.iter().map(GroupKeys::name).any(|known| known == name) {
            bail!(self.unknown_group(group, &name));
        }
        Ok(name)
    }
}

/// `01.out`; or `small/01.out`, where the groups' tests share names.
fn name_outputs(tests: &mut [Test]) {
    let are_distinct = tests.iter().map(|test| base_name(&test.name)).collect::<HashSet<_>>().len() == tests.len();
    for test in tests {
        test.setup.output_name = Some(format!("{}.out", if are_distinct { base_name(&test.name) } else { &test.name }));
    }
}
