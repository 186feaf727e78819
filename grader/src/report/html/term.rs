//! The term's page, for the coach: each student's progress, and success by topic. It has no script.

use anyhow::Result;
use askama::Template;

use super::markup;
use crate::course::{Term, TermRow, TermScore};
use crate::units::{count, decimal};

/// The size of a student's plot, and the margin that keeps its points whole.
const WIDTH: f64 = 260.0;
const HEIGHT: f64 = 84.0;
const MARGIN: f64 = 7.0;

#[derive(Template)]
#[template(path = "term.html")]
struct TermPage<'a> {
    term: &'a Term,
    /// The class's mean in each assignment.
    means: Vec<Option<f64>>,
}

struct PlotPoint {
    x: f64,
    y: f64,
    is_missing: bool,
    label: String,
}

pub fn term_page(term: &Term) -> Result<Vec<u8>> {
    let of_assignment = |at: usize| mean(term.rows.iter().map(|row| row.scores[at].counted()));
    Ok(TermPage { term, means: (0..term.assignments.len()).map(of_assignment).collect() }.render()?.into_bytes())
}

impl TermPage<'_> {
    fn topic_mean(&self, topic: usize) -> Option<f64> {
        mean(self.term.rows.iter().map(|row| row.topics[topic]))
    }

    fn points(&self, row: &TermRow) -> Vec<PlotPoint> {
        let mut points = Vec::new();
        for (at, (score, assignment)) in row.scores.iter().zip(&self.term.assignments).enumerate() {
            let Some(percent) = score.counted() else { continue };
            let ((x, y), is_missing) = (self.place(at, percent), *score == TermScore::Missing);
            let label =
                format!("{}: {}", assignment.title, if is_missing { "missing".into() } else { shown(&Some(percent)) });
            points.push(PlotPoint { x, y, is_missing, label });
        }
        points
    }

    fn class_line(&self) -> String {
        let places = self.means.iter().enumerate().filter_map(|(at, mean)| Some(self.place(at, (*mean)?)));
        Vec::from_iter(places.map(|(x, y)| format!("{x},{y}"))).join(" ")
    }

    fn place(&self, assignment: usize, percent: f64) -> (f64, f64) {
        let x = WIDTH * (assignment as f64 + 0.5) / self.term.assignments.len() as f64;
        (x.round(), (HEIGHT - MARGIN - (HEIGHT - 2.0 * MARGIN) * percent.min(100.0) / 100.0).round())
    }
}

fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<_> = values.flatten().collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn shown(percent: &Option<f64>) -> String {
    percent.map_or("–".to_owned(), |percent| format!("{}%", decimal(percent, 1)))
}

fn bar(percent: &Option<f64>) -> u32 {
    markup::percent(percent.unwrap_or(0.0), 100.0)
}
