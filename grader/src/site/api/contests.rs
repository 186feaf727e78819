//! The objects that only an assignment with a scoring has: the scoreboard, awards and clarifications.

use serde_json::{Value, json};

use super::objects::ContestView;
use super::values::{api_id, minutes};
use crate::database::Message;
use crate::ranking::{self, Cell, Row};
use crate::site::catalog::label;
use crate::site::contest::Scoreboard;
use crate::site::refusal::Refusal;

impl ContestView<'_> {
    pub fn scoreboard(&self) -> Result<Value, Refusal> {
        let board = self.board().ok_or_else(Refusal::not_found)?;
        let mut rows = board.rows.clone();
        if let Some(wanted) = self.visit.filled("group_id") {
            let class =
                self.groups().into_iter().find(|class| api_id(class) == wanted).ok_or_else(Refusal::not_found)?;
            rows.retain(|row| self.classes_of(board.account(row)).contains(class));
            ranking::number(&mut rows);
        }
        Ok(json!({
            "time": self.time(board.time),
            "contest_time": self.contest_time(board.time),
            "state": self.state(),
            "rows": Vec::from_iter(rows.iter().map(|row| scoreboard_row(board, row))),
        }))
    }

    pub fn awards(&self) -> Vec<Value> {
        let Some(board) = self.board() else { return Vec::new() };
        let award = |id: String, citation: String, has_won: &dyn Fn(&Row) -> bool| {
            let teams: Vec<_> =
                board.rows.iter().filter(|row| has_won(row)).map(|row| api_id(board.account(row))).collect();
            json!({ "id": id, "citation": citation, "team_ids": teams })
        };
        let mut awards = vec![award("winner".into(), "Winner".into(), &|row| row.rank == 1 && row.total.score > 0.0)];
        for (at, problem) in board.assignment.problems.iter().enumerate().filter(|_| board.shows_problems()) {
            let id = api_id(&format!("first-to-solve-{}", api_id(&problem.id)));
            awards.push(award(id, format!("First to solve problem {}", label(at)), &|row| row.cells[at].is_first));
        }
        awards
    }

    pub fn clarifications(&self) -> Vec<Value> {
        let (access, mut objects) = (&self.visit.access, Vec::new());
        let is_a_team = |account: &str| self.assignment.participant(account).is_some();
        for thread in
            self.board().map(|_| self.visit.site.messages.threads(access, self.assignment.id())).unwrap_or_default()
        {
            let first = &thread.first.message;
            let is_shown = access.sees_message(first) && (!first.is_question() || is_a_team(&first.author));
            objects.extend(is_shown.then(|| self.clarification(first)));
            for answer in thread.answers.iter().filter(|it| it.message.recipient.as_deref().is_none_or(is_a_team)) {
                let mut answer = answer.message.clone();
                // Nothing may refer to an object that the viewer does not get, so the question is quoted instead.
                if !is_shown {
                    answer.text = format!("> {}\n\n{}", first.text.replace('\n', "\n> "), answer.text);
                    answer.reply_to = None;
                }
                objects.push(self.clarification(&answer));
            }
        }
        objects
    }

    pub fn clarification(&self, message: &Message) -> Value {
        let is_shown =
            |id: &&str| self.visit.access.sees_problems_of(self.assignment) && self.assignment.place_of(id).is_some();
        let mut object = json!({
            "id": message.id.to_string(),
            "from_team_id": message.is_question().then(|| api_id(&message.author)),
            "reply_to_id": message.reply_to.map(|id| id.to_string()),
            "problem_id": message.problem.as_deref().filter(is_shown).map(api_id),
            "text": message.text,
            "time": self.time(message.sent),
            "contest_time": self.contest_time(message.sent),
        });
        if let Some(team) = &message.recipient {
            object["to_team_ids"] = json!([api_id(team)]);
        }
        object
    }
}

fn scoreboard_row(board: &Scoreboard, row: &Row) -> Value {
    let (is_icpc, mut problems) = (board.contest.scoring.is_icpc(), Vec::new());
    for (problem, Cell { judged, pending, score, minute, .. }) in board.assignment.problems.iter().zip(&row.cells) {
        let mut object = json!({ "problem_id": api_id(&problem.id), "num_judged": judged, "num_pending": pending });
        match is_icpc {
            true => object["solved"] = minute.is_some().into(),
            false => object["score"] = (*score).into(),
        }
        if let Some(minute) = minute {
            object["time"] = minutes(*minute).into();
        }
        problems.push(object);
    }
    let time = row.cells.iter().filter_map(|cell| cell.minute).max().map(minutes);
    let score = match is_icpc {
        true => {
            json!({ "num_solved": row.total.score as u64, "total_time": minutes(row.total.penalty_minutes), "time": time })
        }
        false => json!({ "score": row.total.score, "time": time }),
    };
    json!({ "rank": row.rank, "team_id": api_id(board.account(row)), "score": score, "problems": problems })
}
