//! What `install` must remember so that `uninstall` can undo exactly that.
//!
//! Settings files hold keys and tokens, so the record keeps no copy of one.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;
use ordain_system::store::{Format, StoreError};
use ordain_system::{Env, paths};
use serde::{Deserialize, Serialize};

use super::InstallError;
use super::original::OriginalFile;

const FORMAT: Format = Format {
    key: "format",
    version: 1,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InstallRecord {
    files: Vec<InstalledFile>,
    /// The folders that were made, which go once they are empty.
    pub folders: BTreeSet<CreatedFolder>,
    /// The version of the program that was copied for the hooks; `None` if they have a link to it.
    pub copied_version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct CreatedFolder(#[serde(with = "paths::lossless")] pub PathBuf);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InstalledFile {
    #[serde(with = "paths::lossless")]
    path: PathBuf,
    /// The names of the connections that need the file.
    pub users: BTreeSet<String>,
    pub original: Option<OriginalFile>,
}

#[derive(Serialize, Deserialize)]
struct RecordFile<T> {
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
        match FORMAT.read(fs, path) {
            Ok(Some(RecordFile { installed })) => Ok(installed),
            Ok(None) | Err(StoreError::Damaged(_)) => Ok(Self::default()),
            Err(StoreError::Newer(_)) => Err(InstallError::NewerRecord(path.to_owned())),
            Err(StoreError::Io(error)) => Err(InstallError::io("read", path)(error)),
        }
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        FORMAT.write(path, &RecordFile { installed: self })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has_user(&self, user: &str) -> bool {
        self.files.iter().any(|file| file.users.contains(user))
    }

    /// The entry for `path`, which is made if there is none.
    pub fn file(&mut self, path: &Path) -> &mut InstalledFile {
        match self.files.iter().position(|file| file.path == path) {
            Some(index) => &mut self.files[index],
            None => self.files.push_mut(InstalledFile {
                path: path.to_owned(),
                ..InstalledFile::default()
            }),
        }
    }

    /// Notes that `user` no longer needs the file. If nobody does, its entry is taken out and returned.
    pub fn release(&mut self, path: &Path, user: &str) -> Option<InstalledFile> {
        self.file(path).users.remove(user);
        let unused = self
            .files
            .iter()
            .position(|file| file.path == path && file.users.is_empty())?;
        Some(self.files.remove(unused))
    }

    /// Removes the folders that were made and are now empty. One that will not go holds something else, and one
    /// that is missing may yet be made by a hook.
    pub fn remove_empty_folders(&mut self) {
        let mut kept = BTreeSet::new();
        while let Some(folder) = self.folders.pop_last() {
            if std::fs::remove_dir(&folder.0).is_err() {
                kept.insert(folder);
            }
        }
        self.folders = kept;
    }
}

/// Whether the hooks run a copy of another version of ordain.
pub(crate) fn has_outdated_program(fs: &dyn FileSystem, env: &Env) -> bool {
    let record = InstallRecord::path(env)
        .and_then(|path| InstallRecord::read(fs, &path))
        .unwrap_or_default();
    record
        .copied_version
        .is_some_and(|copied| copied != env!("CARGO_PKG_VERSION"))
}
