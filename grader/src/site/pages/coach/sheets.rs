//! The sheets, as downloads.

use anyhow::Result;

use super::assignment_of;
use crate::report::sheets;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit, download};

type Writer<T> = fn(&T) -> Result<Vec<u8>>;

pub fn assignment(visit: &Visit) -> Reply {
    let assignment = assignment_of(visit)?;
    if !visit.site.has_work(assignment) {
        return Err(Refusal::bad_request("Nobody has submitted to this assignment yet."));
    }
    let grade = || Ok(visit.site.grade_assignment(visit.catalog(), assignment.id())?.0);
    sheet(visit, assignment.id(), grade, [sheets::csv, sheets::xlsx])
}

pub fn term(visit: &Visit) -> Reply {
    sheet(visit, "term", || visit.site.grade_term(visit.catalog()), [sheets::term_csv, sheets::term_xlsx])
}

fn sheet<T>(visit: &Visit, name: &str, grade: impl FnOnce() -> Result<T>, [csv, xlsx]: [Writer<T>; 2]) -> Reply {
    let (write, media_type) = match visit.text("format") {
        "csv" => (csv, "text/csv; charset=utf-8"),
        "xlsx" => (xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        _ => return Err(Refusal::not_found()),
    };
    let graded = grade().map_err(|error| Refusal::bad_request(format!("It cannot be graded: {error:#}")))?;
    download(&format!("{name}.{}", visit.text("format")), media_type, write(&graded)?)
}
