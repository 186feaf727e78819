//! The times of a Moodle download, and the uploads that it no longer has.
//!
//! Moodle keeps only a student's last upload, and states its time only in the worksheet, once for all of its files.
//! So what was on time is known only from the runs that saw it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use jiff::civil::DateTime;

use super::settings::shown;
use crate::class::{Lms, read_upload_path};
use crate::report::folder::{Batch, KeptStudent, KeptSubmission, StoredResults};
use crate::report::sheets::Gradebook;

pub fn is_from_moodle(file: &str) -> bool {
    matches!(read_upload_path(file), Some((Lms::Moodle, _)))
}

fn is_in_moodle(student: &KeptStudent) -> bool {
    student.submissions.values().any(|work| is_from_moodle(&work.file))
}

/// Gives each student's last upload the worksheet's time.
pub fn take_worksheet_facts(batches: &mut [Batch], worksheet: &Gradebook, needs_times: bool) -> Result<()> {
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
    let mut facts = worksheet.facts_about(&students);
    if has_download {
        facts.iter_mut().for_each(|facts| _ = facts.take_if(|facts| facts.has_other_number));
        ensure!(
            facts.iter().any(Option::is_some),
            "{} has none of the download's participants, so it is another assignment's; download this one's worksheet",
            worksheet.file()
        );
    }
    for (student, facts) in latest.into_values().zip(facts) {
        let Some(facts) = facts else { continue };
        student.email = facts.email;
        let Some(time) = (if needs_times { facts.time? } else { facts.time.unwrap_or_default() }) else { continue };
        for work in student.submissions.values_mut() {
            // Older copies that the student packed into the upload are no attempts of their own.
            if has_download {
                (work.time, work.earlier) = (Some(time), Vec::new());
            }
            work.time.get_or_insert(time);
        }
    }
    Ok(())
}

/// Adds what earlier runs knew, so that a run without the worksheet forgives no lateness, and a late upload costs
/// nothing that was on time. Returns warnings.
pub fn recall_uploads(batches: &mut [Batch], base: &StoredResults) -> Result<Vec<String>> {
    let (paths, mut warnings) = (Vec::from_iter(batches.iter().map(|batch| batch.path.clone())), Vec::new());
    for batch in batches {
        let known = known_students(base, &batch.path, &paths);
        for (id, student) in &mut batch.students {
            let Some(&(old_batch, old)) = known.get(student.own_id(id)) else { continue };
            student.email = student.email.take().or(old.email.clone());
            if !is_in_moodle(student) {
                for (problem, work) in &mut student.submissions {
                    let same = old.submissions.get(problem).filter(|old| old.has_same_files(work));
                    work.time = work.time.or(same.and_then(|old| old.time));
                }
                continue;
            }
            recall_upload(student, old, base, old_batch);
            if student.submissions.values().any(|work| work.is_time_unsure) {
                let (who, path) = (student.name.as_ref().unwrap_or(id), shown(&batch.path));
                let doubt = format!("{who} has other files in {path} than before, but the worksheet has the same time");
                if batch.path.is_file() {
                    bail!(
                        "{doubt}; download the worksheet again, or pass --start-over if you changed the zip yourself"
                    );
                }
                warnings.push(format!("{doubt}; unless you changed them yourself, download the worksheet again"));
            }
        }
    }
    Ok(warnings)
}

/// By their own ids: the students that `base` has from this path, or from a download that none of the `paths` is now.
fn known_students<'a>(
    base: &'a StoredResults,
    path: &PathBuf,
    paths: &[PathBuf],
) -> HashMap<&'a str, (&'a Batch, &'a KeptStudent)> {
    let mut known = HashMap::new();
    for batch in &base.record.batches {
        for (id, student) in &batch.students {
            if batch.path == *path || !paths.contains(&batch.path) && is_in_moodle(student) {
                known.insert(student.own_id(id), (batch, student));
            }
        }
    }
    known
}

fn recall_upload(student: &mut KeptStudent, old: &KeptStudent, base: &StoredResults, old_batch: &Batch) {
    let uploaded = student.submissions.values().find_map(|work| work.time);
    let first_seen = |problem: &String, work: &KeptSubmission| first_seen(old.submissions.get(problem)?, work);
    // New files account for the upload's time, so the others have lain there since they were first seen.
    let has_new_files =
        student.submissions.iter().any(|(id, work)| first_seen(id, work).is_none_or(|time| Some(time) == uploaded));
    let had_this_upload =
        uploaded.is_some() && old.submissions.values().any(|old| old.fault.is_none() && first_time_of(old) == uploaded);

    for (problem, work) in &mut student.submissions {
        let (old_work, seen) = (old.submissions.get(problem), first_seen(problem, work));
        let same = old_work.filter(|old| old.has_same_files(work));
        work.time = match uploaded {
            None => same.and_then(|old| old.time),
            Some(time) => Some(seen.filter(|seen| has_new_files && *seen < time).unwrap_or(time)),
        };
        work.is_time_unsure = match same {
            Some(old) => old.is_time_unsure && old.time == work.time,
            None => {
                had_this_upload
                    && base.record.problem(problem).is_some()
                    && old_work.is_none_or(|it| it.fault.is_none())
            }
        };
        let is_earlier = |old: &&KeptSubmission| match (old.time, work.time) {
            (Some(then), now) if old.has_same_files(work) => !old.is_time_unsure && Some(then) < now,
            (Some(then), now) => old.fault.is_none() && now.is_none_or(|now| then <= now),
            (None, _) => false,
        };
        let history = old_work.into_iter().flat_map(KeptSubmission::attempts).filter(is_earlier);
        work.earlier = history.map(|old| base.open_attempt(old, old_batch)).collect();
    }
    for (problem, old_work) in &old.submissions {
        let was_replaced = old_work.time.is_some_and(|then| uploaded.is_none_or(|now| then < now));
        if was_replaced && !student.submissions.contains_key(problem) {
            let earlier = old_work.earlier.iter().map(|old| base.open_attempt(old, old_batch)).collect();
            let recalled = KeptSubmission { earlier, ..base.open_attempt(old_work, old_batch) };
            student.submissions.insert(problem.clone(), recalled);
        }
    }
}

/// Since when the attempts of `old` have surely had the files of `work`.
fn first_seen(old: &KeptSubmission, work: &KeptSubmission) -> Option<DateTime> {
    old.attempts().rev().take_while(|it| it.has_same_files(work) && !it.is_time_unsure).last()?.time
}

/// The time of the upload that brought these files.
fn first_time_of(work: &KeptSubmission) -> Option<DateTime> {
    first_seen(work, work).or(work.time)
}
