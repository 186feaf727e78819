use proptest::prelude::*;

use super::*;
use crate::results::Verdict::*;

const ICPC: Scoring = Scoring::Icpc { penalty_minutes: 20 };
const TEAMS: usize = 5;
const PROBLEMS: usize = 3;

#[derive(Clone, Debug)]
struct Sent {
    team: usize,
    problem: usize,
    second: i64,
    verdict: Option<Verdict>,
    groups: Vec<GroupScore>,
}

fn sent(team: usize, problem: usize, second: i64, verdict: Verdict) -> Sent {
    Sent { team, problem, second, verdict: Some(verdict), groups: Vec::new() }
}

fn groups(scores: &[(&str, f64)]) -> Vec<GroupScore> {
    scores.iter().map(|(name, score)| GroupScore { name: (*name).to_owned(), score: *score }).collect()
}

/// Each problem's groups.
fn worth() -> [GroupRecord; 2] {
    [("a", 40.0), ("b", 60.0)].map(|(name, points)| GroupRecord {
        name: name.to_owned(),
        points,
        scoring: "each".to_owned(),
        requires: Vec::new(),
        tests: Vec::new(),
    })
}

/// Ids are places in `log`, and the entries are handed over in `order`.
fn ranked_in(scoring: Scoring, log: &[Sent], order: impl Iterator<Item = usize>) -> Vec<Row> {
    let entry = |id: usize| {
        let Sent { team, problem, second, verdict, groups } = &log[id];
        let score = groups.iter().map(|group| group.score).sum();
        let result = verdict.map(|verdict| EntryResult { verdict, score, groups });
        Entry { id: id as i64, team: *team, problem: *problem, time: second * 1000, result }
    };
    rank(scoring, TEAMS, &[ProblemPoints { groups: &worth(), decimals: None }; PROBLEMS], order.map(entry).collect())
}

fn ranked(scoring: Scoring, log: &[Sent]) -> Vec<Row> {
    ranked_in(scoring, log, 0..log.len())
}

#[test]
fn only_rejections_before_the_first_solve_cost_time() {
    let verdicts = [CompileError, JudgeError, WrongAnswer, Partial, TimeLimit, MemoryLimit, OutputLimit, RuntimeError];
    let mut log: Vec<_> = verdicts.into_iter().map(|verdict| sent(0, 0, 0, verdict)).collect();
    log.extend([
        sent(0, 0, 60, Accepted),
        sent(0, 0, 61, WrongAnswer),
        sent(0, 0, 600, Accepted),
        sent(0, 1, 5, WrongAnswer),
    ]);
    let row = &ranked(ICPC, &log)[0];
    assert_eq!(row.total, Total { score: 1.0, penalty_minutes: 1 + 6 * 20, last_solve_minute: 1 });
    assert_eq!((row.cells[0].judged, row.cells[0].pending), (8, 1));
}

#[test]
fn each_problem_is_rounded_down_before_they_are_added() {
    assert_eq!(ranked(ICPC, &[sent(0, 0, 119, Accepted), sent(0, 1, 59, Accepted)])[0].total.penalty_minutes, 1);
}

#[test]
fn the_last_solve_breaks_ties_by_its_minute_and_the_rest_share_a_rank() {
    let solves = [(0, 60, 540), (1, 299, 360), (2, 240, 419), (3, 300, 300)];
    let log = solves.map(|(team, first, second)| [sent(team, 0, first, Accepted), sent(team, 1, second, Accepted)]);
    let ranks: Vec<_> = ranked(ICPC, &log.concat()).iter().map(|row| (row.team, row.rank)).collect();
    assert_eq!(ranks, [(3, 1), (1, 2), (2, 2), (0, 4), (4, 5)]);
}

#[test]
fn the_first_to_solve_is_known_once_all_earlier_work_is_judged() {
    let mut log = [sent(0, 0, 10, Accepted), sent(1, 0, 11, Accepted)];
    for (verdict, first) in [(None, None), (Some(Accepted), Some(0)), (Some(WrongAnswer), Some(1))] {
        log[0].verdict = verdict;
        assert_eq!(ranked(ICPC, &log).iter().find(|row| row.cells[0].is_first).map(|row| row.team), first);
    }
}

#[test]
fn ioi_adds_the_best_of_each_group() {
    let score = |attempts: &[&[(&str, f64)]]| {
        let log: Vec<_> = attempts.iter().map(|it| Sent { groups: groups(it), ..sent(0, 0, 0, WrongAnswer) }).collect();
        ranked(Scoring::Ioi, &log)[0].total.score
    };
    assert_eq!(score(&[&[("a", 30.0), ("b", 10.0)], &[], &[("a", 0.0), ("b", 40.0)]]), 70.0);
    assert_eq!(score(&[&[("gone", 50.0)], &[("b", 60.0)]]), 60.0);
    assert_eq!(score(&[&[("a", 70.0)], &[("b", 60.0)]]), 100.0);

    let ungrouped = |(id, score)| Entry {
        id,
        team: 0,
        problem: 0,
        time: 0,
        result: Some(EntryResult { verdict: Partial, score, groups: &[] }),
    };
    assert_eq!(
        rank(Scoring::Ioi, 1, &[ProblemPoints::default()], [(0, 40.0), (1, 25.0)].map(ungrouped).into())[0].total.score,
        40.0
    );
    let groups = &groups(&[("a", 33.25), ("b", 0.125)]);
    let entry = Entry { result: Some(EntryResult { verdict: Partial, score: 33.0, groups }), ..ungrouped((0, 0.0)) };
    assert_eq!(
        rank(Scoring::Ioi, 1, &[ProblemPoints { groups: &worth(), decimals: Some(0) }], vec![entry])[0].total.score,
        33.0
    );
}

/// A team's score, penalty and last solve, each problem by itself and straight from the rules.
fn model(scoring: Scoring, log: &[Sent], team: usize) -> (i64, i64, i64) {
    let (mut score, mut penalty, mut last) = (0, 0, 0);
    for problem in 0..PROBLEMS {
        let own = || log.iter().enumerate().filter(|(_, it)| (it.team, it.problem) == (team, problem));
        let having = |verdicts: &'static [Verdict]| {
            own()
                .filter(move |(_, it)| it.verdict.is_some_and(|it| verdicts.contains(&it)))
                .map(|(id, it)| (it.second, id))
        };
        if scoring == Scoring::Ioi {
            let judged = || own().filter(|(_, it)| it.verdict.is_some_and(|verdict| verdict != JudgeError));
            score += (0..2).filter_map(|at| judged().map(|(_, it)| it.groups[at].score as i64).max()).sum::<i64>();
        } else if let Some(solve) = having(&[Accepted]).min() {
            let rejected = having(&[WrongAnswer, TimeLimit]).filter(|attempt| *attempt < solve).count() as i64;
            (score, penalty, last) = (score + 1, penalty + solve.0 / 60 + 20 * rejected, last.max(solve.0 / 60));
        }
    }
    (score, penalty, last)
}

fn submission() -> impl Strategy<Value = Sent> {
    let verdict = prop::sample::select(&[Accepted, Accepted, WrongAnswer, TimeLimit, CompileError, JudgeError][..]);
    let parts = (0..TEAMS, 0..PROBLEMS, 0..12i64, prop::option::weighted(0.9, verdict), 0..3u8, 0..3u8);
    parts.prop_map(|(team, problem, step, verdict, a, b)| Sent {
        team,
        problem,
        second: step * 25,
        verdict,
        groups: groups(&[("a", a.into()), ("b", b.into())]),
    })
}

fn contest() -> impl Strategy<Value = (Vec<Sent>, Vec<usize>)> {
    prop::collection::vec(submission(), 0..30)
        .prop_flat_map(|log| (Just(log.clone()), Just(Vec::from_iter(0..log.len())).prop_shuffle()))
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    /// Verdicts arrive in any order, and are then replaced by a rejudge in that order.
    #[test]
    fn the_board_is_the_models_after_every_verdict((judged, order) in contest(), is_icpc: bool) {
        let scoring = if is_icpc { ICPC } else { Scoring::Ioi };
        let mut log: Vec<_> = judged.iter().map(|it| Sent { verdict: None, ..it.clone() }).collect();
        let rejudged = order.iter().enumerate().map(|(from, id)| (*id, &judged[from]));
        for (id, new) in order.iter().map(|id| (*id, &judged[*id])).chain(rejudged) {
            (log[id].verdict, log[id].groups) = (new.verdict, new.groups.clone());
            let rows = ranked_in(scoring, &log, order.iter().copied());
            let keys: Vec<_> = (0..TEAMS).map(|team| model(scoring, &log, team)).map(|(a, b, c)| (-a, b, c)).collect();
            prop_assert!(rows.is_sorted_by_key(|row| (keys[row.team], row.team)));
            for Row { team, rank, total, history, .. } in &rows {
                prop_assert_eq!((-total.score as i64, total.penalty_minutes, total.last_solve_minute), keys[*team]);
                prop_assert_eq!(*rank, 1 + keys.iter().filter(|other| **other < keys[*team]).count());
                prop_assert_eq!(history.last().map_or(0.0, |(_, score)| *score), total.score);
            }
            for problem in 0..PROBLEMS {
                let may_solve = |it: &&Sent| it.problem == problem && matches!(it.verdict, None | Some(Accepted | JudgeError));
                let first = log.iter().filter(may_solve).min_by_key(|it| it.second).filter(|it| it.verdict == Some(Accepted));
                let marked: Vec<_> = rows.iter().filter(|row| row.cells[problem].is_first).map(|row| row.team).collect();
                prop_assert_eq!(marked, Vec::from_iter(first.map(|it| it.team)));
            }
        }
    }
}
