//! What the user is told about text that did not reach the model as written.

use std::fmt;
use std::path::PathBuf;

use ordain_system::text;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::imports;
use crate::reader::MAX_GIT_QUERIES;
use crate::trust::TrustedLink;

/// Something that was cut, withheld, skipped or unreadable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Notice {
    /// The file concerned, with links not resolved.
    pub file: PathBuf,
    /// The short name of that file.
    pub path: String,
    /// What happened to it.
    pub problem: NoticeKind,
}

/// The subject of a [`Notice`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NoticeKind {
    /// The budget left the whole file out.
    Omitted,
    /// The file ends early, for the budget or because it is over `max_source_bytes`.
    Cut {
        /// The first line that is not whole.
        line: usize,
    },
    /// The file links to, imports or is something that a repository has no right to send.
    Withheld {
        /// What the user would have to trust.
        link: TrustedLink,
        /// Why it may not be sent.
        reason: WithheldReason,
    },
    /// Reading failed. Whatever the model has of the file still applies.
    Unreadable(String),
    /// It is a link to nothing, or a setting names it and it is not there.
    Missing,
    /// It is a folder, pipe or device.
    NotAFile,
    /// It was imported, but holds binary data.
    NotText,
    /// Some of its bytes are not valid text.
    Garbled,
    /// Its path is not UTF-8, so the model is given an approximation.
    UnspellablePath,
    /// An import in it lies deeper than imports are followed.
    ImportTooDeep(String),
    /// Its front matter has this problem.
    FrontMatter(String),
    /// It is a skill whose name the skill at this path already has.
    Shadowed(String),
}

/// Why a target is [withheld](NoticeKind::Withheld).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WithheldReason {
    /// It lies outside the project.
    Outside,
    /// It lies inside `.git`.
    GitInternals,
    /// It is neither Markdown nor tracked by git.
    Untracked,
    /// It is not Markdown, and git has been asked about as many such files as it will be.
    TooMany,
}

impl NoticeKind {
    /// A stable name for the kind of problem.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Omitted => "omitted",
            Self::Cut { .. } => "cut",
            Self::Withheld { .. } => "withheld",
            Self::Unreadable(_) => "unreadable",
            Self::Missing => "missing",
            Self::NotAFile => "not-a-file",
            Self::NotText => "not-text",
            Self::Garbled => "garbled",
            Self::UnspellablePath => "unspellable-path",
            Self::ImportTooDeep(_) => "import-too-deep",
            Self::FrontMatter(_) => "front-matter",
            Self::Shadowed(_) => "shadowed",
        }
    }
}

impl fmt::Display for WithheldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outside => f.write_str("lies outside the project"),
            Self::GitInternals => f.write_str("lies inside .git"),
            Self::TooMany => write!(
                f,
                "is past the first {MAX_GIT_QUERIES} targets that are not Markdown"
            ),
            Self::Untracked => f.write_str("is neither Markdown nor tracked by git"),
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.path)?;
        match &self.problem {
            NoticeKind::Omitted => {
                write!(
                    f,
                    "was left out by the size limit; shorten the files or raise `max_bytes`"
                )
            }
            NoticeKind::Cut { line } => {
                write!(
                    f,
                    "was cut at line {line}; shorten it, or raise `max_bytes` and `max_source_bytes`"
                )
            }
            NoticeKind::Withheld { link, reason } => write!(
                f,
                "leads to {}, which {reason}, so that was withheld; to allow it, run `ordain trust {}`",
                link.target.display(),
                text::shell_quote(&self.file.to_string_lossy()),
            ),
            NoticeKind::Unreadable(cause) => write!(f, "cannot be read: {cause}"),
            NoticeKind::Missing => write!(
                f,
                "leads to no file; correct the link or the setting that names it"
            ),
            NoticeKind::NotAFile => write!(f, "is not a regular file, and was skipped"),
            NoticeKind::NotText => write!(f, "is imported but is not text, and was skipped"),
            NoticeKind::Garbled => write!(f, "holds bytes that are not text; save it as UTF-8"),
            NoticeKind::UnspellablePath => {
                write!(
                    f,
                    "has a path that is not UTF-8, so the model cannot open it by name"
                )
            }
            NoticeKind::ImportTooDeep(import) => write!(
                f,
                "imports {import}, but imports are followed only {} deep; import it from a file higher up",
                imports::MAX_DEPTH,
            ),
            NoticeKind::FrontMatter(message) => f.write_str(message),
            NoticeKind::Shadowed(winner) => {
                write!(
                    f,
                    "is left out of ordain's list, since {winner} has the same name; rename one"
                )
            }
        }
    }
}

impl Serialize for Notice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Notice", 4)?;
        object.serialize_field("code", self.problem.code())?;
        object.serialize_field("path", &self.path)?;
        object.serialize_field("file", &self.file.to_string_lossy())?;
        object.serialize_field("message", &self.to_string())?;
        object.end()
    }
}
