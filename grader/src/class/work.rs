//! Each student's files, before they are matched to problems.

use std::collections::BTreeMap;

use jiff::civil::DateTime;

use super::lms::{self, UploadAttempt};
use super::times::parse_local_time;
use super::tree::Leaf;
use super::{Class, names};

/// What a layout or a pattern makes of a class.
#[derive(Default)]
pub struct ClassWork {
    /// By the student's id.
    pub by_student: BTreeMap<String, StudentWork>,
    /// A class with no students yet, which holds what belongs to nobody.
    pub class: Class,
}

#[derive(Default)]
pub struct StudentWork {
    pub name: Option<String>,
    pub items: Vec<Item>,
}

/// One file of a student's.
pub struct Item {
    /// The path from the top of the class.
    pub shown: String,
    /// The path that the student gave it.
    pub own: String,
    pub found: Leaf,
    pub attempt: UploadAttempt,
    pub placement: Placement,
}

/// What the layout says a file is for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Placement {
    #[default]
    Unknown,
    Problem(String),
    /// It does not match the pattern, so it can only be included or imported by a file that does.
    Unmatched,
}

impl Item {
    /// A folder that is named for a time holds one attempt, and VPL puts its own log in `TIME.ceg` beside it.
    pub fn new(shown: String, own: String, mut found: Leaf, mut attempt: UploadAttempt, placement: Placement) -> Self {
        for folder in names::split(&own).0.split('/') {
            if names::is_timestamp(folder) {
                attempt.time += folder;
            } else if folder.strip_suffix(".ceg").is_some_and(names::is_timestamp) {
                found = Leaf::Clutter;
            }
        }
        Self { shown, own, found, attempt, placement }
    }

    /// When it was sent, if its download says so. A folder that a student has named for a time proves nothing.
    pub fn time(&self) -> Option<DateTime> {
        let stated = self.attempt.time.get(..19)?;
        let is_students_own = matches!(lms::read_upload_path(&self.shown), Some((_, it)) if it.attempt.time != stated);
        parse_local_time(stated).filter(|_| !is_students_own)
    }
}

/// The id of each student among `members`, which are pairs of a group and a name.
/// A name that occurs in several groups gets its group's name before it: `7a/ann`.
pub fn ids_in_groups<'a>(members: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Vec<String> {
    let mut only_group = BTreeMap::new();
    for (group, name) in members.clone() {
        let known = only_group.entry(name).or_insert(Some(group));
        *known = known.filter(|known| *known == group);
    }
    members
        .map(|(group, name)| if only_group[name].is_some() { name.into() } else { format!("{group}/{name}") })
        .collect()
}
