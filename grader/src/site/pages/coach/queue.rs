//! What is waiting to be judged, and what the judge has failed on.

use askama::Template;

use crate::database::{Rejudge, StoredSubmission};
use crate::site::pages::widgets::SubmissionTable;
use crate::site::queue::Progress;
use crate::site::web::{Reply, Visit};

const MAX_ROWS: usize = 100;

#[derive(Template)]
#[template(path = "templates/coach/queue.html")]
struct QueuePage<'a> {
    visit: &'a Visit,
    /// The oldest come first.
    waiting: Vec<(StoredSubmission, Progress)>,
    total: usize,
    judge_errors: SubmissionTable<'a>,
    rejudges: Vec<Rejudge>,
}

pub fn queue(visit: &Visit) -> Reply {
    let (site, ids) = (&visit.site, visit.site.queue.submissions());
    let waiting =
        ids.iter().take(MAX_ROWS).filter_map(|id| site.submissions.get(*id).zip(site.queue.progress(*id))).collect();
    let rows = site.submissions.index().judge_errors().rev().take(MAX_ROWS).cloned().collect();
    let judge_errors = SubmissionTable { visit, rows, is_narrow: false, counted: None };
    visit.page(QueuePage { visit, waiting, total: ids.len(), judge_errors, rejudges: site.database.rejudges()? })
}
