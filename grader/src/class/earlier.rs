//! The students of a class that more work is joining.
#![expect(dead_code)]

use std::collections::HashSet;

use super::{Class, lms, names};

/// What is known of a class from its earlier work. It tells one student's folder from a folder of students.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    ids: HashSet<String>,
    /// The [`names::form`] of each id that has a number in it.
    forms: HashSet<String>,
    /// Whether a student's id came from a file's name, as in `s01.cpp`, and not from a folder's.
    has_file_per_student: bool,
}

impl Earlier {
    /// Adds a student, with the [`Submission::file`](super::Submission::file) of one of their submissions.
    pub fn add(&mut self, id: &str, file: Option<&str>) {
        let own_id = names::split(id).1;
        self.ids.insert(id.into());
        self.forms.extend(names::form(own_id));
        if let Some((folders, name)) = file.map(names::split) {
            self.has_file_per_student |=
                !folders.contains(own_id) && name.contains(own_id) && lms::read(name).is_none();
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

    /// The ids that are this one after a group's name, as `7a/ann` is for `ann`.
    pub(super) fn namesakes(&self, id: &str) -> Vec<&str> {
        let ending = format!("/{id}");
        let mut namesakes: Vec<_> = self.ids.iter().map(String::as_str).filter(|id| id.ends_with(&ending)).collect();
        namesakes.sort_unstable();
        namesakes
    }

    pub(super) fn has_file_per_student(&self) -> bool {
        self.has_file_per_student
    }
}
