//! Reads a request's body, within limits of size and time.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::StatusCode;

use super::guard::header_text;
use crate::site::refusal::Refusal;
use crate::site::uploads::{MAX_INPUT, MAX_SOURCE, MAX_UPLOAD, Upload};
use crate::units::Size;

/// Room for the largest source and input, in any encoding that a browser gives them.
pub const MAX_BODY: Size = Size(MAX_UPLOAD.0 + MAX_SOURCE.0);
/// For those who have not signed in.
pub const MAX_OPEN_BODY: Size = Size::kib(16);
const MAX_TIME: Duration = Duration::from_secs(120);
const MAX_FIELDS: usize = 10_000;

#[derive(Default)]
pub struct Body {
    pub fields: Vec<(String, String)>,
    pub uploads: Vec<Upload>,
    /// If it is of that type.
    pub json: Option<Bytes>,
}

pub async fn read(mut request: Request, limit: Size) -> Result<Body, Refusal> {
    DefaultBodyLimit::max(limit.0 as usize).apply(&mut request);
    let too_slow = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive. Try again.");
    tokio::time::timeout(MAX_TIME, read_by_type(request)).await.map_err(too_slow)?
}

async fn read_by_type(request: Request) -> Result<Body, Refusal> {
    let (media_type, mut body) =
        (header_text(&request, "content-type").unwrap_or_default().to_lowercase(), Body::default());
    if !media_type.starts_with("multipart/form-data") {
        let bytes = Bytes::from_request(request, &()).await.map_err(|error| unreadable(error.status()))?;
        if media_type.starts_with("application/json") {
            body.json = Some(bytes);
        } else {
            body.fields = form_urlencoded::parse(&bytes).into_owned().take(MAX_FIELDS).collect();
        }
        return Ok(body);
    }
    let mut parts = Multipart::from_request(request, &()).await.map_err(|error| unreadable(error.status()))?;
    while let Some(part) = parts.next_field().await.map_err(|error| unreadable(error.status()))? {
        let (field, file) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
        let bytes = part.bytes().await.map_err(|error| unreadable(error.status()))?;
        match file {
            // A browser sends this for a field in which no file was chosen.
            Some(name) if name.is_empty() && bytes.is_empty() => {}
            Some(name) => body.uploads.push(Upload { name, bytes: bytes.into() }),
            None => body.fields.push((field, String::from_utf8_lossy(&bytes).into_owned())),
        }
        if body.fields.len() + body.uploads.len() > MAX_FIELDS {
            return Err(unreadable(StatusCode::PAYLOAD_TOO_LARGE));
        }
    }
    Ok(body)
}

fn unreadable(status: StatusCode) -> Refusal {
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        return Refusal::new(
            status,
            format!("This is too large. A submission may have {MAX_SOURCE}, and an input {MAX_INPUT}."),
        );
    }
    Refusal::bad_request("The request did not arrive whole. Try again.")
}
