//! What a test or a submission comes to.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
pub enum Verdict {
    #[serde(rename = "AC")]
    #[strum(to_string = "AC", message = "accepted")]
    Accepted,
    #[serde(rename = "PA")]
    #[strum(to_string = "PA", message = "partly accepted")]
    Partial,
    #[serde(rename = "WA")]
    #[strum(to_string = "WA", message = "wrong answer")]
    WrongAnswer,
    #[serde(rename = "TLE")]
    #[strum(to_string = "TLE", message = "time limit exceeded")]
    TimeLimit,
    #[serde(rename = "MLE")]
    #[strum(to_string = "MLE", message = "memory limit exceeded")]
    MemoryLimit,
    #[serde(rename = "OLE")]
    #[strum(to_string = "OLE", message = "output limit exceeded")]
    OutputLimit,
    #[serde(rename = "RE")]
    #[strum(to_string = "RE", message = "runtime error")]
    RuntimeError,
    #[serde(rename = "CE")]
    #[strum(to_string = "CE", message = "compile error")]
    CompileError,
    #[serde(rename = "JE")]
    #[strum(to_string = "JE", message = "judge error")]
    JudgeError,
    #[default]
    #[serde(rename = "MISSING")]
    #[strum(to_string = "MISSING", message = "nothing submitted")]
    Missing,
    #[serde(rename = "SKIPPED")]
    #[strum(to_string = "SKIPPED", message = "not run, since after an earlier failure it could not change the score")]
    Skipped,
}

impl Verdict {
    pub fn code(self) -> &'static str {
        self.into()
    }

    /// What it stands for, in words that need no knowledge of judges.
    pub fn meaning(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    /// Whether something was judged and fell short.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Accepted | Self::Missing | Self::Skipped)
    }
}

impl FromStr for Verdict {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::VARIANTS.iter().copied().find(|verdict| verdict.code().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| format!("{text:?} is not a verdict; use AC, PA, WA, TLE, MLE, OLE, RE or CE"))
    }
}
