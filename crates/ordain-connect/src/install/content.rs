//! What stands at a path, and how it is replaced.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ordain_system::fs::write_atomically;

/// What stands at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileContent {
    /// A text file.
    Text(String),
    /// An executable file.
    Program(Vec<u8>),
    /// A symbolic link.
    Link(PathBuf),
}

impl FileContent {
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
