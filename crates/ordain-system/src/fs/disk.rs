//! The local file system.

#[cfg_attr(unix, path = "disk/unix.rs")]
#[cfg_attr(windows, path = "disk/windows.rs")]
mod platform;

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::Xxh3Default;

use self::platform::{can_run, canonicalize, change_time, hash_identity, open};
use super::{Entry, EntryType, FileSystem, Kind, MAX_LINKS, not_regular, through_link};
use crate::git;

/// Twice the longest tick of the kernel's clock, which stamps files.
const KERNEL_TICK: Duration = Duration::from_millis(if cfg!(windows) { 32 } else { 20 });
/// The tick of a file system that keeps no fractions of a second. FAT has the longest.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The local file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileSystem for Disk {
    fn stat(&self, path: &Path) -> io::Result<Entry> {
        let mut metadata = fs::symlink_metadata(path)?;
        let linked = metadata.is_symlink();
        if linked {
            metadata = fs::metadata(path).map_err(through_link)?;
        }
        let kind = if metadata.is_file() {
            Kind::File
        } else if metadata.is_dir() {
            Kind::Folder
        } else {
            Kind::Special
        };
        Ok(Entry {
            kind,
            linked,
            len: metadata.len(),
            version: version(&metadata, SystemTime::now()),
        })
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let file = open(path)?;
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

    /// The listing itself gives the types, so this costs no call for each name.
    fn entries(&self, folder: &Path) -> io::Result<Vec<(OsString, EntryType)>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let file_type = entry.file_type()?;
            let entry_type = if file_type.is_file() {
                EntryType::File
            } else if file_type.is_dir() {
                EntryType::Folder
            } else if file_type.is_symlink() {
                EntryType::Link
            } else {
                EntryType::Special
            };
            entries.push((entry.file_name(), entry_type));
        }
        entries.sort_unstable();
        Ok(entries)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        canonicalize(path)
    }

    fn is_tracked(&self, root: &Path, file: &Path) -> bool {
        let mut git = git::command(root);
        git.args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"])
            .arg(file);
        git.output().is_ok_and(|output| output.status.success())
    }
}

/// Whether the path leads to a file that can be run.
pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && can_run(path, &file))
}

/// When the file that the path leads to was last written, replaced or moved. On Unix, a package manager cannot set this back.
pub fn changed_at(path: &Path) -> Option<SystemTime> {
    change_time(&fs::metadata(path).ok()?)
}

/// The path, and then the target of each link in turn. The last one need not exist.
pub fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::successors(Some(path.to_owned()), |link| {
        Some(link.with_file_name(fs::read_link(link).ok()?))
    })
    .take(MAX_LINKS)
}

/// Timestamps move in ticks, so a file changed during this tick can change again and look the same.
/// Such a file has no version until the tick is safely over.
fn version(metadata: &Metadata, now: SystemTime) -> Option<u64> {
    let changed = change_time(metadata)?;
    let tick = if changed.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0 {
        COARSE_TICK
    } else {
        KERNEL_TICK
    };
    if changed + tick >= now {
        return None;
    }
    let mut hasher = Xxh3Default::new();
    hash_identity(metadata, &mut hasher);
    Some(hasher.finish())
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
