//! The calls of [`super::Disk`] on Windows.

use std::fs::{self, File, Metadata};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::fs::{is_absent, not_regular, through_link};
use crate::paths::windows::{strip_program_extension, strip_verbatim};

pub(super) fn open(path: &Path) -> io::Result<File> {
    match File::open(path) {
        Err(error) if is_absent(&error) && path.is_symlink() => Err(through_link(error)),
        // Windows reports a folder as a matter of permission.
        Err(error) if !is_absent(&error) && path.is_dir() => Err(not_regular()),
        opened => opened,
    }
}

/// Most programs, and every comparison with a path that an agent gives, need it without `\\?\`.
pub(super) fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    match real.to_str() {
        Some(text) => Ok(strip_verbatim(text).as_ref().into()),
        None => Ok(real),
    }
}

pub(super) fn can_run(path: &Path, _metadata: &Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    strip_program_extension(&name) != name
}

/// A copy keeps the time of its source's last write, but has a new time of creation.
pub(super) fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}

/// Hashes what changes when the file is written or replaced.
pub(super) fn hash_identity(metadata: &Metadata, hasher: &mut impl Hasher) {
    metadata.len().hash(hasher);
    metadata.modified().ok().hash(hasher);
    metadata.created().ok().hash(hasher);
}
