//! Codeforces Polygon packages, full and standard.

mod programs;
mod testset;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

use super::package::Package;
use super::paths::is_plain_name;
use super::xml::{self, attribute};
use crate::config::Time;
use crate::problem::{ChosenLimits, Problem};

pub const MARKER: &str = "problem.xml";

struct PolygonLoader<'a> {
    package: &'a Package<'a>,
    root: Node<'a, 'a>,
    judging: Node<'a, 'a>,
    testset: Node<'a, 'a>,
}

pub fn load(package: &Package, marker: &str) -> Result<Problem> {
    let text = package.optional_text(marker)?.unwrap_or_default();
    let attempt = || {
        let document = Document::parse(&text)?;
        let root = document.root_element();
        let judging = xml::required(root, "judging")?;
        let testset =
            xml::all(judging, "testset").into_iter().find(|testset| testset.attribute("name") == Some("tests"));
        let testset = testset.ok_or_else(|| xml::error_at(judging, "it has no testset named `tests`"))?;
        PolygonLoader { package, root, judging, testset }.load()
    };
    attempt().with_context(|| package.label(marker))
}

impl PolygonLoader<'_> {
    fn load(&self) -> Result<Problem> {
        if attribute(self.judging, "run-count").is_some_and(|count| count != "1") {
            return Err(xml::error_at(self.judging, "a `run-count` over 1 is not supported"));
        }
        let with_unit = |tag: &str, unit: &str| {
            xml::first(self.testset, tag).map(|node| (node, format!("{}{unit}", node.text().unwrap_or(""))))
        };
        let time: Option<Time> =
            with_unit("time-limit", "ms").map(|(node, text)| xml::parse(node, &text)).transpose()?;
        let memory = with_unit("memory-limit", "B").map(|(node, text)| xml::parse(node, &text)).transpose()?;
        let limits = ChosenLimits { time: time.map(|time| time.0), memory, output: None };
        let mut problem = self.package.problem("Polygon", MARKER, limits);

        let names = xml::all(self.root, "names/name");
        let name = names.iter().find(|name| name.attribute("language") == Some("english")).or(names.first());
        problem.title = name.and_then(|name| attribute(*name, "value")).map_or(problem.title, str::to_owned);
        for tag in xml::all(self.root, "tags/tag") {
            problem.topics.extend(attribute(tag, "value").map(str::to_owned));
        }
        problem.rules.input_file = self.file_name("input-file", "stdin")?;
        problem.rules.output_file = self.file_name("output-file", "stdout")?;

        self.read_programs(&mut problem)?;
        self.read_tests(&mut problem)?;
        self.read_solutions(&mut problem)?;
        Ok(problem)
    }

    fn file_name(&self, key: &str, stream: &str) -> Result<Option<String>> {
        match attribute(self.judging, key).filter(|name| *name != stream) {
            Some(name) if !is_plain_name(name) => {
                Err(xml::error_at(self.judging, format!("`{key}` must be a plain file name")))
            }
            name => Ok(name.map(str::to_owned)),
        }
    }
}
