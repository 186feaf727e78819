//! The engine with a fake executor. Each test ends the steps itself, so none sleeps and none depends on timing.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use proptest::prelude::*;

use super::*;
use crate::content::{Blob, Digest, Source};
use crate::language::Languages;
use crate::problem::{Group, Rules, Scoring, Setup};
use crate::results::Verdict::{self, Accepted, JudgeError, Skipped, TimeLimit, WrongAnswer};

struct FakeExecutor {
    is_local: bool,
    builds: Vec<Digest>,
    started: Arc<Mutex<VecDeque<Work>>>,
}

impl Executor for FakeExecutor {
    fn is_local(&self) -> bool {
        self.is_local
    }

    fn machines(&self, _: &Job) -> Result<Machines, Fault> {
        Ok(Machines::This(origin().machine))
    }

    fn admit(&self, jobs: &[Arc<Job>]) -> Vec<Result<Admission, Fault>> {
        let started = self.started.clone();
        let start = Arc::new(move |work| started.lock().push_back(work));
        jobs.iter()
            .map(|_| Ok(Admission { builds: self.builds.clone(), is_deferred: false, start: start.clone() }))
            .collect()
    }
}

struct Fixture {
    engine: Engine,
    request: Request,
    /// The steps that have started and not ended, oldest first.
    started: Arc<Mutex<VecDeque<Work>>>,
    events: Arc<Mutex<Vec<Event>>>,
}

impl Fixture {
    fn new(slots: usize) -> Self {
        Self::with(slots, true, Vec::new())
    }

    fn with(slots: usize, is_local: bool, builds: Vec<Digest>) -> Self {
        let (started, events): (Arc<Mutex<_>>, Arc<Mutex<Vec<_>>>) = Default::default();
        let heard = events.clone();
        let request = Request {
            priority: Priority::Normal,
            takes_turns: false,
            executor: Arc::new(FakeExecutor { is_local, builds, started: started.clone() }),
            cache: Arc::new(Cache::temporary().unwrap()),
            listener: Arc::new(move |event| heard.lock().push(event)),
            cancellation: Cancellation::new().unwrap(),
        };
        Self { engine: Engine::new(slots, SandboxPool::new(false)).unwrap(), request, started, events }
    }

    fn submit(&self, name: &str, task: &Arc<TaskContext>) -> Handle {
        self.engine.submit(vec![job(name, task)], &self.request)
    }

    fn next(&self) -> Option<Work> {
        self.started.lock().pop_front()
    }

    /// Ends every step, oldest first, with the verdicts that `run` gives. It is told the test, and whether that is
    /// being confirmed. Returns the tests that were confirmed.
    fn run(&self, run: impl Fn(usize, bool) -> Verdict) -> Vec<usize> {
        let mut confirmed = Vec::new();
        while let Some(work) = self.next() {
            if let Step::Confirm(test) = work.step {
                assert!(self.started.lock().is_empty(), "something runs beside a confirmation");
                confirmed.push(test);
            }
            end(work, &run);
        }
        confirmed
    }
}

fn origin() -> Arc<Origin> {
    let (compiler, command, worker, older_standard) = Default::default();
    Arc::new(Origin { machine: Digest::of(&"fake"), worker, compiler, command, older_standard })
}

fn end(work: Work, run: impl Fn(usize, bool) -> Verdict) {
    for &test in work.step.tests() {
        work.record(&origin(), test, Outcome::new(run(test, matches!(work.step, Step::Confirm(_))), ""));
    }
}

fn job(name: &str, task: &Arc<TaskContext>) -> Result<Job, Fault> {
    static LANGUAGES: std::sync::LazyLock<Languages> =
        std::sync::LazyLock::new(|| Languages::new(&Default::default()).unwrap());
    Job::new(Source::single(&format!("{name}.py"), Blob::from_bytes(name.as_bytes())), task.clone(), &LANGUAGES)
}

/// Test `n` has an input of `n` bytes.
fn cases(count: usize) -> Vec<Case> {
    let case =
        |size| Case { input: Blob::from_bytes(vec![b'1'; size]), answer: Blob::empty(), setup: Setup::default() };
    (0..count).map(case).collect()
}

fn task_of(cases: Vec<Case>, groups: Vec<Group>) -> Arc<TaskContext> {
    Arc::new(TaskContext::new(Task { rules: Rules::default(), cases, groups, skip: true }))
}

fn task(tests: usize, scoring: Scoring) -> Arc<TaskContext> {
    task_of(cases(tests), vec![Group::even("all", 100.0, scoring, 0..tests)])
}

fn verdicts(handle: Handle) -> Vec<Verdict> {
    handle.wait().unwrap()[0].result.as_ref().unwrap().verdicts.clone()
}

/// `A` passes, `T` always runs out of time, and `L` does so only under load.
fn behaving(program: &str) -> impl Fn(usize, bool) -> Verdict {
    move |test, is_alone| match program.as_bytes()[test] {
        b'T' => TimeLimit,
        b'L' if !is_alone => TimeLimit,
        _ => Accepted,
    }
}

#[test]
fn every_tle_that_costs_points_is_confirmed_or_stood_for() {
    let programs: [(&str, &[usize]); 7] = [
        ("TTTTTT", &[0, 5]),
        ("AAATTT", &[3, 5]),
        ("TL", &[0, 1]),
        ("TLLT", &[0, 3]),
        ("TLLTA", &[0, 1, 2, 3]),
        ("TTLL", &[0, 3, 1, 2]),
        ("LLTTT", &[0, 1, 2, 4]),
    ];
    for (program, confirmations) in programs {
        let (fixture, task) = (Fixture::new(2), task(program.len(), Scoring::Each));
        let handle = fixture.submit("a", &task);
        assert_eq!(fixture.run(behaving(program)), confirmations, "{program}");
        let first = verdicts(handle);
        for &test in confirmations {
            assert_eq!(first[test], behaving(program)(test, true), "{program}");
        }

        let again = fixture.submit("a", &task);
        assert!(fixture.next().is_none(), "the cache has all of {program}");
        assert_eq!(verdicts(again), first);
    }
}

#[test]
fn a_tle_that_another_stood_for_is_confirmed_once_that_no_longer_holds() {
    let fixture = Fixture::new(2);
    fixture.submit("a", &task(3, Scoring::Each));
    assert_eq!(fixture.run(behaving("TLT")), [0, 2]);
    let with_a_larger_test = fixture.submit("a", &task(4, Scoring::Each));
    assert_eq!(fixture.run(behaving("TLTA")), [1]);
    assert_eq!(verdicts(with_a_larger_test), [TimeLimit, Accepted, TimeLimit, Accepted]);
}

#[test]
fn a_program_that_finished_no_test_is_confirmed_once_more_at_a_later_time() {
    for (program, expected) in [("TTT", [0, 2].as_slice()), ("ATT", &[])] {
        let (fixture, task) = (Fixture::new(2), task(3, Scoring::Each));
        fixture.submit("a", &task);
        fixture.run(behaving(program));

        let (job, tomorrow) = (Arc::new(job("a", &task).unwrap()), SystemTime::now() + Duration::from_secs(24 * 3600));
        let confirm_later = || {
            let (mut history, mut judging) = (History::new(&fixture.request.cache, &job), Judging::new(job.clone()));
            history.recall(&Machines::This(origin().machine), &mut judging, tomorrow);
            let mut confirmed = Vec::new();
            while let Some(Step::Confirm(test)) = judging.next_step(1, &HashSet::new()) {
                let outcome = Outcome { ran_alone: true, ..Outcome::new(TimeLimit, "") };
                history.save(&origin(), task.case_keys[test], &outcome);
                judging.record(test, outcome);
                confirmed.push(test);
            }
            confirmed
        };
        assert_eq!(confirm_later(), expected, "{program}");
        assert!(confirm_later().is_empty(), "{program}");
    }
}

#[test]
fn a_tle_that_ran_alone_is_not_run_again() {
    let fixture = Fixture::new(1);
    let handle = fixture.submit("a", &task(3, Scoring::Each));
    assert!(fixture.run(behaving("TAT")).is_empty());
    assert_eq!(verdicts(handle), [TimeLimit, Accepted, TimeLimit]);
}

#[test]
fn a_tle_that_does_not_repeat_brings_skipped_tests_back() {
    let fixture = Fixture::new(2);
    let handle = fixture.submit("a", &task(6, Scoring::All));
    assert_eq!(fixture.run(behaving("ALAATA")), [1, 4]);
    assert_eq!(verdicts(handle), [Accepted, Accepted, Accepted, Accepted, TimeLimit, Skipped]);
}

#[test]
fn a_confirmation_gets_the_whole_machine_while_work_keeps_arriving() {
    let (fixture, task) = (Fixture::new(3), task(4, Scoring::Each));
    let slow = fixture.submit("slow", &task);
    for arrival in 0..100 {
        fixture.submit(&format!("quick{arrival}"), &task);
        let work = fixture.next().unwrap();
        if matches!(work.step, Step::Confirm(_)) {
            fixture.submit("latecomer", &task);
            assert!(fixture.started.lock().is_empty() && !fixture.engine.has_idle_slot());
            end(work, behaving("LAAA"));
            return assert_eq!(verdicts(slow), [Accepted; 4]);
        }
        let program = if work.job.source.name() == "slow.py" { "LAAA" } else { "AAAA" };
        end(work, behaving(program));
    }
    panic!("the confirmation starved");
}

#[test]
fn a_client_that_holds_a_slot_is_load_too() {
    let fixture = Fixture::new(2);
    let slot = fixture.engine.take_slots(1, &fixture.request).unwrap();
    let handle = fixture.submit("a", &task(1, Scoring::Each));
    assert!(fixture.run(behaving("L")).is_empty(), "the confirmation waits for the client");
    drop(slot);
    assert_eq!(fixture.run(behaving("L")), [0]);
    assert_eq!(verdicts(handle), [Accepted]);
}

#[test]
fn a_higher_priority_gets_the_next_slot() {
    let (fixture, task) = (Fixture::new(1), task(2, Scoring::Each));
    for (name, priority) in [("low", Priority::Low), ("normal", Priority::Normal), ("high", Priority::High)] {
        fixture.engine.submit(vec![job(name, &task)], &Request { priority, ..fixture.request.clone() });
    }
    let mut order = Vec::new();
    while let Some(work) = fixture.next() {
        order.push(work.job.source.name().replace(".py", ""));
        end(work, behaving("AA"));
    }
    assert_eq!(order, ["low", "high", "high", "normal", "normal", "low"]);
}

#[test]
fn a_slow_job_that_takes_turns_gives_way_to_a_quick_one() {
    let (fixture, task) = (Fixture::new(1), task(3, Scoring::Each));
    for name in ["slow", "quick"] {
        fixture.engine.submit(vec![job(name, &task)], &Request { takes_turns: true, ..fixture.request.clone() });
    }
    let mut order = Vec::new();
    while let Some(mut work) = fixture.next() {
        order.push(work.job.source.name().replace(".py", ""));
        if work.job.source.name() == "slow.py" {
            work.began -= std::time::Duration::from_secs(60);
        }
        end(work, behaving("AAA"));
    }
    assert_eq!(order, ["slow", "quick", "quick", "quick", "slow", "slow"]);
}

#[test]
fn cancelling_one_request_frees_its_place_and_spares_the_others() {
    let (fixture, task) = (Fixture::new(1), task(3, Scoring::Each));
    let doomed = Request { cancellation: Cancellation::new().unwrap(), ..fixture.request.clone() };
    let cancelled = fixture.engine.submit(vec![job("a", &task), job("b", &task)], &doomed);
    let spared = fixture.submit("c", &task);
    let running = fixture.next().unwrap();

    cancelled.cancel();
    let ids = cancelled.ids.clone();
    assert!(matches!(cancelled.wait(), Err(Fault::Cancelled)));
    assert!(matches!(fixture.engine.take_slots(1, &doomed), Err(Fault::Cancelled)));
    assert!(running.cancellation.is_cancelled() && fixture.next().is_none());
    end(running, |_, _| WrongAnswer);
    fixture.run(behaving("AAA"));
    assert_eq!(verdicts(spared), [Accepted; 3]);
    for id in ids {
        assert!(fixture.events.lock().iter().any(|event| matches!(event, Event::Cancelled { job } if *job == id)));
    }

    let again = fixture.submit("a", &task);
    fixture.run(behaving("AAA"));
    assert_eq!(verdicts(again), [Accepted; 3], "what a cancelled step said is not kept");
}

#[test]
fn identical_jobs_and_identical_tests_are_run_once_and_all_are_reported() {
    let (fixture, cases) = (Fixture::new(2), [cases(2), cases(2)].concat());
    let task = task_of(cases, vec![Group::even("all", 100.0, Scoring::Each, 0..4)]);
    let handle = fixture.engine.submit(vec![job("a", &task), job("a", &task)], &fixture.request);
    fixture.run(|test, _| [Accepted, WrongAnswer][test]);
    for &id in &handle.ids {
        let name = |event: &Event| match event {
            Event::Queued { job, tests } if *job == id => Some(format!("{tests} queued")),
            Event::Tested { job, test, verdict } if *job == id => Some(format!("{test} {verdict}")),
            Event::Finished { job, judgement } if *job == id => {
                Some(format!("{:?}", judgement.result.as_ref().unwrap().groups))
            }
            _ => None,
        };
        assert_eq!(
            Vec::from_iter(fixture.events.lock().iter().filter_map(name)),
            ["4 queued", "0 AC", "1 WA", "Ok([50.0])"]
        );
    }
}

#[test]
fn jobs_take_turns_with_a_shared_build_and_build_their_own_meanwhile() {
    let (checker, own) = (Digest::of(&"checker"), Digest::of(&"own"));
    let (fixture, task) = (Fixture::with(3, true, vec![checker, own]), task(1, Scoring::Each));
    fixture.engine.submit(vec![job("a", &task), job("b", &task)], &fixture.request);
    let steps = || Vec::from_iter(fixture.started.lock().iter().map(|work| work.step.clone()));
    assert_eq!(steps(), [Step::Build(checker), Step::Build(own)]);
    let building_the_checker = fixture.next();
    drop(fixture.next());
    assert_eq!(steps(), [Step::Build(own)], "no test starts before the checker is built");
    drop(building_the_checker);
    assert_eq!(steps(), [Step::Build(own), Step::Test(vec![0]), Step::Build(checker)]);
    fixture.run(behaving("A"));
}

#[test]
fn only_a_programs_own_fault_is_remembered() {
    let (fixture, task) = (Fixture::new(1), task(1, Scoring::Each));
    let fault = |handle: Handle| handle.wait().unwrap()[0].result.as_ref().err().cloned();

    let lost = fixture.submit("a", &task);
    drop(fixture.next());
    assert!(matches!(fault(lost), Some(Fault::Machine(_))));
    let broken = fixture.submit("a", &task);
    fixture.run(|_, _| JudgeError);
    assert_eq!(verdicts(broken), [JudgeError]);
    for expected in [Fault::Machine("full".into()), Fault::Compile("wrong".into())] {
        let handle = fixture.submit("a", &task);
        fixture.next().expect("it is tried again").reject(Some(&origin()), expected.clone());
        assert_eq!(fault(handle), Some(expected));
    }
    assert_eq!(fault(fixture.submit("a", &task)), Some(Fault::Compile("wrong".into())));
}

#[test]
fn a_remote_executor_gets_all_tests_at_once_and_again_those_that_it_left_out() {
    let fixture = Fixture::with(1, false, Vec::new());
    let handle = fixture.submit("a", &task(3, Scoring::Each));
    let work = fixture.next().unwrap();
    assert!(work.step == Step::Test(vec![0, 1, 2]) && fixture.engine.has_idle_slot());
    work.record(&origin(), 1, Outcome::new(TimeLimit, ""));
    drop(work);
    assert_eq!(fixture.started.lock()[0].step, Step::Test(vec![0, 2]));
    assert_eq!(fixture.run(behaving("ALA")), [1]);
    assert_eq!(verdicts(handle), [Accepted; 3]);
}

const TESTS: usize = 8;

fn any_groups() -> impl Strategy<Value = Vec<Group>> {
    let scoring = prop::sample::select(vec![Scoring::Each, Scoring::All, Scoring::Min]);
    let group = (scoring, prop::sample::subsequence(Vec::from_iter(0..TESTS), 1..5), 0..6usize);
    prop::collection::vec(group, 1..5).prop_map(|groups| {
        let group = |(index, (scoring, tests, required)): (usize, (Scoring, Vec<usize>, usize))| Group {
            requires: Vec::from_iter((required < index).then_some(required)),
            ..Group::even("group", 10.0, scoring, tests)
        };
        groups.into_iter().enumerate().map(group).collect()
    })
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn neither_load_nor_order_nor_skipping_changes_a_judgement(
        groups in any_groups(),
        program in prop::collection::vec(prop::sample::select(vec![Accepted, Accepted, WrongAnswer]), TESTS),
        slowed in prop::collection::vec(prop::bool::weighted(0.3), TESTS),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 16),
        is_local: bool,
    ) {
        let task = task_of(cases(TESTS), groups);
        let all: Vec<_> = program.iter().map(|verdict| Some(Outcome::new(*verdict, ""))).collect();
        let model = score::ScoreState::new(task.clone(), &all);
        let needed: Vec<_> = (0..TESTS).map(|test| model.needs(test)).collect();
        let model = model.finish(all);

        let fixture = Fixture::with(3, is_local, Vec::new());
        let handle = fixture.submit("a", &task);
        for pick in picks.iter().cycle() {
            let mut started = fixture.started.lock();
            let count = started.len();
            let Some(work) = started.remove(pick.index(count.max(1))) else { break };
            drop(started);
            let has_company = work.quiet_since.is_none();
            end(work, |test, is_confirmed| if slowed[test] && has_company && !is_confirmed { TimeLimit } else { program[test] });
        }
        let judgement = handle.wait().unwrap().remove(0);
        let score = judgement.result.as_ref().unwrap();
        prop_assert_eq!(&score.groups, &model.groups);
        for test in 0..TESTS {
            prop_assert_eq!(score.verdicts[test], if needed[test] { program[test] } else { Skipped });
        }
    }

    #[test]
    fn a_part_skips_no_test_that_the_whole_needs(
        groups in any_groups(),
        program in prop::collection::vec(prop::sample::select(vec![Accepted, Accepted, WrongAnswer]), TESTS),
        tests in prop::sample::subsequence(Vec::from_iter(0..TESTS), 1..TESTS),
    ) {
        let (whole, outcome) = (task_of(cases(TESTS), groups), |test: usize| Some(Outcome::new(program[test], "")));
        let part = Arc::new(TaskContext::new(whole.part(&tests)));
        let by_part = score::ScoreState::new(part, &Vec::from_iter(tests.iter().copied().map(outcome)));
        let by_whole = score::ScoreState::new(whole, &Vec::from_iter((0..TESTS).map(outcome)));
        for (place, &test) in tests.iter().enumerate() {
            prop_assert!(by_part.needs(place) || !by_whole.needs(test));
        }
    }
}
