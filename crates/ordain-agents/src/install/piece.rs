//! The parts of an installation, and what each makes of the file at its path.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_instructions::fs::{FileSystem, write_atomically};

use super::Error;
use crate::settings;

/// The words that show a whole file to be ordain's. Any other file is never replaced or removed.
pub const MARK: &str = "Written by `ordain install`";

/// One file that a connection needs, or needs a part of.
pub struct Piece {
    /// Where the file is.
    pub path: PathBuf,
    pub(super) content: Content,
}

pub(super) enum Content {
    Whole { text: String, executable: bool },
    Part(Box<dyn Edit>),
}

/// Ordain's entries in a file that belongs to the user.
///
/// Both methods get an empty text for a missing file, and must return the text as it is when there is nothing
/// to do. `remove` need not mend the spacing that `add` disturbed: the installer does that.
pub trait Edit {
    /// The text with the entries added, or brought up to date.
    fn add(&self, path: &Path, text: &str) -> Result<String, ConfigError>;

    /// The text without the entries of any version of ordain.
    fn remove(&self, path: &Path, text: &str) -> Result<String, ConfigError>;
}

impl Piece {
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
    pub fn part(path: PathBuf, edit: impl Edit + 'static) -> Self {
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

    pub(super) fn added_to(&self, found: Option<&str>) -> Result<Node, Error> {
        match &self.content {
            Content::Whole { .. } if found.is_some_and(|found| !found.contains(MARK)) => {
                Err(Error::Foreign(self.path.clone()))
            }
            Content::Whole {
                text,
                executable: true,
            } => Ok(Node::Program(text.clone().into())),
            Content::Whole { text, .. } => Ok(Node::Text(text.clone())),
            Content::Part(edit) => Ok(Node::Text(edit.add(&self.path, found.unwrap_or_default())?)),
        }
    }

    /// What is left of the file without the piece; `None` if it goes altogether.
    pub(super) fn removed_from(&self, found: &str) -> Result<Option<String>, ConfigError> {
        match &self.content {
            Content::Whole { .. } => Ok((!found.contains(MARK)).then(|| found.to_owned())),
            Content::Part(edit) => edit.remove(&self.path, found).map(Some),
        }
    }
}

/// Reads a file that is to be written back, so no byte of it may be replaced or dropped.
pub(super) fn read_text(fs: &dyn FileSystem, path: &Path) -> Result<Option<String>, ConfigError> {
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

/// What stands at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// A text file.
    Text(String),
    /// An executable file.
    Program(Vec<u8>),
    /// A symbolic link.
    Link(PathBuf),
}

impl Node {
    /// What is at `path` itself, without following a link there.
    pub(super) fn at(path: &Path) -> Option<Self> {
        if let Ok(target) = fs::read_link(path) {
            return Some(Self::Link(target));
        }
        let found = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let bytes = fs::read(path).ok()?;
        Some(match str::from_utf8(&bytes) {
            Ok(text) if found.permissions().mode() & 0o100 == 0 => Self::Text(text.to_owned()),
            _ => Self::Program(bytes),
        })
    }

    /// The content, if it is text.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Program(bytes) => str::from_utf8(bytes).ok(),
            Self::Link(_) => None,
        }
    }

    /// Puts this at `path` in one step.
    pub(super) fn write(&self, path: &Path) -> std::io::Result<()> {
        let draft = path.with_file_name(format!("{DRAFT}drafts"));
        match self {
            Self::Text(text) => return write_atomically(path, text.as_bytes()),
            Self::Program(bytes) => {
                write_atomically(&draft, bytes)?;
                fs::set_permissions(&draft, fs::Permissions::from_mode(0o755))?;
            }
            Self::Link(target) => {
                path.parent().map(fs::create_dir_all).transpose()?;
                std::os::unix::fs::symlink(target, &draft)?;
            }
        }
        fs::rename(draft, path)
    }
}

/// How the name of a half-written file starts, here and in [`write_atomically`]. Six characters follow.
const DRAFT: &str = ".ordain-";

/// Removes what a killed installer left beside `path`.
pub(super) fn sweep_drafts(path: &Path) {
    let entries = path
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    for entry in entries {
        if entry
            .file_name()
            .to_str()
            .and_then(|name| name.strip_prefix(DRAFT))
            .is_some_and(|end| end.len() == 6)
        {
            // A draft that stays is only litter.
            let _ = fs::remove_file(entry.path());
        }
    }
}
