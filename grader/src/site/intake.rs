//! Takes a submission in: what it is for, whether it is within the limits, and onto the disk.

use std::sync::Arc;

use axum::http::StatusCode;
use jiff::Timestamp;

use super::Site;
use super::access::Access;
use super::catalog::{SiteAssignment, SiteProblem};
use super::refusal::Refusal;
use super::submissions::AccountWork;
use crate::content::{Digest, Source};
use crate::course::Policy;
use crate::database::{NewSubmission, StoredSubmission};
use crate::units::Size;

/// For each account.
const MAX_UNJUDGED: usize = 50;
const MAX_STORED: Size = Size::mib(256);

/// What work is for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub problem: &'a Arc<SiteProblem>,
    pub assignment: Option<&'a Arc<SiteAssignment>>,
}

impl Target<'_> {
    pub fn assignment_id(&self) -> Option<&str> {
        self.assignment.map(|assignment| assignment.id())
    }
}

impl Access {
    /// `assignment` is an id, or empty for practice. With none, it is the one that the student most likely means.
    pub fn target<'a>(&'a self, problem: &'a str, assignment: Option<&str>) -> Result<Target<'a>, Refusal> {
        let found = self.problem(problem).ok_or_else(Refusal::not_found)?;
        let open = || {
            self.assignments_with(problem).filter(|it| !self.is_coach() && self.policy(it).accepts(Some(self.second())))
        };
        // Work that is on time comes first, and then that which is due soonest.
        let urgency = |assignment: &&Arc<SiteAssignment>| {
            let policy @ Policy { due, end, .. } = self.policy(assignment);
            (policy.days_late(Some(self.second())), due.or(*end).unwrap_or(Timestamp::MAX))
        };
        let contest = open().find(|it| it.settings.contest.is_some());
        let assignment = match assignment {
            None => contest.or_else(|| open().min_by_key(urgency)),
            Some("") => None,
            Some(id) => Some(self.assignments_with(problem).find(|it| it.id() == id).ok_or_else(Refusal::not_found)?),
        };
        // Work that counts nowhere would be a way to try a contest's tests without a penalty.
        let counting = assignment.filter(|named| open().any(|it| it.id() == named.id()));
        Ok(Target { problem: found, assignment: counting.or(contest).or(assignment) })
    }

    /// Now, as deadlines count it.
    pub fn second(&self) -> Timestamp {
        Timestamp::from_second(self.now.as_second()).unwrap_or(self.now)
    }
}

impl Site {
    /// It is on the disk when this returns. `request_key` is the sender's name for this request.
    pub fn submit(
        self: &Arc<Self>,
        access: &Access,
        target: &Target,
        source: &Source,
        request_key: Option<&str>,
    ) -> Result<StoredSubmission, Refusal> {
        // Other work under the same key is no repeat, as when a student goes back to the form and changes the program.
        let key =
            request_key.map(|key| Digest::of(&(key, target.problem.id(), target.assignment_id(), source)).to_string());
        let new = NewSubmission {
            account: access.account(),
            assignment: target.assignment_id(),
            problem: target.problem.id(),
            source,
            sent: Timestamp::from_millisecond(access.now.as_millisecond())?,
            request_key: key.as_deref(),
        };
        let admit = |earlier: &AccountWork| {
            if earlier.unjudged >= MAX_UNJUDGED {
                let message = format!(
                    "You have {MAX_UNJUDGED} submissions waiting, which is the limit. Send this one when one of them has been judged."
                );
                return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, message));
            }
            if earlier.bytes + source.size() > MAX_STORED.0 {
                let message =
                    format!("Your submissions take {MAX_STORED} together, which is the limit. Ask your coach.");
                return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
            }
            Ok(())
        };
        let not_stored = |error| {
            let message =
                "The server could not store your submission, so it has not been made. Try again, and tell your coach.";
            Refusal::failure(StatusCode::SERVICE_UNAVAILABLE, message, &error)
        };
        if let Some((id, contest)) = new.assignment.zip(target.assignment.and_then(|it| it.settings.contest))
            && contest.is_frozen_at(new.sent)
        {
            self.database.note_freeze(id, &contest).map_err(not_stored)?;
        }
        let submission = self.submissions.add(&new, admit).map_err(not_stored)??;
        if submission.judgement.is_none() {
            self.queue_submission(&submission);
        }
        Ok(submission)
    }
}
