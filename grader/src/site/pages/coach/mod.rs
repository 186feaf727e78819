//! The pages that only the coach may open.

pub mod alike;
pub mod assignment;
pub mod grid;
pub mod overview;
pub mod queue;
pub mod rejudge;
pub mod sheets;
pub mod similar;
pub mod students;
pub mod work;

use std::sync::Arc;

use crate::database::StoredSubmission;
use crate::site::catalog::SiteAssignment;
use crate::site::refusal::Refusal;
use crate::site::standing::Standing;
use crate::site::web::Visit;

/// The one that the path names.
fn assignment_of(visit: &Visit) -> Result<&Arc<SiteAssignment>, Refusal> {
    visit.access.assignment(visit.text("assignment")).ok_or_else(Refusal::not_found)
}

/// For each student, and each problem.
fn all_standings(visit: &Visit, assignment: &SiteAssignment) -> Vec<Vec<Arc<Standing>>> {
    let index = visit.site.submissions.index();
    assignment.participants.iter().map(|student| index.standings(visit.catalog(), assignment, student)).collect()
}

/// The site's submissions that count.
fn counted(standings: &[Vec<Arc<Standing>>]) -> impl Iterator<Item = &StoredSubmission> {
    standings.iter().flatten().filter_map(|standing| standing.counted.as_ref())
}
