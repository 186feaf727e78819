//! Finds why a submission failed, once somebody looks at it.

use std::sync::Arc;

use anyhow::Result;

use super::{LaneName, Task};
use crate::database::{StoredJudgement, StoredResult, StoredSubmission};
use crate::engine::Priority;
use crate::explain::{JudgedSubmission, Pictures, explain, pictures};
use crate::report::terminal;
use crate::site::Site;
use crate::site::catalog::rules_key;

impl Site {
    /// It replaces what the same viewer has asked for and not yet got, since they have moved on.
    pub(in crate::site) fn ask_for_explanation(self: &Arc<Self>, viewer: &str, submission: i64) {
        self.change_lane(LaneName::Explanations, |lane| {
            let own = lane.of(&viewer.into());
            own.retain(|task| !matches!(task, Task::Explain(_)));
            own.push_back(Task::Explain(submission));
        });
    }

    pub(super) fn explain_submission(&self, id: i64) {
        let Some(submission) = self.submissions.get(id) else { return };
        let Some(judgement) = &submission.judgement else { return };
        let Ok(Some(mut stored)) = self.database.result(judgement.id) else { return };
        if stored.is_explained {
            return;
        }
        // An explanation that fails is not tried again, or an open page would ask for ever.
        let pictures = self.explain(&submission, judgement, &mut stored).unwrap_or_else(|error| {
            terminal::warning(&format!("submission {id} has no explanation: {error:#}"));
            Pictures::new()
        });
        if self.database.add_explanation(judgement.id, &stored.result, &pictures).is_ok() {
            self.live.notify(&submission.account);
        }
    }

    fn explain(
        &self,
        submission: &StoredSubmission,
        judgement: &StoredJudgement,
        stored: &mut StoredResult,
    ) -> Result<Pictures> {
        let catalog = self.catalog();
        let judge = self.plain_judge(&catalog)?;
        let (prepared, source) = self.open_submission(&catalog, &judge, submission)?;
        // What other tests would show says nothing of this verdict.
        if rules_key(&prepared) != judgement.rules_key || prepared.record.tests != stored.problem.tests {
            return Ok(Pictures::new());
        }
        let (judge, result) = (judge.with_priority(Priority::Low), &mut stored.result);
        explain(&judge, &[JudgedSubmission { prepared: &prepared, source: &source, result }])?
            .remove(0)
            .store_in(result);
        Ok(pictures(&judge, &[prepared], std::slice::from_ref(result))?)
    }
}
