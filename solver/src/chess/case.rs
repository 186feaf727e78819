//! One pair of knights: how an input writes it, and how the two meet.

use std::fmt;

use crate::board::Board;
use crate::error::{Result, ensure};
use crate::input::Words;
use crate::square::Square;

pub const MAX_CASES: usize = 10;
pub(super) const FIRST_COLUMN: u8 = b'a';

pub(super) fn board() -> Board {
    Board::new(8, 8)
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(super) first: Square,
    pub(super) second: Square,
}

impl Case {
    pub fn parse_all(input: &str) -> Result<Vec<Self>> {
        let mut words = Words::new(input);
        let count = words.number("a number of cases", MAX_CASES)?;
        let cases = (0..count).map(|_| Self::read(&mut words)).collect::<Result<_>>()?;
        words.expect_end()?;
        Ok(cases)
    }

    /// When the knights first meet, if they can.
    pub fn seconds(&self) -> Option<usize> {
        self.route().map(|route| route.len() / 2)
    }

    /// A shortest route from the first knight to the second. They meet on its middle square, and
    /// never if it has none.
    pub fn route(&self) -> Option<Vec<Square>> {
        let route = board().knight_route(self.first, self.second)?;
        (route.len() % 2 == 1).then_some(route)
    }

    fn read(words: &mut Words) -> Result<Self> {
        let first = read_square(words)?;
        let second = read_square(words)?;
        ensure(first != second, words.line(), "the two knights stand on one square")?;
        Ok(Self { first, second })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |square: Square| format!("{}{}", square.letter(FIRST_COLUMN), square.row + 1);
        write!(f, "{} {}", name(self.first), name(self.second))
    }
}

fn read_square(words: &mut Words) -> Result<Square> {
    words.read("a square from a1 to h8", |word| match *word.as_bytes() {
        [letter @ b'a'..=b'h', digit @ b'1'..=b'8'] => {
            Some(Square { row: usize::from(digit - b'1'), column: usize::from(letter - FIRST_COLUMN) })
        }
        _ => None,
    })
}
