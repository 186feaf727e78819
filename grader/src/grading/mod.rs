//! Grades a class.
//!
//! A results folder keeps the work that it shows, in batches. A run replaces or adds batches (`batches`), makes one
//! class of them (`join`), and judges all of it (`judging`), mostly from the cache. Results are never merged, so all
//! that a folder shows was judged under one set of rules.

mod batches;
mod commands;
mod earlier;
mod join;
mod judging;
mod missing_files;
mod settings;

pub use self::batches::{add, batch_of, find_base, regrade};
pub use self::commands::JoinCommands;
pub use self::join::{doubt_about_problems, join};
pub use self::judging::{Graded, Grading};
pub use self::missing_files::MissingFiles;
