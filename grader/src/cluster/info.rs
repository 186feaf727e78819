//! What a worker tells about itself: all that could make its verdicts differ from another's.

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::content::Digest;
use crate::engine::fingerprint;
use crate::language::Language;
use crate::runner::Runner;
use crate::sandbox;

#[derive(Clone, Serialize, Deserialize)]
pub struct WorkerInfo {
    pub cores: u16,
    pub processor: String,
    /// Microseconds for a fixed piece of work.
    pub pace: u32,
    /// As [`Runner::host`] gives it.
    pub host: Digest,
    /// The languages whose tools it has.
    pub languages: BTreeMap<String, LanguageInfo>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LanguageInfo {
    pub compiler: String,
    /// The toolchain's identity, which changes with its libraries.
    pub identity: Digest,
    pub settings: SharedSettings,
}

/// The settings of a language that can change a verdict, as JSON. Where its tools lie is each machine's own affair.
pub type SharedSettings = BTreeMap<String, String>;

pub fn shared_settings(name: &str, language: &Language) -> SharedSettings {
    let settings = [
        ("compile", json!(language.compile)),
        ("run", json!(language.run)),
        ("env", json!(language.env)),
        ("extensions", json!(language.extensions)),
        ("define", json!(language.define)),
        ("older_standards", json!(language.older_standards)),
        ("out_of_memory", json!(language.out_of_memory)),
        ("time_factor", json!(language.time_factor.unwrap_or(1.0))),
        ("processes", json!(language.processes)),
        ("any_encoding", json!(language.any_encoding)),
        ("declares_encoding", json!(language.declares_encoding)),
        ("architecture", json!((name == "executable").then_some(std::env::consts::ARCH))),
    ];
    settings.into_iter().map(|(key, value)| (key.to_owned(), value.to_string())).collect()
}

impl WorkerInfo {
    pub fn new(runner: &Runner, cores: usize) -> Self {
        Self {
            cores: cores.try_into().unwrap_or(u16::MAX),
            processor: sandbox::processor().to_owned(),
            pace: measure_pace(),
            host: runner.host,
            languages: find_languages(runner),
        }
    }

    /// How many times as fast as the other it is.
    pub fn speed_over(&self, other: &Self) -> f64 {
        f64::from(other.pace.max(1)) / f64::from(self.pace.max(1))
    }

    pub fn compiler(&self, language: &str) -> &str {
        self.languages.get(language).map_or("", |language| &language.compiler)
    }

    /// The fingerprint that its results in these languages would carry.
    pub fn fingerprint(&self, languages: &BTreeSet<String>) -> Digest {
        fingerprint(self.host, languages.iter().filter_map(|name| Some(self.languages.get(name)?.identity)).collect())
    }
}

pub fn find_languages(runner: &Runner) -> BTreeMap<String, LanguageInfo> {
    let mut found = BTreeMap::new();
    for (name, language) in runner.languages.iter() {
        if let Ok(state) = runner.toolchain(name) {
            let (compiler, identity) = (state.toolchain.version().to_owned(), state.toolchain.identity);
            found.insert(
                name.to_owned(),
                LanguageInfo { compiler, identity, settings: shared_settings(name, language) },
            );
        }
    }
    found
}

/// The least CPU time of many short tries, which load and a sleepy clock hardly change.
fn measure_pace() -> u32 {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let attempt = |_| {
        let start = now();
        black_box((0..200_000).fold(black_box(1u64), |state, _| (state ^ state >> 29).wrapping_mul(state | 1)));
        now() - start
    };
    (0..100).map(attempt).min().map_or(0, |time| time.as_micros() as u32)
}
