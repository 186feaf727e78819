//! What a test must satisfy beyond being solvable.

use super::Case;
use crate::error::{Result, ensure};
use crate::input::words_per_line;

/// The group `same-colour` promises just that; any other name means the general limits.
pub fn validate(input: &str, group: &str) -> Result<()> {
    let cases = Case::parse_all(input)?;
    for (line, words) in words_per_line(input) {
        match line {
            1 => ensure(words == 1, line, "expected the number of cases alone")?,
            _ => ensure(words == 2, line, "expected one pair of squares")?,
        }
    }
    for (line, case) in (2..).zip(cases) {
        ensure(
            group != "same-colour" || case.first.is_dark() == case.second.is_dark(),
            line,
            "in the group same-colour, the two squares must have one colour",
        )?;
    }
    Ok(())
}
