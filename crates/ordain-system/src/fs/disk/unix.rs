//! The calls of [`super::Disk`] on Linux and macOS.

use std::fs::{self, File, Metadata};
use std::hash::{Hash, Hasher};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::OFlags;

use crate::fs::{is_absent, through_link};

pub(super) fn open(path: &Path) -> io::Result<File> {
    // Not following at first tells a dangling link from an absent file, which still takes only one call.
    match open_without_waiting(path, OFlags::NOFOLLOW) {
        Err(error) if !is_absent(&error) => {
            open_without_waiting(path, OFlags::empty()).map_err(through_link)
        }
        opened => opened,
    }
}

/// Opening a pipe would otherwise wait for a writer.
fn open_without_waiting(path: &Path, flags: OFlags) -> io::Result<File> {
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY | flags;
    File::options()
        .read(true)
        .custom_flags(flags.bits().cast_signed())
        .open(path)
}

pub(super) fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

pub(super) fn can_run(_path: &Path, metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

pub(super) fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    let seconds = metadata.ctime().try_into().ok()?;
    let nanoseconds = metadata.ctime_nsec().try_into().ok()?;
    Some(UNIX_EPOCH + Duration::new(seconds, nanoseconds))
}

/// Hashes what changes when the file is written or replaced.
pub(super) fn hash_identity(metadata: &Metadata, hasher: &mut impl Hasher) {
    (metadata.dev(), metadata.ino(), metadata.len()).hash(hasher);
    (metadata.mtime(), metadata.mtime_nsec()).hash(hasher);
    (metadata.ctime(), metadata.ctime_nsec()).hash(hasher);
}
