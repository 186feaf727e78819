//! The list of problems, with its search and filters.

use std::collections::BTreeSet;

use askama::Template;

use crate::class::unaccented;
use crate::site::catalog::SiteProblem;
use crate::site::web::{Reply, Visit, encode};
use crate::text::natural_order;

/// These come in this order, and any other difficulty after them.
const DIFFICULTIES: [&str; 3] = ["easy", "medium", "hard"];

#[derive(Template)]
#[template(path = "templates/archive.html")]
struct ArchivePage<'a> {
    visit: &'a Visit,
    rows: Vec<ArchiveRow<'a>>,
    topics: BTreeSet<String>,
    difficulties: Vec<String>,
    visible: usize,
    solved: usize,
}

struct ArchiveRow<'a> {
    problem: &'a SiteProblem,
    is_solved: bool,
    is_tried: bool,
    /// No student sees it.
    is_hidden: bool,
}

pub fn archive(visit: &Visit) -> Reply {
    let (access, index) = (&visit.access, visit.site.submissions.index());
    let mut rows = Vec::new();
    for problem in visit.catalog().problems().filter(|problem| access.problem(problem.id()).is_some()) {
        let is_assigned = access.assignments_with(problem.id()).any(|assignment| assignment.has_started(access.now));
        rows.push(ArchiveRow {
            problem,
            is_solved: index.has_solved(access.account(), problem.id()),
            is_tried: index.work(access.account(), problem.id()).is_some(),
            is_hidden: !is_assigned && !access.is_open_to_all(problem),
        });
    }
    drop(index);
    let problems = || rows.iter().map(|row| &row.problem.problem);
    let topics = problems().flat_map(|problem| &problem.topics).map(|topic| topic.to_lowercase()).collect();
    let difficulties: BTreeSet<_> = problems().filter_map(|it| Some(it.difficulty.as_ref()?.to_lowercase())).collect();
    let mut difficulties = Vec::from_iter(difficulties);
    let rank = |name: &str| DIFFICULTIES.iter().position(|known| *known == name).unwrap_or(DIFFICULTIES.len());
    difficulties.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| natural_order(a, b)));

    let (visible, solved) = (rows.len(), rows.iter().filter(|row| row.is_solved).count());
    rows.retain(|row| row.matches(visit));
    rows.sort_by(|a, b| natural_order(a.problem.title(), b.problem.title()));
    visit.page(ArchivePage { visit, rows, topics, difficulties, visible, solved })
}

impl ArchiveRow<'_> {
    fn matches(&self, visit: &Visit) -> bool {
        let (problem, plain) = (&self.problem.problem, |text: &str| unaccented(&text.to_lowercase()));
        let has = |field: &str, known: &[String]| {
            visit
                .filled(field)
                .is_none_or(|wanted| known.iter().any(|known| known.to_lowercase() == wanted.to_lowercase()))
        };
        let words = plain(&format!("{} {} {}", problem.id, problem.title, problem.topics.join(" ")));
        plain(visit.text("q")).split_whitespace().all(|word| words.contains(word))
            && has("topic", &problem.topics)
            && has("difficulty", problem.difficulty.as_slice())
            && visit.filled("solved").is_none_or(|wanted| (wanted == "yes") == self.is_solved)
    }
}
