//! A rectangular board, and how knights travel on it.

use std::iter;

use crate::square::{MAX_COLUMNS, MAX_ROWS, Square, SquareSet};

#[derive(Clone, Copy, Debug)]
pub struct Board {
    rows: usize,
    columns: usize,
    squares: SquareSet,
}

/// The least cost of reaching each square that can be reached.
pub struct Costs([[Option<u16>; MAX_COLUMNS]; MAX_ROWS]);

impl Costs {
    pub fn to(&self, square: Square) -> Option<usize> {
        self.0[square.row][square.column].map(usize::from)
    }
}

impl Board {
    /// The sides must be from 1 to `MAX_ROWS` and `MAX_COLUMNS`.
    pub(crate) fn new(rows: usize, columns: usize) -> Self {
        let squares = (0..rows).flat_map(|row| (0..columns).map(move |column| Square { row, column })).collect();
        Self { rows, columns, squares }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn squares(&self) -> SquareSet {
        self.squares
    }

    /// The squares on an edge.
    pub fn rim(&self) -> SquareSet {
        let on_edge = |square: &Square| self.edges_touched(*square) > 0;
        self.squares.iter().filter(on_edge).collect()
    }

    pub fn corners(&self) -> SquareSet {
        let in_corner = |square: &Square| self.edges_touched(*square) == 2;
        self.squares.iter().filter(in_corner).collect()
    }

    /// The squares within `steps` of a king from `centre`.
    pub fn around(&self, centre: Square, steps: usize) -> SquareSet {
        let near = |square: &Square| square.king_distance(centre) <= steps;
        self.squares.iter().filter(near).collect()
    }

    /// The squares that a knight first reaches after 0, 1, 2... moves.
    pub fn knight_layers(&self, start: Square) -> impl Iterator<Item = SquareSet> {
        let mut unseen = self.squares;
        iter::successors(Some(SquareSet::from(start)), move |layer| {
            unseen = unseen - *layer;
            Some(layer.knight_moves() & unseen).filter(|next| !next.is_empty())
        })
    }

    /// All that a knight can ever reach: less than the board only where that is cramped.
    pub fn knight_range(&self, start: Square) -> SquareSet {
        self.knight_layers(start).fold(SquareSet::default(), |range, layer| range | layer)
    }

    pub fn knight_distances(&self, start: Square) -> Costs {
        self.knight_costs(&[(start, 0)])
    }

    /// The costs for a knight that may set out from any of `starts`, at the price given with it.
    pub(crate) fn knight_costs(&self, starts: &[(Square, usize)]) -> Costs {
        let mut starts_by_price = Vec::new();
        for &(square, price) in starts {
            if starts_by_price.len() <= price {
                starts_by_price.resize(price + 1, SquareSet::default());
            }
            starts_by_price[price].insert(square);
        }

        let mut costs = Costs([[None; MAX_COLUMNS]; MAX_ROWS]);
        let mut unseen = self.squares;
        let mut layer = SquareSet::default();
        for cost in 0.. {
            let joining = starts_by_price.get(usize::from(cost));
            if joining.is_none() && layer.is_empty() {
                break;
            }
            layer = (layer.knight_moves() | joining.copied().unwrap_or_default()) & unseen;
            unseen = unseen - layer;
            layer.iter().for_each(|square| costs.0[square.row][square.column] = Some(cost));
        }
        costs
    }

    /// One shortest journey of a knight, both ends included.
    pub fn knight_route(&self, start: Square, goal: Square) -> Option<Vec<Square>> {
        let layers: Vec<_> = self.knight_layers(goal).collect();
        let moves = layers.iter().position(|layer| layer.contains(start))?;
        let mut route = vec![start];
        let mut here = start;
        for &nearer in layers[..moves].iter().rev() {
            let choices = SquareSet::from(here).knight_moves() & nearer;
            here = choices.iter().next()?;
            route.push(here);
        }
        Some(route)
    }

    fn edges_touched(&self, Square { row, column }: Square) -> usize {
        usize::from(row == 0 || row == self.rows - 1) + usize::from(column == 0 || column == self.columns - 1)
    }
}
