//! Reads a folder or a zip as a class.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::pattern::LayoutPattern;
use super::problems::Problems;
use super::search::{ClassSearch, ProblemChoice};
use super::student::StudentPart;
use super::tree::{self, Node};
use super::work::ClassWork;
use super::{Class, Roster, Student, layout, names};
use crate::text::natural_order;

pub fn find(path: &Path, search: &ClassSearch) -> Result<Class> {
    find_in_tree(&tree::read(path, search)?, path, search)
}

/// `root` is the tree of `path`.
pub fn find_in_tree(root: &Node, path: &Path, search: &ClassSearch) -> Result<Class> {
    let problems = Problems::new(search);
    let pattern = search.pattern.map(|pattern| LayoutPattern::new(pattern, &problems)).transpose()?;
    let roster = Roster::read_any(search.roster, search.encoding)?;
    let ClassWork { by_student, mut class } = match pattern {
        Some(pattern) => pattern.read_class(root, search)?,
        None => layout::read_class(root, search, &problems)?,
    };
    root.add_notes(&mut class.notes);

    let mut works = Vec::new();
    for (id, work) in by_student {
        let file = path.join(work.items.first().map_or("", |item| &item.shown));
        works.push((search.known_students.full_id(id, &file)?, work));
    }
    let parts: Vec<_> = works.par_iter().map(|(id, work)| StudentPart::new(id, work, search, &problems)).collect();
    let mut graded: BTreeSet<_> = parts.iter().flat_map(|part| part.student.submissions.keys().cloned()).collect();
    if search.choice != ProblemChoice::Submitted || search.problems.len() == 1 {
        graded.extend(search.problems.iter().cloned());
    }
    let mut file_notes = Vec::new();
    for mut part in parts {
        part.fail_unreadable_archives(&graded);
        class.students.push(part.student);
        class.unplaced.extend(part.unplaced);
        class.ignored.extend(part.ignored);
        file_notes.extend(part.notes);
    }
    complete(&mut class, roster.as_ref(), search.choice, file_notes);
    class.unplaced.sort_by(|a, b| natural_order(&a.file, &b.file));
    class.ignored.sort_by(|a, b| natural_order(a, b));
    Ok(class)
}

/// Does what must wait until a class has all its work: applies the roster, counts the problems and sorts the students.
pub fn complete(class: &mut Class, roster: Option<&Roster>, choice: ProblemChoice, file_notes: Vec<String>) {
    if let Some(roster) = roster {
        roster.apply(class);
    }
    // Notes on who is who go first, since only the first few are printed.
    class.notes.extend(file_notes);
    if choice == ProblemChoice::Submitted {
        for problem in class.students.iter().flat_map(|student| student.submissions.keys()) {
            *class.inferred_problems.entry(problem.clone()).or_default() += 1;
        }
    }
    class.students.sort_by(|a, b| natural_order(sort_key(a), sort_key(b)).then_with(|| natural_order(&a.id, &b.id)));
}

/// A download's numbers mean nothing to a reader, so its students go by their names.
fn sort_key(student: &Student) -> &str {
    student.name.as_deref().filter(|_| names::is_number(&student.id)).unwrap_or(&student.id)
}
