//! The coach's report. Only the scoreboard is part of the document. Every other view lies in the file as inert text,
//! which the script shows on demand, so that the page stays quick however large the class.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;
use strum::VariantArray;

use super::class::{ClassTable, ScoreCell, StudentRow};
use super::listing::SourceListing;
use super::markup::{self, anchor};
use super::pairs::PairsView;
use super::problem::ProblemView;
use super::submission::{self, InputView, Purpose, SubmissionView};
use crate::content::Digest;
use crate::results::{SubmissionResult, Verdict};
use crate::similarity::SimilarPair;
use crate::units::count;

pub const SCRIPT: &str = include_str!("assets/report.js");
/// The page's policy lets the script with this SHA-256 run, and no other. A test gives the new value after a change.
pub const SCRIPT_HASH: &str = "7diAJgxJFN4BpyDH1VfCmI4ecwl/bhdxXRn1EHK5kOo=";
/// Of those who fail alike, a submission's view names this many; the problem's view names all.
const MAX_NAMED: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct CoachPage<'a> {
    class: &'a ClassTable<'a>,
    overviews: &'a [ProblemView<'a>],
    pairs: PairsView<'a>,
    inputs: BTreeMap<Digest, InputView<'a>>,
    views: &'a [String],
}

#[derive(Template)]
#[template(path = "view.html")]
struct CoachView<'a> {
    class: &'a ClassTable<'a>,
    student: &'a StudentRow<'a>,
    cell: &'a ScoreCell<'a>,
    result: &'a SubmissionResult,
    submission: SubmissionView<'a>,
}

/// The views of one student's submissions.
pub fn views(class: &ClassTable, student: &StudentRow, listings: &[Vec<SourceListing>]) -> Result<String> {
    let mut html = String::new();
    for ((result, cell), listings) in student.work().zip(listings) {
        let command = class.extras.submitted(student.id, &result.problem).and_then(|work| work.command.as_deref());
        let (problem, pictures) = (cell.problem, &class.extras.pictures);
        let submission = SubmissionView { result, problem, listings, pictures, purpose: Purpose::Report { command } };
        CoachView { class, student, cell, result, submission }.render_into(&mut html)?;
    }
    Ok(html)
}

pub fn page(class: &ClassTable, views: &[String]) -> Result<String> {
    let overviews: Vec<_> = (0..class.problems.len()).into_par_iter().map(|at| ProblemView::new(class, at)).collect();
    let mut inputs = BTreeMap::new();
    for (result, cell) in class.students.iter().flat_map(StudentRow::work) {
        for failed in submission::failures(result, cell.problem) {
            if let Some(hash) = failed.input_hash {
                inputs.entry(hash).or_insert_with(|| failed.input(&class.extras.pictures));
            }
        }
    }
    let mut html = String::with_capacity(views.iter().map(String::len).sum::<usize>() * 5 / 4);
    CoachPage { class, overviews: &overviews, pairs: PairsView::new(class), inputs, views }.render_into(&mut html)?;
    Ok(html)
}

impl CoachPage<'_> {
    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        Verdict::VARIANTS.iter().copied()
    }

    fn submissions(&self) -> usize {
        self.overviews.iter().map(ProblemView::submitted).sum()
    }

    fn judge_errors(&self) -> usize {
        self.class.students.iter().flat_map(StudentRow::work).filter(|(result, _)| result.lacks_score()).count()
    }

    fn has_remarks(&self) -> bool {
        let has_any = |it: &StudentRow| !it.comment().is_empty() || it.cells.iter().any(|cell| cell.remarked.is_some());
        self.class.students.iter().any(has_any)
    }

    fn is_paired(&self, student: &StudentRow, cell: &ScoreCell) -> bool {
        self.class.pairs.contains_key(&(student.id, &*cell.problem.id))
    }
}

impl CoachView<'_> {
    fn fail_alike(&self) -> &[String] {
        self.result.diagnosis.as_ref().map_or(&[], |diagnosis| &diagnosis.shared_with)
    }

    /// Each pair's place in the list, the other student and the score.
    fn look_alike(&self) -> Vec<(usize, &str, u32)> {
        let pairs = self.class.pairs.get(&(self.student.id, &*self.result.problem)).into_iter().flatten();
        let other = |pair: &SimilarPair| usize::from(pair.students[0] == self.student.id);
        pairs
            .take(MAX_NAMED)
            .map(|(at, pair)| (*at, self.class.name_of(&pair.students[other(pair)]), markup::percent(pair.score, 1.0)))
            .collect()
    }
}
