//! The Italian format of CMS, as task-maker also writes it.

mod gen_file;
mod programs;
mod scoring;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

pub use self::gen_file::FILE as GEN_FILE;
use self::gen_file::{GenFile, InputSource};
use super::package::Package;
use super::paths::is_plain_name;
use super::unsupported;
use super::yaml;
use crate::compare::Mode;
use crate::config::{Parsed, Time};
use crate::problem::{ChosenLimits, Kind, Problem, Program, Recipe, Test, ValidatorArgs};
use crate::units::Size;

pub const MARKER: &str = "task.yaml";
/// task-maker writes task.yaml from it.
pub const SOURCE_MARKER: &str = "task.yaml.orig";

/// CMS and task-maker define it for all that they compile.
const MACRO: &str = "EVAL";

#[derive(Default, Deserialize)]
#[serde(default)]
struct TaskYaml {
    #[serde(alias = "nome_breve")]
    name: Value,
    #[serde(alias = "nome")]
    title: Value,
    #[serde(alias = "timeout")]
    time_limit: Option<Parsed<Time>>,
    #[serde(alias = "memlimit")]
    memory_limit: Option<Parsed<Size>>,
    infile: Option<String>,
    outfile: Option<String>,
    n_input: Option<usize>,
    total_value: Option<f64>,
    output_only: Value,
    output_only_testcases: Value,
    output_optional_testcases: Value,
    /// CMS and task-maker round to whole points where it is not stated.
    score_precision: Option<u8>,
    score_type: Option<String>,
    score_type_parameters: Option<Value>,
}

struct CmsLoader<'a> {
    package: &'a Package<'a>,
    marker: &'a str,
    keys: TaskYaml,
    gen_file: GenFile,
}

pub fn load(package: &Package, marker: &str) -> Result<Problem> {
    if marker == GEN_FILE {
        unsupported::refuse_format(package)?;
        let cure = "older tasks keep it beside their folder as NAME.yaml, so copy that in";
        bail!("{} is missing; {cure}", package.label(MARKER));
    }
    let loader = CmsLoader { package, marker, keys: yaml::read(package, marker)?, gen_file: GenFile::read(package)? };
    let keys = &loader.keys;
    let limits = ChosenLimits::stated(keys.time_limit, keys.memory_limit, None);
    let mut problem = package.problem("CMS", marker, limits);
    problem.title = Some(yaml::text(&keys.title)).filter(|title| !title.is_empty()).unwrap_or(problem.title);
    problem.rules.comparison.mode = Mode::Lines;
    problem.macros = vec![MACRO.to_owned()];
    problem.score_decimals = Some(keys.score_precision.unwrap_or(0));
    let (input, output) = if marker == SOURCE_MARKER { ("", "") } else { ("input.txt", "output.txt") };
    problem.rules.input_file = loader.file_name(keys.infile.as_deref().unwrap_or(input))?;
    problem.rules.output_file = loader.file_name(keys.outfile.as_deref().unwrap_or(output))?;
    let refuse = |tests: &Value, key: &str| package.refuse_if(!yaml::words(tests).is_empty(), marker, key);
    refuse(&keys.output_only_testcases, "`output_only_testcases`")?;
    refuse(&keys.output_optional_testcases, "`output_optional_testcases`")?;
    if ["true", "yes", "on"].contains(&yaml::text(&keys.output_only).to_lowercase().as_str()) {
        problem.rules.kind = Kind::OutputOnly;
    }

    loader.read_programs(&mut problem)?;
    loader.read_tests(&mut problem)?;
    problem.groups = loader.groups(&problem)?;
    loader.read_solutions(&mut problem)?;
    Ok(problem)
}

impl CmsLoader<'_> {
    /// An empty name means the standard stream.
    fn file_name(&self, name: &str) -> Result<Option<String>> {
        if name.is_empty() {
            return Ok(None);
        }
        ensure!(is_plain_name(name), "{}: {name:?} is not a plain file name", self.package.label(self.marker));
        Ok(Some(name.to_owned()))
    }

    fn read_tests(&self, problem: &mut Problem) -> Result<()> {
        let (package, planned) = (self.package, &self.gen_file.tests);
        let input = |index: usize| format!("input/input{index}.txt");
        let count = match self.keys.n_input {
            Some(count) if planned.is_empty() || self.states_scoring() => count,
            _ if planned.is_empty() => (0..).take_while(|&index| package.has(&input(index))).count(),
            _ => planned.len(),
        };
        // The GEN that task-maker writes from these has other commands, and lacks the subtasks' dependencies.
        let is_built = self.marker == MARKER && (0..count).all(|index| package.has(&input(index)));
        for file in ["gen/cases.gen", "gen/gen.toml"] {
            let is_only_plan = package.has(file) && !(is_built && (self.states_scoring() || !planned.is_empty()));
            package.refuse_if(is_only_plan, file, "this plan of tests, until task-maker has built the task,")?;
        }
        let mut generator: Option<Program> = None;

        for index in 0..count {
            let subtask =
                self.gen_file.subtasks.iter().position(|subtask| subtask.own.contains(&index)).unwrap_or(0) + 1;
            let mut test = Test {
                name: format!("{index:03}"),
                answer: package.optional(&format!("output/output{index}.txt"))?,
                group: subtask.to_string(),
                validator_args: ValidatorArgs::ForAll(vec![subtask.to_string()]),
                ..Test::default()
            };
            match planned.get(index).filter(|_| !package.has(&input(index))) {
                None => test.input = Some(package.path(&input(index))?),
                Some(InputSource::Copy(path)) => test.input = Some(package.path(path)?),
                Some(InputSource::Arguments(args)) => {
                    if generator.is_none() {
                        generator = self.with_constraints(&["gen/generatore", "gen/generator"])?;
                    }
                    let Some(generator) = generator.clone() else {
                        bail!("{} is missing, and there is no gen/generator to make it", package.label(&input(index)));
                    };
                    test.recipe = Some(Recipe { generator: Program { args: args.clone(), ..generator }, file: None });
                }
            }
            if matches!(problem.rules.kind, Kind::OutputOnly) {
                test.setup.output_name = Some(format!("output_{index:03}.txt"));
            }
            problem.tests.push(test);
        }
        Ok(())
    }
}
