//! For those who make problems: starting them, writing their tests, and proving them sound.

pub mod catalogue;
pub mod check;
mod fingerprint;
pub mod generate;
mod manifest;
mod shelf;
pub mod starter;
mod store;

pub use self::store::{add_test, target_group, testdata};
