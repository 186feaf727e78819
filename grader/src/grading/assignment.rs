//! What an assignment adds to the reading of a class: its own paths, the worksheet's times, and the roster's ids.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::plan::GradingPlan;
use super::request::{GivenWork, GradingMode, GradingRequest};
use super::settings::shown;
use crate::class::{Class, Lms, Roster, read_upload_path};
use crate::course::Assignment;
use crate::report::folder::{
    AssignmentState, Batch, KeptStudent, KeptSubmission, ResultsFolder, StoredResults, storable,
};
use crate::report::sheets::Gradebook;

/// Where one batch of an assignment comes from.
enum WorkSource {
    Path { path: PathBuf, is_listed: bool },
    Kept(Batch),
}

impl GradingPlan<'_> {
    /// An assignment's folder holds that assignment, however much the work in its paths has changed.
    pub(super) fn use_assignment(&mut self, assignment: &Assignment, folder: &ResultsFolder) -> Result<()> {
        let is_own =
            |stored: &StoredResults| stored.record.assignment.as_ref().is_some_and(|it| it.id == assignment.id);
        if self.request.mode != GradingMode::StartOver {
            self.base = folder.current()?.filter(is_own).or_else(|| folder.earlier().find(is_own));
        }
        let mut notes = Vec::new();
        let sources = work_sources(self.request, assignment, self.base.as_ref(), &mut notes)?;
        let mut paths = Vec::new();
        for source in &sources {
            match source {
                WorkSource::Path { path, .. } => paths.push(path.clone()),
                WorkSource::Kept(batch) if paths.is_empty() => self.learn_students(batch),
                WorkSource::Kept(_) => {}
            }
        }
        let named = &self.request.settings.problems;
        let GivenWork { mut batches, problems, class } = self.request.read_paths(&paths, &self.finder, named)?;
        self.problems = if paths.is_empty() { self.finder.load_distinct(named)? } else { problems };
        self.class = Class { notes: [notes, class.notes].concat(), ..class };
        for source in sources {
            match source {
                WorkSource::Kept(batch) => self.record.batches.push(batch),
                WorkSource::Path { path, is_listed } => {
                    let real = storable(&path)?;
                    let read = batches.extract_if(.., |batch| batch.path == real);
                    self.record.batches.extend(read.map(|batch| Batch { is_listed, ..batch }));
                }
            }
        }
        self.record.class = self.record.batches[0].path.clone();
        Ok(())
    }

    /// A regrade without the assignment would drop its penalties and adjustments.
    pub(super) fn check_base_is_own(&self) -> Result<()> {
        let Some(base) = &self.base else { return Ok(()) };
        if let Some(AssignmentState { id, .. }) = &base.record.assignment {
            ensure!(
                self.request.assignment.is_some_and(|assignment| assignment.id == *id),
                "{} shows the assignment {id}; add --assignment {id}, or name another --out",
                base.path().display()
            );
        }
        Ok(())
    }

    /// Finds out when each piece of work was sent, and by whom of the roster.
    pub(super) fn identify_work(&mut self, assignment: &Assignment, roster: Option<&Roster>) -> Result<()> {
        let batches = &mut self.record.batches;
        if let Some(worksheet) = &self.gradebook {
            take_worksheet_facts(batches, worksheet, assignment.policy.due.or(assignment.policy.end).is_some())?;
        }
        if let Some(base) = &self.base {
            recall_uploads(batches, base);
        }
        batches.iter_mut().for_each(|batch| use_roster_ids(batch, roster));
        Ok(())
    }
}

/// The assignment's own paths, then the work that earlier runs added, and then the paths of this run.
fn work_sources(
    request: &GradingRequest,
    assignment: &Assignment,
    base: Option<&StoredResults>,
    notes: &mut Vec<String>,
) -> Result<Vec<WorkSource>> {
    let kept: Vec<_> = base.iter().flat_map(|base| base.record.batches.iter().map(|batch| (*base, batch))).collect();
    let (mut sources, mut listed) = (Vec::new(), Vec::new());
    for key in &assignment.submissions {
        let path = key.get_ref();
        if let Ok(real) = storable(path) {
            sources.push(WorkSource::Path { path: path.clone(), is_listed: true });
            listed.push(real);
            continue;
        }
        let is_this = |batch: &Batch| batch.is_listed && shown(&batch.path) == shown(path);
        let Some((base, batch)) = kept.iter().find(|(_, batch)| is_this(batch)) else {
            let cure = "put it there, or take it off the list until it is";
            return Err(assignment.error_at(key, format!("there is no folder or zip {}; {cure}", path.display())));
        };
        notes.push(format!("{} is gone, so the copy that the results folder has kept is judged", path.display()));
        sources.push(WorkSource::Kept(base.open_batch(batch)));
    }
    let given = request.storable_paths();
    for (base, batch) in kept {
        if !batch.is_listed && !listed.contains(&batch.path) && !given.contains(&batch.path) {
            notes.push(format!("the work added from {} is judged too; --start-over leaves it out", shown(&batch.path)));
            sources.push(WorkSource::Kept(base.open_batch(batch)));
        }
    }
    for path in request.paths.iter().filter(|path| !storable(path).is_ok_and(|real| listed.contains(&real))) {
        sources.push(WorkSource::Path { path: path.clone(), is_listed: false });
    }
    ensure!(
        !sources.is_empty(),
        "{} has no work to judge; give it `submissions` in judge.toml, or name a folder or a zip",
        assignment.id
    );
    Ok(sources)
}

/// Adds what earlier runs knew of the same paths: what a worksheet said of unchanged work, so that a run without it
/// forgives no lateness, and the uploads that Moodle has since replaced.
fn recall_uploads(batches: &mut [Batch], base: &StoredResults) {
    for batch in batches {
        let Some(old) = base.record.batches.iter().rfind(|old| old.path == batch.path) else { continue };
        let old_students: HashMap<_, _> = old.students.iter().map(|(id, it)| (it.own_id(id), it)).collect();
        for (id, student) in &mut batch.students {
            let Some(old_student) = old_students.get(student.own_id(id)) else { continue };
            student.email = student.email.take().or(old_student.email.clone());
            for (problem, work) in &mut student.submissions {
                let Some(old_work) = old_student.submissions.get(problem) else { continue };
                work.time = work.time.or(old_work.time.filter(|_| old_work.has_same_files(work)));
                if is_from_moodle(work) && work.earlier.is_empty() {
                    let is_earlier =
                        |it: &&KeptSubmission| it.time.is_some_and(|then| work.time.is_none_or(|now| then < now));
                    work.earlier =
                        old_work.attempts().filter(is_earlier).map(|it| base.open_attempt(it, old)).collect();
                }
            }
        }
    }
}

fn is_from_moodle(work: &KeptSubmission) -> bool {
    matches!(read_upload_path(&work.file), Some((Lms::Moodle, _)))
}

/// A Moodle download has no times, but its worksheet states that of each student's last upload.
fn take_worksheet_facts(batches: &mut [Batch], worksheet: &Gradebook, needs_times: bool) -> Result<()> {
    let is_in_moodle = |student: &KeptStudent| student.submissions.values().any(is_from_moodle);
    // A download that was sorted into other folders is still the first path.
    let has_download = batches.iter().flat_map(|batch| batch.students.values()).any(is_in_moodle);
    let count = if has_download { batches.len() } else { batches.len().min(1) };
    let mut latest = BTreeMap::new();
    for (id, student) in batches[..count].iter_mut().flat_map(|batch| &mut batch.students) {
        if !has_download || is_in_moodle(student) {
            latest.insert(student.own_id(id).to_owned(), student);
        }
    }
    let students: Vec<_> = latest.iter().map(|(id, student)| (id.as_str(), student.name.as_deref())).collect();
    let facts = worksheet.facts_about(&students);
    for (student, facts) in latest.into_values().zip(facts) {
        let Some(facts) = facts else { continue };
        student.email = facts.email;
        let time = if needs_times { facts.time? } else { facts.time.unwrap_or_default() };
        for work in student.submissions.values_mut() {
            work.time = time.or(work.time);
        }
    }
    Ok(())
}

/// Gives each student the roster's id. A download's numbers differ from one assignment to the next, and from the
/// names of the folders in which late work comes.
fn use_roster_ids(batch: &mut Batch, roster: Option<&Roster>) {
    let mut students: Vec<_> = std::mem::take(&mut batch.students).into_iter().collect();
    for (id, student) in &mut students {
        *id = student.download_id.take().unwrap_or(id.clone());
    }
    let mut new_ids = vec![None; students.len()];
    if let Some(roster) = roster {
        let by_id: Vec<_> = students.iter().map(|(id, student)| (id.as_str(), student.name.as_deref())).collect();
        // An address tells namesakes apart.
        let by_email: Vec<_> = students.iter().map(|(_, it)| (it.email.as_deref().unwrap_or_default(), None)).collect();
        let by_email = roster.ids_of(&by_email);
        let by_id =
            roster.ids_of(&by_id).into_iter().map(|id| id.filter(|id| !by_email.iter().flatten().any(|it| it == id)));
        new_ids = by_id.zip(&by_email).map(|(by_id, by_email)| by_email.clone().or(by_id)).collect();
    }
    // Whoever keeps their id goes first, so that nobody takes it.
    let (renamed, others): (Vec<_>, Vec<_>) =
        students.into_iter().zip(new_ids).partition(|((id, _), new)| new.as_ref().is_some_and(|new| new != id));
    for ((id, student), new) in others.into_iter().chain(renamed) {
        match new.filter(|new| *new != id && !batch.students.contains_key(new)) {
            Some(new) => batch.students.insert(new, KeptStudent { download_id: Some(id), ..student }),
            None => batch.students.insert(id, student),
        };
    }
}
