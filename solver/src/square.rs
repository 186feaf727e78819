//! Squares, and sets of them as bit masks.

use std::array;
use std::ops::{BitAnd, BitOr, Sub};

pub const MAX_ROWS: usize = 30;
pub const MAX_COLUMNS: usize = 26;

/// Both coordinates count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Square {
    pub row: usize,
    pub column: usize,
}

impl Square {
    pub fn king_distance(self, other: Self) -> usize {
        let rows = self.row.abs_diff(other.row);
        rows.max(self.column.abs_diff(other.column))
    }

    /// One shortest walk of a king, both ends included.
    pub fn king_route(self, goal: Self) -> Vec<Self> {
        let towards = |from: usize, to: usize, steps| to.clamp(from.saturating_sub(steps), from + steps);
        (0..=self.king_distance(goal))
            .map(|steps| Self {
                row: towards(self.row, goal.row, steps),
                column: towards(self.column, goal.column, steps),
            })
            .collect()
    }

    pub fn is_dark(self) -> bool {
        (self.row + self.column).is_multiple_of(2)
    }

    /// The column's letter, in a notation whose first column is called `first`.
    pub fn letter(self, first: u8) -> char {
        char::from(first + self.column as u8)
    }
}

/// A word for each row and a bit for each column, so that a search moves a whole layer at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SquareSet([u32; WORDS]);

/// A whole number of vector registers.
const WORDS: usize = MAX_ROWS.next_multiple_of(8);

impl SquareSet {
    pub fn insert(&mut self, square: Square) {
        self.0[square.row] |= 1 << square.column;
    }

    pub fn contains(&self, square: Square) -> bool {
        self.0[square.row] >> square.column & 1 == 1
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|row| row.count_ones()).sum::<u32>() as usize
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The squares, row by row.
    pub fn iter(self) -> impl Iterator<Item = Square> {
        self.0.into_iter().enumerate().flat_map(|(row, mut bits)| {
            std::iter::from_fn(move || {
                let column = bits.trailing_zeros() as usize;
                bits &= bits.checked_sub(1)?;
                Some(Square { row, column })
            })
        })
    }

    /// Every square one knight's move from the set, with no regard to a board's far edges.
    pub(crate) fn knight_moves(&self) -> Self {
        // Two empty rows on each side spare the loop its edge cases.
        let mut padded = [0; WORDS + 4];
        padded[2..WORDS + 2].copy_from_slice(&self.0);
        Self(array::from_fn(|row| {
            let one_row_away = padded[row + 1] | padded[row + 3];
            let two_rows_away = padded[row] | padded[row + 4];
            one_row_away << 2 | one_row_away >> 2 | two_rows_away << 1 | two_rows_away >> 1
        }))
    }

    fn combine(self, other: Self, rows: impl Fn(u32, u32) -> u32) -> Self {
        Self(array::from_fn(|row| rows(self.0[row], other.0[row])))
    }
}

impl BitAnd for SquareSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl BitOr for SquareSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl Sub for SquareSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

impl From<Square> for SquareSet {
    fn from(square: Square) -> Self {
        Self::from_iter([square])
    }
}

impl FromIterator<Square> for SquareSet {
    fn from_iter<I: IntoIterator<Item = Square>>(squares: I) -> Self {
        let mut set = Self::default();
        squares.into_iter().for_each(|square| set.insert(square));
        set
    }
}
