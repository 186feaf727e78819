//! Why a request gets no answer, in words for whoever made it.

use axum::http::StatusCode;

use crate::report::terminal;

pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// It may name the machine's files, so only the coach sees it.
    pub details: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), details: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// What is hidden and what does not exist get the same answer, so that neither can be told from the other.
    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is no such page, or it is not open to you.")
    }

    /// The rest of a mistake in a file shows its place there.
    pub fn first_line_and_rest(&self) -> (&str, &str) {
        self.message.split_once('\n').unwrap_or((&self.message, ""))
    }

    /// The server's own failure, which is logged too.
    pub fn failure(status: StatusCode, message: &str, error: &anyhow::Error) -> Self {
        let details = format!("{error:#}");
        terminal::error(&details);
        Self { details: Some(details), ..Self::new(status, message) }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let message = "The server could not do this. Try again, and tell your coach if it lasts.";
        Self::failure(StatusCode::INTERNAL_SERVER_ERROR, message, &error.into())
    }
}
