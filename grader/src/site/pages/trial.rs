//! Running a program on the samples or on the student's own input.

use std::sync::Arc;

use askama::Template;
use axum::http::StatusCode;

use super::marks;
use super::problem::read_form;
use super::submission::ShownResult;
use super::widgets::ProgressView;
use crate::content::Blob;
use crate::judge::InputRun;
use crate::report::html::markup;
use crate::report::html::submission::Purpose;
use crate::results::Verdict;
use crate::site::queue::{Progress, Trial, TrialResult};
use crate::site::refusal::Refusal;
use crate::site::uploads::MAX_INPUT;
use crate::site::web::{Reply, Visit, encode};
use crate::units::{Size, show_time};

#[derive(Template)]
#[template(path = "templates/trial.html")]
struct TrialPage<'a> {
    visit: &'a Visit,
    trial: &'a Trial,
    progress: Progress,
    result: Option<&'a TrialResult>,
    shown: Option<ShownResult>,
}

#[derive(Template)]
#[template(path = "templates/input_run.html")]
struct InputRunView<'a> {
    run: &'a InputRun,
}

pub fn start(visit: &Visit) -> Reply {
    let (target, source) = read_form(visit)?;
    let input = (visit.text("on") == "input").then(|| visit.value("input").unwrap_or_default().replace("\r\n", "\n"));
    if input.as_ref().is_some_and(|input| input.len() as u64 > MAX_INPUT.0) {
        return Err(Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("An input may have {MAX_INPUT}, and this has more."),
        ));
    }
    if target.problem.is_output_only() || input.is_none() && !target.problem.has_samples() {
        return Err(Refusal::bad_request("This problem has no samples to run on."));
    }
    // Nobody ends the last line in a text field, and every test does.
    let input = input.map(|input| if input.is_empty() || input.ends_with('\n') { input } else { input + "\n" });
    visit.site.start_trial(&visit.access, &target, source, input.map(|input| Blob::from_bytes(input.into_bytes())))?;
    visit.redirect(&format!("/run?problem={}", encode(target.problem.id())))
}

pub fn trial(visit: &Visit) -> Reply {
    let is_wanted =
        |trial: &Arc<Trial>| trial.problem == visit.text("problem") && visit.access.problem(&trial.problem).is_some();
    let gone = || Refusal::new(StatusCode::NOT_FOUND, "This run is no longer kept. Run the program again.");
    let trial = visit.site.trial_of(visit.access.account()).filter(is_wanted).ok_or_else(gone)?;
    let result = trial.result.lock().clone();
    let shown = match result.as_deref() {
        Some(TrialResult::Samples { result, problem, pictures, .. }) => {
            let help = visit.access.help(&trial.problem, trial.assignment.as_deref());
            Some(ShownResult::new(visit, (**result).clone(), problem, &trial.source, pictures, Purpose::Trial, help)?)
        }
        Some(TrialResult::Input { run, .. }) => {
            let marks = run.failure.as_ref().map(|(_, message)| marks::of_message(message, &trial.source));
            Some(ShownResult { html: InputRunView { run }.render()?, marks: marks.unwrap_or_default() })
        }
        Some(TrialResult::Failed(_)) | None => None,
    };
    let progress = trial.progress.lock().clone();
    visit.page(TrialPage { visit, trial: &trial, progress, result: result.as_deref(), shown })
}
