//! A workspace's problems at a glance.

use serde::Serialize;

use crate::problem::Problem;
use crate::text::natural_order;
use crate::units::round;

/// Other difficulties, such as ratings, come after these in natural order.
const DIFFICULTIES: [&str; 8] = ["trivial", "easy", "medium", "hard", "bronze", "silver", "gold", "platinum"];

#[derive(Debug, Serialize)]
pub struct ProblemSummary {
    pub id: String,
    pub title: String,
    pub topics: Vec<String>,
    pub difficulty: Option<String>,
    pub tests: usize,
    pub time_limit_ms: Option<f64>,
    pub memory_limit_kib: u64,
    pub format: &'static str,
}

/// The problems that have this topic and this difficulty, by their first topic and then from easy to hard.
pub fn catalogue(problems: Vec<Problem>, topic: Option<&str>, difficulty: Option<&str>) -> Vec<ProblemSummary> {
    let has = |wanted: Option<&str>, own: &[String]| {
        wanted.is_none_or(|wanted| own.iter().any(|own| own.to_lowercase() == wanted.to_lowercase()))
    };
    let chosen = problems.into_iter().filter(|it| has(topic, &it.topics) && has(difficulty, it.difficulty.as_slice()));
    let mut summaries: Vec<ProblemSummary> = chosen.map(summary).collect();
    let difficulty = |summary: &ProblemSummary| summary.difficulty.as_deref().unwrap_or_default().to_lowercase();
    summaries.sort_by(|a, b| natural_order(&difficulty(a), &difficulty(b)));
    summaries.sort_by_cached_key(|summary| {
        let rank = DIFFICULTIES.iter().position(|known| *known == difficulty(summary)).unwrap_or(DIFFICULTIES.len());
        let topic = summary.topics.first().map(|topic| topic.to_lowercase());
        (topic.is_none(), topic, summary.difficulty.is_none(), rank)
    });
    summaries
}

fn summary(problem: Problem) -> ProblemSummary {
    let Problem { id, title, topics, difficulty, tests, rules, format, derived_time, .. } = problem;
    let time_limit_ms = derived_time.is_none().then(|| round(rules.limits.time.as_secs_f64() * 1e3, 3));
    let memory_limit_kib = rules.limits.memory.0 >> 10;
    ProblemSummary { id, title, topics, difficulty, tests: tests.len(), time_limit_ms, memory_limit_kib, format }
}
