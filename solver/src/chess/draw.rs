//! A board for each case, with one quickest way to meet.

use super::case::{Case, FIRST_COLUMN, board};
use crate::error::Result;
use crate::picture::{self, Ink, Panel, Piece, counted};

pub fn draw(input: &str) -> Result<String> {
    let panels: Vec<_> = Case::parse_all(input)?.iter().map(panel).collect();
    let legend = [(Ink::Blue, "first knight"), (Ink::Amber, "second knight")];
    Ok(picture::svg(&panels, &legend))
}

fn panel(case: &Case) -> Panel {
    let outcome = case.seconds().map_or("they never meet".into(), |seconds| counted(seconds, "second"));
    let mut panel = Panel::new(board(), FIRST_COLUMN, format!("{case}: {outcome}"));
    if let Some(mut route) = case.route() {
        let middle = route.len() / 2;
        panel.meeting(route[middle]);
        panel.route(&route[..=middle], Ink::Blue);
        route.reverse();
        panel.route(&route[..=middle], Ink::Amber);
    }
    panel.piece(case.first, Piece::Knight, Ink::Blue);
    panel.piece(case.second, Piece::Knight, Ink::Amber);
    panel
}
