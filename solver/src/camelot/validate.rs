//! What a test must satisfy beyond being solvable.

use super::Position;
use crate::error::{Result, ensure};
use crate::input::words_per_line;

pub const MAX_KNIGHTS: usize = 63;
const SMALL_SIDE: usize = 8;

/// The group `small` limits the board; any other name means the general limits.
pub fn validate(input: &str, group: &str) -> Result<()> {
    let Position { board, .. } = Position::parse(input)?;
    ensure(
        group != "small" || board.rows().max(board.columns()) <= SMALL_SIDE,
        1,
        format_args!("a board of the group small has at most {SMALL_SIDE} rows and columns"),
    )?;

    let mut knights = 0;
    for (line, words) in words_per_line(input) {
        match line {
            1 => ensure(words == 2, line, "expected the board's size alone")?,
            2 => ensure(words == 2, line, "expected the king's square alone")?,
            _ => {
                let whole_pairs = words > 0 && words % 2 == 0;
                ensure(whole_pairs, line, "expected one or more whole squares")?;
                knights += words / 2;
                ensure(knights <= MAX_KNIGHTS, line, format_args!("more than {MAX_KNIGHTS} knights"))?;
            }
        }
    }
    Ok(())
}
