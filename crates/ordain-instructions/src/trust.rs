//! The links and imports out of a project that the user has allowed.

use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;
use ordain_system::store::{Format, StoreError};
use ordain_system::{Env, paths};
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format::version(1);

/// Everything that the user has allowed. It is kept in their state folder, where no repository can change it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrustStore {
    /// The allowed links and imports.
    #[serde(default)]
    pub links: Vec<TrustedLink>,
}

/// Permission for one file to include one path that would be withheld. It ends if the file points elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrustedLink {
    /// The link, or the file that holds the import.
    #[serde(with = "paths::lossless")]
    pub source: PathBuf,
    /// What it leads to, with links resolved.
    #[serde(with = "paths::lossless")]
    pub target: PathBuf,
}

impl TrustStore {
    /// Where the store is kept.
    pub fn location(env: &Env) -> Option<PathBuf> {
        Some(env.state_dir()?.join("trust.json"))
    }

    /// Reads the store at `path`. A missing file allows nothing.
    pub fn read(fs: &dyn FileSystem, path: &Path) -> io::Result<Self> {
        let message = match FORMAT.read(fs, path) {
            Ok(store) => return Ok(store.unwrap_or_default()),
            Err(StoreError::Io(error)) => return Err(error),
            Err(StoreError::Newer(_)) => "a newer ordain wrote it; upgrade ordain".to_owned(),
            Err(StoreError::Damaged(error)) => {
                format!("{error}; delete it and run `ordain trust` again")
            }
        };
        Err(io::Error::other(message))
    }

    /// Writes the store to `path` on the local disk.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        FORMAT.write(path, self)
    }
}
