//! The sheets of scores. They come from `grade` itself, so they have the work from folders and downloads too.

use anyhow::Result;

use super::Site;
use super::catalog::{Catalog, SiteAssignment};
use super::submissions::Filter;
use crate::class::{ClassFinder, Roster};
use crate::course::{Course, GradedAssignment, Term};
use crate::database::COACH;
use crate::engine::Priority;
use crate::grading::{Grading, GradingPlan, GradingRequest};
use crate::report::folder::ResultsFolder;
use crate::results::Results;

impl Site {
    /// Grades an assignment, mostly from its stored verdicts, and writes nothing.
    pub(super) fn grade_assignment(&self, catalog: &Catalog, id: &str) -> Result<(Results, Option<GradedAssignment>)> {
        let course = Course::of(&catalog.workspace)?;
        let (assignment, out) = (course.assignment(id)?, course.results_folder().join(id));
        let finder = ClassFinder::new(&catalog.workspace, &self.backend.cache);
        let request = GradingRequest::new(&course, Some(&assignment), finder, &out);
        let request = GradingRequest { site: Some(self.database.folder()), ..request }.with_defaults()?;
        let folder = ResultsFolder::open(&out, || ());
        let mut plan = GradingPlan::new(&request, &folder)?;
        let judge = self.plain_judge(catalog)?.with_priority(Priority::Low);
        let graded = Grading::prepare(&judge, &mut plan)?.grade(&mut plan, false)?;
        Ok((graded.results, plan.graded_assignment()?))
    }

    /// Of the assignments that have any work.
    pub(super) fn grade_term(&self, catalog: &Catalog) -> Result<Term> {
        let mut graded = Vec::new();
        for assignment in catalog.assignments.iter().filter(|assignment| self.has_work(assignment)) {
            graded.extend(self.grade_assignment(catalog, assignment.id())?.1);
        }
        Ok(Term::new(graded, &Vec::from_iter(catalog.roster.iter().flat_map(Roster::members))))
    }

    pub(super) fn has_work(&self, assignment: &SiteAssignment) -> bool {
        let filter = Filter { assignment: Some(assignment.id()), ..Filter::default() };
        !assignment.settings.submissions.is_empty()
            || !assignment.other_work.is_empty()
            || self.submissions.index().matching(filter).any(|submission| &*submission.account != COACH)
    }
}
