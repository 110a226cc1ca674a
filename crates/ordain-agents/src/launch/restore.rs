//! Puts back the files in a project that an agent writes merely by starting.

use std::fs;
use std::path::PathBuf;

use ordain_system::fs::write_atomically;

/// Restores its paths when dropped.
pub(super) struct RestoreGuard {
    absent: Vec<PathBuf>,
    contents: Vec<(PathBuf, Vec<u8>)>,
}

impl RestoreGuard {
    /// Notes what is at each path now. A folder that exists is left to the agent.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        let mut absent = Vec::new();
        let mut contents = Vec::new();
        for path in paths {
            if path.symlink_metadata().is_err() {
                absent.push(path);
            } else if path.is_file()
                && let Ok(bytes) = fs::read(&path)
            {
                contents.push((path, bytes));
            }
        }
        Self { absent, contents }
    }
}

impl Drop for RestoreGuard {
    // Errors are ignored: the agent could not have written what cannot be put back.
    fn drop(&mut self) {
        for path in &self.absent {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
        for (path, bytes) in &self.contents {
            if fs::read(path).is_ok_and(|now| now != *bytes) {
                let _ = write_atomically(path, bytes);
            }
        }
    }
}
