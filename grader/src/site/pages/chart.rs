//! The leaders' scores over a contest's time.

use std::fmt::Write;

use askama::Template;

use crate::report::html::markup;
use crate::site::contest::Scoreboard;

/// The style sheet has a colour for each.
const LEADERS: usize = 8;
/// Lines of equal scores lie this many percent apart, so that each is seen.
const SPACING: f64 = 1.2;
const TICKS: u32 = 4;

/// Positions are in percent of its width and its height.
#[derive(Template)]
#[template(path = "templates/contest/chart.html")]
pub struct Chart<'a> {
    /// Each leader's name and path, the first of them first.
    lines: Vec<(&'a str, String)>,
    top_score: f64,
    minutes: Vec<i64>,
}

impl<'a> Chart<'a> {
    pub fn new(board: &'a Scoreboard) -> Self {
        let length = board.latest.max(board.contest.end.duration_since(board.contest.start).as_millis() as i64);
        let across = |time: i64| 100.0 * time as f64 / length as f64;
        let (top_score, mut lines) = (board.rows.first().map_or(0.0, |row| row.total.score), Vec::new());
        for (place, row) in board.rows.iter().take(LEADERS).filter(|row| row.total.score > 0.0).enumerate() {
            let down = |score: f64| 1.0 + 90.0 * (1.0 - score / top_score) + SPACING * place as f64;
            let mut path = format!("M0 {:.1}", down(0.0));
            for (time, score) in &row.history {
                let _ = write!(path, "H{:.1}V{:.1}", across(*time), down(*score));
            }
            let _ = write!(path, "H{:.1}", across(if board.is_over() { length } else { board.latest }));
            lines.push((board.name(row), path));
        }
        let minutes = (0..=TICKS).map(|tick| length * i64::from(tick) / i64::from(TICKS) / 60_000).collect();
        Self { lines, top_score, minutes }
    }
}
