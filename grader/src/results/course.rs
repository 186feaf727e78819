//! What the results hold of an assignment and its students. Times are local to the course, as in `2027-01-15 23:59`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AssignmentRecord {
    pub id: String,
    pub title: String,
    pub due: Option<String>,
    pub end: Option<String>,
    pub late_penalty: Option<f64>,
    /// `last` or `best`.
    pub counts: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StudentRecord {
    pub id: String,
    pub name: Option<String>,
    pub email: Option<String>,
    /// The id that a download gave them, where the roster's has replaced it.
    pub download_id: Option<String>,
    /// Their number, or their team's, in a Moodle download.
    pub moodle_id: Option<String>,
    /// For a team, the roster's ids of its members.
    pub members: Vec<String>,
    /// Their own `due`.
    pub extension: Option<String>,
    /// The coach's comment on the whole assignment.
    pub comment: String,
}

/// An attempt that came after the assignment's end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefusedAttempt {
    pub file: String,
    pub submitted: String,
}
