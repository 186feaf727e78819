//! The submissions that students have sent to an assignment on the site.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::tz::TimeZone;

use super::plan::GradingPlan;
use super::request::GradingRequest;
use super::settings::shown;
use crate::class::Class;
use crate::course::{Assignment, Course, KeptAttempt};
use crate::database::{COACH, Database, folders_in_use};
use crate::report::folder::{Batch, KeptSubmission, LayoutOptions, storable};
use crate::units::count;

#[derive(Default)]
pub struct SiteWork {
    /// There is none if nobody has sent anything.
    pub batch: Option<Batch>,
    pub notes: Vec<String>,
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
            let batch = Batch { layout, ..batch_of(&database, &assignment.id)? };
            match &work.batch {
                _ if batch.students.is_empty() => {}
                Some(other) => bail!(
                    "{} and {} both hold a site with submissions for {}; name the one that counts with --data",
                    shown(&other.path),
                    shown(&batch.path),
                    assignment.id
                ),
                None => work.batch = Some(batch),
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

fn batch_of(database: &Database, assignment: &str) -> Result<Batch> {
    let mut batch = Batch { path: storable(database.folder())?, is_site: true, ..Batch::default() };
    for submission in database.submissions_to(assignment)?.iter().filter(|it| &*it.account != COACH) {
        let source = database.source(submission.id)?;
        let mut attempt = KeptSubmission {
            file: format!("site #{}", submission.id),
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
        let SiteWork { mut batch, mut notes } = std::mem::take(&mut self.site_work);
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

/// Whether the site has had a submission that could count since these batches were graded.
pub fn has_later_work(course: &Course, assignment: &Assignment, graded: &[Batch]) -> Result<bool> {
    let graded = graded.iter().find(|batch| batch.is_site);
    let known = graded.iter().flat_map(|batch| batch.submissions()).filter_map(|(_, work)| work.stamp).max();
    let kept_in = graded.map(|batch| batch.path.as_path()).filter(|folder| Database::exists_in(folder));
    for folder in folders(course, kept_in)? {
        let next = Database::open(&folder)?.first_sent_after(&assignment.id, known)?;
        if next.is_some_and(|sent| assignment.closes().is_none_or(|closes| sent < closes)) {
            return Ok(true);
        }
    }
    Ok(false)
}
