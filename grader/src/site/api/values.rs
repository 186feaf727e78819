//! Ids, times and verdicts as CLICS writes them.

use jiff::SignedDuration;

use crate::content::Digest;
use crate::results::Verdict;
use crate::site::web::Visit;

/// Each judgement type's id, its name, and whether it costs penalty time.
pub const JUDGEMENT_TYPES: [(&str, &str, bool); 6] = [
    ("AC", "Accepted", false),
    ("WA", "Wrong Answer", true),
    ("TLE", "Time Limit Exceeded", true),
    ("RTE", "Run-Time Error", true),
    ("CE", "Compile Error", false),
    ("JE", "Judging Error", false),
];

/// In CLICS, `RE` means rejected.
pub fn judgement_type(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Accepted => "AC",
        Verdict::Partial | Verdict::WrongAnswer | Verdict::OutputLimit => "WA",
        Verdict::TimeLimit => "TLE",
        Verdict::RuntimeError | Verdict::MemoryLimit => "RTE",
        Verdict::CompileError => "CE",
        Verdict::JudgeError | Verdict::Missing | Verdict::Skipped => "JE",
    }
}

/// The id itself where CLICS allows it, and otherwise its hash.
pub fn api_id(id: &str) -> String {
    let is_allowed = (1..=36).contains(&id.len())
        && id.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
        && !id.starts_with(['-', '.'])
        && !id.ends_with('.');
    if is_allowed { id.to_owned() } else { format!("_{:.16}", Digest::of(&id)) }
}

/// Such as `1:22:05.034`.
pub fn relative_time(time: SignedDuration) -> String {
    let (sign, millis) = (if time.is_negative() { "-" } else { "" }, time.as_millis().abs());
    let seconds = millis / 1000;
    format!("{sign}{}:{:02}:{:02}.{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60, millis % 1000)
}

pub fn minutes(minutes: i64) -> String {
    relative_time(SignedDuration::from_mins(minutes))
}

/// Whether the query has this switch.
pub fn is_on(visit: &Visit, name: &str) -> bool {
    ["1", "true"].contains(&visit.text(name))
}
