//! Judges programs against tests, in a sandbox. docs/architecture.md maps the modules.

pub mod archive;
pub mod authoring;
pub mod cache;
pub mod class;
pub mod cli;
pub mod cluster;
pub mod compare;
pub mod config;
pub mod content;
pub mod copies;
pub mod engine;
pub mod explain;
pub mod fault;
pub mod files;
pub mod grading;
pub mod judge;
pub mod language;
pub mod problem;
pub mod report;
pub mod results;
pub mod runner;
pub mod sandbox;
pub mod stress;
pub mod syntax;
pub mod text;
pub mod units;
pub mod workspace;

/// Property tests try the same cases on every run, unless `PROPTEST_CASES` asks for so many new ones.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    if std::env::var_os("PROPTEST_CASES").is_some() {
        return Config { failure_persistence: None, ..Config::default() };
    }
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
