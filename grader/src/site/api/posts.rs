//! Submitting through the API: as DOMjudge's client does, or as CLICS describes it.

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::objects::ContestView;
use super::values::api_id;
use super::{reply, view_of};
use crate::site::catalog::label;
use crate::site::refusal::Refusal;
use crate::site::uploads::Upload;
use crate::site::web::{Reply, Visit};

#[derive(Deserialize)]
struct PostedSubmission {
    problem_id: String,
    language_id: String,
    team_id: Option<String>,
    entry_point: Option<String>,
    files: Vec<PostedZip>,
    id: Option<String>,
    time: Option<String>,
}

#[derive(Deserialize)]
struct PostedZip {
    data: String,
}

pub fn post(visit: &Visit) -> Reply {
    let view = view_of(visit)?;
    match visit.text("endpoint") {
        "submissions" => submit(visit, view),
        _ => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Nothing can be posted here.")),
    }
}

fn submit(visit: &Visit, view: ContestView) -> Reply {
    let (catalog, assignment) = (visit.catalog(), view.assignment);
    if visit.access.is_coach() {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "The coach is no team. Submit on a problem's page, or as a student.",
        ));
    }
    if !visit.access.sees_problems_of(assignment) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "The contest has not started."));
    }
    let (posted, uploads) = match &visit.body.json {
        Some(json) => from_json(visit, json)?,
        None => from_form(visit),
    };
    let by_id = assignment.problems.iter().find(|problem| api_id(&problem.id) == posted.problem_id);
    let by_label =
        || assignment.problems.iter().enumerate().find(|(at, _)| label(*at).eq_ignore_ascii_case(&posted.problem_id));
    let unknown = || Refusal::bad_request(format!("The contest has no problem {:?}.", posted.problem_id));
    let problem = by_id.or_else(|| Some(by_label()?.1)).ok_or_else(unknown)?;

    let target = visit.access.target(&problem.id, Some(assignment.id()))?;
    let language = catalog.languages.iter().map(|it| &it.name).find(|name| api_id(name) == posted.language_id);
    let source = catalog.source_of(
        &visit.site.backend.cache,
        target.problem,
        language.unwrap_or(&posted.language_id),
        posted.entry_point.as_deref(),
        uploads,
    )?;
    let submission = visit.site.submit(&visit.access, &target, &source, visit.header("idempotency-key"))?;
    let place = format!("{}/api/contests/{}/submissions/{}", visit.base, api_id(assignment.id()), submission.id);
    // DOMjudge answers 200, and its clients expect that.
    Ok(([(header::LOCATION, place)], reply(&view.submission(&submission))?).into_response())
}

/// The first file is the one to start from, unless another is named.
fn from_form(visit: &Visit) -> (PostedSubmission, Vec<Upload>) {
    let field = |name: &str| visit.filled(name).or(visit.filled(&format!("{name}_id"))).unwrap_or_default().to_owned();
    let uploads = visit.body.uploads.clone();
    let named = uploads.iter().find(|upload| upload.name == visit.text("entry_point"));
    let entry_point = named.or(uploads.first()).map(|upload| upload.name.clone());
    let (team_id, files, id, time) = Default::default();
    (
        PostedSubmission {
            problem_id: field("problem"),
            language_id: field("language"),
            entry_point,
            team_id,
            files,
            id,
            time,
        },
        uploads,
    )
}

fn from_json(visit: &Visit, json: &[u8]) -> Result<(PostedSubmission, Vec<Upload>), Refusal> {
    let posted: PostedSubmission = serde_json::from_slice(json)
        .map_err(|error| Refusal::bad_request(format!("This is no submission: {error}.")))?;
    let is_others = posted.team_id.as_ref().is_some_and(|team| *team != api_id(visit.access.account()));
    if is_others || posted.id.is_some() || posted.time.is_some() {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "The server sets a submission's team, id and time."));
    }
    let bytes = match posted.files.as_slice() {
        [only] => BASE64_STANDARD.decode(only.data.split_whitespace().collect::<String>()).ok(),
        _ => None,
    };
    let bytes = bytes.ok_or_else(|| Refusal::bad_request("`files` must be one zip, with its `data` in Base64."))?;
    Ok((posted, vec![Upload { name: "files.zip".to_owned(), bytes }]))
}
