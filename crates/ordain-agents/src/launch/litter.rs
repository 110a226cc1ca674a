//! Puts back the files in a project that an agent writes merely by starting.

use std::fs;
use std::path::PathBuf;

use ordain_system::fs::write_atomically;

/// Restores its paths when dropped.
pub(super) struct RestoreGuard {
    absent: Vec<PathBuf>,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl RestoreGuard {
    pub fn watch(paths: Vec<PathBuf>) -> Self {
        let (absent, present): (_, Vec<_>) = paths
            .into_iter()
            .partition(|path| path.symlink_metadata().is_err());
        let files = present.into_iter().filter(|path| path.is_file());
        Self {
            absent,
            files: files
                .filter_map(|path| fs::read(&path).ok().map(|bytes| (path, bytes)))
                .collect(),
        }
    }
}

impl Drop for RestoreGuard {
    // What cannot be put back could not have been written either.
    fn drop(&mut self) {
        for path in &self.absent {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
        for (path, bytes) in &self.files {
            if fs::read(path).is_ok_and(|now| now != *bytes) {
                let _ = write_atomically(path, bytes);
            }
        }
    }
}
