//! Grades a class.
//!
//! A results folder keeps the work that it shows, in batches. A run reads its paths (`request`), replaces or adds
//! batches (`plan`, `batches`), makes one class of them (`join`), judges all of it (`judging`), mostly from the cache,
//! applies deadlines and adjustments (`grades`), and writes the folder (`save`). Results are never merged, so all that it shows was judged under one set of rules.

mod assignment;
mod batches;
mod carry_over;
mod check;
mod commands;
mod grades;
mod join;
mod judging;
mod missing_files;
mod plan;
mod request;
mod save;
mod settings;
mod site_work;
mod term;
mod uploads;

pub use self::check::{CourseMistake, check_course};
pub use self::judging::{Graded, Grading};
pub use self::missing_files::MissingFiles;
pub use self::plan::GradingPlan;
pub use self::request::{GradingMode, GradingRequest, NothingToJudge};
pub use self::term::{LoadedTerm, graded_record, load_term};
