//! Where the pieces stand, and how an input says so.

use crate::board::Board;
use crate::error::{Result, ensure};
use crate::input::Words;
use crate::square::{MAX_COLUMNS, MAX_ROWS, Square, SquareSet};

pub(super) const FIRST_COLUMN: u8 = b'A';

/// Pieces that are able to gather.
#[derive(Clone, Debug)]
pub struct Position {
    pub(super) board: Board,
    pub(super) king: Square,
    pub(super) knights: SquareSet,
    /// The squares that every knight can reach; never empty.
    pub(super) meeting_squares: SquareSet,
}

impl Position {
    pub fn parse(input: &str) -> Result<Self> {
        let mut words = Words::new(input);
        let rows = words.number("a number of rows", MAX_ROWS)?;
        let columns = words.number("a number of columns", MAX_COLUMNS)?;
        let board = Board::new(rows, columns);
        let king = read_square(&mut words, &board)?;

        let mut knights = SquareSet::default();
        let mut meeting_squares = board.squares();
        while !words.at_end() {
            let knight = read_square(&mut words, &board)?;
            // Moves can be undone, so a knight in the first one's range has that same range.
            if knights.is_empty() {
                meeting_squares = board.knight_range(knight);
            }
            let name = Name(knight);
            ensure(!knights.contains(knight), words.line(), format_args!("two knights stand on {name}"))?;
            ensure(
                meeting_squares.contains(knight),
                words.line(),
                format_args!("the pieces cannot gather: the knight on {name} can never meet the first knight"),
            )?;
            knights.insert(knight);
        }
        Ok(Self { board, king, knights, meeting_squares })
    }
}

/// Shows a square as an input does: `D 4`.
pub(super) struct Name(pub Square);

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.0.letter(FIRST_COLUMN), self.0.row + 1)
    }
}

fn read_square(words: &mut Words, board: &Board) -> Result<Square> {
    let last = FIRST_COLUMN + (board.columns() - 1) as u8;
    let expected = format_args!("a column from A to {}", char::from(last));
    let column = words.read(expected, |word| match *word.as_bytes() {
        [letter] if (FIRST_COLUMN..=last).contains(&letter) => Some(usize::from(letter - FIRST_COLUMN)),
        _ => None,
    })?;
    let row = words.number("a row", board.rows())? - 1;
    Ok(Square { row, column })
}
