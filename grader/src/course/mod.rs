//! A course: its assignments, the coach's adjustments, and the grades that follow from them.
//!
//! `settings`, `deadlines` and `contest` read the assignments of judge.toml, and `adjustments` the coach's file. `rules` says which of these
//! apply to each student of a class, `grade` is the one function that makes a grade, and `term` adds the grades up.
//! Nothing here judges.

mod adjustments;
mod attempts;
mod contest;
mod deadlines;
mod grade;
mod rules;
mod settings;
mod term;
#[cfg(test)]
mod tests;

pub use self::adjustments::{Adjustments, AppliedAdjustment, HEADINGS as ADJUSTMENT_HEADINGS, Mark};
pub use self::attempts::{ClassAttempts, GradedProblem, KeptAttempt, StudentAttempts, order_by_time};
pub use self::contest::{Contest, USUAL_PENALTY_MINUTES};
pub use self::deadlines::show_moment;
pub use self::grade::{Counts, Grade, Policy};
pub use self::rules::StudentRules;
pub use self::settings::{Assignment, Course};
pub use self::term::{GradedAssignment, Term, TermRow, TermScore};
