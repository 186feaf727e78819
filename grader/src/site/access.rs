//! Who may see what. Pages, files, streams and the API all ask here, and decide nothing themselves.

use std::sync::Arc;

use jiff::Timestamp;

use super::catalog::{Catalog, SiteAssignment, SiteProblem};
use super::contest::View;
use crate::course::Policy;
use crate::database::{COACH, Message, StoredSubmission};
use crate::results::Feedback;

#[derive(Clone, Debug, PartialEq)]
pub enum Viewer {
    Nobody,
    Student(Arc<str>),
    Coach,
}

/// What a student is told of a failure. Each has all of the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Help {
    Verdicts,
    Diffs,
    /// Diagnoses and small failing inputs.
    Explanations,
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

    /// Those of the viewer's assignments that have a scoreboard and messages.
    pub fn contests(&self) -> impl Iterator<Item = &Arc<SiteAssignment>> {
        self.assignments().filter(|assignment| assignment.settings.contest.is_some())
    }

    pub fn contest(&self, id: &str) -> Option<&Arc<SiteAssignment>> {
        self.contests().find(|contest| contest.id() == id)
    }

    pub fn sees_view(&self, view: View) -> bool {
        view == View::Public || self.is_coach()
    }

    /// Whether the viewer may know the name of a student in one of their assignments. Rivals in a contest know each other.
    pub fn sees_student(&self, assignment: &SiteAssignment, id: &str) -> bool {
        self.is_coach() || id == self.account() || assignment.settings.contest.is_some()
    }

    /// Of one of the viewer's contests.
    pub fn sees_message(&self, message: &Message) -> bool {
        let reader = if message.is_question() { Some(&message.author) } else { message.recipient.as_ref() };
        self.is_coach() || reader.is_none_or(|reader| reader == self.account())
    }

    /// A submission is for its owner and the coach. Its page has the problem's samples, so it hides with the problem.
    pub fn sees_submission(&self, submission: &StoredSubmission) -> bool {
        self.is_coach() || *submission.account == *self.account() && self.problem(&submission.problem).is_some()
    }

    /// What the viewer is told of work that is for this assignment. While an assignment that tells less is open, no more
    /// can be had by sending the same work elsewhere.
    pub fn help(&self, problem: &str, assignment: Option<&str>) -> Help {
        let forbids = |it: &Arc<SiteAssignment>| {
            it.settings.explain == Some(false) && (Some(it.id()) == assignment || !it.is_over(self.now))
        };
        if self.is_coach() {
            Help::Explanations
        } else if self.assignments_with(problem).any(forbids) {
            Help::Verdicts
        } else if self.open_contests_with(problem).any(|contest| contest.settings.explain != Some(true)) {
            Help::Diffs
        } else {
            Help::Explanations
        }
    }

    /// Which tests' data a student sees.
    pub fn feedback(&self, problem: &str) -> Feedback {
        let is_in_a_contest = self.open_contests_with(problem).next().is_some();
        if is_in_a_contest { Feedback::Samples } else { self.catalog.workspace.settings.feedback }
    }

    /// Of any class, since friends pass things on.
    fn open_contests_with(&self, problem: &str) -> impl Iterator<Item = &Arc<SiteAssignment>> {
        self.all_assignments_with(problem).filter(|it| it.settings.contest.is_some() && !it.is_over(self.now))
    }

    /// The viewer's deadlines in one of their assignments.
    pub fn policy<'a>(&self, assignment: &'a SiteAssignment) -> &'a Policy {
        assignment.participant(self.account()).map_or(&assignment.settings.policy, |own| &own.rules.policy)
    }

    fn all_assignments_with(&self, problem: &str) -> impl Iterator<Item = &Arc<SiteAssignment>> {
        self.catalog.assignments.iter().filter(move |assignment| assignment.place_of(problem).is_some())
    }
}
