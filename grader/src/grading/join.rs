//! Makes one class of a record's batches.

use std::collections::{BTreeMap, HashSet};

use jiff::tz::TimeZone;

use super::settings::shown;
use super::uploads::is_from_moodle;
use crate::class::{self, Class, Identity, Person, ProblemChoice, Roster, Student, StudentSubmission};
use crate::content::Source;
use crate::course::{KeptAttempt, order_by_time};
use crate::report::folder::{Batch, FolderRecord, KeptSubmission};

/// Gives `class` its students, each with their attempts at each of these problems.
pub fn join(class: &mut Class, record: &FolderRecord, problems: &[String], roster: Option<&Roster>, zone: &TimeZone) {
    let file_notes = std::mem::take(&mut class.notes);
    let mut students = BTreeMap::<&str, Student>::new();
    for batch in &record.batches {
        // An absentee of a version 1 folder has the roster's id, and comes back under a download's number.
        let names: HashSet<_> = batch.students.values().filter_map(|student| student.name.as_ref()).collect();
        students.retain(|id, student| {
            let is_back = student.name.as_ref().is_some_and(|name| names.contains(name));
            !is_back || !student.submissions.is_empty() || batch.students.contains_key(*id)
        });
        class.notes.extend(possible_doubles(batch, &students));
        for (id, kept) in &batch.students {
            let student = students.entry(id).or_insert_with(|| Student { id: id.clone(), ..Student::default() });
            student.name = student.name.take().or(kept.name.clone());
            student.download_id = student.download_id.take().or(kept.download_id.clone());
            student.email = student.email.take().or(kept.email.clone());
            for (problem, kept) in kept.submissions.iter().filter(|(problem, _)| problems.contains(problem)) {
                let earlier = student.submissions.remove(problem).map(StudentSubmission::into_attempts);
                let mut attempts = earlier.unwrap_or_default();
                for mut attempt in kept.attempts().map(|kept| attempt_of(kept, batch, record)) {
                    // Another copy of the same work is no new attempt, unless it was sent at another time.
                    // The worksheet's time goes only to the last of several downloads.
                    let is_copy = |last: &mut StudentSubmission| {
                        let lacks_time =
                            last.time.is_none() && is_from_moodle(&last.file) && is_from_moodle(&attempt.file);
                        last.source == attempt.source
                            && last.stamp.or(attempt.stamp).is_none()
                            && (attempt.time.is_none() || attempt.time == last.time || lacks_time)
                    };
                    let copied_time = attempts.pop_if(is_copy).and_then(|last| last.time);
                    attempt.time = attempt.time.or(copied_time);
                    attempts.push(attempt);
                }
                order_by_time(&mut attempts, zone, KeptAttempt::unjudged);
                let latest = attempts.pop().expect("a submission is an attempt");
                student.submissions.insert(problem.clone(), StudentSubmission { earlier_attempts: attempts, ..latest });
            }
        }
    }
    class.students = students.into_values().collect();
    // A roster is applied to the whole, since whoever is absent from one batch may be in another.
    let choice = if record.problems_are_certain { ProblemChoice::Named } else { ProblemChoice::Submitted };
    class::complete(class, roster, choice, file_notes);
}

fn attempt_of(kept: &KeptSubmission, batch: &Batch, record: &FolderRecord) -> StudentSubmission {
    let file = match batch.path.file_name().filter(|_| batch.path != record.class && !batch.is_site) {
        Some(folder) => format!("{}/{}", folder.display(), kept.file),
        None => kept.file.clone(),
    };
    let source = match &kept.fault {
        Some(fault) => Err(fault.clone()),
        None => Ok(Source { encoding: batch.layout.encoding.clone(), ..kept.source() }),
    };
    StudentSubmission {
        file,
        source,
        late: kept.late,
        time: kept.time,
        stamp: kept.stamp,
        earlier_attempts: Vec::new(),
    }
}

/// Only equal ids are one student. This names the newcomers who resemble somebody, as `S07` does `s07`.
fn possible_doubles(batch: &Batch, known: &BTreeMap<&str, Student>) -> Vec<String> {
    let others = known.values().filter(|student| !batch.students.contains_key(&student.id));
    let others: Vec<_> = others.map(|student| (student.id.as_str(), student.name.as_deref())).collect();
    if others.is_empty() {
        return Vec::new();
    }
    let mut newcomers = Vec::new();
    for (id, student) in batch.students.iter().filter(|(id, _)| !known.contains_key(id.as_str())) {
        newcomers.push(Person { ids: vec![id], names: vec![student.name.as_ref().unwrap_or(id).clone()] });
    }
    let mut notes = Vec::new();
    for (newcomer, found) in newcomers.iter().zip(class::identify(&newcomers, &others)) {
        if let Identity::Student(at) = found {
            let (new, old, path) = (newcomer.ids[0], others[at].0, shown(&batch.path));
            notes.push(format!(
                "{new} in {path} is graded apart from {old}; if they are one student, give both that id"
            ));
        }
    }
    notes
}

/// Where nobody named the problems, one that only some students handed in may be a leftover of another homework.
/// This then says how many handed in each.
pub fn doubt_about_problems(class: &Class) -> Option<String> {
    let students = class.students.iter().filter(|student| !student.submissions.is_empty()).count();
    if class.inferred_problems.values().all(|count| *count == students) {
        return None;
    }
    let shares = class.inferred_problems.iter().map(|(id, count)| format!("{id} ({count} of {students} students)"));
    Some(shares.collect::<Vec<_>>().join(", "))
}
