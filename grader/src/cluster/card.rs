//! What a worker tells about itself: all that could make its verdicts differ from another's.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Duration;

use rayon::prelude::*;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::judge::{Judge, processor};
use crate::language::Language;
use crate::sandbox;

#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    pub cores: u16,
    pub processor: String,
    /// Microseconds for a fixed piece of work.
    pub pace: u32,
    pub stack_ceiling: Option<u64>,
    /// The languages whose tools it has.
    pub languages: BTreeMap<String, Tools>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tools {
    pub compiler: String,
    pub settings: Settings,
}

/// A worker's answer to a call.
#[derive(Serialize, Deserialize)]
pub struct Answer<C = Card> {
    pub card: C,
    /// The caller's tests that it has been through and not yet reported.
    pub steps: u32,
}

/// The settings of a language that can change a verdict, as JSON. Where its tools lie is each machine's own affair.
pub type Settings = BTreeMap<String, String>;

pub fn settings(name: &str, language: &Language) -> Settings {
    let settings = [
        ("compile", json!(language.compile)),
        ("run", json!(language.run)),
        ("env", json!(language.env)),
        ("extensions", json!(language.extensions)),
        ("out_of_memory", json!(language.out_of_memory)),
        ("time_factor", json!(language.time_factor.unwrap_or(1.0))),
        ("processes", json!(language.processes)),
        ("any_encoding", json!(language.any_encoding)),
        ("architecture", json!((name == "executable").then_some(std::env::consts::ARCH))),
    ];
    settings.into_iter().map(|(key, value)| (key.to_owned(), value.to_string())).collect()
}

impl Card {
    pub fn of(judge: &Judge) -> Self {
        let tools = |(name, language): (&str, &Language)| {
            let compiler = judge.runner.kit(name).ok()?.toolchain.version().to_owned();
            Some((name.to_owned(), Tools { compiler, settings: settings(name, language) }))
        };
        let languages: Vec<_> = judge.runner.languages.iter().collect();
        Self {
            cores: judge.threads.current_num_threads().try_into().unwrap_or(u16::MAX),
            processor: processor().to_owned(),
            pace: pace(),
            stack_ceiling: sandbox::host_limits().stack,
            languages: judge.threads.install(|| languages.into_par_iter().filter_map(tools).collect()),
        }
    }

    /// How many times as fast as the other it is.
    pub fn speed_over(&self, other: &Self) -> f64 {
        f64::from(other.pace.max(1)) / f64::from(self.pace.max(1))
    }

    pub fn compiler(&self, language: &str) -> &str {
        self.languages.get(language).map_or("", |tools| &tools.compiler)
    }
}

/// The least CPU time of many short tries, which load and a sleepy clock hardly change.
fn pace() -> u32 {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let attempt = |_| {
        let start = now();
        black_box((0..200_000).fold(black_box(1u64), |state, _| (state ^ state >> 29).wrapping_mul(state | 1)));
        now() - start
    };
    (0..100).map(attempt).min().map_or(0, |time| time.as_micros() as u32)
}
