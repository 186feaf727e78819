//! Why something could not be built, run or judged. The kind says whose fault that is.

use std::io;

use serde::{Deserialize, Serialize};

use crate::compare::BadPattern;
use crate::results::Verdict;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Fault {
    /// The program's own, with the compiler's output. It is the only kind that costs points, or is cached.
    #[error("it does not build:\n{0}")]
    Compile(String),
    /// What was handed in cannot be taken for one program.
    #[error("{0}")]
    Unusable(String),
    /// A checker, a generator or another of the problem's programs is broken.
    #[error("{0}")]
    Jury(String),
    /// A compiler or a runtime is not installed.
    #[error("{0}")]
    MissingTool(String),
    /// The machine got in the way. It may not do so next time.
    #[error("{0}")]
    Machine(String),
    /// Nothing at all can be run: the sandbox does not start, or the cluster is not there.
    #[error("{0}")]
    Outage(String),
    #[error("it was cancelled")]
    Cancelled,
}

impl Fault {
    /// The verdict and the message of a submission that ends with this fault.
    pub fn verdict(&self) -> (Verdict, String) {
        match self {
            Self::Compile(output) => (Verdict::CompileError, output.clone()),
            other => (Verdict::JudgeError, other.to_string()),
        }
    }

    /// Whether it may pass by itself.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Machine(_) | Self::Outage(_))
    }

    /// The same fault, met in the jury's program of this name. What would be a student's mistake is then the jury's.
    pub fn of_jury(self, label: &str) -> Self {
        match self {
            Self::Compile(_) | Self::Unusable(_) => Self::Jury(format!("{label}: {self}")),
            other => other.at(label),
        }
    }

    /// The same fault, with the place where it was met before its message.
    pub fn at(mut self, place: &str) -> Self {
        if let Some(message) = self.message_mut() {
            message.insert_str(0, &format!("{place}: "));
        }
        self
    }

    fn message_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Compile(message)
            | Self::Unusable(message)
            | Self::Jury(message)
            | Self::MissingTool(message)
            | Self::Machine(message)
            | Self::Outage(message) => Some(message),
            Self::Cancelled => None,
        }
    }
}

/// Whatever goes wrong with a file or a system call is the machine's doing, unless an answer could not be understood.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.downcast::<BadPattern>() {
            Ok(pattern) => Self::Jury(pattern.to_string()),
            Err(error) => Self::Machine(error.to_string()),
        }
    }
}

/// The same, for such an error that has been told which file it is about.
impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self::Machine(format!("{error:#}"))
    }
}
