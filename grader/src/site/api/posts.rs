//! What the API takes: submissions, as DOMjudge's client sends them or as CLICS describes them, clarifications, and a thaw.

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::objects::ContestView;
use super::values::api_id;
use super::{reply, view_of};
use crate::site::catalog::label;
use crate::site::contest::{MessageDraft, ThawAction};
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PostedClarification {
    text: String,
    problem_id: Option<String>,
    reply_to_id: Option<String>,
    from_team_id: Option<String>,
    to_team_ids: Option<Vec<String>>,
    to_group_ids: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct PostedThaw {
    id: String,
    scoreboard_thaw_time: jiff::Timestamp,
}

pub fn post(visit: &Visit) -> Reply {
    let view = view_of(visit)?;
    match visit.text("endpoint") {
        "submissions" => submit(visit, view),
        "clarifications" if view.board().is_some() => clarify(visit, &view),
        _ => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Nothing can be posted here.")),
    }
}

fn json_of<T: DeserializeOwned>(visit: &Visit, what: &str) -> Result<T, Refusal> {
    serde_json::from_slice(visit.body.json.as_deref().unwrap_or_default())
        .map_err(|error| Refusal::bad_request(format!("This is no {what} in JSON: {error}.")))
}

/// The server thaws at once, so it takes no time that is yet to come.
pub fn patch(visit: &Visit) -> Reply {
    let (view, refuse) = (view_of(visit)?, |why: &str| Refusal::new(StatusCode::FORBIDDEN, why));
    if !visit.access.is_coach() || view.board().is_none() {
        return Err(refuse("Only the coach can thaw, and only a contest."));
    }
    let posted: PostedThaw = json_of(visit, "time of a thaw")?;
    if posted.id != visit.text("contest") || posted.scoreboard_thaw_time > visit.access.now {
        return Err(refuse("Give this contest's `id`, and a time that has passed."));
    }
    let forbidden =
        |refusal: Refusal| if refusal.status.is_client_error() { refuse(&refusal.message) } else { refusal };
    visit.site.thaw(view.assignment.id(), ThawAction::All).map_err(forbidden)?;
    reply(&view_of(visit)?.contest())
}

fn clarify(visit: &Visit, view: &ContestView) -> Reply {
    let (posted, access): (PostedClarification, _) = (json_of(visit, "clarification")?, &visit.access);
    if posted.from_team_id.is_some_and(|team| access.is_coach() || team != api_id(access.account())) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "The server sets a clarification's team."));
    }
    let reply_to = posted.reply_to_id.map(|id| id.parse().unwrap_or(0));
    let threads = visit.site.messages.threads(access, view.assignment.id());
    let asker =
        threads.iter().map(|it| &it.first.message).find(|it| Some(it.id) == reply_to).map(|it| api_id(&it.author));
    let recipients = posted.to_team_ids.unwrap_or_default();
    if posted.to_group_ids.is_some_and(|ids| !ids.is_empty())
        || !recipients.is_empty() && recipients != asker.as_slice()
    {
        return Err(Refusal::bad_request("A message goes to all, or to the team whose question it answers."));
    }
    let known = |id: &str| view.assignment.problems.iter().find(|it| api_id(&it.id) == id).map_or("", |it| &it.id);
    let problem = posted.problem_id.as_deref().map(known);
    let draft = MessageDraft { text: &posted.text, problem, reply_to, is_private: !recipients.is_empty() };
    let message = visit.site.send_message(access, view.assignment, &draft)?;
    let place = format!("{}/api/contests/{}/clarifications/{}", visit.base, visit.text("contest"), message.id);
    Ok((StatusCode::CREATED, [(header::LOCATION, place)], reply(&view.clarification(&message))?).into_response())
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
    let (posted, uploads) = if visit.body.json.is_some() { from_json(visit)? } else { from_form(visit) };
    let by_id = assignment.problems.iter().find(|problem| api_id(&problem.id) == posted.problem_id);
    let by_label =
        || assignment.problems.iter().enumerate().find(|(at, _)| label(*at).eq_ignore_ascii_case(&posted.problem_id));
    let unknown = || Refusal::bad_request(format!("The contest has no problem {:?}.", posted.problem_id));
    let problem = by_id.or_else(|| Some(by_label()?.1)).ok_or_else(unknown)?;

    let target = visit.access.target(&problem.id, Some(assignment.id()))?;
    if let Some(other) = target.assignment.filter(|other| other.id() != assignment.id()) {
        let message = format!("This one is closed. Until {} ends, send work on this problem there.", other.title());
        return Err(Refusal::new(StatusCode::CONFLICT, message));
    }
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

fn from_json(visit: &Visit) -> Result<(PostedSubmission, Vec<Upload>), Refusal> {
    let posted: PostedSubmission = json_of(visit, "submission")?;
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
