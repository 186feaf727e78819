//! Judges programs against tests, in a sandbox. docs/architecture.md maps the modules.

mod archive;
mod authoring;
mod cache;
mod class;
mod cli;
mod cluster;
mod compare;
mod config;
mod content;
mod course;
mod database;
pub mod engine;
mod explain;
mod fault;
mod files;
mod grading;
mod judge;
mod language;
mod problem;
mod ranking;
mod report;
mod results;
mod runner;
mod sandbox;
mod similarity;
mod site;
mod stress;
mod syntax;
mod text;
mod units;
mod workspace;

pub use self::cli::main;
pub use self::sandbox::serve_if_launcher;

/// Property tests try the same cases on every run, unless `PROPTEST_CASES` asks for so many new ones.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    if std::env::var_os("PROPTEST_CASES").is_some() {
        return Config { failure_persistence: None, ..Config::default() };
    }
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
