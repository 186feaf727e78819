//! Camelot: gather a king and his knights on one square in the fewest moves.

mod draw;
mod generate;
mod journeys;
mod plan;
mod position;
mod validate;

pub use draw::draw;
pub use generate::{Options, Placement, Shape, generate};
pub use plan::{Plan, Ride};
pub use position::Position;
pub use validate::{MAX_KNIGHTS, validate};

use crate::error::Result;

/// Takes any layout of lines and, beyond the problem's limit, a board full of knights.
pub fn solve(input: &str) -> Result<String> {
    let plan = Plan::best(&Position::parse(input)?);
    Ok(format!("{}\n", plan.moves))
}
