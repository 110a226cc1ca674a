//! The links and imports out of a project that the user has allowed.

use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{
    FileSystem, {self},
};
use ordain_system::{Env, paths};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const MAX_BYTES: usize = 16 << 20;

/// The user's record of what they allowed. It lives in their state folder, out of any repository's reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrustStore {
    version: u32,
    /// Each allowance.
    #[serde(default)]
    pub links: Vec<TrustedLink>,
}

/// One file's leave to bring in one target. Pointing the file elsewhere voids it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrustedLink {
    /// The link, or the file that holds the import.
    #[serde(with = "paths::lossless")]
    pub source: PathBuf,
    /// What it leads to, with links resolved.
    #[serde(with = "paths::lossless")]
    pub target: PathBuf,
}

impl Default for TrustStore {
    fn default() -> Self {
        Self {
            version: VERSION,
            links: Vec::new(),
        }
    }
}

impl TrustStore {
    /// Where the record is kept.
    pub fn location(env: &Env) -> Option<PathBuf> {
        Some(env.state_dir()?.join("trust.json"))
    }

    /// Reads the record at `path`. A missing file allows nothing.
    pub fn read(fs: &dyn FileSystem, path: &Path) -> io::Result<Self> {
        let Some(bytes) = fs::read_whole(fs, path, MAX_BYTES)? else {
            return Ok(Self::default());
        };
        let damaged =
            |error| io::Error::other(format!("{error}; delete it and run `ordain trust` again"));
        let record: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if record["version"].as_u64() > Some(VERSION.into()) {
            return Err(io::Error::other("a newer ordain wrote it; upgrade ordain"));
        }
        serde_json::from_value(record).map_err(damaged)
    }

    /// Writes the record to `path` on the local disk.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        fs::write_atomically(path, &serde_json::to_vec_pretty(self)?)
    }
}
