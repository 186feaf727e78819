//! What can go wrong, and the exit status that says so.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The input breaks the problem's format, limits or promises.
    Input {
        line: usize,
        cause: String,
    },
    Usage(String),
    Io(io::Error),
}

impl Error {
    /// 1 is kept for a bad input, so that a validator's own failure is not taken for one.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Input { .. } => 1,
            Self::Usage(_) | Self::Io(_) => 2,
        }
    }
}

/// Blames `line` of the input unless the condition `holds`.
pub(crate) fn ensure(holds: bool, line: usize, cause: impl fmt::Display) -> Result<()> {
    if holds {
        return Ok(());
    }
    let cause = cause.to_string();
    Err(Error::Input { line, cause })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Input { line, cause } => write!(f, "line {line}: {cause}"),
            Self::Usage(message) => f.write_str(message),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
