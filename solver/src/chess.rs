//! Chess: how soon can two knights that both move every second share a square?

mod case;
mod draw;
mod generate;
mod validate;

pub use case::{Case, MAX_CASES};
pub use draw::draw;
pub use generate::{Options, Pairs, generate};
pub use validate::validate;

use crate::error::Result;

/// Takes any layout of lines.
pub fn solve(input: &str) -> Result<String> {
    let answer = |case: &Case| match case.seconds() {
        Some(seconds) => format!("{seconds}\n"),
        None => "-1\n".into(),
    };
    Ok(Case::parse_all(input)?.iter().map(answer).collect())
}
