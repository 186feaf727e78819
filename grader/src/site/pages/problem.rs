//! A problem's page, with the editor, and its files.

use std::path::Path;
use std::sync::Arc;

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;

use super::scoreboard::CellView;
use super::widgets::{StandingView, SubmissionTable, verbatim};
use crate::content::{Blob, Source, notebook, paths};
use crate::course::Counts;
use crate::database::StoredSubmission;
use crate::judge::outline;
use crate::language::STEM;
use crate::report::html::{markup, rules};
use crate::report::terminal;
use crate::results::ProblemRecord;
use crate::site::catalog::{Document, OfferedLanguage, Sample, SiteAssignment, SiteProblem};
use crate::site::contest::own_row;
use crate::site::intake::Target;
use crate::site::refusal::Refusal;
use crate::site::sign_in::new_token;
use crate::site::standing::Standing;
use crate::site::submissions::Filter;
use crate::site::uploads::{MAX_INPUT, MAX_SOURCE, MAX_UPLOAD, Upload};
use crate::site::web::{Reply, Visit, download, encode};
use crate::syntax::Family;
use crate::text;

const ATTEMPTS_SHOWN: usize = 8;
const SAMPLE_SHOWN: u64 = 4 << 10;

#[derive(Template)]
#[template(path = "templates/problem.html")]
struct ProblemPage<'a> {
    visit: &'a Visit,
    problem: &'a SiteProblem,
    assignment: Option<&'a Arc<SiteAssignment>>,
    /// Under the assignment's limits.
    record: ProblemRecord,
    /// A time limit that follows from the jury's solutions takes a while to find.
    is_time_known: bool,
    samples: Arc<[Sample]>,
    languages: Vec<&'a OfferedLanguage>,
    /// The language and the text that the editor starts with, unless the browser has a draft.
    start: (String, String),
    standing: Option<Arc<Standing>>,
    /// In a contest, it is shown instead.
    cell: Option<CellView>,
    attempts: SubmissionTable<'a>,
    has_solved: bool,
    request_key: String,
}

#[derive(Template)]
#[template(path = "templates/analysis.html")]
struct AnalysisPage<'a> {
    visit: &'a Visit,
    problem: &'a SiteProblem,
    html: &'a str,
}

pub fn problem(visit: &Visit) -> Reply {
    let (site, catalog, account) = (&visit.site, visit.catalog(), visit.access.account());
    let target @ Target { problem, assignment } =
        visit.access.target(visit.text("problem"), visit.value("assignment"))?;
    let selection = problem.settled(catalog.selection(target.assignment_id()));

    let index = site.submissions.index();
    let own = index.matching(Filter { account: Some(account), problem: Some(problem.id()), ..Filter::default() });
    let rows: Vec<_> = own.rev().take(ATTEMPTS_SHOWN).cloned().collect();
    let standing = assignment
        .and_then(|it| Some(index.standing(catalog, it, it.participant(account)?, it.place_of(problem.id())?)));
    let cell = assignment
        .filter(|_| standing.is_some())
        .and_then(|it| Some(CellView::new(it, &own_row(catalog, it, &index, account)?, it.place_of(problem.id())?)));
    let has_solved = index.has_solved(account, problem.id());
    drop(index);

    let (mut samples, mut start) = Default::default();
    if !visit.is_refresh() {
        // The statement is worth showing without them.
        let warn = |error: &anyhow::Error| terminal::warning(&format!("{error:#}"));
        samples = problem.samples(|| site.plain_judge(catalog)).inspect_err(warn).unwrap_or_default();
        let chosen = visit
            .number("from")
            .ok()
            .and_then(|id| site.submissions.get(id))
            .filter(|it| visit.access.sees_submission(it));
        start = chosen
            .as_ref()
            .or(rows.first())
            .map(|submission| editable(visit, submission))
            .transpose()?
            .unwrap_or_default();
    }
    let counted = standing.as_ref().filter(|_| cell.is_none()).and_then(|standing| Some(standing.counted.as_ref()?.id));
    visit.page(ProblemPage {
        visit,
        problem,
        assignment,
        record: outline(&problem.problem, &selection, &catalog.workspace.languages),
        is_time_known: problem.problem.derived_time.is_none()
            || matches!(problem.facts(&catalog.selection(target.assignment_id())), Some(Ok(_))),
        samples,
        languages: catalog.languages_for(problem),
        start,
        standing,
        cell,
        attempts: SubmissionTable { visit, rows, is_narrow: true, counted },
        has_solved,
        request_key: new_token()?,
    })
}

/// Its language, and its text if it is one file that the editor can hold without changing it.
fn editable(visit: &Visit, submission: &StoredSubmission) -> Result<(String, String), Refusal> {
    let Source { files, language, .. } = visit.site.database.source(submission.id)?;
    let only = files.iter().next().filter(|(name, _)| files.len() == 1 && !notebook::is_notebook(name));
    let text = only.and_then(|(_, blob)| String::from_utf8(text::clean(&blob.bytes().ok()?)).ok());
    Ok((language.unwrap_or_default(), text.unwrap_or_default()))
}

impl ProblemPage<'_> {
    /// For a student who has not chosen one yet.
    fn usual_language(&self) -> &'static str {
        if self.languages.iter().any(|language| language.name == "cpp") { "cpp" } else { "python" }
    }

    fn link(&self, rest: &str) -> String {
        format!("{}/problem/{}{rest}", self.visit.base, encode(self.problem.id()))
    }

    /// What the student should know before they submit now.
    fn timing(&self) -> Option<String> {
        let assignment = self.assignment.filter(|_| !self.visit.access.is_coach())?;
        let (policy, now) = (self.visit.access.policy(assignment), Some(self.visit.access.second()));
        if !policy.accepts(now) {
            return Some(format!(
                "{} is closed. What you submit now is judged, but does not count.",
                assignment.title()
            ));
        }
        let days = Some(policy.days_late(now)).filter(|days| *days > 0)?;
        let cost = policy.penalty_percent(days);
        let cost =
            if cost > 0.0 { format!(", which costs {}% of its score", markup::points(&cost)) } else { String::new() };
        let replaces = if policy.counts == Counts::Last { " It replaces your earlier attempt." } else { "" };
        Some(format!("What you submit now is {} late{cost}.{replaces}", markup::days(&days)))
    }

    /// The student's other assignments in which work on this problem would count now.
    fn other_assignments(&self) -> Vec<&Arc<SiteAssignment>> {
        let access = &self.visit.access;
        let is_other = |it: &&Arc<SiteAssignment>| self.assignment.is_none_or(|own| own.id() != it.id());
        let is_open =
            |it: &&Arc<SiteAssignment>| !access.is_coach() && access.policy(it).accepts(Some(access.second()));
        access.assignments_with(self.problem.id()).filter(is_other).filter(is_open).collect()
    }

    /// Each language that gets another time than the problem's.
    fn time_factors(&self) -> Vec<(&str, f64)> {
        let known = &self.visit.catalog().workspace.languages;
        self.languages.iter().filter_map(|it| Some((it.title.as_str(), known.get(&it.name)?.time_factor?))).collect()
    }

    /// Its name for the editor's script, its keywords and its types.
    fn syntax(&self, language: &OfferedLanguage) -> (String, String, String) {
        let family =
            Family::named(&language.name).or_else(|| Family::named(&language.extensions[0])).unwrap_or(Family::Generic);
        let (keywords, types) = family.words();
        let spaced = |words: &str| Vec::from_iter(words.split_whitespace()).join(" ");
        (format!("{family:?}"), spaced(keywords), spaced(types))
    }

    fn head(&self, data: &Blob) -> String {
        String::from_utf8_lossy(&text::clean(&data.head(SAMPLE_SHOWN).unwrap_or_default())).into_owned()
    }
}

pub fn statement_file(visit: &Visit) -> Reply {
    match visit.access.problem(visit.text("problem")).and_then(|problem| problem.statement()) {
        Some(Document::File(path)) => document_file(path),
        _ => Err(Refusal::not_found()),
    }
}

pub fn analysis(visit: &Visit) -> Reply {
    let problem = visit.access.problem(visit.text("problem")).ok_or_else(Refusal::not_found)?;
    let has_solved = visit.site.submissions.index().has_solved(visit.access.account(), problem.id());
    match problem.analysis().filter(|_| visit.access.sees_analysis(problem.id(), has_solved)) {
        Some(Document::Html(html)) => visit.page(AnalysisPage { visit, problem, html }),
        Some(Document::File(path)) => document_file(path),
        None => Err(Refusal::not_found()),
    }
}

/// A browser shows a PDF in a viewer of its own. Any other file may hold a script, and is only saved.
fn document_file(path: &Path) -> Reply {
    let (name, bytes) = (path.file_name().unwrap_or_default().to_string_lossy(), Blob::from_file(path)?.bytes()?);
    if paths::has_extension(&name, &["pdf"]) {
        let headers =
            [(header::CONTENT_TYPE, "application/pdf"), (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")];
        return Ok((headers, bytes).into_response());
    }
    download(&name, "application/octet-stream", bytes)
}

pub fn sample_file(visit: &Visit) -> Reply {
    let problem = visit.access.problem(visit.text("problem")).ok_or_else(Refusal::not_found)?;
    let samples = problem.samples(|| visit.site.plain_judge(visit.catalog()))?;
    let number: usize = visit.number("number")?;
    let sample = samples.get(number.wrapping_sub(1)).ok_or_else(Refusal::not_found)?;
    let (data, extension) = match (visit.text("part"), &sample.answer) {
        ("input", _) => (&sample.input, "in"),
        ("answer", Some(answer)) => (answer, "ans"),
        _ => return Err(Refusal::not_found()),
    };
    download(&format!("{}.{extension}", paths::stem(&sample.name)), "application/octet-stream", data.bytes()?)
}

/// What the editor's form holds: the chosen files, or else the text.
pub(super) fn read_form(visit: &Visit) -> Result<(Target<'_>, Source), Refusal> {
    let (catalog, mut uploads) = (visit.catalog(), visit.body.uploads.clone());
    let target = visit.access.target(visit.text("problem"), visit.value("assignment"))?;
    let mut language = catalog.language(visit.text("language"));
    if uploads.is_empty() {
        let extension = language.map_or("txt", |language| &language.extensions[0]);
        let text = visit.value("source").filter(|text| !text.trim().is_empty()).unwrap_or_default();
        uploads.push(Upload { name: format!("{STEM}.{extension}"), bytes: text.replace("\r\n", "\n").into_bytes() });
    }
    // The list of languages belongs to the editor, so a file's own name has the last word.
    language.take_if(|language| {
        let is_own = |upload: &Upload| language.extensions.contains(&paths::extension(&upload.name));
        !uploads.iter().any(is_own)
            && uploads.iter().any(|upload| {
                paths::has_extension(&upload.name, &["zip"])
                    || catalog.workspace.languages.of_file(&upload.name).is_some()
            })
    });
    let source = catalog.source_of(
        &visit.site.backend.cache,
        target.problem,
        language.map_or("", |language| &language.name),
        None,
        uploads,
    )?;
    Ok((target, source))
}
