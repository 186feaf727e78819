//! The pages. Each is a plain function from a [`Visit`] to a reply, with a template of the same name.

pub mod archive;
mod chart;
pub mod coach;
pub mod compare;
pub mod home;
mod marks;
pub mod problem;
pub mod questions;
pub mod scoreboard;
pub mod sign_in;
pub mod submission;
pub mod submissions;
pub mod trial;
mod widgets;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::refusal::Refusal;
use super::web::{Visit, encode};

#[derive(Template)]
#[template(path = "templates/refusal.html")]
struct RefusalPage<'a> {
    visit: &'a Visit,
    refusal: &'a Refusal,
}

/// Whoever opens a page before they have signed in comes back to it afterwards.
pub fn refuse(visit: &Visit, refusal: Refusal) -> Response {
    let reply = if refusal.status == StatusCode::UNAUTHORIZED && visit.method.is_safe() && !visit.is_refresh() {
        visit.redirect(&if visit.target == "/" {
            "/sign-in".to_owned()
        } else {
            format!("/sign-in?next={}", encode(&visit.target))
        })
    } else {
        visit.page(RefusalPage { visit, refusal: &refusal }).map(|page| (refusal.status, page).into_response())
    };
    reply.unwrap_or_else(|_| (refusal.status, refusal.message).into_response())
}
