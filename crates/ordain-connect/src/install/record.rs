//! What `install` must remember so that `uninstall` can undo exactly that.
//!
//! Settings files hold keys and tokens, so the record keeps no copy of one: only a digest, and the spacing
//! that an edit disturbed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ordain_agents::settings;
use ordain_system::fs::FileSystem;
use ordain_system::{Env, paths};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag};

use super::InstallError;

const FORMAT: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InstallRecord {
    files: Vec<Entry>,
    /// The folders that were made, which go once they are empty.
    pub folders: BTreeSet<Folder>,
    /// The version of the program that was copied for the hooks; `None` if they have a link to it.
    pub copied_version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Folder(#[serde(with = "paths::lossless")] pub PathBuf);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(with = "paths::lossless")]
    path: PathBuf,
    /// The connections that need the file.
    pub users: BTreeSet<String>,
    pub original: Option<Original>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u64,
    installed: T,
}

impl InstallRecord {
    pub fn path(env: &Env) -> Result<PathBuf, InstallError> {
        Ok(env
            .state_dir()
            .ok_or(InstallError::NoHome)?
            .join("install.json"))
    }

    /// A damaged record counts as none: ordain's entries are still found by their content.
    pub fn read(fs: &dyn FileSystem, path: &Path) -> Result<Self, InstallError> {
        let bytes = settings::read_bytes(fs, path)?.unwrap_or_default();
        match serde_json::from_slice::<serde_json::Value>(&bytes).unwrap_or_default() {
            stored if stored["format"].as_u64() > Some(FORMAT) => {
                Err(InstallError::NewerRecord(path.to_owned()))
            }
            stored => Ok(Stored::deserialize(stored)
                .map(|stored| stored.installed)
                .unwrap_or_default()),
        }
    }

    pub fn to_json(&self) -> String {
        let stored = Stored {
            format: FORMAT,
            installed: self,
        };
        serde_json::to_string_pretty(&stored).expect("a record has only text keys") + "\n"
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has_user(&self, user: &str) -> bool {
        self.files.iter().any(|entry| entry.users.contains(user))
    }

    pub fn entry(&mut self, path: &Path) -> &mut Entry {
        let index = self
            .files
            .iter()
            .position(|entry| entry.path == path)
            .unwrap_or_else(|| {
                self.files.push(Entry {
                    path: path.to_owned(),
                    ..Entry::default()
                });
                self.files.len() - 1
            });
        &mut self.files[index]
    }

    /// Notes that `user` no longer needs the file. If nobody does, its entry is taken out and returned.
    pub fn release(&mut self, path: &Path, user: &str) -> Option<Entry> {
        self.entry(path).users.remove(user);
        self.files
            .extract_if(.., |entry| entry.path == path && entry.users.is_empty())
            .next()
    }
}

/// The way back to a user's file from what remains when ordain's entries are taken out of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Original {
    /// The digest of that remainder. Any other remainder means that the user has edited the file since.
    remainder: String,
    /// What turns the remainder into the file; `None` if there was no file.
    patch: Option<Vec<Splice>>,
}

/// The start and end of a range of the remainder, and the bytes that stood there.
type Splice = (usize, usize, Vec<u8>);

impl Original {
    pub fn new(original: Option<&str>, remainder: &str) -> Self {
        Self {
            remainder: digest(remainder),
            patch: original.map(|original| patch(remainder, original)),
        }
    }

    /// The file as it was before ordain, or `remainder` itself if the user has edited it since.
    pub fn restore(&self, remainder: String) -> Option<String> {
        if digest(&remainder) != self.remainder {
            return Some(remainder);
        }
        Some(patched(remainder.as_bytes(), self.patch.as_ref()?).unwrap_or(remainder))
    }
}

fn patch(from: &str, to: &str) -> Vec<Splice> {
    // Past the deadline the patch is longer than need be, but still right.
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let (mut splices, mut start, mut rest) = (Vec::new(), 0, to.as_bytes());
    // Only the lengths of a step are used: `similar` can misplace its offsets when it merges steps.
    for step in
        similar::capture_diff_slices_deadline(Algorithm::Myers, from.as_bytes(), rest, deadline)
    {
        let (end, (bytes, after)) = (
            start + step.old_range().len(),
            rest.split_at(step.new_range().len()),
        );
        if step.tag() != DiffTag::Equal {
            splices.push((start, end, bytes.to_vec()));
        }
        (start, rest) = (end, after);
    }
    splices
}

fn patched(text: &[u8], patch: &[Splice]) -> Option<String> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for (start, end, bytes) in patch {
        result.extend(text.get(copied..*start)?);
        result.extend(bytes);
        copied = *end;
    }
    result.extend(text.get(copied..)?);
    String::from_utf8(result).ok()
}

fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
