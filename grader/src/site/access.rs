//! Who may see what. Pages, files, streams and the API all ask here, and decide nothing themselves.

use std::sync::Arc;

use jiff::Timestamp;

use super::catalog::{Catalog, SiteAssignment, SiteProblem};
use crate::course::Policy;
use crate::database::{COACH, StoredSubmission};
use crate::results::Feedback;

#[derive(Clone, Debug, PartialEq)]
pub enum Viewer {
    Nobody,
    Student(Arc<str>),
    Coach,
}

/// One viewer, at one moment.
#[derive(Clone)]
pub struct Access {
    pub catalog: Arc<Catalog>,
    pub viewer: Viewer,
    pub now: Timestamp,
}

impl Viewer {
    /// An account whose student has left the roster is nobody's.
    pub fn of(account: &str, catalog: &Catalog) -> Self {
        match catalog.student(account) {
            Some(student) => Self::Student(student.id.clone()),
            None if account == COACH => Self::Coach,
            None => Self::Nobody,
        }
    }
}

impl Access {
    pub fn is_coach(&self) -> bool {
        self.viewer == Viewer::Coach
    }

    /// It is empty for nobody.
    pub fn account(&self) -> &str {
        match &self.viewer {
            Viewer::Nobody => "",
            Viewer::Student(id) => id,
            Viewer::Coach => COACH,
        }
    }

    /// Those whose titles and times the viewer sees, also before they start.
    pub fn assignments(&self) -> impl DoubleEndedIterator<Item = &Arc<SiteAssignment>> {
        self.catalog.assignments.iter().filter(|it| self.is_coach() || it.participant(self.account()).is_some())
    }

    pub fn assignment(&self, id: &str) -> Option<&Arc<SiteAssignment>> {
        self.assignments().find(|assignment| assignment.id() == id)
    }

    /// Whether the viewer may know which problems one of their assignments has.
    pub fn sees_problems_of(&self, assignment: &SiteAssignment) -> bool {
        self.is_coach() || assignment.has_started(self.now)
    }

    /// The viewer's assignments in which they see this problem.
    pub fn assignments_with(&self, problem: &str) -> impl DoubleEndedIterator<Item = &Arc<SiteAssignment>> {
        self.assignments().filter(move |it| self.sees_problems_of(it) && it.place_of(problem).is_some())
    }

    pub fn problem(&self, id: &str) -> Option<&Arc<SiteProblem>> {
        let problem = self.catalog.problem(id)?;
        let is_open = match self.viewer {
            Viewer::Nobody => false,
            Viewer::Student(_) => self.assignments_with(id).next().is_some() || self.is_open_to_all(problem),
            Viewer::Coach => true,
        };
        is_open.then_some(problem)
    }

    pub fn is_open_to_all(&self, problem: &SiteProblem) -> bool {
        problem.problem.is_public
            && !self.catalog.withheld.contains(problem.id())
            && self.all_assignments_with(problem.id()).all(|assignment| assignment.has_started(self.now))
    }

    /// Whether an assignment of any class keeps the analysis closed, since somebody may still earn points with it.
    pub fn is_analysis_withheld(&self, problem: &str) -> bool {
        let may_count = |assignment: &Arc<SiteAssignment>| {
            let Policy { due, end, .. } = assignment.settings.policy;
            !assignment.has_started(self.now) || due.or(end).is_some() && !assignment.is_over(self.now)
        };
        self.catalog.withheld.contains(problem) || self.all_assignments_with(problem).any(may_count)
    }

    pub fn sees_analysis(&self, problem: &str, has_solved: bool) -> bool {
        self.is_coach() || has_solved && self.problem(problem).is_some() && !self.is_analysis_withheld(problem)
    }

    /// Whether the viewer may know a student's name.
    pub fn sees_student(&self, id: &str) -> bool {
        self.is_coach() || id == self.account()
    }

    /// A submission is for its owner and the coach. Its page has the problem's samples, so it hides with the problem.
    pub fn sees_submission(&self, submission: &StoredSubmission) -> bool {
        self.is_coach() || *submission.account == *self.account() && self.problem(&submission.problem).is_some()
    }

    /// Whether the viewer gets diffs, failing lines and small failing inputs for work that is for this assignment.
    /// While an assignment without them is open, they cannot be had by sending the same work elsewhere.
    pub fn sees_explanations(&self, problem: &str, assignment: Option<&str>) -> bool {
        let forbids = |it: &Arc<SiteAssignment>| {
            it.settings.explain == Some(false) && (Some(it.id()) == assignment || !it.is_over(self.now))
        };
        self.is_coach() || !self.assignments_with(problem).any(forbids)
    }

    /// Which tests' data a student sees.
    pub fn feedback(&self) -> Feedback {
        self.catalog.workspace.settings.feedback
    }

    /// The viewer's deadlines in one of their assignments.
    pub fn policy<'a>(&self, assignment: &'a SiteAssignment) -> &'a Policy {
        assignment.participant(self.account()).map_or(&assignment.settings.policy, |own| &own.rules.policy)
    }

    fn all_assignments_with(&self, problem: &str) -> impl Iterator<Item = &Arc<SiteAssignment>> {
        self.catalog.assignments.iter().filter(move |assignment| assignment.place_of(problem).is_some())
    }
}
