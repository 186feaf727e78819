//! The students of a class that more work is joining.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};

use super::problems::single;
use super::{Class, lms, names};

/// What is known of a class from its earlier work. It tells one student's folder from a folder of students.
#[derive(Clone, Debug, Default)]
pub struct KnownStudents {
    ids: HashSet<String>,
    /// The ids like `7a/ann`, by the name after the group.
    namesakes: HashMap<String, BTreeSet<String>>,
    /// The [`names::form`] of each id that has a number in it.
    forms: HashSet<String>,
    /// Whether a student's id came from a file's name, as in `s01.cpp`, and not from a folder's.
    has_file_per_student: bool,
}

impl KnownStudents {
    /// Adds a student, with the [`StudentSubmission::file`](super::StudentSubmission::file) of one of their submissions.
    pub fn add(&mut self, id: &str, file: Option<&str>) {
        let own_id = names::split(id).1;
        self.ids.insert(id.into());
        if own_id != id {
            self.namesakes.entry(own_id.into()).or_default().insert(id.into());
        }
        self.forms.extend(names::form(own_id));
        if let Some((folders, name)) = file.map(names::split) {
            self.has_file_per_student |=
                !folders.contains(own_id) && name.contains(own_id) && lms::read_upload_name(name).is_none();
        }
    }

    /// Adds every student of a class that has just been read.
    pub fn add_class(&mut self, class: &Class) {
        for student in &class.students {
            self.add(&student.id, student.submissions.values().next().map(|work| work.file.as_str()));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// Whether a name is an id of the class, or differs from one only in its numbers.
    pub(super) fn could_have(&self, name: &str) -> bool {
        self.has(name) || names::form(name).is_some_and(|form| self.forms.contains(&form))
    }

    /// `7b/ann` for `ann`, where the class has namesakes and the path of a `file` of hers names the group.
    pub(super) fn full_id(&self, id: String, file: &Path) -> Result<String> {
        let Some(namesakes) = self.namesakes.get(&id).filter(|_| !self.has(&id)) else { return Ok(id) };
        let file = std::path::absolute(file)?;
        let is_in_group = |full: &&String| {
            let group = names::split(full).0.trim_end_matches('/');
            file.iter().any(|part| names::unarchived(&part.to_string_lossy()) == group)
        };
        match single(namesakes.iter().filter(is_in_group)) {
            Some(full) => Ok(full.clone()),
            None => bail!(
                "it is ambiguous whether {id} is {}; put the work in a folder named for the group",
                Vec::from_iter(namesakes.iter().cloned()).join(" or ")
            ),
        }
    }

    pub(super) fn has_file_per_student(&self) -> bool {
        self.has_file_per_student
    }
}
