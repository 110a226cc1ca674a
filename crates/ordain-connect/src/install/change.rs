//! One change to one path, made in a single step.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ordain_system::System;
use ordain_system::fs::{
    is_executable, remove_drafts, remove_file, write_atomically, write_link, write_program,
};

use super::InstallError;

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileContent {
    /// A text file.
    Text(String),
    /// An executable file.
    Program(Vec<u8>),
    /// A symbolic link.
    Link(PathBuf),
}

/// One path's content before and after; `None` is no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedChange {
    /// The path, with links resolved, so that a linked dotfile stays a link.
    pub path: PathBuf,
    /// What is there now.
    pub before: Option<FileContent>,
    /// What is to be there.
    pub after: Option<FileContent>,
}

impl FileContent {
    /// The content, if it is text.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Program(bytes) => str::from_utf8(bytes).ok(),
            Self::Link(_) => None,
        }
    }

    /// What is at `path` itself, without following a link there.
    fn read(path: &Path) -> Option<Self> {
        if let Ok(target) = fs::read_link(path) {
            return Some(Self::Link(target));
        }
        if !path.is_file() {
            return None;
        }
        let bytes = fs::read(path).ok()?;
        Some(match str::from_utf8(&bytes) {
            Ok(text) if !is_executable(path) => Self::Text(text.to_owned()),
            _ => Self::Program(bytes),
        })
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Text(text) => write_atomically(path, text.as_bytes()),
            Self::Program(bytes) => write_program(path, bytes),
            Self::Link(target) => write_link(path, target),
        }
    }
}

impl PlannedChange {
    /// A change from what is at `path` now.
    pub(super) fn new(path: PathBuf, after: Option<FileContent>) -> Self {
        Self {
            before: FileContent::read(&path),
            path,
            after,
        }
    }

    pub(super) fn changes_nothing(&self) -> bool {
        match (&self.before, &self.after) {
            // Writing text keeps a file's permissions, whatever they are.
            (Some(before), Some(FileContent::Text(after))) => before.text() == Some(after),
            (Some(FileContent::Text(before)), Some(FileContent::Program(after)))
                if !System::CURRENT.has_executable_bit() =>
            {
                before.as_bytes() == after
            }
            (before, after) => before == after,
        }
    }

    pub(super) fn apply(&self) -> Result<(), InstallError> {
        remove_drafts(&self.path.with_file_name(""));
        if self.changes_nothing() {
            return Ok(());
        }
        if FileContent::read(&self.path) != self.before {
            return Err(InstallError::Raced(self.path.clone()));
        }
        match &self.after {
            Some(content) => content
                .write(&self.path)
                .map_err(InstallError::io("write", &self.path)),
            None => remove_file(&self.path).map_err(InstallError::io("remove", &self.path)),
        }
    }
}
