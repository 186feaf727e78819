//! For those who make problems: starting them, writing their tests, and proving them sound.

pub mod check;
mod fingerprint;
mod store;

pub use self::store::{add_test, target_group};
