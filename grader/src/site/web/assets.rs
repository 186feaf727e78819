//! The style sheet and the scripts. They are a part of the program, so a page needs no other server.

use axum::http::header;
use axum::response::IntoResponse;

use super::{Reply, Visit};
use crate::site::refusal::Refusal;

/// It is in their addresses, so a browser may keep them for ever.
pub const ASSETS_VERSION: &str = env!("GRADER_BUILD");

/// The site looks as the report does, and shows the report's own views.
pub const STYLE: &str = concat!(
    include_str!("../../report/html/assets/style.css"),
    include_str!("../../report/html/assets/report.css"),
    include_str!("../assets/site.css"),
    include_str!("../assets/editor.css"),
    include_str!("../assets/contest.css"),
);

pub fn asset(visit: &Visit) -> Reply {
    let (media_type, text) = match visit.text("name") {
        "site.css" => ("text/css; charset=utf-8", STYLE),
        "site.js" => (SCRIPT, include_str!("../assets/site.js")),
        "live.js" => (SCRIPT, include_str!("../assets/live.js")),
        "editor.js" => (SCRIPT, include_str!("../assets/editor.js")),
        "solve.js" => (SCRIPT, include_str!("../assets/solve.js")),
        "scoreboard.js" => (SCRIPT, include_str!("../assets/scoreboard.js")),
        _ => return Err(Refusal::not_found()),
    };
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=31536000, immutable")], text)
        .into_response())
}

const SCRIPT: &str = "text/javascript; charset=utf-8";
