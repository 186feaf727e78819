//! A bare folder with Themis's Settings.cfg.

use std::io::Read;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

use super::native;
use super::package::Package;
use super::paths::is_plain_name;
use super::xml::{self, attribute};
use crate::compare::{Comparison, Mode};
use crate::config::Time;
use crate::problem::{ChosenLimits, Group, Member, Problem};

pub const MARKERS: [&str; 2] = ["Settings.cfg", "settings.cfg"];
const MAX_BYTES: u64 = 16 << 20;

pub fn load(package: &Package, marker: &str) -> Result<Problem> {
    // The XML may be compressed.
    let (stored, mut inflated) = (package.blob(marker)?.bytes()?, Vec::new());
    let is_compressed =
        flate2::read::ZlibDecoder::new(stored.as_slice()).take(MAX_BYTES).read_to_end(&mut inflated).is_ok();
    let text = encoding_rs::UTF_8.decode(if is_compressed { &inflated } else { &stored }).0;
    let attempt = || read(package, marker, Document::parse(&text)?.root_element());
    attempt().with_context(|| package.label(marker))
}

fn read(package: &Package, marker: &str, root: Node) -> Result<Problem> {
    // A test inherits what it gives as -1.
    let stated = |node: Node, key: &str| {
        attribute(node, key).filter(|value| !value.starts_with('-')).map(|value| value.replace(',', "."))
    };
    let time: Option<Time> = stated(root, "TimeLimit").map(|text| xml::parse(root, &text)).transpose()?;
    let memory = stated(root, "MemoryLimit").map(|text| xml::parse(root, &text)).transpose()?;
    let limits = ChosenLimits { time: time.map(|time| time.0), memory, output: None };
    let mut problem = native::load_bare(package, package.problem("Themis", marker, limits))?;

    let file = |key: &str| attribute(root, key).filter(|name| is_plain_name(name)).map(str::to_owned);
    let rules = &mut problem.rules;
    rules.input_file = file("InputFile").or(rules.input_file.take());
    rules.output_file = file("OutputFile").or(rules.output_file.take());
    rules.any_case = true;
    let evaluator = attribute(root, "EvaluatorName").unwrap_or("C1");
    let (mode, ignore_case) = match evaluator.get(..2) {
        Some("C1") => (Mode::Lines, true),
        Some("C2") => (Mode::Lines, false),
        Some("C3") => (Mode::Tokens, true),
        Some("C4") => (Mode::Tokens, false),
        Some("C5") => (Mode::Exact, false),
        _ if native::names_checker(package)? => (Mode::Tokens, false),
        _ => {
            let cure = "give the problem a problem.toml with a checker";
            return Err(xml::error_at(root, format!("the evaluator {evaluator} is not supported; {cure}")));
        }
    };
    rules.comparison = Comparison { mode, ignore_case, tolerance: None };
    (problem.defaults.io, problem.defaults.comparison) = (false, false);

    let cases = xml::all(root, "TestCase");
    let mut members = Vec::new();
    for (index, test) in problem.tests.iter().enumerate() {
        let is_named = |case: &Node| attribute(*case, "Name").is_some_and(|name| name.eq_ignore_ascii_case(&test.name));
        let case = cases.iter().copied().find(is_named).unwrap_or(root);
        for key in ["TimeLimit", "MemoryLimit"] {
            if stated(case, key).is_some_and(|own| Some(own) != stated(root, key)) {
                return Err(xml::error_at(case, format!("a {key} for one test is not supported")));
            }
        }
        let mark = stated(case, "Mark").or(stated(root, "Mark")).map_or(Some(1.0), |text| text.parse().ok());
        let worth =
            mark.filter(|mark: &f64| mark.is_finite()).ok_or_else(|| xml::error_at(case, "`Mark` must be a number"))?;
        members.push(Member { test: index, worth });
    }
    let points = members.iter().map(|member| member.worth).sum();
    problem.groups = vec![Group { name: "tests".to_owned(), points, members, ..Group::default() }];
    Ok(problem)
}
