//! Reveals a frozen board, a cell at a time or all at once.

use std::sync::atomic::Ordering;

use strum::EnumString;

use super::View;
use crate::site::Site;
use crate::site::refusal::Refusal;

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ThawAction {
    Step,
    All,
    Refreeze,
}

impl Site {
    pub(in crate::site) fn thaw(&self, id: &str, action: ThawAction) -> Result<(), Refusal> {
        let _one_at_a_time = self.publisher.thawing.lock();
        let board = &self.scoreboard(id, View::Public)?.board;
        let assignment = &board.assignment;
        if action == ThawAction::Refreeze {
            self.database.undo_thaw(id)?;
        } else if !board.is_over() {
            return Err(Refusal::bad_request("The board can be thawed once the contest has ended for everybody."));
        } else if !board.is_frozen() {
            return Err(Refusal::bad_request("The board is not frozen."));
        } else if action == ThawAction::Step && board.all_judged.is_none() {
            return Err(Refusal::bad_request("Some submissions have no verdict yet; see the queue."));
        } else {
            let next = board.next_to_reveal().filter(|_| action == ThawAction::Step);
            let cell =
                next.map(|(team, problem)| (&*assignment.participants[team].id, &*assignment.problems[problem].id));
            self.database.add_thaw_step(id, assignment.settings.closes().unwrap_or(board.contest.end), cell)?;
        }
        self.publisher.thaw_steps.fetch_add(1, Ordering::SeqCst);
        Ok(())
    }
}
