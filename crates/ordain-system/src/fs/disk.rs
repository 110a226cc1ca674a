//! The local file system.

use std::ffi::OsString;
use std::fs::{
    File, Metadata, {self},
};
use std::hash::{Hash, Hasher};
use std::io::{
    Read, Write, {self},
};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::OFlags;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Entry, FileSystem, Kind, is_absent, not_regular, through_link};
use crate::git;

/// The local file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileSystem for Disk {
    fn stat(&self, path: &Path) -> io::Result<Entry> {
        let own = fs::symlink_metadata(path)?;
        let linked = own.is_symlink();
        let metadata = if linked {
            fs::metadata(path).map_err(through_link)?
        } else {
            own
        };
        let kind = match metadata.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            _ => Kind::Special,
        };
        Ok(Entry {
            kind,
            linked,
            len: metadata.len(),
            version: version(&metadata, SystemTime::now()),
        })
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        // Opening a pipe would otherwise wait for a writer.
        let open = |more: OFlags| {
            let flags = (OFlags::NONBLOCK | OFlags::NOCTTY | more)
                .bits()
                .cast_signed();
            File::options().read(true).custom_flags(flags).open(path)
        };
        // Not following at first tells a dangling link from an absent file, which still takes only one call.
        let file = match open(OFlags::NOFOLLOW) {
            Err(error) if !is_absent(&error) => open(OFlags::empty()).map_err(through_link)?,
            opened => opened?,
        };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(not_regular());
        }
        // Stopping at the known size saves the read that finds the end.
        let wanted = usize::try_from(metadata.len()).map_or(limit, |len| len.min(limit));
        let mut bytes = Vec::with_capacity(wanted);
        file.take(wanted as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name()))
            .collect()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn is_tracked(&self, root: &Path, file: &Path) -> bool {
        let mut git = git::command(root);
        git.args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"])
            .arg(file);
        git.output().is_ok_and(|output| output.status.success())
    }
}

/// Timestamps move in ticks, so a file changed during this tick can change again and look the same.
/// Such a file has no version until the tick is safely over.
fn version(metadata: &Metadata, now: SystemTime) -> Option<u64> {
    let (seconds, nanoseconds) = (metadata.ctime(), metadata.ctime_nsec());
    let tick = if nanoseconds == 0 {
        Duration::from_secs(2)
    } else {
        Duration::from_millis(20)
    };
    let changed =
        UNIX_EPOCH + Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
    (changed + tick < now).then(|| {
        let mut hasher = Xxh3Default::new();
        (
            metadata.dev(),
            metadata.ino(),
            metadata.len(),
            metadata.mtime(),
            metadata.mtime_nsec(),
        )
            .hash(&mut hasher);
        (seconds, nanoseconds).hash(&mut hasher);
        hasher.finish()
    })
}

/// Replaces a file in one step, so that a crash or a full disk leaves either the old content or the new.
///
/// A link is written through and permissions are kept. A new file, and its missing folders, are made.
/// Only its owner can read a new file. A pipe or a device is never replaced.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = match fs::canonicalize(path) {
        Err(error) if is_absent(&error) => {
            fs::read_link(path).map_or(path.into(), |to| path.with_file_name(to))
        }
        other => other?,
    };
    let old = fs::metadata(&target).ok();
    let folder = target
        .parent()
        .filter(|_| old.as_ref().is_none_or(Metadata::is_file))
        .ok_or_else(not_regular)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new()
        .prefix(".ordain-")
        .tempfile_in(folder)?;
    draft.write_all(content)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_data()?;
    draft.persist(&target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_no_version_in_the_tick_of_its_last_change() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let metadata = file.as_file().metadata().unwrap();
        let changed = metadata.modified().unwrap();
        assert_eq!(version(&metadata, changed + Duration::from_millis(9)), None);
        assert!(version(&metadata, changed + Duration::from_secs(3)).is_some());
    }
}
