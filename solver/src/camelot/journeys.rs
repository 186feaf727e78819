//! A knight's journeys from one square to every other, alone and by way of the king.

use super::Position;
use crate::board::Costs;
use crate::square::Square;

pub(super) struct Journeys<'a> {
    position: &'a Position,
    alone: Costs,
    /// For each pick-up square, the moves that bring both the knight and the king there.
    pickups: Vec<(Square, usize)>,
    carrying: Costs,
}

impl<'a> Journeys<'a> {
    pub fn new(position: &'a Position, start: Square) -> Self {
        let Position { board, king, .. } = position;
        let alone = board.knight_distances(start);
        let pickups: Vec<_> = (board.squares().iter())
            .filter_map(|pickup| Some((pickup, alone.to(pickup)? + king.king_distance(pickup))))
            .collect();
        let carrying = board.knight_costs(&pickups);
        Self { position, alone, pickups, carrying }
    }

    /// The moves that taking the king along adds to the journey: his walk and the knight's detour.
    pub fn fare(&self, end: Square) -> Option<usize> {
        Some(self.carrying.to(end)? - self.alone.to(end)?)
    }

    /// Where the king mounts for that fare.
    pub fn pickup(&self, end: Square) -> Option<Square> {
        let onward = self.position.board.knight_distances(end);
        let cheapest = self.carrying.to(end)?;
        (self.pickups.iter())
            .find(|&&(pickup, moves)| onward.to(pickup).is_some_and(|ride| moves + ride == cheapest))
            .map(|&(pickup, _)| pickup)
    }
}
