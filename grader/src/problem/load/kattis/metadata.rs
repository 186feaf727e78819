//! problem.yaml, and DOMjudge's files beside it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::config::{Parsed, Time};
use crate::problem::load::package::Package;
use crate::problem::load::properties::Properties;
use crate::problem::load::yaml::{self, words};
use crate::problem::{ChosenLimits, Limits, TimeRule};
use crate::units::{Size, parse_time};

pub const MARKER: &str = "problem.yaml";
pub const DOMJUDGE_MARKER: &str = "domjudge-problem.ini";
const TIME_LIMIT_FILE: &str = ".timelimit";

pub struct KattisMetadata {
    pub is_legacy: bool,
    /// It has DOMjudge's own file of settings.
    pub is_domjudge: bool,
    pub title: Option<String>,
    pub keywords: Vec<String>,
    pub limits: ChosenLimits,
    /// The limits of the output validator.
    pub validation_limits: Limits,
    pub time_rule: TimeRule,
    pub is_scoring: bool,
    pub is_interactive: bool,
    pub passes: Option<u32>,
    pub has_validator: bool,
    /// The output validator says what each test scores.
    pub has_custom_score: bool,
    pub validator_flags: Vec<String>,
    /// Each `{{name}}` or `{{name.variant}}`, with its value.
    constants: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProblemYaml {
    problem_format_version: Value,
    r#type: Value,
    name: Value,
    keywords: Value,
    validation: Value,
    validator_flags: Value,
    #[serde(alias = "scoring")]
    grading: Value,
    languages: Value,
    limits: Option<LimitKeys>,
    constants: Option<BTreeMap<String, Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LimitKeys {
    time_limit: Option<Parsed<Time>>,
    time_resolution: Option<Parsed<Time>>,
    memory: Option<Parsed<Size>>,
    output: Option<Parsed<Size>>,
    validation_time: Option<Parsed<Time>>,
    validation_memory: Option<Parsed<Size>>,
    validation_output: Option<Parsed<Size>>,
    compilation_time: Option<f64>,
    compilation_memory: Option<f64>,
    code: Option<f64>,
    time_multiplier: Option<f64>,
    time_multipliers: Option<BTreeMap<String, f64>>,
    validation_passes: Option<u32>,
}

impl KattisMetadata {
    pub fn read(package: &Package) -> Result<Self> {
        let keys: ProblemYaml = yaml::read(package, MARKER)?;
        let limits = keys.limits.unwrap_or_default();
        let domjudge = Properties::read(package, DOMJUDGE_MARKER)?;
        let refuse = |refused: bool, what: &str| package.refuse_if(refused, MARKER, what);

        let version = yaml::text(&keys.problem_format_version);
        let is_legacy = version.is_empty() || version.starts_with("legacy");
        let is_known =
            is_legacy || version == "draft" || ["2023-07", "2025-09"].iter().any(|known| version.starts_with(known));
        refuse(!is_known, &format!("`problem_format_version: {version}`"))?;

        let traits = [words(&keys.r#type), words(&keys.validation)].concat();
        let has = |word: &str| traits.iter().any(|known| known == word);
        for word in &traits {
            let known = ["pass-fail", "scoring", "interactive", "multi-pass", "default", "custom", "score"];
            refuse(!known.contains(&word.as_str()), &format!("the type or validation `{word}`"))?;
        }
        refuse(keys.grading["objective"] == "min", "`objective: min`")?;
        refuse(words(&keys.languages).iter().any(|language| language != "all"), "a list of allowed `languages`")?;
        // The usual 128 KiB is only a guard; a tighter limit is part of the task.
        refuse(limits.code.is_some_and(|kib| kib < 128.0), "a `code` limit under 128 KiB")?;
        refuse(limits.compilation_time.is_some_and(|seconds| seconds > 60.0), "a `compilation_time` over 60 s")?;
        refuse(limits.compilation_memory.is_some_and(|mib| mib > 2048.0), "a `compilation_memory` over 2048 MiB")?;
        package.refuse_if(package.has("static_validator"), "static_validator", "a static validator")?;
        for key in ["special_run", "special_compare"] {
            let is_set = domjudge.get(key).is_some() && !has("custom") && !package.has("output_validator");
            package.refuse_if(is_set, DOMJUDGE_MARKER, &format!("`{key}`, a script kept on the DOMjudge server,"))?;
        }

        let stated = limits.time_multipliers.as_ref().and_then(|factors| factors.get("ac_to_time_limit").copied());
        let factor = stated.or(limits.time_multiplier).unwrap_or(if is_legacy { 5.0 } else { 2.0 });
        ensure!((1.0..=1000.0).contains(&factor), "{}: a time multiplier is from 1 to 1000", package.label(MARKER));
        let time = match (limits.time_limit, package.optional_text(TIME_LIMIT_FILE)?) {
            (Some(Parsed(Time(time))), _) => Some(time),
            (None, Some(text)) => {
                Some(parse_time(text.trim()).map_err(|error| anyhow!("{}: {error}", package.label(TIME_LIMIT_FILE)))?)
            }
            (None, None) => domjudge.parse::<Time>("timelimit")?.map(|time| time.0),
        };
        let step = limits.time_resolution.map_or(Duration::from_secs(1), |Parsed(Time(step))| step);
        let validation =
            ChosenLimits::stated(limits.validation_time, limits.validation_memory, limits.validation_output);
        let name =
            keys.name.as_object().and_then(|names| names.get("en").or(names.values().next())).unwrap_or(&keys.name);

        Ok(Self {
            is_legacy,
            is_domjudge: package.has(DOMJUDGE_MARKER),
            title: Some(yaml::text(name)).filter(|name| !name.is_empty()).or(domjudge.get("name").map(str::to_owned)),
            keywords: words(&keys.keywords),
            limits: ChosenLimits { time, ..ChosenLimits::stated(None, limits.memory, limits.output) },
            validation_limits: Limits {
                time: validation.time.unwrap_or(Duration::from_secs(60)),
                memory: validation.memory.unwrap_or(Size::mib(2048)),
                output: validation.output.unwrap_or(Size::mib(8)),
            },
            time_rule: TimeRule { factor, step },
            is_scoring: has("scoring"),
            is_interactive: has("interactive"),
            passes: has("multi-pass").then(|| limits.validation_passes.unwrap_or(2)),
            has_validator: ["custom", "interactive", "multi-pass"].into_iter().any(has)
                || package.has("output_validator")
                || !is_legacy && package.has("output_validators"),
            has_custom_score: has("score"),
            validator_flags: words(&keys.validator_flags),
            constants: keys.constants.iter().flatten().flat_map(|(name, value)| spellings(name, value)).collect(),
        })
    }

    pub fn has_constants(&self) -> bool {
        !self.constants.is_empty()
    }

    pub fn fill_constants(&self, text: &str) -> String {
        let pieces = text.split_inclusive("}}").map(|piece| {
            let filled =
                self.constants.iter().find_map(|(name, value)| Some(piece.strip_suffix(name)?.to_owned() + value));
            filled.unwrap_or_else(|| piece.to_owned())
        });
        pieces.collect()
    }
}

fn spellings(name: &str, value: &Value) -> Vec<(String, String)> {
    let main = value.get("value").unwrap_or(value);
    let variants = value.as_object().into_iter().flatten().map(|(variant, value)| (format!("{name}.{variant}"), value));
    let all = [(name.to_owned(), main), (format!("{name}.value"), main)].into_iter().chain(variants);
    all.map(|(name, value)| (["{{", &name, "}}"].concat(), yaml::text(value))).collect()
}
