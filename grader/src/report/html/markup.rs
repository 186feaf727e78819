//! The small pieces that all templates use.

use std::fmt::{self, Write};
use std::time::Duration;

use askama::filters::{Escaper, Html, Safe};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::content::Digest;
use crate::results::Verdict;
use crate::text::printable_lines;
use crate::units::{self, Size};

pub const STYLE: &str = include_str!("assets/style.css");

/// What askama.toml applies to every value: markup stays text, and control characters become visible.
#[derive(Clone, Copy)]
pub struct AsText;

impl Escaper for AsText {
    fn write_escaped_str<W: Write>(&self, out: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(out, &printable_lines(text))
    }
}

/// A `data:` address. Shown as an image, an SVG can run no script and load nothing, whatever it holds.
pub fn image_address(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
}

/// An element's id that stays the same from one run to the next, so that a reload keeps its place.
pub fn anchor(words: &[&str]) -> String {
    format!("{:.12}", Digest::of(&words))
}

pub fn badge(verdict: &Verdict) -> Safe<impl fmt::Display + use<>> {
    let code = verdict.code();
    Safe(fmt::from_fn(move |f| write!(f, "<b class=\"v {code}\">{code}</b>")))
}

pub fn points(score: &f64) -> String {
    units::decimal(*score, 2)
}

pub fn time(milliseconds: &f64) -> String {
    units::show_time(Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default())
}

pub fn memory(kib: &u64) -> Size {
    Size::kib(*kib)
}

/// A whole number from 0 to 100.
pub fn percent(part: f64, whole: f64) -> u32 {
    if whole > 0.0 { (100.0 * part / whole).round().min(100.0) as u32 } else { 0 }
}

pub fn score(score: &Option<f64>) -> String {
    score.as_ref().map_or("–".to_owned(), points)
}

pub fn change(points: &Option<f64>) -> String {
    points.map_or("–".to_owned(), crate::report::wording::signed)
}

pub fn days(days: &u32) -> String {
    units::count(*days as usize, "day")
}
