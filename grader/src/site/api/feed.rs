//! The event feed. It sends whatever differs between what the other endpoints now answer and what it has sent, so it can
//! show nothing that they hide.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use strum::VariantArray;
use tokio::sync::watch::Receiver;

use super::objects::{ContestView, Endpoint};
use super::view_of;
use crate::content::Digest;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, UNBUFFERED, Visit, count_stream};

const PAUSE: Duration = Duration::from_millis(100);
/// The pause is at least this many times as long as the work before it.
const PAUSE_FACTOR: u32 = 10;
const KEEP_ALIVE: Duration = Duration::from_secs(15);

struct Feed {
    visit: Visit,
    /// A new password ends the feed.
    password_hash: Option<String>,
    /// What stands for each object that has been sent, by its endpoint's place and its id.
    sent: HashMap<(usize, String), u64>,
    /// The contest and its state, as they were sent.
    singles: [Value; 2],
    /// The viewer's version and the submissions' revision, when they were last looked at.
    seen: Option<(i64, u64, Option<i64>)>,
    versions: Receiver<i64>,
    pause: Duration,
    last_line: Instant,
}

pub fn event_feed(visit: &Visit) -> Reply {
    view_of(visit)?;
    if visit.value("since_token").is_some() {
        return Err(Refusal::bad_request(
            "The feed has no tokens. Connect without `since_token`, and it sends all again.",
        ));
    }
    let mut feed = Feed {
        visit: visit.again(),
        password_hash: visit.site.database.password_hash(visit.access.account())?,
        sent: HashMap::new(),
        singles: Default::default(),
        seen: None,
        versions: count_stream(visit)?,
        pause: PAUSE,
        last_line: Instant::now(),
    };
    let (first, headers) =
        (feed.changes()?, [(header::CONTENT_TYPE, "application/x-ndjson"), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")]);
    if ["0", "false"].contains(&visit.text("stream")) {
        return Ok((headers, first).into_response());
    }
    let rest = stream::unfold(feed, |mut feed| async move {
        while feed.singles[1]["end_of_updates"].is_null() {
            tokio::time::sleep(feed.pause).await;
            let lines;
            (lines, feed) = tokio::task::spawn_blocking(|| (feed.changes(), feed)).await.ok()?;
            let lines = lines.ok()?;
            if !lines.is_empty() {
                return Some((lines, feed));
            }
        }
        None
    });
    let chunks = stream::iter([first]).chain(rest).map(Ok::<_, Infallible>);
    Ok((headers, UNBUFFERED, Body::from_stream(chunks)).into_response())
}

impl Feed {
    /// The lines to send now. It fails once the viewer may no longer see the contest.
    fn changes(&mut self) -> Result<String, Refusal> {
        let (began, version) = (Instant::now(), *self.versions.borrow());
        let (revision, visit, mut lines) =
            (self.visit.site.submissions.index().revision, self.visit.again(), String::new());
        let view = view_of(&visit)?;
        let seen = Some((version, revision, view.version()));
        if std::mem::replace(&mut self.seen, seen) != seen {
            if visit.site.database.password_hash(visit.access.account())? != self.password_hash {
                return Err(Refusal::not_found());
            }
            lines = self.differences(&view);
        }
        if lines.is_empty() && self.last_line.elapsed() > KEEP_ALIVE {
            lines.push('\n');
        }
        if !lines.is_empty() {
            self.last_line = Instant::now();
        }
        self.pause = PAUSE.max(PAUSE_FACTOR * began.elapsed()).min(KEEP_ALIVE);
        Ok(lines)
    }

    /// What is gone comes first, before whatever it refers to, and the state last.
    fn differences(&mut self, view: &ContestView) -> String {
        let line = |kind: &str, id: Option<&str>, data: &Value| {
            format!("{}\n", json!({ "type": kind, "id": id, "data": data }))
        };
        let (singles, submissions) = ([view.contest(), view.state()], view.submissions(None));
        let (mut earlier, mut changed) = (std::mem::take(&mut self.sent), String::new());
        for (place, endpoint) in Endpoint::VARIANTS.iter().enumerate() {
            let mut note = |id: String, key: u64, object: &dyn Fn() -> Value| {
                let entry = (place, id);
                if earlier.remove(&entry) != Some(key) {
                    changed += &line(endpoint.into(), Some(&entry.1), &object());
                }
                self.sent.insert(entry, key);
            };
            // Submissions and judgements are many, so they are drawn only if they are new, or their times or names may be.
            let basis = view.visit.catalog().generation;
            match endpoint {
                Endpoint::Submissions => {
                    submissions.iter().for_each(|it| note(it.id.to_string(), basis, &|| view.submission(it)));
                }
                Endpoint::Judgements => {
                    for (it, judgement) in submissions.iter().filter_map(|it| Some((it, it.judgement.as_ref()?))) {
                        note(judgement.id.to_string(), basis, &|| view.judgement(it, judgement));
                    }
                }
                _ => {
                    for object in view.objects(*endpoint, None) {
                        let id = object["id"].as_str().unwrap_or_default().to_owned();
                        note(id, Digest::of(&object.to_string()).short(), &|| object.clone());
                    }
                }
            }
        }
        let (mut gone, mut lines) = (Vec::from_iter(earlier.into_keys()), String::new());
        gone.sort();
        lines.extend((singles[0] != self.singles[0]).then(|| line("contest", None, &singles[0])));
        lines.extend(
            gone.iter().rev().map(|(place, id)| line(Endpoint::VARIANTS[*place].into(), Some(id), &Value::Null)),
        );
        lines += &changed;
        lines.extend((singles[1] != self.singles[1]).then(|| line("state", None, &singles[1])));
        self.singles = singles;
        lines
    }
}
