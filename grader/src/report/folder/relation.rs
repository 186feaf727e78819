//! Whether a run is of the same class and homework as earlier results.
//!
//! Paths and ids say little: every download is submissions.zip, and every class has an s01.

use std::collections::HashSet;

use super::ledger::{Ledger, Task, Work};

/// With this many students' sources all different, it is not the same work again.
const TOO_MANY_REWRITES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// The class again: what is gone from it is gone.
    Regrade,
    /// Some work that came apart from the rest.
    Late,
    /// Like `Late`, on the user's word.
    Added,
}

impl Relation {
    /// `left` names the files of the class that were not judged this time.
    pub fn between(old: &Ledger, new: &Ledger, left: &[&str]) -> Option<Self> {
        let is_known = |(id, task): (&String, &Task)| {
            old.problems.get(id).is_some_and(|old| !old.inputs.is_disjoint(&task.inputs))
        };
        let pairs: Vec<_> = new
            .all()
            .filter_map(|(student, problem, work)| Some((student, old.get(student, problem)?, work)))
            .collect();
        let is_same = |old: &Work, source| old.source == Some(source) || old.replaces.contains(&source);
        let same = pairs.iter().filter(|(_, old, new)| new.source.is_some_and(|source| is_same(old, source))).count();
        let rewriters: HashSet<_> =
            pairs.iter().filter(|(.., new)| new.source.is_some()).map(|(student, ..)| student).collect();
        let from_here = || old.all().filter(|(.., work)| work.origin == new.origin);
        let left: HashSet<_> = left.iter().copied().collect();

        let is_few = new.work.len() == 1 || new.work.len() * 3 <= old.work.len();
        let were_absent = new.work.keys().all(|student| old.absent.contains(student));
        let is_late = (is_few || were_absent) && new.problems.iter().all(is_known);
        let is_copy =
            same > 0 && same * 2 >= pairs.len() && pairs.len() * 2 >= new.all().count().min(old.all().count());
        let is_revised = pairs.iter().any(|(_, old, _)| old.origin == new.origin)
            && (same > 0 || new.problems.iter().any(is_known) && rewriters.len() < TOO_MANY_REWRITES);
        // The same folder, graded one problem at a time.
        let is_other_part =
            from_here().any(|(_, problem, work)| !new.problems.contains_key(problem) && left.contains(&*work.file));
        let is_whole = from_here().next().is_some() && from_here().all(|(student, ..)| new.work.contains_key(student));
        match () {
            () if is_late && !is_whole => Some(Self::Late),
            () if is_copy || is_revised || is_other_part => Some(Self::Regrade),
            () => is_late.then_some(Self::Late),
        }
    }
}
