//! Work that is filed under an assignment, a problem or a student whose id the workspace no longer has.

use anyhow::Result;

use super::Site;
use super::catalog::{Catalog, Part};
use super::edits::rename_in_adjustments;
use super::refusal::Refusal;
use crate::database::{COACH, Owner};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Leftover {
    pub owner: Owner,
    pub id: String,
    /// A student may have left only a password.
    pub submissions: usize,
}

impl Owner {
    /// It is also a heading of the adjustments.
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Assignment => "assignment",
            Self::Problem => "problem",
            Self::Student => "student",
        }
    }

    /// Each id that there is, with its title or name.
    pub(super) fn choices(self, catalog: &Catalog) -> Vec<(&str, &str)> {
        match self {
            Self::Assignment => catalog.assignments.iter().map(|it| (it.id(), it.title())).collect(),
            Self::Problem => catalog.problems().map(|it| (it.id(), it.title())).collect(),
            Self::Student => catalog.students.iter().map(|it| (&*it.id, it.name_or_id())).collect(),
        }
    }
}

impl Site {
    pub(super) fn leftovers(&self, catalog: &Catalog) -> Result<Vec<Leftover>> {
        let (accounts, index, mut all) = (self.database.account_ids()?, self.submissions.index(), Vec::new());
        let is_broken = |part| catalog.mistakes.contains_key(&part);
        for (id, submissions) in index.counts_by_assignment() {
            if catalog.assignment(id).is_none() && !is_broken(Part::Assignment(id.into())) {
                all.push(Leftover { owner: Owner::Assignment, id: id.into(), submissions });
            }
        }
        for (id, submissions) in index.counts_by_problem() {
            if catalog.problem(id).is_none() && !is_broken(Part::Problem(id.into())) {
                all.push(Leftover { owner: Owner::Problem, id: id.into(), submissions });
            }
        }
        for id in accounts.into_iter().filter(|id| id != COACH && catalog.student(id).is_none()) {
            all.push(Leftover { owner: Owner::Student, submissions: index.totals(&id).0, id });
        }
        all.sort();
        Ok(all)
    }

    /// With no `to`, the work becomes practice, or is set aside under an id that no new student will get.
    pub(super) fn move_leftover(
        &self,
        catalog: &Catalog,
        leftover: &Leftover,
        to: Option<&str>,
    ) -> Result<(), Refusal> {
        let Leftover { owner, id: from, .. } = leftover;
        if let Some(to) = to {
            if owner.choices(catalog).iter().all(|(id, _)| *id != to) {
                return Err(Refusal::bad_request(format!("There is no {} `{to}`.", owner.word())));
            }
            let draft = |catalog: &Catalog| Ok(Vec::from_iter(rename_in_adjustments(catalog, owner.word(), from, to)?));
            self.catalog.edit(Part::Adjustments, draft)?;
        }
        let aside = format!("{from} (left {})", catalog.zone.to_datetime(jiff::Timestamp::now()).date());
        let new_id = to.or((*owner == Owner::Student).then_some(&aside));
        self.submissions.move_all(*owner, from, new_id, to.is_some())?;
        self.messages.reload(&self.database)?;
        self.live.notify_all();
        Ok(())
    }
}
