//! The cheapest way to gather. problems/camelot/analysis.md explains the method.

use super::Position;
use super::journeys::Journeys;
use crate::square::Square;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub moves: usize,
    pub meeting: Square,
    /// `None` if the king walks all the way.
    pub ride: Option<Ride>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ride {
    /// Where the knight that carries the king starts.
    pub knight: Square,
    pub pickup: Square,
}

impl Plan {
    pub fn best(position: &Position) -> Self {
        let mut meetings: Vec<_> =
            (position.meeting_squares.iter()).map(|square| (square, knights_moves(position, square))).collect();
        let on_foot = (meetings.iter())
            .map(|&(meeting, knights_moves)| Self {
                moves: knights_moves + position.king.king_distance(meeting),
                meeting,
                ride: None,
            })
            .min_by_key(|plan| plan.moves)
            .expect("a position has a meeting square");

        // At best the king rides free, so a ride can only win on these squares.
        meetings.retain(|&(_, knights_moves)| knights_moves < on_foot.moves);
        best_with_ride(position, &meetings).filter(|plan| plan.moves < on_foot.moves).unwrap_or(on_foot)
    }
}

/// What the knights need to reach `meeting` if none makes a detour.
fn knights_moves(position: &Position, meeting: Square) -> usize {
    let layers = position.board.knight_layers(meeting).enumerate();
    layers.map(|(moves, layer)| moves * (layer & position.knights).len()).sum()
}

/// `meetings` pairs each square to try with its `knights_moves`.
fn best_with_ride(position: &Position, meetings: &[(Square, usize)]) -> Option<Plan> {
    // A journey costs the same both ways, so search from whichever end has fewer squares.
    let mut offers = Vec::new();
    if position.knights.len() < meetings.len() {
        for knight in position.knights.iter() {
            let journeys = Journeys::new(position, knight);
            offers.extend(
                meetings
                    .iter()
                    .filter_map(|&(meeting, moves)| Some((moves + journeys.fare(meeting)?, knight, meeting))),
            );
        }
    } else {
        for &(meeting, moves) in meetings {
            let journeys = Journeys::new(position, meeting);
            offers.extend(
                position.knights.iter().filter_map(|knight| Some((moves + journeys.fare(knight)?, knight, meeting))),
            );
        }
    }
    let (moves, knight, meeting) = offers.into_iter().min_by_key(|&(moves, ..)| moves)?;
    let pickup = Journeys::new(position, knight).pickup(meeting)?;
    let ride = Some(Ride { knight, pickup });
    Some(Plan { moves, meeting, ride })
}
