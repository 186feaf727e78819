//! How the class did on one problem.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use askama::Template;

use super::class::{Cell, Class, Student, title};
use super::markdown;
use super::markup::{self, percent};
use super::submission::SmallInput;
use crate::results::{ProblemRecord, SubmissionResult, Verdict};
use crate::units::count;

/// Past this many tests, the map shows the hardest.
const MAX_COLUMNS: usize = 150;

#[derive(Template)]
#[template(path = "problem.html")]
pub struct Overview<'a> {
    class: &'a Class<'a>,
    pub problem: &'a ProblemRecord,
    pub anchor: String,
    /// One for each submission, the highest score first.
    rows: Vec<Row<'a>>,
    pub verdicts: BTreeMap<Verdict, usize>,
    /// Of the submissions that have a score, in ascending order.
    scores: Vec<f64>,
    columns: Vec<Column>,
}

struct Row<'a> {
    student: &'a Student<'a>,
    cell: &'a Cell<'a>,
    entry: &'a SubmissionResult,
}

#[derive(Clone, Copy, Default)]
struct Column {
    test: usize,
    passed: usize,
    failed: usize,
}

struct Bar {
    label: String,
    students: usize,
    height: u32,
}

enum Document {
    Html(String),
    /// Its name, or why it cannot be read.
    Elsewhere(String),
}

impl<'a> Overview<'a> {
    pub fn new(class: &'a Class<'a>, at: usize) -> Self {
        let problem = &class.problems[at];
        let (mut rows, mut verdicts) = (Vec::new(), BTreeMap::new());
        for student in &class.students {
            let cell = &student.cells[at];
            *verdicts.entry(cell.verdict()).or_default() += 1;
            rows.extend(cell.entry.map(|entry| Row { student, cell, entry }));
        }
        rows.sort_by(|a, b| b.entry.score.unwrap_or(-1.0).total_cmp(&a.entry.score.unwrap_or(-1.0)));
        let scores = rows.iter().rev().filter_map(|row| row.entry.score).collect();

        let mut columns: Vec<_> = (0..problem.tests.len()).map(|test| Column { test, ..Column::default() }).collect();
        for row in &rows {
            for column in &mut columns {
                match verdict_on(row.entry, problem, column.test) {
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

    fn pass_rate(&self, column: &Column) -> u32 {
        percent(column.passed as f64, self.rows.len() as f64)
    }

    fn hardest(&self) -> Option<&Column> {
        self.columns.iter().rev().max_by_key(|column| column.failed).filter(|column| column.failed > 0)
    }

    /// A row of the map. Passed and skipped tests are drawn in runs, which keeps a large map light.
    fn runs(&self, entry: &SubmissionResult) -> Vec<(Verdict, usize)> {
        let verdicts: Vec<_> = self.columns.iter().map(|column| verdict_on(entry, self.problem, column.test)).collect();
        verdicts.chunk_by(|a, b| a == b && !a.is_failure()).map(|run| (run[0], run.len())).collect()
    }

    /// The groups that fail alike, largest first.
    fn shared_mistakes(&self) -> Vec<Mistake<'_>> {
        let mut grouped = HashSet::new();
        let mut mistakes = Vec::new();
        for Row { student, entry, .. } in &self.rows {
            let Some(diagnosis) = entry.diagnosis.as_ref().filter(|_| !grouped.contains(student.id)) else { continue };
            if !diagnosis.shared_with.is_empty() {
                let ids: HashSet<_> = diagnosis.shared_with.iter().map(String::as_str).chain([student.id]).collect();
                mistakes.push(Mistake { rows: self.rows.iter().filter(|row| ids.contains(row.student.id)).collect() });
                grouped.extend(ids);
            }
        }
        mistakes.sort_by_key(|mistake| std::cmp::Reverse(mistake.rows.len()));
        mistakes
    }

    /// The shortest counterexample in the group, and whose it is, since it need not break the others.
    fn small_input<'m>(&'m self, mistake: &Mistake<'m>) -> Option<(&'m str, SmallInput<'m>)> {
        let found = mistake.rows.iter().filter_map(|row| Some((row.student, row.entry.counterexample.as_ref()?)));
        let (student, found) = found.min_by_key(|(_, found)| found.input.len())?;
        Some((&student.label, SmallInput { found, problem: self.problem, extras: self.class.extras }))
    }

    fn documents(&self) -> Vec<(&'static str, Document)> {
        let Some(documents) = self.class.extras.documents.get(&self.problem.id) else { return Vec::new() };
        let read = |path: &PathBuf| match markdown::render_file(path) {
            Ok(Some(html)) => Document::Html(html),
            Ok(None) => Document::Elsewhere(format!("See {}.", path.display())),
            Err(error) => Document::Elsewhere(format!("{error:#}")),
        };
        [("Statement", &documents.statement), ("Analysis", &documents.analysis)]
            .into_iter()
            .filter_map(|(heading, path)| Some((heading, read(path.as_ref()?))))
            .collect()
    }
}

struct Mistake<'a> {
    rows: Vec<&'a Row<'a>>,
}

/// A result of an earlier run may not have this test.
fn verdict_on(entry: &SubmissionResult, problem: &ProblemRecord, test: usize) -> Verdict {
    let result = entry.tests.get(test).filter(|result| result.name == problem.tests[test].name);
    result.map_or(Verdict::Skipped, |result| result.verdict)
}
