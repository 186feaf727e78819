//! What an assignment adds to the reading of a class: its own paths, and the roster's ids.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::batches::remove_replaced;
use super::plan::GradingPlan;
use super::request::{GivenWork, GradingMode, GradingRequest};
use super::settings::shown;
use super::uploads::{recall_uploads, take_worksheet_facts};
use crate::class::{Class, Roster};
use crate::course::Assignment;
use crate::report::folder::{AssignmentState, Batch, KeptStudent, ResultsFolder, StoredResults, storable};

/// Where one batch of an assignment comes from.
enum WorkSource {
    Path { path: PathBuf, listed_as: Option<PathBuf> },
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
        let kept_site_work = self.base.iter().flat_map(|base| &base.record.batches).any(|batch| batch.is_site);
        let has_site_work = self.site_work.batch.is_some() || kept_site_work;
        ensure!(
            !sources.is_empty() || has_site_work,
            "{} has no work to judge; give it `submissions` in judge.toml, or name a folder or a zip{}",
            assignment.id,
            self.site_work.notes.iter().map(|note| format!("\n{note}")).collect::<String>()
        );
        let mut paths = Vec::new();
        for source in &sources {
            match source {
                WorkSource::Path { path, .. } => paths.push(path.clone()),
                WorkSource::Kept(batch) if paths.is_empty() => self.learn_students(batch),
                WorkSource::Kept(_) => {}
            }
        }
        let named = &self.request.settings.problems;
        let GivenWork { mut batches, problems, class } =
            self.request.read_paths(&paths, &self.finder, named, has_site_work)?;
        self.problems = if paths.is_empty() { self.finder.load_distinct(named)? } else { problems };
        self.class = Class { notes: [notes, class.notes].concat(), ..class };
        for source in sources {
            match source {
                WorkSource::Kept(batch) => self.record.batches.push(batch),
                WorkSource::Path { path, listed_as } => {
                    let real = storable(&path)?;
                    let read = batches.extract_if(.., |batch| batch.path == real);
                    self.record.batches.extend(read.map(|batch| Batch { listed_as: listed_as.clone(), ..batch }));
                }
            }
        }
        self.record.class = self.record.batches.first().map(|batch| batch.path.clone()).unwrap_or_default();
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
        // The site knows both already, and its work is added afterwards.
        batches.retain(|batch| !batch.is_site);
        if let Some(worksheet) = &self.gradebook {
            take_worksheet_facts(batches, worksheet, assignment.policy.due.or(assignment.policy.end).is_some())?;
        }
        if let Some(base) = &self.base {
            self.class.notes.extend(recall_uploads(batches, base)?);
        }
        batches.iter_mut().for_each(|batch| use_roster_ids(batch, roster));
        // A folder for late work is often emptied and used again, so what has gone from it stays.
        for at in 1..batches.len() {
            let (before, rest) = batches.split_at_mut(at);
            before.iter_mut().filter(|old| old.path == rest[0].path).for_each(|old| remove_replaced(old, &rest[0]));
        }
        batches.retain(|batch| batch.listed_as.is_some() || !batch.students.is_empty());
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
        let (path, listed_as) = (&request.course.path(key.get_ref()), Some(key.get_ref().clone()));
        if let Ok(real) = storable(path) {
            sources.push(WorkSource::Path { path: path.clone(), listed_as: listed_as.clone() });
            listed.push(real);
            continue;
        }
        let Some((base, batch)) = kept.iter().find(|(_, batch)| batch.listed_as == listed_as) else {
            let cure = "put it there, or take it off the list until it is";
            return Err(assignment.error_at(key, format!("there is no folder or zip {}; {cure}", path.display())));
        };
        notes.push(format!("{} is gone, so the copy that the results folder has kept is judged", path.display()));
        sources.push(WorkSource::Kept(base.open_batch(batch)));
    }
    for (base, batch) in kept {
        if batch.listed_as.is_none() && !batch.is_site && !listed.contains(&batch.path) {
            let note = format!("the work added from {} is judged too; --start-over leaves it out", shown(&batch.path));
            notes.extend((!notes.contains(&note) && !request.storable_paths().contains(&batch.path)).then_some(note));
            sources.push(WorkSource::Kept(base.open_batch(batch)));
        }
    }
    for path in request.paths.iter().filter(|path| !storable(path).is_ok_and(|real| listed.contains(&real))) {
        sources.push(WorkSource::Path { path: path.clone(), listed_as: None });
    }
    Ok(sources)
}

/// Gives each student the roster's id. A download's numbers differ from one assignment to the next, and from the
/// names of the folders in which late work comes.
fn use_roster_ids(batch: &mut Batch, roster: Option<&Roster>) {
    let mut students: Vec<_> = std::mem::take(&mut batch.students).into_iter().collect();
    for (id, student) in &mut students {
        *id = student.download_id.take().unwrap_or(id.clone());
    }
    let new_ids = roster.map_or_else(|| vec![None; students.len()], |roster| roster_ids(&students, roster));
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

/// An address comes before an id or a name, since it tells namesakes apart.
fn roster_ids(students: &[(String, KeptStudent)], roster: &Roster) -> Vec<Option<String>> {
    let addresses: Vec<_> = students.iter().map(|(_, it)| (it.email.as_deref().unwrap_or_default(), None)).collect();
    let labels: Vec<_> = students.iter().map(|(id, student)| (id.as_str(), student.name.as_deref())).collect();
    let mut ids = roster.ids_of(&addresses);
    let taken: HashSet<_> = ids.iter().flatten().cloned().collect();
    for (id, by_label) in ids.iter_mut().zip(roster.ids_of(&labels)) {
        *id = id.take().or(by_label.filter(|id| !taken.contains(id)));
    }
    ids
}
