//! A [`CheckReport`](crate::authoring::check::CheckReport) as text, as JUnit XML, and as annotations for GitHub Actions.

mod github;
mod junit;
mod text;

pub use self::github::annotations;
pub use self::junit::junit;
pub use self::text::text;
use super::terminal;
use crate::authoring::check::Finding;
use crate::text::printable_lines;

/// A finding's message with its diff, unstyled.
fn full_message(finding: &Finding) -> String {
    let diff = finding.outputs.as_ref().map(terminal::diff).unwrap_or_default();
    format!("{}\n{}", printable_lines(&finding.message), anstream::adapter::strip_str(&diff)).trim_end().to_owned()
}

/// The name that a value has in JSON.
fn json_name(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}
