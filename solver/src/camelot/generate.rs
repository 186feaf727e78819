//! Random inputs, weighted towards where solutions go wrong: narrow boards, edges, few knights.

use super::MAX_KNIGHTS;
use super::position::Name;
use crate::board::Board;
use crate::random::Random;
use crate::size::Size;
use crate::square::{MAX_COLUMNS, MAX_ROWS, Square, SquareSet};

/// The seed settles whatever is `None`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub shape: Option<Shape>,
    pub placement: Option<Placement>,
    /// Fewer are placed where this many could not gather.
    pub knights: Option<usize>,
    pub max_side: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Random,
    /// At most four squares wide, which cramps the knights.
    Narrow,
    /// The largest board that the size allows.
    Largest,
}

/// Where the knights stand.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    Scattered,
    Rim,
    Huddled,
    /// Out of the king's way, so that he may have a long walk to his ride.
    Distant,
}

pub fn generate(options: &Options, seed: u64, size: Size) -> String {
    let random = &mut Random::new(seed);
    let board = board(options, size, random);
    let king_prefers = random.pick(&[board.squares(), board.rim(), board.corners()]);
    let king = random.square(board.squares(), king_prefers);
    let knights = knights(options, size, &board, king, random);

    let mut input = format!("{} {}\n{}\n", board.rows(), board.columns(), Name(king));
    let per_line = random.pick(&[1, 1, 2, 8]);
    for line in knights.chunks(per_line) {
        let names: Vec<_> = line.iter().map(|&k| Name(k).to_string()).collect();
        input += &(names.join(" ") + "\n");
    }
    input
}

fn board(options: &Options, size: Size, random: &mut Random) -> Board {
    use Shape::{Largest, Narrow, Random};
    let longest = size.scale(6, MAX_ROWS).min(options.max_side.unwrap_or(MAX_ROWS));
    let usual = random.pick(&[Random, Random, Narrow, Narrow, Largest]);
    let length = random.between(longest.div_ceil(2), longest);
    let width = match options.shape.unwrap_or(usual) {
        Largest => return Board::new(longest, longest.min(MAX_COLUMNS)),
        Random => random.between(length.div_ceil(3), length),
        Narrow => random.pick(&[1, 2, 2, 2, 3, 3, 4, 4]).min(length),
    };
    let (rows, columns) = random.pick(&[(length, width), (width, length)]);
    Board::new(rows, columns.min(MAX_COLUMNS))
}

fn knights(options: &Options, size: Size, board: &Board, king: Square, random: &mut Random) -> Vec<Square> {
    use Placement::{Distant, Huddled, Rim, Scattered};
    // In a crowd some knight passes the king for free, which hides mistakes about the ride.
    let usual = match random.between(1, 20) {
        1 => 0,
        2..=14 => random.between(1, size.scale(4, 7)),
        _ => random.between(1, size.scale(4, MAX_KNIGHTS)),
    };
    let count = options.knights.unwrap_or(usual).min(MAX_KNIGHTS);

    let anchor = random.square(board.squares(), board.squares());
    let usual = random.pick(&[Scattered, Rim, Huddled, Distant]);
    let preferred = match options.placement.unwrap_or(usual) {
        Scattered => board.squares(),
        Rim => board.rim(),
        Huddled => board.around(anchor, count.isqrt() + 1),
        Distant => board.squares() - board.around(king, 2),
    };

    // Knights that can all reach one square can gather.
    let mut free = board.knight_range(anchor);
    (0..count.min(free.len()))
        .map(|_| {
            let knight = random.square(free, preferred);
            free = free - SquareSet::from(knight);
            knight
        })
        .collect()
}
