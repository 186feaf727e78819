//! The CLICS Contest API 2026-01. Each assignment is a contest, and each student a team.

mod contests;
mod feed;
mod objects;
mod posts;
mod values;

use std::sync::Arc;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub use self::feed::event_feed;
use self::objects::{ContestView, Endpoint};
pub use self::posts::{patch, post};
use self::values::api_id;
use super::catalog::SiteAssignment;
use super::pages::submission::zip_of;
use super::refusal::Refusal;
use super::web::{Reply, Visit, download};

pub fn information(_: &Visit) -> Reply {
    reply(&json!({
        "version": "2026-01",
        "version_url": "https://ccs-specs.icpc.io/2026-01/contest_api",
        "provider": { "name": "grader", "version": env!("CARGO_PKG_VERSION") },
    }))
}

pub fn contests(visit: &Visit) -> Reply {
    let contest = |assignment: &Arc<SiteAssignment>| Ok(ContestView::new(visit, assignment)?.contest());
    reply(&visit.access.assignments().map(contest).collect::<Result<_, Refusal>>()?)
}

pub fn contest(visit: &Visit) -> Reply {
    reply(&view_of(visit)?.contest())
}

pub fn endpoint(visit: &Visit) -> Reply {
    let (view, name) = (view_of(visit)?, visit.text("endpoint"));
    let id = visit.filled("object");
    match (name, id) {
        ("access", None) => return reply(&view.access()),
        ("account", None) => return reply(&view.account(visit.access.account())),
        ("scoreboard", None) => return reply(&view.scoreboard()?),
        ("state", None) => return reply(&view.state()),
        _ => {}
    }
    let endpoint: Endpoint = name.parse().map_err(|_| Refusal::not_found())?;
    let mut objects = view.objects(endpoint, id);
    if let Some(id) = id {
        return reply(&objects.find(|object| object["id"] == id).ok_or_else(Refusal::not_found)?);
    }
    // An empty value stands for null.
    let filters: Vec<_> = visit
        .body
        .fields
        .iter()
        .filter(|(name, _)| name.ends_with("_id") && endpoint.properties().contains(&name.as_str()))
        .collect();
    let matches =
        |object: &Value| filters.iter().all(|(name, wanted)| object[name].as_str().unwrap_or_default() == wanted);
    // Each object is written at once, since a whole contest of them would take much memory.
    let mut bytes = b"[".to_vec();
    for (at, object) in objects.filter(matches).enumerate() {
        bytes.extend((at > 0).then_some(b','));
        serde_json::to_writer(&mut bytes, &object)?;
    }
    bytes.push(b']');
    Ok(json_response(bytes))
}

pub fn files(visit: &Visit) -> Reply {
    let (view, submission) = (view_of(visit)?, visit.site.submissions.get(visit.number("object")?));
    let submission =
        submission.filter(|it| view.has(it) && visit.access.sees_submission(it)).ok_or_else(Refusal::not_found)?;
    download("files.zip", "application/zip", zip_of(&visit.site.database.source(submission.id)?)?)
}

pub fn refuse(visit: &Visit, Refusal { status, mut message, details }: Refusal) -> Response {
    message.extend(details.filter(|_| visit.access.is_coach()).map(|details| format!(" ({details})")));
    let body = json_response(json!({ "code": status.as_u16(), "message": message }).to_string().into_bytes());
    let challenge = (status == StatusCode::UNAUTHORIZED)
        .then_some([(header::WWW_AUTHENTICATE, r#"Basic realm="grader", charset="UTF-8""#)]);
    (status, challenge, body).into_response()
}

fn view_of(visit: &Visit) -> Result<ContestView<'_>, Refusal> {
    let is_named = |assignment: &&Arc<SiteAssignment>| api_id(assignment.id()) == visit.text("contest");
    ContestView::new(visit, visit.access.assignments().find(is_named).ok_or_else(Refusal::not_found)?)
}

fn reply(value: &Value) -> Reply {
    Ok(json_response(serde_json::to_vec(value)?))
}

/// Any page may read it, as the specification asks. Under `*`, a browser sends no password that it has remembered.
fn json_response(bytes: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, "application/json"), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], bytes).into_response()
}
