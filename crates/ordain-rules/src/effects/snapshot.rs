//! The state of the protected files at one time.
//!
//! A file is read only when its [version](ordain_system::fs::Entry::version) is new, and folders are listed only when
//! some version is. So a snapshot in which nothing has changed costs one `stat` for each path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ordain_system::fs::{self, Disk, FileSystem, Kind};
use ordain_system::walk::Walk;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::state::StoredPath;
use crate::context::is_unsearched;
use crate::rule::PathGlob;

/// A larger file is compared by its version alone.
const MAX_HASHED_BYTES: usize = 4 << 20;
const MAX_FILES: usize = 100_000;
/// These keep a snapshot well inside a hook's deadline. Files that are not hashed in time are compared by version.
const MAX_LISTING_TIME: Duration = Duration::from_millis(1500);
const MAX_HASHING_TIME: Duration = Duration::from_millis(500);
/// The version of a path at which there is nothing.
const ABSENT: u64 = 0;

/// A value of `write`, with the folder that it starts from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct WatchedGlob {
    pub base: StoredPath,
    pub text: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// Each folder that was listed, and each path at which a search started.
    folders: Vec<PathStamp>,
    files: Vec<PathStamp>,
    /// False if a limit ended the search.
    pub is_complete: bool,
}

#[derive(Serialize, Deserialize)]
struct PathStamp {
    path: StoredPath,
    version: Option<u64>,
    hash: Option<u64>,
}

/// What a file held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileContent {
    Absent,
    Hash(u64),
    Unknown,
}

/// A file that differs between two snapshots.
pub(super) struct ChangedFile {
    pub path: PathBuf,
    pub before: FileContent,
    pub after: FileContent,
}

impl FileContent {
    pub fn of(path: &Path) -> Self {
        match fs::read_whole(&Disk, path, MAX_HASHED_BYTES) {
            Ok(Some(bytes)) => Self::Hash(xxh3_64(&bytes)),
            Ok(None) => Self::Absent,
            Err(_) => Self::Unknown,
        }
    }
}

impl Snapshot {
    /// A snapshot of what the globs cover now; `None` if this one still holds.
    pub fn refreshed(&self, globs: &[WatchedGlob], home: Option<&Path>) -> Option<Self> {
        let mut stamps = self.folders.iter().chain(&self.files);
        if self.is_complete && stamps.all(|stamp| stamp.has_version(version(&stamp.path.0))) {
            return None;
        }
        let mut next = Self::list(globs, home);
        let earlier = self.files_by_path();
        let deadline = Instant::now() + MAX_HASHING_TIME;
        for file in &mut next.files {
            let known = earlier.get(file.path.0.as_path());
            file.hash = known
                .filter(|known| known.has_version(file.version))
                .and_then(|known| known.hash);
            if file.hash.is_none()
                && Instant::now() < deadline
                && is_small(&file.path.0)
                && let FileContent::Hash(hash) = FileContent::of(&file.path.0)
            {
                file.hash = Some(hash);
            }
        }
        Some(next)
    }

    pub fn changes_until(&self, later: &Self) -> Vec<ChangedFile> {
        let mut earlier = self.files_by_path();
        let mut changes = Vec::new();
        for file in &later.files {
            let before = match earlier.remove(file.path.0.as_path()) {
                Some(known) if known.differs_from(file) => known.content(),
                None if self.is_complete => FileContent::Absent,
                _ => continue,
            };
            changes.push(ChangedFile {
                path: file.path.0.clone(),
                before,
                after: file.content(),
            });
        }
        for (path, known) in earlier {
            if version(path) == Some(ABSENT) {
                changes.push(ChangedFile {
                    path: path.to_owned(),
                    before: known.content(),
                    after: FileContent::Absent,
                });
            }
        }
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        changes
    }

    fn list(watched: &[WatchedGlob], home: Option<&Path>) -> Self {
        let mut globs = Vec::new();
        let mut anchors = Vec::new();
        for WatchedGlob { base, text } in watched {
            if let Ok(glob) = PathGlob::parse(text.clone()) {
                anchors.extend(glob.anchors(&base.0, home));
                globs.push((base.0.as_path(), glob));
            }
        }
        // `/*.lock` is meant for the top of the project, and must not start a search of the whole disk.
        anchors.retain(|anchor| anchor.parent().is_some());
        anchors.sort_unstable();
        anchors.dedup();

        let mut snapshot = Self::default();
        let deadline = Instant::now() + MAX_LISTING_TIME;
        for anchor in &anchors {
            snapshot.folders.push(PathStamp::of(anchor.clone()));
            let mut files = vec![anchor.clone()];
            // Every anchor has a walk of its own.
            let walk = Walk::new(&Disk, anchor).enter_if(|folder| {
                folder == anchor || !is_unsearched(folder) && !anchors.iter().any(|it| it == folder)
            });
            let mut is_cut_short = false;
            for entry in walk {
                is_cut_short =
                    snapshot.files.len() + files.len() > MAX_FILES || Instant::now() > deadline;
                if is_cut_short {
                    break;
                }
                if entry.is_folder {
                    if !is_unsearched(&entry.path) {
                        snapshot.folders.push(PathStamp::of(entry.path));
                    }
                } else if is_covered(&globs, home, &entry.path) {
                    files.push(entry.path);
                }
            }
            if !is_covered(&globs, home, anchor) {
                files.swap_remove(0);
            }
            snapshot
                .files
                .extend(files.into_iter().filter_map(PathStamp::of_file));
            if is_cut_short {
                return snapshot;
            }
        }
        // An anchor that is a file may also lie below another anchor.
        snapshot.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        snapshot.files.dedup_by(|a, b| a.path == b.path);
        snapshot.is_complete = true;
        snapshot
    }

    fn files_by_path(&self) -> HashMap<&Path, &PathStamp> {
        self.files
            .iter()
            .map(|file| (file.path.0.as_path(), file))
            .collect()
    }
}

impl PathStamp {
    fn of(path: PathBuf) -> Self {
        Self {
            version: version(&path),
            path: StoredPath(path),
            hash: None,
        }
    }

    fn of_file(path: PathBuf) -> Option<Self> {
        let entry = Disk.stat(&path).ok().filter(|it| it.kind == Kind::File)?;
        Some(Self {
            version: entry.version,
            path: StoredPath(path),
            hash: None,
        })
    }

    fn has_version(&self, version: Option<u64>) -> bool {
        self.version.is_some() && self.version == version
    }

    fn differs_from(&self, later: &Self) -> bool {
        match (self.hash, later.hash) {
            (Some(before), Some(after)) => before != after,
            // A file that had no version was being written before the call.
            _ => self.version.is_some() && self.version != later.version,
        }
    }

    fn content(&self) -> FileContent {
        self.hash.map_or(FileContent::Unknown, FileContent::Hash)
    }
}

/// A number that changes whenever the file or folder does; `None` promises nothing.
pub(super) fn version(path: &Path) -> Option<u64> {
    match Disk.stat(path) {
        Ok(entry) => entry.version,
        Err(error) if fs::is_absent(&error) => Some(ABSENT),
        Err(_) => None,
    }
}

fn is_small(path: &Path) -> bool {
    Disk.stat(path)
        .is_ok_and(|entry| entry.len <= MAX_HASHED_BYTES as u64)
}

fn is_covered(globs: &[(&Path, PathGlob)], home: Option<&Path>, path: &Path) -> bool {
    globs
        .iter()
        .any(|(base, glob)| glob.covers_from(base, home, path))
}
