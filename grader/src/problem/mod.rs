//! What a problem is, whichever format it came in.

pub mod load;
mod model;
mod rules;
mod scoring;

pub use self::model::{
    ChosenLimits, Defaults, Expectation, InlineTest, Note, Problem, Recipe, SAMPLE, Solution, Test, TestFile, TimeRule,
    Validator, ValidatorArgs, read_capital_c_as_cpp, seed_from,
};
pub use self::rules::{Checker, Code, Harness, Kind, Limits, PointsScale, Program, Protocol, Rules, Setup};
pub use self::scoring::{Award, Cap, Group, Member, Scoring};
