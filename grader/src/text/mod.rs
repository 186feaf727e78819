//! Text as programs and people should get it.

mod clean;
mod display;
mod names;

pub use clean::{Clean, clean};
pub use display::{printable, printable_lines, shorten, width};
pub use names::{natural_order, nearest};
