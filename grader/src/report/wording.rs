//! How every report words a deadline, and what it and the coach did to a score.

use crate::results::{AssignmentRecord, SubmissionResult};
use crate::units::{count, decimal};

/// Such as `due 2027-01-15 23:59; 10% off for each day late`. It is empty if there is nothing to say.
pub fn deadlines(assignment: &AssignmentRecord, extension: Option<&str>) -> String {
    let mut parts = Vec::new();
    match (extension, &assignment.due) {
        (Some(due), _) => parts.push(format!("due {due}, by extension")),
        (None, Some(due)) => parts.push(format!("due {due}")),
        (None, None) => {}
    }
    let penalty = assignment.late_penalty.filter(|percent| *percent > 0.0);
    parts.extend(penalty.map(|percent| format!("{}% off for each day late", decimal(percent, 2))));
    let end = assignment.end.as_deref().filter(|end| Some(*end) > extension);
    parts.extend(end.map(|end| format!("closed from {end}")));
    parts.extend((assignment.counts == "best").then(|| "the best attempt counts".to_owned()));
    parts.join("; ")
}

/// Such as `+5` or `-12.5`.
pub fn signed(points: f64) -> String {
    format!("{}{}", if points >= 0.0 { "+" } else { "" }, decimal(points, 2))
}

/// Such as `100 judged, -10 for 1 day late, +5 adjusted`. It is empty if the judged score stands.
pub fn breakdown(result: &SubmissionResult) -> String {
    let mut changes = Vec::new();
    if result.penalty > 0.0 {
        changes.push(format!("{} for {} late", signed(-result.penalty), count(result.days_late as usize, "day")));
    }
    changes.extend(result.adjustment.map(|points| format!("{} adjusted", signed(points))));
    if let Some(score) = result.score.filter(|_| !changes.is_empty()) {
        changes.insert(0, format!("{} judged", decimal(score, 2)));
    }
    changes.join(", ")
}
