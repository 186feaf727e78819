//! The server-sent events that keep a page live.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::watch::Receiver;

use super::{Reply, Visit};
use crate::site::pages::scoreboard::view_of;
use crate::site::refusal::Refusal;

/// nginx would otherwise hold the events back.
pub const UNBUFFERED: [(&str, &str); 1] = [("x-accel-buffering", "no")];
/// For each account. A tab that is not in view holds none.
const MAX_STREAMS: usize = 32;
/// The page then asks again, so whoever has lost the right to see a board soon gets no more of it.
const SCOREBOARD_TIME: Duration = Duration::from_secs(60);

/// The viewer's versions. Any stream holds one of these, and so counts towards the limit.
pub fn count_stream(visit: &Visit) -> Result<Receiver<i64>, Refusal> {
    let too_many = || Refusal::new(StatusCode::TOO_MANY_REQUESTS, "You have too many pages open. Close some.");
    visit.site.live.subscribe(visit.access.account(), MAX_STREAMS).ok_or_else(too_many)
}

/// Sends the viewer's version at once, and again whenever it changes.
pub fn changes(visit: &Visit) -> Reply {
    events(versions(visit)?)
}

/// Also sends the pieces of a board that have changed since the page's version, and then those of each change. One stream
/// has both, since a browser has few connections.
pub fn scoreboard(visit: &Visit) -> Reply {
    let (contest, view) = view_of(visit)?;
    let mut since = visit.number("since").unwrap_or(0);
    let changes = each_value(visit.site.follow_scoreboard(contest.id(), view)?).filter_map(move |published| {
        let parts = published.parts_since(std::mem::replace(&mut since, published.version));
        let event = |json| Event::default().event("parts").id(since.to_string()).data(json);
        std::future::ready(serde_json::to_string(&parts).ok().filter(|_| !parts.is_empty()).map(event))
    });
    let both = stream::select(changes, versions(visit)?).take_until(tokio::time::sleep(SCOREBOARD_TIME));
    events(both.chain(stream::iter([Event::default().event("again").data("now")])))
}

fn versions(visit: &Visit) -> Result<impl Stream<Item = Event> + use<>, Refusal> {
    Ok(each_value(count_stream(visit)?).map(|version| Event::default().data(version.to_string())))
}

/// The present one, and then the latest after each change.
fn each_value<T: Clone>(mut values: Receiver<T>) -> impl Stream<Item = T> {
    values.mark_changed();
    stream::unfold(values, |mut values| async move {
        values.changed().await.ok()?;
        let value = values.borrow_and_update().clone();
        Some((value, values))
    })
}

fn events(events: impl Stream<Item = Event> + Send + 'static) -> Reply {
    Ok((UNBUFFERED, Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default())).into_response())
}
