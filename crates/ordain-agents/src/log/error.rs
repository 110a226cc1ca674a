//! What can be wrong with a log.

use std::io;

use super::{LineNumber, MAX_LINE_BYTES};

/// One kind of problem in one log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogError {
    /// What is wrong.
    pub problem: LogErrorKind,
    /// Where it first occurs; `None` if it concerns the whole file.
    pub line: Option<LineNumber>,
    /// How often it occurs.
    pub count: usize,
}

/// Why a log, or a part of one, yielded nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum LogErrorKind {
    /// The file cannot be opened, or breaks off.
    #[error("cannot be read: {0}")]
    Unreadable(String),
    /// No agent's format fits.
    #[error("is not a session log of any agent that ordain knows")]
    NotALog,
    /// The file is valid, but holds no reply of a model.
    #[error("holds no reply of a model")]
    Empty,
    /// The last line stops short, as it does while an agent is writing.
    #[error("ends in the middle of a record")]
    Torn,
    /// A line is not JSON, or not of the shape that its type has.
    #[error("has a damaged record")]
    Damaged,
    /// A line is longer than [`MAX_LINE_BYTES`].
    #[error("has a record of more than {} MiB, whose longest texts were read only in part", MAX_LINE_BYTES >> 20)]
    Long,
    /// A record is of a type that ordain does not know.
    #[error("has a record of the unknown type `{0}`")]
    UnknownRecord(String),
    /// The arguments of a call to this tool make no sense.
    #[error("has a call of `{0}` whose arguments cannot be read")]
    UnreadableCall(String),
}

impl From<io::Error> for LogErrorKind {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Torn,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

impl LogErrorKind {
    /// A stable name, for JSON.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unreadable(_) => "unreadable",
            Self::NotALog => "not_a_log",
            Self::Empty => "empty",
            Self::Torn => "torn",
            Self::Damaged => "damaged",
            Self::Long => "long_record",
            Self::UnknownRecord(_) => "unknown_record",
            Self::UnreadableCall(_) => "unreadable_call",
        }
    }
}

impl From<LogErrorKind> for LogError {
    fn from(problem: LogErrorKind) -> Self {
        Self {
            problem,
            line: None,
            count: 1,
        }
    }
}
