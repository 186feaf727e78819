//! The coach's report. Only the scoreboard is part of the document. Every other view lies in the file as inert text,
//! which the script shows on demand, so that the page stays quick however large the class.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use sha2::{Digest as _, Sha256};

use super::class::{Cell, Class, Student, title};
use super::listing::Listing;
use super::markup::{self, anchor};
use super::pairs::Pairs;
use super::problem::Overview;
use super::submission::{self, Input, Submission};
use crate::content::Digest;
use crate::results::{SubmissionResult, Verdict};
use crate::similarity::SimilarPair;
use crate::units::count;

const SCRIPT: &str = include_str!("assets/report.js");
/// Of those who fail alike, a submission's view names this many; the problem's view names all.
const MAX_NAMED: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    class: &'a Class<'a>,
    overviews: &'a [Overview<'a>],
    pairs: Option<Pairs<'a>>,
    inputs: BTreeMap<Digest, Input<'a>>,
    views: &'a [String],
}

#[derive(Template)]
#[template(path = "view.html")]
struct View<'a> {
    class: &'a Class<'a>,
    student: &'a Student<'a>,
    cell: &'a Cell<'a>,
    entry: &'a SubmissionResult,
    submission: Submission<'a>,
}

/// The views of one student's submissions.
pub fn views(class: &Class, student: &Student, listings: &[Vec<Listing>]) -> Result<String> {
    let mut html = String::new();
    for ((entry, cell), listings) in student.work().zip(listings) {
        let command = class.extras.submitted(student.id, &entry.problem).and_then(|work| work.command.as_deref());
        let submission =
            Submission { entry, problem: cell.problem, listings, extras: class.extras, command, for_coach: true };
        View { class, student, cell, entry, submission }.render_into(&mut html)?;
    }
    Ok(html)
}

pub fn page(class: &Class, views: &[String]) -> Result<String> {
    let overviews: Vec<_> = (0..class.problems.len()).into_par_iter().map(|at| Overview::new(class, at)).collect();
    let mut inputs = BTreeMap::new();
    for (entry, cell) in class.students.iter().flat_map(Student::work) {
        for failed in submission::failures(entry, cell.problem) {
            if let Some(hash) = failed.input_hash {
                inputs.entry(hash).or_insert_with(|| failed.input(class.extras));
            }
        }
    }
    let pairs = class.extras.pairs.as_deref().map(|pairs| Pairs::new(class, pairs));
    let mut html = String::with_capacity(views.iter().map(String::len).sum::<usize>() * 5 / 4);
    Report { class, overviews: &overviews, pairs, inputs, views }.render_into(&mut html)?;
    Ok(html)
}

impl Report<'_> {
    /// The page's policy lets this one script run, and no other.
    fn script_hash(&self) -> String {
        BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
    }

    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        Verdict::ALL.into_iter().map(|(verdict, ..)| verdict)
    }

    fn submissions(&self) -> usize {
        self.overviews.iter().map(Overview::submitted).sum()
    }

    fn judge_errors(&self) -> usize {
        self.overviews.iter().map(|overview| overview.with(Verdict::JudgeError)).sum()
    }

    fn is_paired(&self, student: &Student, cell: &Cell) -> bool {
        self.class.pairs.contains_key(&(student.id, &*cell.problem.id))
    }
}

impl View<'_> {
    fn fail_alike(&self) -> &[String] {
        self.entry.diagnosis.as_ref().map_or(&[], |diagnosis| &diagnosis.shared_with)
    }

    /// Each pair's place in the list, the other student and the score.
    fn look_alike(&self) -> Vec<(usize, &str, u32)> {
        let pairs = self.class.pairs.get(&(self.student.id, &*self.entry.problem)).into_iter().flatten();
        let other = |pair: &SimilarPair| usize::from(pair.students[0] == self.student.id);
        pairs
            .take(MAX_NAMED)
            .map(|(at, pair)| (*at, self.class.name_of(&pair.students[other(pair)]), markup::percent(pair.score, 1.0)))
            .collect()
    }
}
