//! Random inputs, weighted towards corners and edges, where formulas for knights go wrong.

use super::case::{Case, MAX_CASES, board};
use crate::random::Random;
use crate::size::Size;
use crate::square::{Square, SquareSet};

/// The seed settles `pairs` for each case, and the size `cases`, where they are `None`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub pairs: Option<Pairs>,
    pub cases: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Pairs {
    Any,
    SameColour,
    /// One knight in a corner; the other close by or in a corner too, on the same colour.
    Corner,
    /// Both on an edge.
    Rim,
}

pub fn generate(options: &Options, seed: u64, size: Size) -> String {
    use Pairs::{Any, Corner, Rim, SameColour};
    let random = &mut Random::new(seed);
    let count = options.cases.unwrap_or(size.scale(1, MAX_CASES));
    let mut input = format!("{count}\n");
    for _ in 0..count {
        let usual = random.pick(&[Any, SameColour, Corner, Rim]);
        input += &format!("{}\n", case(options.pairs.unwrap_or(usual), random));
    }
    input
}

fn case(pairs: Pairs, random: &mut Random) -> Case {
    let board = board();
    let all = board.squares();
    let one = match pairs {
        Pairs::Any | Pairs::SameColour => random.square(all, all),
        Pairs::Corner => random.square(all, board.corners()),
        Pairs::Rim => random.square(all, board.rim()),
    };
    let alike = |square: &Square| square.is_dark() == one.is_dark();
    let same_colour: SquareSet = all.iter().filter(alike).collect();
    let partners = match pairs {
        Pairs::Any => all,
        Pairs::SameColour => same_colour,
        Pairs::Corner => same_colour & (board.around(one, 2) | board.corners()),
        Pairs::Rim => board.rim(),
    };
    let other = random.square(all - SquareSet::from(one), partners);
    let (first, second) = random.pick(&[(one, other), (other, one)]);
    Case { first, second }
}
