//! What a session remembers, and the form in which that is saved.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use ordain_system::paths;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64;

use crate::{FileRole, FileScope, Project};

const VERSION: u64 = 1;

/// A saved session: versioned, with paths and digests but no instruction text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    version: Version,
    model: DeliveredState,
    touched: Vec<Key>,
}

/// Why saved state cannot be resumed.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    /// A later release wrote it.
    #[error(
        "the saved state has format version {0}, and this ordain reads up to {VERSION}; upgrade ordain"
    )]
    Newer(u64),
    /// It is not what `save` returned.
    #[error(
        "the saved state is damaged ({0}); open the session without it to send everything again"
    )]
    Damaged(#[from] serde_json::Error),
}

impl State {
    /// Reads saved state, telling a newer format from a damaged one.
    pub fn from_json(json: &str) -> Result<Self, StateError> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        match serde_json::from_str::<Header>(json)?.version {
            version if version > VERSION => Err(StateError::Newer(version)),
            _ => Ok(serde_json::from_str(json)?),
        }
    }

    pub(super) fn new(model: DeliveredState, touched: &[PathBuf]) -> Self {
        Self {
            version: Version,
            model,
            touched: touched.iter().cloned().map(Key).collect(),
        }
    }

    pub(super) fn into_parts(self) -> (DeliveredState, Vec<PathBuf>) {
        (
            self.model,
            self.touched.into_iter().map(|key| key.0).collect(),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub(super) struct Version;

impl From<Version> for u64 {
    fn from(_: Version) -> Self {
        VERSION
    }
}

impl TryFrom<u64> for Version {
    type Error = StateError;

    fn try_from(version: u64) -> Result<Self, StateError> {
        if version > VERSION {
            Err(StateError::Newer(version))
        } else {
            Ok(Self)
        }
    }
}

/// What the model has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct DeliveredState {
    /// The [`identity`] under which its baseline was sent.
    pub baseline: Option<Digest>,
    #[serde(with = "pairs")]
    pub files: BTreeMap<Key, Record>,
    /// The files that the baseline had no room for. They are offered again once they change.
    #[serde(with = "pairs")]
    pub crowded_out: BTreeMap<Key, Digest>,
    /// The folders off the chain that have ever delivered a file or failed to, in that order. Each step looks at them.
    pub folders: Vec<Key>,
    /// The rule files whose `paths:` a touch has matched.
    pub rules: Vec<Key>,
    pub catalog: Catalog,
    /// The notices that the user has had.
    pub told: BTreeSet<Digest>,
    /// Whether the chain is yet to be budgeted afresh.
    pub resumed: bool,
}

impl DeliveredState {
    pub fn after_compaction(&self) -> Self {
        Self {
            told: self.told.clone(),
            ..Self::default()
        }
    }
}

/// One file that the model has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// The name that the model knows it by.
    pub path: String,
    pub digest: Digest,
    pub role: FileRole,
    pub scope: FileScope,
    /// How many bytes of it the agent loaded by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_host: Option<usize>,
}

/// The skills as they were last seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Catalog {
    pub skills: Vec<(Key, Digest)>,
    /// The part that the session listed, if the agent left it any.
    pub sent: Option<Digest>,
}

/// A folder and a name in it. Being absolute, it means one file wherever the project root is taken to be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Key(#[serde(with = "paths::lossless")] pub PathBuf);

impl Key {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl std::borrow::Borrow<Path> for Key {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

/// A hash, saved as text because JavaScript would round a number this large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Digest(pub u64);

impl Digest {
    pub fn of(value: &impl Serialize) -> Self {
        Self(xxh3_64(&serde_json::to_vec(value).unwrap_or_default()))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Hex;
        impl de::Visitor<'_> for Hex {
            type Value = Digest;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a hexadecimal digest")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Digest, E> {
                u64::from_str_radix(text, 16).map(Digest).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Hex)
    }
}

/// Everything that shapes a baseline, but for the files themselves.
pub(super) fn identity(project: &Project) -> Digest {
    Digest::of(&(
        project.root().to_string_lossy(),
        project.start().to_string_lossy(),
        project.settings(),
    ))
}

/// A map as a list of pairs, since a JSON key could not hold a path that is not UTF-8.
mod pairs {
    use super::{BTreeMap, Deserialize, Deserializer, Key, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        map: &BTreeMap<Key, impl Serialize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, D, V>(deserializer: D) -> Result<BTreeMap<Key, V>, D::Error>
    where
        D: Deserializer<'de>,
        V: Deserialize<'de>,
    {
        Ok(Vec::<(Key, V)>::deserialize(deserializer)?
            .into_iter()
            .collect())
    }
}
