//! Which work a run grades: what it was given, and what the results folder has kept.

use std::path::PathBuf;

use anyhow::Result;

use super::settings::shown;
use crate::class::{Class, StudentSubmission};
use crate::report::folder::{
    Batch, FolderRecord, KeptStudent, KeptSubmission, LayoutOptions, ResultsFolder, StoredResults,
};

pub fn batch_of(path: PathBuf, layout: LayoutOptions, class: &Class) -> Batch {
    let mut batch = Batch { path, layout, ..Batch::default() };
    for student in &class.students {
        let mut kept = KeptStudent { name: student.name.clone(), ..KeptStudent::default() };
        for (problem, submission) in &student.submissions {
            kept.submissions.insert(problem.clone(), kept_copy(submission));
        }
        batch.students.insert(student.id.clone(), kept);
    }
    batch
}

fn kept_copy(submission: &StudentSubmission) -> KeptSubmission {
    let source = submission.source.clone().unwrap_or_default();
    KeptSubmission {
        file: submission.file.clone(),
        files: source.files,
        entry: source.entry,
        language: source.language,
        original: None,
        fault: submission.source.as_ref().err().cloned(),
        late: submission.late,
        time: submission.time,
        stamp: submission.stamp,
        is_time_unsure: false,
        earlier: submission.earlier_attempts.iter().map(kept_copy).collect(),
    }
}

/// The stored results that a run of these batches regrades, if any.
pub fn find_base(folder: &ResultsFolder, batches: &[Batch]) -> Result<Option<StoredResults>> {
    let mut current = folder.current()?;
    for batch in batches {
        let is_base = |stored: &StoredResults| is_same_class(&stored.record, batch);
        if let Some(base) = current.take_if(|stored| is_base(stored)).or_else(|| folder.earlier().find(is_base)) {
            return Ok(Some(base));
        }
    }
    Ok(None)
}

/// Whether a batch is the record's class again.
///
/// The path alone does not prove it, since every download is submissions.zip and every class has an s01. That matters
/// where work was added, which must not pass to another class; without it, a regrade shows the new batch alone anyway.
fn is_same_class(record: &FolderRecord, batch: &Batch) -> bool {
    let class = record.batches.iter().filter(|old| old.path == record.class);
    let submissions: Vec<_> = class.flat_map(Batch::submissions).collect();
    // Work that could not be read, such as a damaged zip, proves nothing.
    let readable = submissions.iter().filter(|(_, old)| old.hash().is_some());
    let mut unchanged =
        readable.map(|(whose, old)| batch.get(*whose).is_some_and(|new| new.has_same_files(old))).peekable();
    if batch.path != record.class {
        // The class was moved, unpacked or downloaded again.
        unchanged.peek().is_some() && unchanged.all(|is_unchanged| is_unchanged)
    } else if record.batches.iter().all(|old| old.path == record.class) {
        submissions.iter().any(|(whose, _)| batch.get(*whose).is_some())
    } else {
        unchanged.peek().is_none() || unchanged.any(|is_unchanged| is_unchanged)
    }
}

/// Sets the batches of a regrade. The `named` ones replace those of the same paths, and the others stay.
/// Returns warnings.
pub fn regrade(record: &mut FolderRecord, base: &StoredResults, named: Vec<Batch>) -> Vec<String> {
    let (old, mut warnings) = (&base.record, Vec::new());
    let same_class = named.iter().find(|batch| is_same_class(old, batch));
    record.class = same_class.map_or(&old.class, |batch| &batch.path).clone();
    let path_now = |batch: &Batch| if batch.path == old.class { record.class.clone() } else { batch.path.clone() };

    // Each path keeps its place among the others as far as the order on the command line allows.
    let mut order: Vec<(PathBuf, Option<&Batch>)> = old.batches.iter().map(|old| (path_now(old), Some(old))).collect();
    let mut previous: Option<&PathBuf> = None;
    for batch in &named {
        let start = order.iter().position(|(path, _)| Some(path) == previous).map_or(0, |at| at + 1);
        match order[start..].iter().rposition(|(path, _)| *path == batch.path) {
            Some(at) => order[start + at].1 = None,
            None => {
                order.retain(|(path, _)| *path != batch.path);
                order.push((batch.path.clone(), None));
            }
        }
        order.retain(|(path, kept)| *path != batch.path || kept.is_none());
        previous = Some(&batch.path);
    }

    let mut named: Vec<_> = named.into_iter().map(Some).collect();
    let mut named_at: Vec<usize> = Vec::new();
    for (path, kept) in order {
        let Some(kept) = kept else {
            named_at.push(record.batches.len());
            record.batches.extend(named.iter_mut().find_map(|batch| batch.take_if(|batch| batch.path == path)));
            continue;
        };
        let mut kept = base.open_batch(kept);
        for earlier in named_at.iter().map(|at| &record.batches[*at]) {
            // A folder inside the class has just been read again, so the copy of it is out of date.
            if kept.path.starts_with(&earlier.path) {
                remove_replaced(&mut kept, earlier);
            }
            let before = old.batches.iter().rfind(|old| old.path == earlier.path);
            warnings.extend(hidden_changes(earlier, before, &kept));
        }
        if !kept.students.is_empty() {
            record.batches.push(kept);
        }
    }
    warnings
}

/// Sets the batches of a run that keeps all that `base` has, and adds `new` ones after them.
pub fn add(record: &mut FolderRecord, base: &StoredResults, new: Vec<Batch>) {
    record.class = base.record.class.clone();
    record.batches = base.record.batches.iter().map(|batch| base.open_batch(batch)).collect();
    for batch in new {
        // A folder for late work is often emptied and used again, so what has gone from it stays.
        for old in record.batches.iter_mut().filter(|old| old.path == batch.path) {
            remove_replaced(old, &batch);
        }
        record.batches.retain(|old| !old.students.is_empty());
        record.batches.push(batch);
    }
}

pub fn remove_replaced(batch: &mut Batch, newer: &Batch) {
    batch.students.retain(|id, student| {
        let Some(newer) = newer.students.get(id) else { return true };
        student.submissions.retain(|problem, _| !newer.submissions.contains_key(problem));
        !student.submissions.is_empty() || student.name.is_some() && newer.name.is_none()
    });
}

/// Warns of each submission that has changed in `batch` to no effect, since `added` work replaces it.
fn hidden_changes(batch: &Batch, before: Option<&Batch>, added: &Batch) -> Vec<String> {
    let mut warnings = Vec::new();
    for (whose @ (student, problem), counted) in added.submissions() {
        let Some(now) = batch.get(whose).filter(|now| !now.has_same_files(counted)) else { continue };
        if !before.and_then(|before| before.get(whose)).is_some_and(|before| before.has_same_files(now)) {
            warnings.push(format!(
                "{student}, {problem}: the work added from {} counts, and not {}; to count that, --add it",
                shown(&added.path),
                shown(&batch.path.join(&now.file))
            ));
        }
    }
    warnings
}
