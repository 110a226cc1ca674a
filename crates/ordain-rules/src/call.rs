//! A tool call, in terms that no agent owns.

use std::path::PathBuf;

/// What an agent asks one of its tools to do. Every path is absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Run a shell command.
    Shell {
        /// The command's source text.
        command: String,
        /// The folder that it starts in.
        cwd: PathBuf,
    },
    /// Read one file.
    Read {
        /// The file.
        path: PathBuf,
    },
    /// Search the contents of a file, or of the files below a folder.
    Search {
        /// The file or folder.
        path: PathBuf,
    },
    /// Create a file or replace all of it.
    Write {
        /// The file.
        path: PathBuf,
        /// Its new content.
        content: String,
    },
    /// Replace a part of a file.
    Edit {
        /// The file.
        path: PathBuf,
        /// The text that goes.
        old: String,
        /// The text that takes its place.
        new: String,
    },
    /// Apply a patch in the `*** Begin Patch` format.
    Patch {
        /// The patch.
        text: String,
        /// The folder that its paths are relative to.
        cwd: PathBuf,
    },
}
