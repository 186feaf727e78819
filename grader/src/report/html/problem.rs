//! How the class did on one problem.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use askama::Template;

use super::class::{ClassTable, ScoreCell, StudentRow};
use super::markdown;
use super::markup::{self, percent};
use super::submission::CounterexampleView;
use crate::results::{ProblemRecord, SubmissionResult, Verdict};
use crate::units::count;

/// Past this many tests, the map shows the hardest.
const MAX_COLUMNS: usize = 150;

#[derive(Template)]
#[template(path = "problem.html")]
pub struct ProblemView<'a> {
    class: &'a ClassTable<'a>,
    pub problem: &'a ProblemRecord,
    pub anchor: String,
    /// One for each submission, the highest score first.
    rows: Vec<MapRow<'a>>,
    pub verdicts: BTreeMap<Verdict, usize>,
    /// The scores in ascending order. A judge error has none.
    scores: Vec<f64>,
    columns: Vec<MapColumn>,
}

struct MapRow<'a> {
    student: &'a StudentRow<'a>,
    cell: &'a ScoreCell<'a>,
    result: &'a SubmissionResult,
}

#[derive(Clone, Copy, Default)]
struct MapColumn {
    test: usize,
    passed: usize,
    failed: usize,
}

struct Bar {
    label: String,
    students: usize,
    height: u32,
}

enum RenderedDocument {
    Html(String),
    /// Its name, or why it cannot be read.
    Elsewhere(String),
}

impl<'a> ProblemView<'a> {
    pub fn new(class: &'a ClassTable<'a>, at: usize) -> Self {
        let problem = &class.problems[at];
        let (mut rows, mut verdicts) = (Vec::new(), BTreeMap::new());
        for student in &class.students {
            let cell = &student.cells[at];
            *verdicts.entry(cell.verdict()).or_default() += 1;
            rows.extend(cell.result.map(|result| MapRow { student, cell, result }));
        }
        rows.sort_by(|a, b| b.result.score.unwrap_or(-1.0).total_cmp(&a.result.score.unwrap_or(-1.0)));
        let scores = rows.iter().rev().filter_map(|row| row.result.score).collect();

        let mut columns: Vec<_> =
            (0..problem.tests.len()).map(|test| MapColumn { test, ..MapColumn::default() }).collect();
        for row in &rows {
            for column in &mut columns {
                match verdict_on(row.result, problem, column.test) {
                    Verdict::Accepted => column.passed += 1,
                    Verdict::Skipped | Verdict::JudgeError => {}
                    _ => column.failed += 1,
                }
            }
        }
        columns.sort_by_key(|column| std::cmp::Reverse(column.failed));
        columns.truncate(MAX_COLUMNS);
        columns.sort_by_key(|column| column.test);
        Self { class, problem, anchor: markup::anchor(&[&problem.id]), rows, verdicts, scores, columns }
    }

    pub fn submitted(&self) -> usize {
        self.rows.len()
    }

    pub fn with(&self, verdict: Verdict) -> usize {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    fn share_of_class(&self, students: &usize) -> u32 {
        percent(*students as f64, self.class.students.len() as f64)
    }

    pub fn mean(&self) -> Option<f64> {
        (!self.scores.is_empty()).then(|| self.scores.iter().sum::<f64>() / self.scores.len() as f64)
    }

    fn median(&self) -> Option<f64> {
        let length = self.scores.len();
        Some((self.scores.get(length / 2)? + self.scores[(length - 1) / 2]) / 2.0)
    }

    /// A bar for each tenth of the points, and one for full marks.
    fn spread(&self) -> Vec<Bar> {
        let max = self.problem.max_score;
        let mut students = [0; 11];
        for score in &self.scores {
            students[if *score >= max { 10 } else { ((10.0 * score / max + 1e-9) as usize).min(9) }] += 1;
        }
        let most = students.into_iter().max().unwrap_or(0) as f64;
        let bar = |(tenth, students): (usize, usize)| Bar {
            label: markup::points(&(max * tenth as f64 / 10.0)),
            students,
            height: percent(students as f64, most),
        };
        students.into_iter().enumerate().map(bar).collect()
    }

    fn pass_rate(&self, column: &MapColumn) -> u32 {
        percent(column.passed as f64, self.rows.len() as f64)
    }

    fn hardest(&self) -> Option<&MapColumn> {
        self.columns.iter().rev().max_by_key(|column| column.failed).filter(|column| column.failed > 0)
    }

    /// A row of the map. Passed and skipped tests are drawn in runs, which keeps a large map light.
    fn runs(&self, result: &SubmissionResult) -> Vec<(Verdict, usize)> {
        let verdicts: Vec<_> =
            self.columns.iter().map(|column| verdict_on(result, self.problem, column.test)).collect();
        verdicts.chunk_by(|a, b| a == b && !a.is_failure()).map(|run| (run[0], run.len())).collect()
    }

    /// The groups that fail alike, largest first.
    fn shared_mistakes(&self) -> Vec<Vec<&MapRow<'_>>> {
        let mut grouped = HashSet::new();
        let mut mistakes = Vec::new();
        for MapRow { student, result, .. } in &self.rows {
            let Some(diagnosis) = result.diagnosis.as_ref().filter(|_| !grouped.contains(student.id)) else { continue };
            if !diagnosis.shared_with.is_empty() {
                let ids: HashSet<_> = diagnosis.shared_with.iter().map(String::as_str).chain([student.id]).collect();
                mistakes.push(Vec::from_iter(self.rows.iter().filter(|row| ids.contains(row.student.id))));
                grouped.extend(ids);
            }
        }
        mistakes.sort_by_key(|group| std::cmp::Reverse(group.len()));
        mistakes
    }

    /// The shortest counterexample in the group, and whose it is, since it need not break the others.
    fn counterexample<'m>(&'m self, group: &[&MapRow<'m>]) -> Option<(&'m str, CounterexampleView<'m>)> {
        let found = group.iter().filter_map(|row| Some((row.student, row.result.counterexample.as_ref()?)));
        let (student, found) = found.min_by_key(|(_, found)| found.input.len())?;
        Some((
            &student.label,
            CounterexampleView { found, problem: self.problem, pictures: &self.class.extras.pictures },
        ))
    }

    fn documents(&self) -> Vec<(&'static str, RenderedDocument)> {
        let Some(documents) = self.class.extras.documents.get(&self.problem.id) else { return Vec::new() };
        let read = |path: &PathBuf| match markdown::render_file(path) {
            Ok(Some(html)) => RenderedDocument::Html(html),
            Ok(None) => RenderedDocument::Elsewhere(format!("See {}.", path.display())),
            Err(error) => RenderedDocument::Elsewhere(format!("{error:#}")),
        };
        [("Statement", &documents.statement), ("Analysis", &documents.analysis)]
            .into_iter()
            .filter_map(|(heading, path)| Some((heading, read(path.as_ref()?))))
            .collect()
    }
}

/// A test that the result lacks counts as skipped.
fn verdict_on(result: &SubmissionResult, problem: &ProblemRecord, test: usize) -> Verdict {
    let result = result.tests.get(test).filter(|result| problem.test_of(test, result).is_some());
    result.map_or(Verdict::Skipped, |result| result.verdict)
}
