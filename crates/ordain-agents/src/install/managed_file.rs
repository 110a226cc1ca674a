//! The files that an installation writes, whole or in part.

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
    pub content: ManagedContent,
}

/// How much of a [`ManagedFile`] is ordain's.
pub enum ManagedContent {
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

/// ordain's entries in a file that belongs to the user.
///
/// Both methods get an empty text for a missing file, and must return the text as it is when there is nothing
/// to do. `remove` need not restore the spacing that `add` disturbed: the installer does that.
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
            content: ManagedContent::Whole {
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
            content: ManagedContent::Whole {
                text,
                executable: true,
            },
        }
    }

    /// Entries in a file of the user's.
    pub fn part(path: PathBuf, edit: impl SettingsEdit + 'static) -> Self {
        Self {
            path,
            content: ManagedContent::Part(Box::new(edit)),
        }
    }

    /// Whether some version of ordain's content is in place.
    pub fn is_in_place(&self, fs: &dyn FileSystem) -> Result<bool, ConfigError> {
        let Some(text) = read_text(fs, &self.path)? else {
            return Ok(false);
        };
        Ok(self.removed_from(&text)?.as_ref() != Some(&text))
    }

    /// Whether this very version of ordain's content is in place.
    pub fn is_current(&self, fs: &dyn FileSystem) -> Result<bool, ConfigError> {
        let Some(found) = read_text(fs, &self.path)? else {
            return Ok(false);
        };
        Ok(match &self.content {
            ManagedContent::Whole { text, .. } => *text == found,
            ManagedContent::Part(edit) => edit.add(&self.path, &found)? == found,
        })
    }

    /// What is left of the file without ordain's content; `None` if it goes altogether.
    pub fn removed_from(&self, found: &str) -> Result<Option<String>, ConfigError> {
        match &self.content {
            ManagedContent::Whole { .. } if found.contains(MARK) => Ok(None),
            ManagedContent::Whole { .. } => Ok(Some(found.to_owned())),
            ManagedContent::Part(edit) => edit.remove(&self.path, found).map(Some),
        }
    }
}

/// Reads a file that is to be written back, so no byte of it may be replaced or dropped.
pub fn read_text(fs: &dyn FileSystem, path: &Path) -> Result<Option<String>, ConfigError> {
    let Some(bytes) = settings::read_bytes(fs, path)? else {
        return Ok(None);
    };
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Some(text)),
        Err(_) => Err(ConfigError {
            file: path.to_owned(),
            position: None,
            message: "it is not saved as UTF-8, the only encoding that agents read".to_owned(),
        }),
    }
}
