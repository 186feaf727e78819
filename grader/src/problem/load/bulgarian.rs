//! A bare folder with the properties file of the Bulgarian olympiads' grader.

use std::ops::Range;

use anyhow::Result;

use super::groups::parse_points;
use super::native;
use super::package::Package;
use super::properties::Properties;
use crate::config::Time;
use crate::problem::{ChosenLimits, Group, Problem, Scoring};

pub const MARKERS: [&str; 2] = ["grade.properties", "task.properties"];

pub fn load(package: &Package, marker: &str) -> Result<Problem> {
    let keys = Properties::read(package, marker)?;
    // Kilonova has a file of the same name, with this key added.
    package.refuse_if(keys.get("dependencies").is_some(), marker, "`dependencies`")?;
    let limits = ChosenLimits {
        time: keys.parse::<Time>("time")?.map(|time| time.0),
        memory: keys.parse("memory")?,
        output: None,
    };
    let mut problem = native::load_bare(package, package.problem("Bulgarian grader", marker, limits))?;
    let count = problem.tests.len();

    let list = |key: &str| keys.get(key).into_iter().flat_map(|list| list.split(',')).map(str::trim);
    let amount = |key: &str, text: &str| {
        parse_points(text).ok_or_else(|| keys.error_at(key, format!("`{text}` is not a number from 0 up")))
    };
    let points: f64 = keys.get("points").map_or(Ok(100.0), |text| amount("points", text))?;
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for text in list("groups") {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let next = ranges.last().map_or(0, |range| range.end);
        match (first.trim().parse::<usize>(), last.trim().parse()) {
            (Ok(first), Ok(last)) if first == next + 1 && (first..=count).contains(&last) => ranges.push(next..last),
            _ => return Err(keys.error_at("groups", format!("`{text}` must start at {} and end by {count}", next + 1))),
        }
    }
    if ranges.last().is_some_and(|range| range.end < count) {
        return Err(keys.error_at("groups", format!("they must cover all {count} tests")));
    }
    let scoring = match keys.get("scoring") {
        None if ranges.is_empty() => Scoring::Each,
        Some("tests" | "sum") => Scoring::Each,
        None | Some("min" | "min_fast") => Scoring::Min,
        Some(other) => return Err(keys.error_at("scoring", format!("`{other}` is not supported"))),
    };

    let mut weights = list("weights").map(|text| amount("weights", text)).collect::<Result<Vec<f64>>>()?;
    if ranges.is_empty() && weights.is_empty() {
        problem.groups = vec![Group::even("tests", points, Scoring::Each, 0..count)];
        return Ok(problem);
    }
    if ranges.is_empty() {
        ranges = (0..count).map(|test| test..test + 1).collect();
    }
    if weights.is_empty() {
        weights = vec![1.0; ranges.len()];
    }
    let total: f64 = weights.iter().sum();
    if weights.len() != ranges.len() || total == 0.0 {
        return Err(keys.error_at("weights", format!("there must be {}, not all of them 0", ranges.len())));
    }
    problem.groups.clear();
    for ((number, tests), weight) in (1..).zip(ranges).zip(weights) {
        problem.groups.push(Group::even(&format!("group{number}"), points * weight / total, scoring, tests));
    }
    Ok(problem)
}
