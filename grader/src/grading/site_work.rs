//! The submissions that students have sent to an assignment on the site.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::tz::TimeZone;

use super::plan::GradingPlan;
use super::request::GradingRequest;
use super::settings::shown;
use crate::class::{Class, StudentSubmission};
use crate::course::{Assignment, ClassAttempts, Course, KeptAttempt, StudentAttempts};
use crate::database::{COACH, Database, StoredJudgement, StoredSubmission, folders_in_use};
use crate::report::folder::{Batch, KeptSubmission, LayoutOptions, storable};
use crate::results::{ProblemRecord, SubmissionResult};
use crate::units::count;

#[derive(Default)]
pub struct SiteWork {
    /// There is none if nobody has sent anything.
    pub batch: Option<Batch>,
    pub notes: Vec<String>,
    pub verdicts: SiteVerdicts,
}

/// What the site has told the students. A program that is judged twice may fare differently, so grades go by these.
#[derive(Default)]
pub struct SiteVerdicts {
    database: Option<Database>,
    /// By the name of the submission's file. There is no JE among them.
    judgements: HashMap<String, StoredJudgement>,
}

impl SiteVerdicts {
    fn of(&self, work: &StudentSubmission) -> Option<&StoredJudgement> {
        self.judgements.get(&work.file).filter(|_| work.stamp.is_some())
    }

    /// The site's result, if it is of this problem as it is now, whose key is `rules_key`.
    pub fn result(
        &self,
        work: &StudentSubmission,
        problem: &ProblemRecord,
        rules_key: i64,
    ) -> Result<Option<SubmissionResult>> {
        let judgement = self.of(work).filter(|judgement| judgement.rules_key == rules_key);
        let Some((database, judgement)) = self.database.as_ref().zip(judgement) else { return Ok(None) };
        let stored = database.result(judgement.id)?.filter(|stored| stored.problem.tests == problem.tests);
        Ok(stored.map(|stored| SubmissionResult { diagnosis: None, counterexample: None, ..stored.result }))
    }

    pub fn differs(&self, work: &StudentSubmission, score: Option<f64>) -> bool {
        self.of(work).is_some_and(|judgement| score.is_some() && judgement.score != score)
    }
}

fn file_name(submission: &StoredSubmission) -> String {
    format!("site #{}", submission.id)
}

impl SiteWork {
    pub fn read(request: &GradingRequest) -> Result<Self> {
        let (Some(assignment), mut work) = (request.assignment, Self::default()) else { return Ok(Self::default()) };
        let encoding = request.finder.encoding.map(|encoding| encoding.name().to_owned());
        for folder in folders(request.course, request.site)? {
            let database = Database::open(&folder)?;
            let known = request.course.assignment_ids();
            for (id, number) in database.counts_by_assignment()?.iter().filter(|(id, _)| !known.contains(&id.as_str()))
            {
                work.notes.push(format!(
                    "the site has {} for `{id}`, which judge.toml no longer has; if it was renamed, move them on the \
                     site's first page",
                    count(*number, "submission")
                ));
            }
            let layout = LayoutOptions { encoding: encoding.clone(), ..LayoutOptions::default() };
            let submissions = database.submissions_to(&assignment.id)?;
            let batch = Batch { layout, ..batch_of(&database, &submissions)? };
            match &work.batch {
                _ if batch.students.is_empty() => {}
                Some(other) => bail!(
                    "{} and {} both hold a site with submissions for {}; name the one that counts with --data",
                    shown(&other.path),
                    shown(&batch.path),
                    assignment.id
                ),
                None => {
                    let judged = |it: &StoredSubmission| {
                        Some((file_name(it), it.judgement.clone().filter(|judgement| judgement.score.is_some())?))
                    };
                    let judgements = submissions.iter().filter_map(judged).collect();
                    (work.batch, work.verdicts) = (Some(batch), SiteVerdicts { database: Some(database), judgements });
                }
            }
        }
        Ok(work)
    }
}

fn folders(course: &Course, given: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(given) = given else { return folders_in_use(&course.root) };
    ensure!(Database::exists_in(given), "{} holds no site; name the folder that `grader serve` uses", given.display());
    Ok(vec![given.to_owned()])
}

fn batch_of(database: &Database, submissions: &[StoredSubmission]) -> Result<Batch> {
    let mut batch = Batch { path: storable(database.folder())?, is_site: true, ..Batch::default() };
    for submission in submissions.iter().filter(|it| &*it.account != COACH) {
        let source = database.source(submission.id)?;
        let mut attempt = KeptSubmission {
            file: file_name(submission),
            files: source.files,
            entry: source.entry,
            language: source.language,
            stamp: Some(submission.sent),
            ..KeptSubmission::default()
        };
        let own = &mut batch.students.entry(submission.account.to_string()).or_default().submissions;
        if let Some(mut before) = own.remove(&*submission.problem) {
            attempt.earlier = std::mem::take(&mut before.earlier);
            attempt.earlier.push(before);
        }
        own.insert(submission.problem.to_string(), attempt);
    }
    Ok(batch)
}

impl GradingPlan<'_> {
    /// The site's work comes after that of the assignment's own paths, and before any that was added.
    pub(super) fn add_site_work(&mut self, assignment: &Assignment) -> Result<()> {
        let (mut batch, mut notes) = (self.site_work.batch.take(), std::mem::take(&mut self.site_work.notes));
        if batch.is_none()
            && self.request.site.is_none()
            && let Some(base) = &self.base
            && let Some(kept) = base.record.batches.iter().find(|batch| batch.is_site)
        {
            notes.push(format!(
                "{} no longer has the site's submissions, so the copy that the results folder has kept is judged",
                shown(&kept.path)
            ));
            batch = Some(base.open_batch(kept));
        }
        if let Some(batch) = batch {
            let (problems, mut left_out) = (self.problem_ids(), BTreeMap::<_, usize>::new());
            for ((_, problem), work) in batch.submissions().filter(|((_, id), _)| problems.iter().all(|it| it != id)) {
                *left_out.entry(problem).or_default() += work.attempts().count();
            }
            for (problem, number) in left_out {
                let (many, id) = (count(number, "submission"), &assignment.id);
                notes.push(format!("the site has {many} for {problem}, which is no longer a problem of {id}"));
            }
            if self.record.class.as_os_str().is_empty() {
                self.record.class.clone_from(&batch.path);
            }
            let batches = &mut self.record.batches;
            batches.insert(batches.iter().take_while(|batch| batch.listed_as.is_some()).count(), batch);
        }
        self.class.notes.splice(..0, notes);
        Ok(())
    }
}

/// Names the work that has no time and meets the site's, since only the order of the sources says which is later.
pub fn unclear_orders(class: &Class, zone: &TimeZone) -> Vec<String> {
    let mut notes = Vec::new();
    for student in &class.students {
        for (problem, last) in &student.submissions {
            let timeless = last.attempts().rfind(|work| KeptAttempt::unjudged(work).moment(zone).is_none());
            if let Some((timeless, sent)) = timeless.zip(last.attempts().rfind(|work| work.stamp.is_some())) {
                notes.push(format!(
                    "{}, {problem}: {} has no time to compare with {}, so {} is taken for the last attempt",
                    student.id, timeless.file, sent.file, last.file
                ));
            }
        }
    }
    notes
}

/// What has happened on the site since an assignment was graded.
#[derive(Default)]
pub struct SiteNews {
    /// Some submission that could count is new.
    pub has_later_work: bool,
    /// As after a rejudge.
    pub has_other_scores: bool,
}

impl SiteNews {
    pub fn read(course: &Course, assignment: &Assignment, batches: &[Batch], graded: &ClassAttempts) -> Result<Self> {
        let (batch, mut news) = (batches.iter().find(|batch| batch.is_site), Self::default());
        let known = batch.iter().flat_map(|batch| batch.submissions()).filter_map(|(_, work)| work.stamp).max();
        let mut scores = HashMap::new();
        for StudentAttempts { student, attempts } in &graded.students {
            for (problem, attempts) in graded.problems.iter().zip(attempts) {
                let score = |it: &KeptAttempt| Some(((&*student.id, &*problem.id, it.stamp?), it.score?));
                scores.extend(attempts.iter().filter_map(score));
            }
        }
        let kept_in = batch.map(|batch| batch.path.as_path()).filter(|folder| Database::exists_in(folder));
        for folder in folders(course, kept_in)? {
            for it in Database::open(&folder)?.submissions_to(&assignment.id)?.iter().filter(|it| &*it.account != COACH)
            {
                news.has_later_work |=
                    Some(it.sent) > known && assignment.closes().is_none_or(|closes| it.sent < closes);
                let now = it.judgement.as_ref().and_then(|judgement| judgement.score);
                let then = scores.get(&(&*it.account, &*it.problem, it.sent));
                news.has_other_scores |= now.zip(then).is_some_and(|(now, then)| now != *then);
            }
        }
        Ok(news)
    }
}
