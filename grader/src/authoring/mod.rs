//! For those who make problems: starting them, writing their tests, and proving them sound.

pub mod catalogue;
pub mod check;
mod fingerprint;
pub mod generate;
mod manifest;
mod new_tests;
pub mod starter;
mod test_folder;

pub use self::new_tests::{add_test, target_group, testdata};
