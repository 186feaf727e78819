//! The server-sent events that keep a page live.

use std::convert::Infallible;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream;

use super::{Reply, Visit};
use crate::site::refusal::Refusal;

/// For each account. A tab that is not in view holds none.
const MAX_STREAMS: usize = 32;

/// Sends the viewer's version at once, and again whenever it changes.
pub fn changes(visit: &Visit) -> Reply {
    let too_many = || Refusal::new(StatusCode::TOO_MANY_REQUESTS, "You have too many pages open. Close some.");
    let mut versions = visit.site.live.subscribe(visit.access.account(), MAX_STREAMS).ok_or_else(too_many)?;
    versions.mark_changed();
    let events = stream::unfold(versions, |mut versions| async move {
        versions.changed().await.ok()?;
        let version = *versions.borrow_and_update();
        Some((Ok::<_, Infallible>(Event::default().data(version.to_string())), versions))
    });
    // nginx would otherwise hold the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}
