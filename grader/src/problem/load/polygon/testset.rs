//! The tests, their points and their groups.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use roxmltree::Node;

use super::PolygonLoader;
use super::programs::calls;
use crate::content::paths::{base_name, stem};
use crate::problem::load::groups::{parse_points, put_requirements_first};
use crate::problem::load::paths::is_plain_name;
use crate::problem::load::xml::{self, attribute};
use crate::problem::{
    Cap, Checker, Group, Member, Note, PointsScale, Problem, Program, Recipe, Scoring, Setup, Test, ValidatorArgs,
};

/// The group of tests that name none.
const UNGROUPED: &str = "tests";

impl<'a> PolygonLoader<'a> {
    pub fn read_tests(&self, problem: &mut Problem) -> Result<()> {
        let nodes = xml::all(self.testset, "tests/test");
        let (inputs, answers) =
            (xml::required(self.testset, "input-path-pattern")?, xml::first(self.testset, "answer-path-pattern"));
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for command in nodes.iter().filter_map(|node| attribute(*node, "cmd")) {
            *uses.entry(command).or_default() += 1;
        }
        // Older testlib takes further arguments for the name of a report file.
        let asks = |checker: &Checker| calls(&checker.program, &["checker.group(", "checker.testset("]);
        let checker_asks = problem.rules.checkers.iter().any(asks);
        let mut generators = HashMap::new();

        for (number, &node) in (1..).zip(&nodes) {
            let (input, group) = (numbered(inputs, number)?, attribute(node, "group"));
            let mut args = vec!["--testset".to_owned(), "tests".to_owned()];
            args.extend(group.into_iter().flat_map(|group| ["--group".to_owned(), group.to_owned()]));
            let mut test = Test {
                name: base_name(&input).to_owned(),
                answer: match answers {
                    Some(pattern) => self.package.optional(&numbered(pattern, number)?)?,
                    None => None,
                },
                sample: node.attribute("sample") == Some("true"),
                setup: Setup { checker_args: if checker_asks { args.clone() } else { Vec::new() }, ..Setup::default() },
                group: group.unwrap_or("").to_owned(),
                validator_args: ValidatorArgs::ForAll(args),
                ..Test::default()
            };
            match attribute(node, "cmd").filter(|_| !self.package.has(&input)) {
                None => test.input = Some(self.package.path(&input)?),
                Some(command) => {
                    // A command serves several tests only by writing a file for each.
                    let by_number = (uses[command] > 1).then(|| number.to_string());
                    let file = attribute(node, "from-file").map(str::to_owned).or(by_number);
                    if file.as_ref().is_some_and(|file| !is_plain_name(file)) {
                        return Err(xml::error_at(node, "`from-file` must be a plain file name"));
                    }
                    test.recipe = Some(Recipe { generator: self.generator(node, command, &mut generators)?, file });
                }
            }
            problem.tests.push(test);
        }
        problem.groups = self.groups(&nodes, problem)?;
        Ok(())
    }

    fn generator(&self, test: Node, command: &str, known: &mut HashMap<String, Program>) -> Result<Program> {
        let words = if command.contains('"') { shlex::split(command) } else { None };
        let mut words = words.unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect()).into_iter();
        let name = words.next().unwrap_or_default();
        if !known.contains_key(&name) {
            let is_named = |node: &Node| {
                let path = xml::first(*node, "source").and_then(|source| attribute(source, "path"));
                path.is_some_and(|path| stem(path) == name || stem(path) == stem(&name))
            };
            let executable = xml::all(self.root, "files/executables/executable").into_iter().find(is_named);
            let missing = || xml::error_at(test, format!("the package has no generator `{name}`"));
            known.insert(name.clone(), self.program(executable.ok_or_else(missing)?)?);
        }
        Ok(Program { args: words.collect(), ..known[&name].clone() })
    }

    fn groups(&self, tests: &[Node], problem: &mut Problem) -> Result<Vec<Group>> {
        let declared = xml::all(self.testset, "groups/group");
        let stated = tests.iter().chain(&declared).map(|node| points(*node)).collect::<Result<Vec<_>>>()?;
        let mut cap = Cap::Test;
        if stated.iter().flatten().all(|points| *points == 0.0) {
            cap = Cap::Unbounded;
            let gives_points = problem.rules.jury().any(|it| calls(&it.program, &["quitp("]));
            if !gives_points || stated.iter().all(Option::is_none) {
                return Ok(vec![Group::even(UNGROUPED, 100.0, Scoring::All, 0..tests.len())]);
            }
            let message = "its tests state 0 points, so the checker gives the score, with no known maximum";
            problem.notes.push(Note::Warning(message.to_owned()));
        }
        let mut groups: Vec<Group> = Vec::new();
        for (test, &node) in tests.iter().enumerate() {
            let name = attribute(node, "group").unwrap_or(UNGROUPED);
            let index = groups.iter().position(|group| group.name == name).unwrap_or(groups.len());
            if index == groups.len() {
                groups.push(Group { name: name.to_owned(), cap, ..Group::default() });
            }
            let worth = points(node)?.unwrap_or(0.0);
            groups[index].points += worth;
            groups[index].members.push(Member { test, worth });
        }

        let is_percent = problem.rules.checkers.iter().any(|checker| checker.points == PointsScale::Percent);
        for node in declared {
            let position = |name: Option<&str>| groups.iter().position(|group| Some(group.name.as_str()) == name);
            let Some(index) = position(attribute(node, "name")) else { continue };
            let requires =
                xml::all(node, "dependencies/dependency").into_iter().filter_map(|it| position(attribute(it, "group")));
            groups[index].requires = requires.collect();
            let group = &mut groups[index];
            match attribute(node, "points-policy") {
                None | Some("each-test") => {}
                Some("complete-group") => {
                    group.points = points(node)?.filter(|points| *points > 0.0).unwrap_or(group.points);
                    group.scoring = if is_percent { Scoring::Min } else { Scoring::All };
                    for member in group.members.iter_mut().filter(|_| is_percent) {
                        member.worth = group.points;
                    }
                }
                Some(other) => {
                    return Err(xml::error_at(node, format!("the points policy `{other}` is not supported")));
                }
            }
        }
        put_requirements_first(&mut groups)
            .map_err(|group| anyhow!("the group `{}` depends on itself", groups[group].name))?;
        Ok(groups)
    }
}

fn points(node: Node) -> Result<Option<f64>> {
    let error = || xml::error_at(node, "`points` must be a number from 0 up");
    attribute(node, "points").map(|text| parse_points(text).ok_or_else(error)).transpose()
}

/// Fills in a pattern such as `tests/%02d.a`.
fn numbered(pattern: Node, number: usize) -> Result<String> {
    let attempt = || {
        let (before, rest) = pattern.text()?.trim().split_once('%')?;
        let (width, after) = rest.split_once('d')?;
        let width = usize::from(if width.is_empty() { 0 } else { width.parse::<u8>().ok()? });
        Some(format!("{before}{number:0width$}{after}"))
    };
    attempt().ok_or_else(|| xml::error_at(pattern, "it must be like tests/%02d"))
}
