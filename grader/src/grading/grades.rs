//! Puts a class's grades into its results, and warns of what the coach should know about them.

use std::collections::HashMap;

use super::uploads::is_from_moodle;
use crate::class::{Class, Lms, Student, StudentSubmission, read_upload_path};
use crate::content::Digest;
use crate::course::{
    Adjustments, AppliedAdjustment, Assignment, ClassAttempts, Grade, GradedProblem, KeptAttempt, Mark,
    StudentAttempts, StudentRules, show_moment,
};
use crate::judge::PreparedProblem;
use crate::report::folder::FolderRecord;
use crate::results::{RefusedAttempt, Results, StudentRecord, SubmissionResult};
use crate::units::{count, decimal};

/// When each attempt was made. None has a score yet.
pub fn attempts_of(class: &Class, problems: &[PreparedProblem]) -> ClassAttempts {
    let mut attempts = ClassAttempts::default();
    for PreparedProblem { problem, record, .. } in problems {
        let (id, topics) = (record.id.clone(), problem.topics.clone());
        attempts.problems.push(GradedProblem { id, max_score: record.max_score, topics });
    }
    for student in &class.students {
        let times = |problem: &GradedProblem| student.attempts(&problem.id).map(KeptAttempt::unjudged).collect();
        let own = attempts.problems.iter().map(times).collect();
        attempts.students.push(StudentAttempts { student: student_record(student), attempts: own });
    }
    attempts
}

fn student_record(student: &Student) -> StudentRecord {
    let moodle_id = |work: &StudentSubmission| match read_upload_path(&work.file)? {
        // The default team has no number.
        (Lms::Moodle, upload) => upload.name.and(Some(upload.id)),
        _ => None,
    };
    let mut attempts = student.submissions.values().flat_map(StudentSubmission::attempts);
    StudentRecord {
        id: student.id.clone(),
        name: student.name.clone(),
        email: student.email.clone().or(student.id.contains('@').then(|| student.id.clone())),
        download_id: student.download_id.clone(),
        moodle_id: attempts.find_map(moodle_id),
        members: student.members.clone(),
        ..StudentRecord::default()
    }
}

/// Gives each result its final score.
pub fn show_grades(results: &mut Results, class: &Class, attempts: &mut ClassAttempts, rules: &[StudentRules]) {
    let mut results = results.results.iter_mut();
    for ((student, own), rules) in class.students.iter().zip(&mut attempts.students).zip(rules) {
        for (problem, (scores, result)) in own.attempts.iter_mut().zip(&mut results).enumerate() {
            // An earlier run's score may have taken the place of a JE.
            if let Some(counted) = rules.grade(problem, scores, result.max_score).attempt {
                scores[counted].score = result.score;
            }
            let (grade, all) = (rules.grade(problem, scores, result.max_score), student.attempts(&result.problem));
            let all: Vec<_> = all.collect();
            show_grade(result, grade, &all, rules, rules.comment(Some(problem)));
        }
    }
}

/// Shows in a result which attempts it stands for, and how its final score came about.
fn show_grade(
    result: &mut SubmissionResult,
    grade: Grade,
    attempts: &[&StudentSubmission],
    rules: &StudentRules,
    comment: String,
) {
    let time_of = |work: &StudentSubmission| rules.time_of(&KeptAttempt::unjudged(work));
    let shown = |time| show_moment(time, &rules.policy.time_zone);
    let counted = grade.attempt.map(|at| attempts[at]);
    (result.earlier_attempts, result.too_late) = (Vec::new(), Vec::new());
    for (_, work) in attempts.iter().enumerate().filter(|(at, _)| Some(*at) != grade.attempt) {
        match time_of(work).filter(|time| !rules.policy.accepts(Some(*time))) {
            Some(time) => result.too_late.push(RefusedAttempt { file: work.file.clone(), submitted: shown(time) }),
            None => result.earlier_attempts.push(work.file.clone()),
        }
    }
    result.file = counted.map(|work| work.file.clone());
    result.submitted = counted.and_then(time_of).map(shown);
    result.late = grade.days_late > 0 || counted.is_some_and(|work| work.late);
    (result.days_late, result.penalty, result.adjustment) = (grade.days_late, grade.penalty, grade.adjustment);
    (result.final_score, result.comment) = (grade.final_score, comment);
}

/// Records the assignment, and whatever is known of a student beyond their id and name.
pub fn describe_class(
    results: &mut Results,
    class: &ClassAttempts,
    rules: &[StudentRules],
    assignment: Option<&Assignment>,
) {
    results.assignment = assignment.map(Assignment::record);
    let usual_due = assignment.and_then(|assignment| assignment.policy.due.or(assignment.policy.end));
    for (StudentAttempts { student, .. }, rules) in class.students.iter().zip(rules) {
        let extension = rules.extended_until().filter(|due| Some(*due) != usual_due);
        let extension = extension.map(|due| show_moment(due, &rules.policy.time_zone));
        let record = StudentRecord { extension, comment: rules.comment(None), ..student.clone() };
        if record != (StudentRecord { id: student.id.clone(), name: student.name.clone(), ..StudentRecord::default() })
        {
            results.students.push(record);
        }
    }
}

/// Says how much work no deadline can apply to.
pub fn unknown_times(results: &Results) -> Option<String> {
    results.assignment.as_ref().filter(|assignment| assignment.due.is_some() || assignment.end.is_some())?;
    let timeless: Vec<_> = results.results.iter().filter(|it| it.file.is_some() && it.submitted.is_none()).collect();
    let example = timeless.first()?.file_or_student();
    let cure = if is_from_moodle(example) {
        "give Moodle's worksheet, which has the times, as `gradebook`"
    } else {
        "a folder such as 2027-01-16-09-30-00 around the work gives it one"
    };
    let many = count(timeless.len(), "submission");
    let mut line = format!("no time is known for {many}, such as {example}, so no deadline applies; {cure}");
    if let marked @ 1.. = timeless.iter().filter(|result| result.late).count() {
        line += &format!(". Canvas marks {marked} as late, without a time; an adjustment can take points off");
    }
    Some(line)
}

/// Remembers the work that each adjustment was made for, and names those that need another look.
///
/// A new adjustment is for the work that the `earlier` results showed, since those are what the coach has seen.
pub fn track_adjustments(
    record: &mut FolderRecord,
    earlier: Option<&FolderRecord>,
    class: &ClassAttempts,
    rules: &[StudentRules],
    file: &Adjustments,
) -> Vec<String> {
    let known: HashMap<_, _> =
        earlier.iter().flat_map(|old| &old.applied).map(|old| ((&old.student, old.problem.as_ref()), old)).collect();
    let (mut applied, mut warnings) = (Vec::new(), Vec::new());
    for (StudentAttempts { student, attempts }, rules) in class.students.iter().zip(rules) {
        for (&at, adjustment) in &rules.adjustments {
            let problem = at.map(|at| &class.problems[at]);
            let work_in = |record: &FolderRecord| {
                let ids = class.problems.iter().map(|it| &it.id).filter(|id| problem.is_none_or(|it| it.id == **id));
                let latest = |id: &String| record.batches.iter().rev().find_map(|it| it.get((&student.id, id)))?.hash();
                Digest::of(&Vec::from_iter(ids.filter_map(latest)))
            };
            let (id, mark, comment) = (problem.map(|it| &it.id), adjustment.mark, adjustment.comment.clone());
            let same = known.get(&(&student.id, id)).filter(|old| old.mark == mark && old.comment == comment);
            let work = same.map_or_else(|| work_in(earlier.unwrap_or(record)), |old| old.work);
            let mut warn = |text: String| {
                let whose = id.map_or(student.id.clone(), |id| format!("{}, {id}", student.id));
                warnings.push(format!("{}, line {} ({whose}): {text}", file.path.display(), adjustment.line));
            };
            if work != work_in(record) {
                warn("the submission has changed since this adjustment, which still applies; edit or remove it".into());
            }
            if let (None, Some(at), Some(Mark::Set(score))) = (same, at, mark) {
                let max_score = class.problems[at].max_score;
                let (grade, points) = (rules.grade(at, &attempts[at], max_score), decimal(score, 2));
                if score > max_score {
                    warn(format!("{points} is over the problem's {} points", decimal(max_score, 2)));
                } else if grade.adjustment.is_some_and(|change| change < 0.0) && score > 0.0 {
                    warn(format!(
                        "it lowers the score to {points}; if a spreadsheet dropped a +, write `plus {points}`"
                    ));
                }
            }
            applied.push(AppliedAdjustment { student: student.id.clone(), problem: id.cloned(), mark, comment, work });
        }
    }
    record.applied = applied;
    warnings
}
