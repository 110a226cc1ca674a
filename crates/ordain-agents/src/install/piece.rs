//! The parts of an installation, and what each makes of the file at its path.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;

use crate::settings;

/// The words that show a whole file to be ordain's. Any other file is never replaced or removed.
pub const MARK: &str = "Written by `ordain install`";

/// One file that a connection needs, or needs a part of.
pub struct ManagedFile {
    /// Where the file is.
    pub path: PathBuf,
    /// What ordain puts there.
    pub content: Content,
}

/// How much of a [`ManagedFile`] is ordain's.
pub enum Content {
    /// All of it.
    Whole {
        /// The text.
        text: String,
        /// Whether it is a program.
        executable: bool,
    },
    /// Some entries.
    Part(Box<dyn SettingsEdit>),
}

/// Ordain's entries in a file that belongs to the user.
///
/// Both methods get an empty text for a missing file, and must return the text as it is when there is nothing
/// to do. `remove` need not mend the spacing that `add` disturbed: the installer does that.
pub trait SettingsEdit {
    /// The text with the entries added, or brought up to date.
    fn add(&self, path: &Path, text: &str) -> Result<String, ConfigError>;

    /// The text without the entries of any version of ordain.
    fn remove(&self, path: &Path, text: &str) -> Result<String, ConfigError>;
}

impl ManagedFile {
    /// A JavaScript module of ordain's own.
    pub fn module(path: PathBuf, source: &str) -> Self {
        let text = format!("// {MARK}; `ordain uninstall` removes it.\n{source}");
        Self {
            path,
            content: Content::Whole {
                text,
                executable: false,
            },
        }
    }

    /// An executable shell script of ordain's own.
    pub fn shell_script(path: PathBuf, source: &str) -> Self {
        let text = format!("#!/bin/sh\n# {MARK}; `ordain uninstall` removes it.\n{source}");
        Self {
            path,
            content: Content::Whole {
                text,
                executable: true,
            },
        }
    }

    /// Entries in a file of the user's.
    pub fn part(path: PathBuf, edit: impl SettingsEdit + 'static) -> Self {
        Self {
            path,
            content: Content::Part(Box::new(edit)),
        }
    }

    /// Whether some version of the piece is in place.
    pub fn is_in_place(&self, fs: &dyn FileSystem) -> Result<bool, ConfigError> {
        let Some(text) = read_text(fs, &self.path)? else {
            return Ok(false);
        };
        Ok(self.removed_from(&text)?.as_ref() != Some(&text))
    }

    /// Whether this very version of the piece is in place.
    pub fn is_current(&self, fs: &dyn FileSystem) -> Result<bool, ConfigError> {
        let Some(found) = read_text(fs, &self.path)? else {
            return Ok(false);
        };
        Ok(match &self.content {
            Content::Whole { text, .. } => *text == found,
            Content::Part(edit) => edit.add(&self.path, &found)? == found,
        })
    }

    /// What is left of the file without the piece; `None` if it goes altogether.
    pub fn removed_from(&self, found: &str) -> Result<Option<String>, ConfigError> {
        match &self.content {
            Content::Whole { .. } => Ok((!found.contains(MARK)).then(|| found.to_owned())),
            Content::Part(edit) => edit.remove(&self.path, found).map(Some),
        }
    }
}

/// Reads a file that is to be written back, so no byte of it may be replaced or dropped.
pub fn read_text(fs: &dyn FileSystem, path: &Path) -> Result<Option<String>, ConfigError> {
    let not_text = |_| ConfigError {
        file: path.to_owned(),
        position: None,
        message: "it is not saved as UTF-8, the only encoding that agents read".to_owned(),
    };
    settings::read_bytes(fs, path)?
        .map(String::from_utf8)
        .transpose()
        .map_err(not_text)
}
