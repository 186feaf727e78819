//! The sheets of one class: a line for each student, or for each submission.

use std::path::PathBuf;

use anyhow::Result;

use super::table::{Sheet, number, optional, text, to_csv, to_xlsx};
use super::{StudentScores, student_scores, total};
use crate::report::wording::breakdown;
use crate::results::{Results, SubmissionResult, Verdict};

pub fn csv(results: &Results) -> Result<Vec<u8>> {
    to_csv(&scores(results))
}

pub fn xlsx(results: &Results) -> Result<Vec<u8>> {
    let title = results.assignment.as_ref().map_or("", |assignment| &assignment.title);
    to_xlsx(title, &[("Scores", scores(results)), ("Submissions", submissions(results))])
}

/// `page` gives the path of a student's page, which a mail merge attaches.
pub fn mail_merge(results: &Results, page: impl Fn(&str) -> PathBuf) -> Result<Vec<u8>> {
    let mut sheet = vec![["email", "name", "score", "page", "out of", "student", "comment"].map(text).into()];
    let max_total = results.problems.iter().map(|problem| problem.max_score).sum();
    for StudentScores { id, name, record, work } in student_scores(results) {
        sheet.push(vec![
            optional(record.map_or(&None, |record| &record.email)),
            text(name.unwrap_or(id)),
            number(total(work.iter().copied())),
            text(&page(id).to_string_lossy()),
            number(Some(max_total)),
            text(id),
            text(record.map_or("", |record| &record.comment)),
        ]);
    }
    to_csv(&sheet)
}

fn scores(results: &Results) -> Sheet {
    let problems = results.problems.iter().map(|problem| problem.id.as_str());
    let mut sheet = vec![["student", "name"].into_iter().chain(problems).chain(["total", "notes"]).map(text).collect()];
    for StudentScores { id, name, record, work } in student_scores(results) {
        let mut line = vec![text(id), text(name.unwrap_or_default())];
        line.extend(work.iter().map(|result| number(result.final_score)));
        let mut notes: Vec<_> = work.iter().copied().flat_map(notes).collect();
        notes.extend(record.map(|record| record.comment.clone()).filter(|comment| !comment.is_empty()));
        line.extend([number(total(work.iter().copied())), text(&notes.join(", "))]);
        sheet.push(line);
    }
    sheet
}

fn notes(result: &SubmissionResult) -> Vec<String> {
    let mut notes = Vec::from_iter((result.verdict == Verdict::JudgeError).then(|| "JE".to_owned()));
    notes.extend((result.late && result.penalty == 0.0).then(|| "late".to_owned()));
    notes.push(breakdown(result));
    notes.extend(result.too_late.last().map(|attempt| format!("the work of {} came too late", attempt.submitted)));
    notes.push(result.comment.clone());
    notes.into_iter().filter(|note| !note.is_empty()).map(|note| format!("{}: {note}", result.problem)).collect()
}

fn submissions(results: &Results) -> Sheet {
    let heading = "student,name,problem,verdict,score,out of,first failing test,language,file,\
                   judged score,penalty,adjustment,submitted,comment";
    let line = |result: &SubmissionResult| {
        vec![
            text(&result.student),
            optional(&result.name),
            text(&result.problem),
            text(result.verdict.code()),
            number(result.final_score),
            number(Some(result.max_score)),
            text(result.first_failure().map_or("", |test| &test.name)),
            optional(&result.language),
            optional(&result.file),
            number(result.score),
            number(result.score.map(|_| result.penalty)),
            number(result.adjustment),
            optional(&result.submitted),
            text(&result.comment),
        ]
    };
    [heading.split(',').map(text).collect()].into_iter().chain(results.results.iter().map(line)).collect()
}
