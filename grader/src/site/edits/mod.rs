//! What the coach's pages change in judge.toml, the roster and the adjustments.
//!
//! Each function drafts a file with one change, and all else as it was typed. The catalog's keeper checks and writes it.

mod comments;
mod settings;
mod tables;

pub use self::settings::{Changes, add_assignment, change_assignment, set_extension, time_value};
pub use self::tables::{add_students, rename_in_adjustments, set_adjustment};
