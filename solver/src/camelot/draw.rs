//! The board, the pieces and one best way to gather.

use super::position::{FIRST_COLUMN, Name};
use super::{Plan, Position};
use crate::error::Result;
use crate::picture::{self, Ink, Panel, Piece, counted};

pub fn draw(input: &str) -> Result<String> {
    let position = Position::parse(input)?;
    let Plan { moves, meeting, ride } = Plan::best(&position);
    let Position { board, king, knights, .. } = position;

    let caption = format!("{}, meeting on {}", counted(moves, "move"), Name(meeting));
    let mut panel = Panel::new(board, FIRST_COLUMN, caption);
    panel.meeting(meeting);

    let route = |start, goal| board.knight_route(start, goal).unwrap_or_default();
    for knight in knights.iter() {
        let carrying = ride.filter(|ride| ride.knight == knight);
        let goal = carrying.map_or(meeting, |ride| ride.pickup);
        panel.route(&route(knight, goal), Ink::Blue);
        panel.piece(knight, Piece::Knight, Ink::Blue);
    }
    let walk_end = ride.map_or(meeting, |ride| ride.pickup);
    panel.route(&king.king_route(walk_end), Ink::Amber);
    panel.piece(king, Piece::King, Ink::Amber);
    if let Some(ride) = ride {
        panel.route(&route(ride.pickup, meeting), Ink::Crimson);
    }

    let legend = [(Ink::Blue, "knight"), (Ink::Amber, "king on foot"), (Ink::Crimson, "king carried")];
    Ok(picture::svg(&[panel], &legend))
}
