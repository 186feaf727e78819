//! Judges submissions again, behind all other work. Nothing changes until the coach has seen what would.

use std::sync::Arc;

use anyhow::Result;

use super::judging::JudgingTask;
use super::{LaneName, Task};
use crate::database::{COACH, Rejudge, StoredJudgement, StoredSubmission};
use crate::results::Verdict;
use crate::site::Site;
use crate::site::refusal::Refusal;

pub struct RejudgeReport {
    pub rejudge: Rejudge,
    /// Each submission that would get another verdict or score, with its new judgement.
    pub changes: Vec<(StoredSubmission, StoredJudgement)>,
    /// Those on which the judge failed this time. They keep the judgements that they have.
    pub failures: Vec<(StoredSubmission, StoredJudgement)>,
}

impl Site {
    pub(in crate::site) fn start_rejudge(self: &Arc<Self>, title: &str, submissions: &[i64]) -> Result<i64> {
        let rejudge = self.database.start_rejudge(title, submissions)?;
        self.queue_rejudge(rejudge, submissions.iter().copied());
        Ok(rejudge)
    }

    pub(in crate::site) fn resume_rejudges(self: &Arc<Self>) -> Result<()> {
        for Rejudge { id, .. } in self.database.rejudges()? {
            let left = self.database.rejudged(id)?.into_iter().filter(|(_, judgement)| judgement.is_none());
            self.queue_rejudge(id, left.map(|(submission, _)| submission));
        }
        Ok(())
    }

    fn queue_rejudge(self: &Arc<Self>, rejudge: i64, submissions: impl Iterator<Item = i64>) {
        let tasks =
            submissions.map(|submission| Task::Judge(JudgingTask { submission, rejudge: Some(rejudge), failures: 0 }));
        self.change_lane(LaneName::Rejudges, |lane| lane.of(&COACH.into()).extend(tasks));
    }

    pub(in crate::site) fn rejudge_report(&self, id: i64) -> Result<RejudgeReport, Refusal> {
        let rejudge = self.database.rejudges()?.into_iter().find(|it| it.id == id).ok_or_else(Refusal::not_found)?;
        let mut report = RejudgeReport { rejudge, changes: Vec::new(), failures: Vec::new() };
        for (submission, new) in self.database.rejudged(id)? {
            let Some((submission, new)) = self.submissions.get(submission).zip(new) else { continue };
            let differs =
                |old: &StoredJudgement| (old.verdict, old.score, &old.groups) != (new.verdict, new.score, &new.groups);
            if new.verdict == Verdict::JudgeError {
                report.failures.push((submission, new));
            } else if submission.judgement.as_ref().is_none_or(differs) {
                report.changes.push((submission, new));
            }
        }
        Ok(report)
    }

    pub(in crate::site) fn apply_rejudge(&self, id: i64) -> Result<(), Refusal> {
        let mut applied = Vec::new();
        for (submission, judgement) in self.database.rejudged(id)? {
            let judgement = judgement.ok_or_else(|| Refusal::bad_request("The rejudge has not finished yet."))?;
            applied.extend((judgement.verdict != Verdict::JudgeError).then_some((submission, judgement)));
        }
        self.submissions.end_rejudge(id, applied)?;
        self.live.notify_all();
        Ok(())
    }

    pub(in crate::site) fn discard_rejudge(self: &Arc<Self>, id: i64) -> Result<()> {
        self.submissions.end_rejudge(id, Vec::new())?;
        let is_other = |task: &Task| !matches!(task, Task::Judge(task) if task.rejudge == Some(id));
        self.change_lane(LaneName::Rejudges, |lane| lane.of(&COACH.into()).retain(is_other));
        self.live.notify_coach();
        Ok(())
    }
}
