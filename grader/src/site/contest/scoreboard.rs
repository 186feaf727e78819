//! A contest's standings, from the submissions that count in it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use crate::class::unaccented;
use crate::course::Contest;
use crate::database::{StoredJudgement, StoredSubmission, Thaw};
use crate::ranking::{Entry, EntryResult, ProblemPoints, Row, rank};
use crate::site::catalog::{Catalog, SiteAssignment, SiteProblem};
use crate::site::submissions::{Filter, SubmissionIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Public,
    /// Only for the coach.
    Unfrozen,
}

/// A public one is made without the frozen verdicts, so nothing that is drawn from it can show them.
pub struct Scoreboard {
    pub catalog: Arc<Catalog>,
    pub assignment: Arc<SiteAssignment>,
    pub contest: Contest,
    pub view: View,
    pub thaw: Thaw,
    pub time: Timestamp,
    /// The best come first. Each row's team is its place among the participants. Before the start, a public board has no cells.
    pub rows: Vec<Row>,
    /// The team and the problem of each cell that has frozen submissions.
    pub frozen_cells: HashSet<(usize, usize)>,
    /// The contest time of the latest submission, in milliseconds.
    pub latest: i64,
    /// When the last verdict came, once all submissions have one and none is JE.
    pub all_judged: Option<Timestamp>,
    revealed: HashSet<(usize, usize)>,
}

/// The team and the problem of a submission that came in time for this contest.
pub fn counts_in(assignment: &SiteAssignment, submission: &StoredSubmission) -> Option<(usize, usize)> {
    let (contest, team) = (assignment.settings.contest?, assignment.team_of(&submission.account)?);
    let is_in_time =
        contest.start <= submission.sent && assignment.participants[team].rules.policy.accepts(Some(submission.sent));
    let problem = assignment.place_of(&submission.problem)?;
    (is_in_time && submission.assignment.as_deref() == Some(assignment.id())).then_some((team, problem))
}

impl Scoreboard {
    /// `rejudged` has judgements to take instead of those that count, by their submissions.
    pub fn new(
        catalog: &Arc<Catalog>,
        assignment: &Arc<SiteAssignment>,
        (contest, view, thaw): (Contest, View, Thaw),
        index: &SubmissionIndex,
        rejudged: &HashMap<i64, &StoredJudgement>,
    ) -> Self {
        let cell =
            |(account, problem): &(String, String)| assignment.team_of(account).zip(assignment.place_of(problem));
        let mut board = Self {
            catalog: catalog.clone(),
            assignment: assignment.clone(),
            revealed: thaw.revealed.iter().filter_map(cell).collect(),
            contest,
            view,
            thaw,
            time: Timestamp::now(),
            rows: Vec::new(),
            frozen_cells: HashSet::new(),
            latest: 0,
            all_judged: Some(contest.start),
        };
        let (mut entries, mut problems) = (Vec::new(), Vec::new());
        if board.shows_problems() {
            problems = points_of(catalog, assignment);
            for submission in index.matching(Filter { assignment: Some(assignment.id()), ..Filter::default() }) {
                let Some(cell) = counts_in(assignment, submission) else { continue };
                let mut judgement = rejudged.get(&submission.id).copied().or(submission.judgement.as_ref());
                let judged = judgement.filter(|it| it.score.is_some()).map(|it| it.ended);
                board.all_judged = board.all_judged.zip(judged).map(|(all, this)| all.max(this));
                if board.hides(submission, cell) {
                    board.frozen_cells.insert(cell);
                    judgement = None;
                }
                let entry = entry(&contest, submission, cell, judgement);
                board.latest = board.latest.max(entry.time);
                entries.push(entry);
            }
        }
        let mut rows = rank(contest.scoring, assignment.participants.len(), &problems, entries);
        rows.sort_by_cached_key(|row| (row.rank, unaccented(&board.name(row).to_lowercase())));
        Self { rows, ..board }
    }

    pub fn shows_problems(&self) -> bool {
        self.view == View::Unfrozen || self.contest.start <= self.time
    }

    /// Whether the verdict of a submission in this cell is frozen.
    pub fn hides(&self, submission: &StoredSubmission, cell: (usize, usize)) -> bool {
        self.view == View::Public
            && self.thaw.completed.is_none()
            && self.contest.is_frozen_at(submission.sent)
            && !self.revealed.contains(&cell)
    }

    /// Whether the contest's public board is.
    pub fn is_frozen(&self) -> bool {
        self.contest.is_frozen_at(self.time) && self.thaw.completed.is_none()
    }

    pub fn is_over(&self) -> bool {
        self.assignment.is_over(self.time)
    }

    pub fn account(&self, row: &Row) -> &str {
        &self.assignment.participants[row.team].id
    }

    pub fn name(&self, row: &Row) -> &str {
        self.catalog.name_of(self.account(row))
    }

    /// The leftmost frozen cell of the lowest row that has one.
    pub fn next_to_reveal(&self) -> Option<(usize, usize)> {
        self.rows.iter().rev().find_map(|row| {
            let is_frozen = |at: &usize| row.cells[*at].pending > 0 && self.frozen_cells.contains(&(row.team, *at));
            Some((row.team, (0..row.cells.len()).find(is_frozen)?))
        })
    }
}

/// A team's own results, which no freeze hides from them. Its rank and its first solves would tell of others, so it has none.
pub fn own_row(catalog: &Catalog, assignment: &SiteAssignment, index: &SubmissionIndex, account: &str) -> Option<Row> {
    let contest = assignment.settings.contest?;
    let own = index.matching(Filter { account: Some(account), assignment: Some(assignment.id()), ..Filter::default() });
    let entries =
        own.filter_map(|it| Some(entry(&contest, it, (0, counts_in(assignment, it)?.1), it.judgement.as_ref())));
    let mut row = rank(contest.scoring, 1, &points_of(catalog, assignment), entries.collect()).pop()?;
    row.cells.iter_mut().for_each(|cell| cell.is_first = false);
    Some(row)
}

fn entry<'a>(
    contest: &Contest,
    submission: &StoredSubmission,
    (team, problem): (usize, usize),
    judgement: Option<&'a StoredJudgement>,
) -> Entry<'a> {
    let result =
        judgement.and_then(|it| Some(EntryResult { verdict: it.verdict, score: it.score?, groups: &it.groups }));
    Entry {
        id: submission.id,
        team,
        problem,
        time: submission.sent.as_millisecond() - contest.start.as_millisecond(),
        result,
    }
}

fn points_of<'a>(catalog: &'a Catalog, assignment: &SiteAssignment) -> Vec<ProblemPoints<'a>> {
    let points =
        |it: &'a Arc<SiteProblem>| ProblemPoints { groups: &it.outline.groups, decimals: it.problem.score_decimals };
    assignment.problems.iter().map(|it| catalog.problem(&it.id).map(points).unwrap_or_default()).collect()
}
