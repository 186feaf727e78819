//! The list of submissions: a student's own, or everybody's for the coach.

use askama::Template;

use super::widgets::SubmissionTable;
use crate::database::StoredSubmission;
use crate::site::submissions::Filter;
use crate::site::web::{Reply, Visit, encode};

const PAGE_LENGTH: usize = 50;

#[derive(Template)]
#[template(path = "templates/submissions.html")]
struct SubmissionsPage<'a> {
    visit: &'a Visit,
    table: SubmissionTable<'a>,
    /// The query of the next page, if there is one.
    older: Option<String>,
}

pub fn list(visit: &Visit) -> Reply {
    let access = &visit.access;
    let filter = Filter {
        account: if access.is_coach() { visit.filled("student") } else { Some(access.account()) },
        assignment: visit.filled("assignment"),
        problem: visit.filled("problem"),
        before: visit.number("before").ok(),
    };
    let is_shown = |submission: &&StoredSubmission| access.sees_submission(submission);
    let mut rows: Vec<_> =
        visit.site.submissions.index().matching(filter).rev().filter(is_shown).take(PAGE_LENGTH + 1).cloned().collect();
    let older = (rows.len() > PAGE_LENGTH).then(|| {
        rows.truncate(PAGE_LENGTH);
        let kept = ["student", "assignment", "problem"].map(|field| format!("&{field}={}", encode(visit.text(field))));
        format!("before={}{}", rows[PAGE_LENGTH - 1].id, kept.concat())
    });
    visit.page(SubmissionsPage {
        visit,
        table: SubmissionTable { visit, rows, is_narrow: false, counted: None },
        older,
    })
}
