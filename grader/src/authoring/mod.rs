//! For those who make problems: starting them, writing their tests, and proving them sound.

mod catalogue;
pub mod check;
mod fingerprint;
mod generate;
mod manifest;
mod new_tests;
mod starter;
mod test_folder;

pub use self::catalogue::{ProblemSummary, catalogue};
pub use self::generate::{ChangeKind, ExtraTests, GenReport, generate};
pub use self::new_tests::{add_test, target_group, testdata};
pub use self::starter::{ProblemKind, init, new_problem};
