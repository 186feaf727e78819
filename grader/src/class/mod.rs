//! Finds who submitted what.
//!
//! `finder` loads the problems, and `find` reads a class for them: `tree` lists the files, `layout` or `pattern` says
//! whose they are, `student_file` says which problem each is for, `choose` picks one for each problem, and `program`
//! gathers the other files that it needs.

mod choose;
mod find;
mod finder;
mod guess;
mod known_students;
mod layout;
mod lms;
mod model;
mod names;
mod pattern;
mod people;
mod problems;
mod program;
mod roster;
mod search;
mod student;
mod student_file;
mod table;
#[cfg(test)]
mod tests;
mod times;
mod tree;
mod work;

pub use self::find::complete;
pub use self::finder::ClassFinder;
pub use self::known_students::KnownStudents;
pub use self::lms::{Lms, UploadName, read_upload_path, team_key};
pub use self::model::{Class, Student, StudentSubmission, Unplaced};
pub use self::pattern::check_pattern;
pub use self::people::{Identity, Person, identify, loose_id, unaccented, words};
pub use self::problems::problem_named;
pub use self::roster::{Member, Roster};
use self::search::ClassSearch;
pub use self::search::ProblemChoice;
pub use self::table::{CsvRow, CsvTable, parse_encoding};
pub use self::times::parse_local_time;
pub use self::tree::RESULTS_MARK;
