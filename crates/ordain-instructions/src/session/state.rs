//! What a session remembers, and the form in which that is saved.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_system::paths;
use ordain_system::store::{Format, StoreError};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64;

use crate::{FileRole, FileScope, InstructionFile, NativeFile, Project};

const VERSION: u64 = 1;

/// A saved session: versioned, with paths and digests but no instruction text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    version: FormatVersion,
    #[serde(rename = "model")]
    delivered: DeliveredState,
    touched: Vec<PathKey>,
}

/// Why saved state cannot be resumed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
        Format::version(VERSION)
            .parse(json.as_bytes())
            .map_err(|error| match error {
                StoreError::Newer(version) => StateError::Newer(version),
                StoreError::Damaged(error) => StateError::Damaged(error),
                StoreError::Io(error) => StateError::Damaged(serde_json::Error::io(error)),
            })
    }

    pub(super) fn new(delivered: DeliveredState, touched: &[PathBuf]) -> Self {
        Self {
            version: FormatVersion,
            delivered,
            touched: touched.iter().cloned().map(PathKey).collect(),
        }
    }

    pub(super) fn into_parts(self) -> (DeliveredState, Vec<PathBuf>) {
        let touched = self.touched.into_iter().map(|key| key.0).collect();
        (self.delivered, touched)
    }
}

/// The `version` key of a value that a harness stores with serde, inside data of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub(super) struct FormatVersion;

impl From<FormatVersion> for u64 {
    fn from(_: FormatVersion) -> Self {
        VERSION
    }
}

impl TryFrom<u64> for FormatVersion {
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
    /// The [`baseline_id`] under which its baseline was sent.
    pub baseline: Option<Digest>,
    #[serde(with = "pairs")]
    pub files: BTreeMap<PathKey, DeliveredFile>,
    /// The files that did not fit in the baseline. They are tried again once they change.
    #[serde(rename = "crowded_out", with = "pairs")]
    pub over_budget: BTreeMap<PathKey, Digest>,
    /// The folders off the chain that have ever delivered a file or failed to, oldest first. Each step looks at them.
    pub folders: Vec<PathKey>,
    /// The rule files whose `paths:` a touch has matched.
    pub rules: Vec<PathKey>,
    /// The roots of the other repositories whose instructions apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repositories: Vec<PathKey>,
    /// The files that only the agent's own loader reads, each with the digest that it had then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub native_files: Vec<(NativeFile, Digest)>,
    pub catalog: SkillCatalog,
    /// The notices that the user has had.
    #[serde(rename = "told")]
    pub reported: BTreeSet<Digest>,
    /// Whether the session was just resumed, so that the budget must be applied to the baseline again.
    pub resumed: bool,
}

impl DeliveredState {
    pub fn after_compaction(&self) -> Self {
        Self {
            reported: self.reported.clone(),
            repositories: self.repositories.clone(),
            ..Self::default()
        }
    }
}

/// One file that the model has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DeliveredFile {
    /// The name that the model knows it by.
    pub path: String,
    pub digest: Digest,
    pub role: FileRole,
    pub scope: FileScope,
    /// How many bytes of it the agent loaded by itself.
    #[serde(rename = "from_host", default, skip_serializing_if = "Option::is_none")]
    pub native_bytes: Option<usize>,
    #[serde(default, skip_serializing_if = "Extent::is_whole")]
    pub extent: Extent,
    /// The parts of its text that were not sent, because the model had them from other files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<Range<usize>>,
}

/// How much of a file was sent, apart from the paragraphs that were left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Extent {
    #[default]
    Whole,
    /// The budget ended inside it.
    Cut,
    /// Nothing, not even its name: the model has all its paragraphs from other files.
    Unmentioned,
}

impl Extent {
    #[expect(
        clippy::trivially_copy_pass_by_ref,
        reason = "serde passes a reference"
    )]
    fn is_whole(&self) -> bool {
        *self == Self::Whole
    }
}

impl DeliveredFile {
    /// How far into the text the model's copy is sure to reach.
    pub fn sure_bytes(&self) -> usize {
        match self.extent {
            Extent::Whole => usize::MAX,
            Extent::Cut | Extent::Unmentioned => self.native_bytes.unwrap_or(0),
        }
    }

    pub fn has_text_of(&self, source: &InstructionFile) -> bool {
        self.digest.0 == source.digest
    }
}

/// The skills as they were last seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SkillCatalog {
    pub skills: Vec<(PathKey, Digest)>,
    /// The part that the session listed, if the agent left it any.
    pub sent: Option<Digest>,
}

/// An absolute path that can be saved even if it is not UTF-8. It names the same file whatever the project root is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct PathKey(#[serde(with = "paths::lossless")] pub PathBuf);

impl PathKey {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Borrow<Path> for PathKey {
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
        struct HexVisitor;
        impl de::Visitor<'_> for HexVisitor {
            type Value = Digest;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a hexadecimal digest")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Digest, E> {
                u64::from_str_radix(text, 16).map(Digest).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(HexVisitor)
    }
}

/// A digest of everything that shapes a baseline, except the files themselves.
pub(super) fn baseline_id(project: &Project) -> Digest {
    Digest::of(&(
        project.root().to_string_lossy(),
        project.start().to_string_lossy(),
        project.settings(),
    ))
}

/// A map as a list of pairs, since a JSON key could not hold a path that is not UTF-8.
mod pairs {
    use super::{BTreeMap, Deserialize, Deserializer, PathKey, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        map: &BTreeMap<PathKey, impl Serialize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, D, V>(deserializer: D) -> Result<BTreeMap<PathKey, V>, D::Error>
    where
        D: Deserializer<'de>,
        V: Deserialize<'de>,
    {
        Ok(Vec::<(PathKey, V)>::deserialize(deserializer)?
            .into_iter()
            .collect())
    }
}
