//! Submitting, and one submission's page.

use std::io::{Cursor, Write};
use std::sync::Arc;

use askama::Template;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::coach::work::AdjustmentForm;
use super::marks::{self, LineMark};
use super::problem::read_form;
use super::widgets::ProgressView;
use crate::content::{Digest, Source, notebook, paths};
use crate::database::{StoredResult, StoredSubmission};
use crate::explain::Pictures;
use crate::report::html::listing::{self, SourceListing};
use crate::report::html::markup;
use crate::report::html::privacy::{self, Visible};
use crate::report::html::submission::{Purpose, SubmissionView};
use crate::results::{ProblemRecord, SubmissionResult, Verdict};
use crate::site::access::Help;
use crate::site::catalog::SiteAssignment;
use crate::site::queue::Progress;
use crate::site::refusal::Refusal;
use crate::site::submissions::Filter;
use crate::site::web::{Reply, Visit, download, encode};

#[derive(Template)]
#[template(path = "templates/submission.html")]
struct SubmissionPage<'a> {
    visit: &'a Visit,
    submission: &'a StoredSubmission,
    assignment: Option<&'a Arc<SiteAssignment>>,
    /// There is none while it is being judged.
    shown: Option<ShownResult>,
    progress: Progress,
    listings: Vec<SourceListing>,
    is_being_explained: bool,
    is_counted: bool,
    /// The same student's attempt before it.
    previous: Option<i64>,
    adjustment: Option<AdjustmentForm<'a>>,
}

/// As much of a result as the viewer may see.
pub(super) struct ShownResult {
    pub html: String,
    pub marks: Vec<LineMark>,
}

pub fn submit(visit: &Visit) -> Reply {
    let (target, source) = read_form(visit)?;
    let submission = visit.site.submit(&visit.access, &target, &source, visit.filled("key"))?;
    visit.redirect(&format!("/submission/{}", submission.id))
}

pub(super) fn visible(visit: &Visit, field: &str) -> Result<StoredSubmission, Refusal> {
    let submission = visit.site.submissions.get(visit.number(field)?);
    submission.filter(|submission| visit.access.sees_submission(submission)).ok_or_else(Refusal::not_found)
}

pub fn submission(visit: &Visit) -> Reply {
    let (site, catalog, submission) = (&visit.site, visit.catalog(), &visible(visit, "submission")?);
    let assignment = submission.assignment.as_deref().and_then(|id| visit.access.assignment(id));
    let graded_in =
        assignment.and_then(|it| Some((it, it.participant(&submission.account)?, it.place_of(&submission.problem)?)));

    let index = site.submissions.index();
    let earlier = Filter {
        account: Some(&submission.account),
        problem: Some(&submission.problem),
        before: Some(submission.id),
        assignment: None,
    };
    let previous = index.matching(earlier).next_back().map(|previous| previous.id);
    let standing = graded_in.map(|(assignment, student, place)| index.standing(catalog, assignment, student, place));
    let standing =
        standing.filter(|standing| standing.counted.as_ref().is_some_and(|counted| counted.id == submission.id));
    drop(index);

    let source = site.database.source(submission.id)?;
    let stored =
        submission.judgement.as_ref().map(|judgement| site.database.result(judgement.id)).transpose()?.flatten();
    let (mut shown, mut is_being_explained) = (None, false);
    if let Some(StoredResult { mut result, problem, is_explained }) = stored {
        result.final_score = result.score;
        if let Some((standing, (_, student, place))) = standing.as_ref().zip(graded_in) {
            let grade = standing.grade;
            (result.days_late, result.penalty, result.adjustment) = (grade.days_late, grade.penalty, grade.adjustment);
            (result.final_score, result.comment) = (grade.final_score, student.rules.comment(Some(place)));
        }
        let help = visit.access.help(&submission.problem, submission.assignment.as_deref());
        is_being_explained = !is_explained && help == Help::Explanations && result.verdict.is_failure();
        if is_being_explained {
            site.ask_for_explanation(visit.access.account(), submission.id);
        }
        let pictures = stored_pictures(visit, &result, &problem)?;
        shown = Some(ShownResult::new(visit, result, &problem, &source, &pictures, Purpose::Student, help)?);
    }
    visit.page(SubmissionPage {
        visit,
        submission,
        assignment,
        listings: if shown.is_none() { listing::of_source(&source, None) } else { Vec::new() },
        shown,
        progress: site.queue.progress(submission.id).unwrap_or_default(),
        is_being_explained,
        is_counted: standing.is_some(),
        previous,
        adjustment: graded_in
            .filter(|_| visit.access.is_coach())
            .map(|(it, student, place)| AdjustmentForm::new(visit, it, student, Some(place))),
    })
}

fn stored_pictures(visit: &Visit, result: &SubmissionResult, problem: &ProblemRecord) -> Result<Pictures, Refusal> {
    let failed = result.tests.iter().zip(&problem.tests).filter(|(test, _)| test.failure.is_some());
    let smallest = result.counterexample.iter().map(|found| Digest::of_bytes(found.input.as_bytes()));
    let mut pictures = Pictures::new();
    for input in failed.map(|(_, test)| test.input_hash).chain(smallest) {
        pictures.extend(visit.site.database.picture(&problem.id, input)?.map(|svg| (input, svg)));
    }
    Ok(pictures)
}

impl ShownResult {
    /// A student's is drawn from what the student pages' own rules let through, and from nothing else.
    pub fn new(
        visit: &Visit,
        mut result: SubmissionResult,
        problem: &ProblemRecord,
        source: &Source,
        pictures: &Pictures,
        purpose: Purpose,
        help: Help,
    ) -> Result<Self, Refusal> {
        match help {
            Help::Verdicts => privacy::withhold_explanations(&mut result),
            Help::Diffs => (result.diagnosis, result.counterexample) = (None, None),
            Help::Explanations => {}
        }
        let listings = &listing::of_source(source, result.diagnosis.as_ref());
        let (Visible { result, pictures }, purpose) = match purpose {
            Purpose::Student if visit.access.is_coach() => {
                (Visible { result, pictures: pictures.clone() }, Purpose::Coach)
            }
            _ if visit.access.is_coach() => (Visible { result, pictures: pictures.clone() }, purpose),
            _ => (
                privacy::for_student(&result, problem, listings, pictures, visit.access.feedback(&problem.id)),
                purpose,
            ),
        };
        let html = SubmissionView { result: &result, problem, listings, pictures: &pictures, purpose }.render()?;
        Ok(Self { html, marks: marks::of_result(&result, source) })
    }
}

impl SubmissionPage<'_> {
    /// Whether it counts, in words.
    fn timing(&self) -> String {
        let graded =
            self.assignment.and_then(|it| Some((it.title(), &it.participant(&self.submission.account)?.rules.policy)));
        let Some((title, policy)) = graded else { return "It is practice, and counts for no assignment.".to_owned() };
        let sent = jiff::Timestamp::from_second(self.submission.sent.as_second()).ok();
        let is_judged = self.submission.judgement.as_ref().is_some_and(|it| it.verdict != Verdict::JudgeError);
        let counts = match (self.is_counted, is_judged) {
            _ if self.assignment.is_some_and(|it| it.settings.contest.is_some()) => "",
            (true, true) => " It is the attempt that counts.",
            (false, true) => " Another attempt counts in its place.",
            (_, false) => "",
        };
        let contest = self.assignment.and_then(|it| it.settings.contest);
        match policy.days_late(sent) {
            _ if contest.is_some_and(|it| self.submission.sent < it.start) => {
                format!("It came before the start of {title}, so it is not on the scoreboard.")
            }
            _ if !policy.accepts(sent) => format!("It came after the end of {title}, so it does not count."),
            0 => format!("It came in time for {title}.{counts}"),
            days => format!("It came {} late for {title}.{counts}", markup::days(&days)),
        }
    }
}

/// DOMjudge's `submit` prints this address.
pub fn from_client(visit: &Visit) -> Reply {
    visit.redirect(&format!("/submission/{}", visible(visit, "submission")?.id))
}

/// The bytes as they were sent: one file as it is, and several in a zip.
pub fn files(visit: &Visit) -> Reply {
    let submission = visible(visit, "submission")?;
    let source = visit.site.database.source(submission.id)?;
    match Vec::from_iter(&source.files)[..] {
        [(name, only)] => download(&saved_name(paths::base_name(name)), "application/octet-stream", only.bytes()?),
        _ => download(&format!("{}.zip", submission.id), "application/zip", zip_of(&source)?),
    }
}

/// Of a notebook only the script is kept.
fn saved_name(name: &str) -> String {
    if notebook::is_notebook(name) { format!("{name}.py") } else { name.to_owned() }
}

pub fn zip_of(source: &Source) -> anyhow::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, blob) in &source.files {
        zip.start_file(saved_name(name), SimpleFileOptions::default())?;
        zip.write_all(&blob.bytes()?)?;
    }
    Ok(zip.finish()?.into_inner())
}
