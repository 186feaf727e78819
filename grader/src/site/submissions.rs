//! Every submission, on the disk and indexed in memory, so that no page gets slower as they pile up.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::standing::KnownStandings;
use crate::database::{Database, NewJudgement, NewSubmission, Owner, StoredJudgement, StoredSubmission};
use crate::results::Verdict;

pub struct Submissions {
    database: Arc<Database>,
    index: RwLock<SubmissionIndex>,
    /// It is held from a write to the database until the index has that too, so both see changes in one order.
    writing: Mutex<()>,
}

/// Every list is of places in `all`, the oldest first.
#[derive(Default)]
pub struct SubmissionIndex {
    /// It is higher after every change.
    pub revision: u64,
    all: Vec<StoredSubmission>,
    by_account: HashMap<Arc<str>, AccountWork>,
    by_assignment: HashMap<Arc<str>, Vec<u32>>,
    /// Of the submissions to assignments.
    counts_by_problem: HashMap<Arc<str>, usize>,
    judge_errors: BTreeSet<u32>,
}

#[derive(Default)]
pub struct AccountWork {
    places: Vec<u32>,
    pub bytes: u64,
    pub unjudged: usize,
    by_problem: HashMap<Arc<str>, ProblemWork>,
}

/// One account's submissions to one problem.
#[derive(Default)]
pub struct ProblemWork {
    places: Vec<u32>,
    accepted: usize,
    pub standings: KnownStandings,
}

/// Whatever is absent matches all.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub account: Option<&'a str>,
    pub assignment: Option<&'a str>,
    pub problem: Option<&'a str>,
    /// Only ids below this.
    pub before: Option<i64>,
}

impl Submissions {
    pub fn load(database: Arc<Database>) -> Result<Self> {
        let index = RwLock::new(SubmissionIndex::new(database.submissions()?));
        Ok(Self { database, index, writing: Mutex::default() })
    }

    /// Nothing changes while it is held, so it is for copying out. A thread that took it twice could wait for ever.
    pub fn index(&self) -> RwLockReadGuard<'_, SubmissionIndex> {
        self.index.read()
    }

    pub fn get(&self, id: i64) -> Option<StoredSubmission> {
        self.index().get(id).cloned()
    }

    /// Stores it, if `admit` has no objection given the account's earlier work. The same request gets the same
    /// submission again.
    pub fn add<E>(
        &self,
        new: &NewSubmission,
        admit: impl FnOnce(&AccountWork) -> Result<(), E>,
    ) -> Result<Result<StoredSubmission, E>> {
        let _writing = self.writing.lock();
        if let Some(key) = new.request_key
            && let Some(known) = self.database.submission_with_key(new.account, key)?.and_then(|id| self.get(id))
        {
            return Ok(Ok(known));
        }
        if let Some(Err(objection)) = self.index().by_account.get(new.account).map(admit) {
            return Ok(Err(objection));
        }
        let submission = StoredSubmission {
            id: self.database.add_submission(new)?,
            account: new.account.into(),
            assignment: new.assignment.map(Into::into),
            problem: new.problem.into(),
            language: new.source.language.as_deref().map(Into::into),
            sent: new.sent,
            size: new.source.size() as u32,
            judgement: None,
        };
        let mut index = self.index.write();
        index.all.push(submission.clone());
        let last = index.all.len() - 1;
        index.enter(last);
        Ok(Ok(submission))
    }

    pub fn add_judgement(&self, new: &NewJudgement) -> Result<()> {
        let _writing = self.writing.lock();
        if let Some(judgement) = self.database.add_judgement(new)?.filter(|_| new.rejudge.is_none()) {
            self.index.write().set_judgement(new.submission, judgement);
        }
        Ok(())
    }

    /// Ends a rejudge. These of its judgements take effect together.
    pub fn end_rejudge(&self, rejudge: i64, applied: Vec<(i64, StoredJudgement)>) -> Result<()> {
        let _writing = self.writing.lock();
        self.database.end_rejudge(rejudge, &applied)?;
        let mut index = self.index.write();
        applied.into_iter().for_each(|(submission, judgement)| index.set_judgement(submission, judgement));
        Ok(())
    }

    /// For an assignment, a problem or a student that has been renamed or removed.
    pub fn move_all(&self, owner: Owner, from: &str, to: Option<&str>, keeps_password: bool) -> Result<()> {
        let _writing = self.writing.lock();
        self.database.move_submissions(owner, from, to, keeps_password)?;
        let revision = self.index().revision + 1;
        *self.index.write() = SubmissionIndex { revision, ..SubmissionIndex::new(self.database.submissions()?) };
        Ok(())
    }
}

impl SubmissionIndex {
    fn new(all: Vec<StoredSubmission>) -> Self {
        let mut index = Self { all, ..Self::default() };
        (0..index.all.len()).for_each(|place| index.enter(place));
        index
    }

    fn enter(&mut self, place: usize) {
        self.revision += 1;
        let (submission, place) = (&self.all[place], place as u32);
        if let Some(assignment) = &submission.assignment {
            self.by_assignment.entry(assignment.clone()).or_default().push(place);
            *self.counts_by_problem.entry(submission.problem.clone()).or_default() += 1;
        }
        if has_verdict(submission.judgement.as_ref(), Verdict::JudgeError) {
            self.judge_errors.insert(place);
        }
        let account = self.by_account.entry(submission.account.clone()).or_default();
        account.places.push(place);
        account.bytes += u64::from(submission.size);
        account.unjudged += usize::from(submission.judgement.is_none());
        let work = account.by_problem.entry(submission.problem.clone()).or_default();
        work.places.push(place);
        work.accepted += usize::from(has_verdict(submission.judgement.as_ref(), Verdict::Accepted));
        work.standings = KnownStandings::default();
    }

    fn set_judgement(&mut self, id: i64, judgement: StoredJudgement) {
        let Ok(place) = self.all.binary_search_by_key(&id, |submission| submission.id) else { return };
        self.revision += 1;
        self.judge_errors.remove(&(place as u32));
        self.judge_errors.extend((judgement.verdict == Verdict::JudgeError).then_some(place as u32));
        let submission = &mut self.all[place];
        let account = self.by_account.entry(submission.account.clone()).or_default();
        let work = account.by_problem.entry(submission.problem.clone()).or_default();
        work.accepted += usize::from(judgement.verdict == Verdict::Accepted);
        let earlier = submission.judgement.replace(judgement);
        work.accepted -= usize::from(has_verdict(earlier.as_ref(), Verdict::Accepted));
        account.unjudged -= usize::from(earlier.is_none());
        work.standings = KnownStandings::default();
    }

    pub fn get(&self, id: i64) -> Option<&StoredSubmission> {
        self.all.binary_search_by_key(&id, |submission| submission.id).ok().map(|place| &self.all[place])
    }

    /// The oldest comes first.
    pub fn matching(&self, filter: Filter) -> impl DoubleEndedIterator<Item = &StoredSubmission> {
        let Filter { account, assignment, problem, before } = filter;
        let places = match (account, problem, assignment) {
            (Some(account), Some(problem), _) => Some(self.work(account, problem).map(|work| &work.places)),
            (Some(account), ..) => Some(self.by_account.get(account).map(|work| &work.places)),
            (_, _, Some(assignment)) => Some(self.by_assignment.get(assignment)),
            _ => None,
        };
        let places = places.map(|places| places.map_or(&[][..], Vec::as_slice));
        let end = before.map_or(self.all.len(), |before| self.all.partition_point(|submission| submission.id < before));
        let length = places.map_or(end, |places| places.partition_point(|place| (*place as usize) < end));
        (0..length).map(move |at| &self.all[places.map_or(at, |places| places[at] as usize)]).filter(move |it| {
            assignment.is_none_or(|id| it.assignment.as_deref() == Some(id))
                && problem.is_none_or(|id| *it.problem == *id)
        })
    }

    pub fn judge_errors(&self) -> impl DoubleEndedIterator<Item = &StoredSubmission> {
        self.judge_errors.iter().map(|place| &self.all[*place as usize])
    }

    pub fn work(&self, account: &str, problem: &str) -> Option<&ProblemWork> {
        self.by_account.get(account)?.by_problem.get(problem)
    }

    pub fn has_solved(&self, account: &str, problem: &str) -> bool {
        self.work(account, problem).is_some_and(|work| work.accepted > 0)
    }

    /// How many submissions an account has sent, and how many problems it has solved.
    pub fn totals(&self, account: &str) -> (usize, usize) {
        let solved = |work: &AccountWork| work.by_problem.values().filter(|work| work.accepted > 0).count();
        self.by_account.get(account).map_or((0, 0), |work| (work.places.len(), solved(work)))
    }

    /// Practice is not counted.
    pub fn counts_by_problem(&self) -> impl Iterator<Item = (&str, usize)> {
        self.counts_by_problem.iter().map(|(id, number)| (&**id, *number))
    }

    /// Each assignment that has been submitted to, with how often.
    pub fn counts_by_assignment(&self) -> impl Iterator<Item = (&str, usize)> {
        self.by_assignment.iter().map(|(id, places)| (&**id, places.len()))
    }
}

fn has_verdict(judgement: Option<&StoredJudgement>, verdict: Verdict) -> bool {
    judgement.is_some_and(|judgement| judgement.verdict == verdict)
}
