//! Sources that look copied.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use askama::Template;

use super::{all_standings, assignment_of, counted};
use crate::content::Digest;
use crate::database::StoredSubmission;
use crate::report::html::markup;
use crate::report::html::pairs::{Passage, passages};
use crate::similarity::{self, ComparedSource, DEFAULT_MIN_SCORE, SimilarPair};
use crate::site::catalog::SiteAssignment;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit};
use crate::units::count;

const MAX_PAIRS: usize = 200;

/// The pairs that were found last, with what stands for the submissions that they were found among.
pub type KnownPairs = Option<(Digest, Arc<[SimilarPair]>)>;

#[derive(Template)]
#[template(path = "templates/coach/similar.html")]
struct SimilarPage<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    /// Each with its two submissions.
    pairs: Vec<(&'a SimilarPair, [i64; 2])>,
    total: usize,
    /// The pair that is open, with its passages.
    open: Option<(&'a SimilarPair, [i64; 2], Vec<Passage<'a>>)>,
}

pub fn similar(visit: &Visit) -> Reply {
    let assignment = assignment_of(visit)?;
    let standings = all_standings(visit, assignment);
    let submissions: Vec<_> = counted(&standings).collect();
    let ids: HashMap<_, _> = submissions.iter().map(|it| ((&*it.account, &*it.problem), it.id)).collect();
    let found = find_pairs(visit, &submissions)?;
    let with_ids =
        |pair: &'_ SimilarPair| pair.students.each_ref().map(|student| ids[&(student.as_str(), pair.problem.as_str())]);
    let pairs: Vec<_> = found.iter().take(MAX_PAIRS).map(|pair| (pair, with_ids(pair))).collect();

    let mut open = None;
    if let Some(wanted) = visit.filled("pair") {
        let (pair, [a, b]) =
            *pairs.iter().find(|(_, [a, b])| wanted == format!("{a}-{b}")).ok_or_else(Refusal::not_found)?;
        let sources = [visit.site.database.source(a)?, visit.site.database.source(b)?];
        open = Some((pair, [a, b], passages(pair, sources.each_ref().map(Some))));
    }
    visit.page(SimilarPage { visit, assignment, pairs, total: found.len(), open })
}

fn find_pairs(visit: &Visit, submissions: &[&StoredSubmission]) -> Result<Arc<[SimilarPair]>> {
    let (key, mut known) =
        (Digest::of(&Vec::from_iter(submissions.iter().map(|it| it.id))), visit.site.similar_pairs.lock());
    if let Some((_, pairs)) = known.as_ref().filter(|(known, _)| *known == key) {
        return Ok(pairs.clone());
    }
    let sources = submissions.iter().map(|it| visit.site.database.source(it.id)).collect::<Result<Vec<_>>>()?;
    let compared = submissions.iter().zip(&sources).map(|(it, source)| ComparedSource {
        student: &it.account,
        problem: &it.problem,
        source,
    });
    Ok(known.insert((key, similarity::find(&Vec::from_iter(compared), &[], DEFAULT_MIN_SCORE).into())).1.clone())
}
