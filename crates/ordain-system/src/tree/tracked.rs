//! The paths in git's index.

use std::path::Path;

use crate::git;

/// What `git ls-files` printed, which is sorted by bytes.
pub struct Tracked {
    listing: Vec<u8>,
    starts: Vec<usize>,
}

impl Tracked {
    /// Asks git. `None` if it has no answer for this folder.
    pub fn list(root: &Path) -> Option<Self> {
        let output = git::command(root).args(["ls-files", "-z"]).output().ok()?;
        let listing = output.status.success().then_some(output.stdout)?;
        let ends = memchr::memchr_iter(0, &listing);
        let starts = ends
            .scan(0, |start, end| Some(std::mem::replace(start, end + 1)))
            .collect();
        Some(Self { listing, starts })
    }

    /// Whether the relative path is a tracked file, or a folder with one below it.
    pub fn holds(&self, path: &Path) -> bool {
        [b"\0", b"/"].into_iter().any(|end| {
            let wanted = [path.as_os_str().as_encoded_bytes(), end].concat();
            let index = self
                .starts
                .partition_point(|&start| self.listing[start..] < *wanted);
            self.starts
                .get(index)
                .is_some_and(|&start| self.listing[start..].starts_with(&wanted))
        })
    }
}
