//! Why the gate could not reach a decision.

use std::io;
use std::path::PathBuf;

use ordain_instructions::config::ConfigError;

/// Why a commit or a push could not be checked. Callers must treat this as a refusal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GateError {
    /// The `git` program could not be started.
    #[error("cannot start git; install it")]
    StartGit(#[source] io::Error),
    /// git found no repository.
    #[error("this needs a git repository")]
    NoRepository(#[source] Box<GateError>),
    /// A git command ended with an error.
    #[error("`git {subcommand}` failed: {stderr}")]
    GitFailed {
        /// The subcommand that failed.
        subcommand: String,
        /// What it printed.
        stderr: String,
    },
    /// git printed a diff header in an unknown format.
    #[error("git described a change as `{0}`, which ordain cannot read")]
    UnknownDiffHeader(String),
    /// A file could not be read from git's history.
    #[error(transparent)]
    ReadObject(io::Error),
    /// The file that holds the commit message could not be read.
    #[error("cannot read the message in {}", path.display())]
    ReadMessage {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A revision does not name a commit in this repository.
    #[error("there is no commit `{0}` here; in CI, fetch the history too (`fetch-depth: 0`)")]
    UnknownCommit(String),
    /// A shallow clone lacks the commit at which the change starts.
    #[error(
        "this clone is shallow, so it does not show where the change starts; run `git fetch --unshallow`, or in CI set `fetch-depth: 0`"
    )]
    ShallowHistory,
    /// The remote's branch is at an unknown commit. git gives its hook the same input whether or not it is forced.
    #[error("the remote has commits that are not here; run `git pull`, then push again")]
    FetchFirst,
    /// An `adds` rule applies to a file that is over the size limit.
    #[error(
        "{} is over {limit_mib} MiB, too large to search for added lines; split it or keep it out of git",
        path.display()
    )]
    FileTooLarge {
        /// The file.
        path: PathBuf,
        /// The size limit, in MiB.
        limit_mib: usize,
    },
    /// A rule file that applies has an error.
    #[error("{0}; nothing else gets through until that file is fixed")]
    BrokenRules(ConfigError),
}
