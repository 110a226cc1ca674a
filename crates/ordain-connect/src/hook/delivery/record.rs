//! What the hooks remember of one conversation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ordain_instructions::{SessionCheckpoint, State};
use ordain_system::paths;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::outbox::Outbox;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    #[serde(with = "paths::lossless")]
    pub start: PathBuf,
    #[serde(with = "paths::lossless")]
    pub root: PathBuf,
    pub conversation: Conversation,
    /// The parent's conversation, and how many sub-agents are at work, while their events pass for its own.
    pub parked: Option<(Conversation, usize)>,
    pub loaded: Loaded,
    /// For each sub-agent that is about to start, whether it gets a copy of this conversation.
    pub spawning: Vec<bool>,
    /// How much of the agent's log has been searched for a compaction.
    pub log_searched: u64,
    /// The handlers that have had the latest start event, as bits.
    round: u64,
    /// The faults in ordain's settings that the user has been told of.
    pub told: Vec<String>,
}

/// What the agent loaded at its start, as it was then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Loaded {
    /// The session of a model that has that and nothing else.
    pub state: Option<State>,
    /// The digests of the skills that it listed.
    pub skills: BTreeSet<u64>,
    /// Which files it took, which can decide what it takes later.
    pub files: Option<FileSet>,
}

/// What is lost in a compaction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub checkpoint: Option<SessionCheckpoint>,
    pub outbox: Outbox,
    /// The files that the model has had. An agent loads a nested file at most once, so it cannot be counted
    /// on to bring one of these again.
    pub met: FileSet,
    /// The files whose edits the agent passes on by itself.
    pub followed: FileSet,
}

impl Record {
    pub fn new(start: &Path, root: &Path) -> Self {
        Self {
            version: VERSION,
            start: start.to_owned(),
            root: root.to_owned(),
            ..Self::default()
        }
    }

    pub fn is_current(&self) -> bool {
        self.version == VERSION
    }

    /// Whether this handler is the first to have the present start event, which all of them get at once.
    /// A handler that comes a second time must have come for a new one.
    pub fn opens_a_round(&mut self, part: u8) -> bool {
        let bit = 1 << (part % 64);
        let is_first = self.round == 0 || self.round & bit != 0;
        self.round = if is_first { bit } else { self.round | bit };
        is_first
    }
}

/// A set of paths, kept as their hashes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FileSet(BTreeSet<u64>);

impl FileSet {
    pub fn insert(&mut self, file: &Path) {
        self.0.insert(xxh3_64(file.as_os_str().as_encoded_bytes()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, file: &Path) -> bool {
        self.0
            .contains(&xxh3_64(file.as_os_str().as_encoded_bytes()))
    }
}

impl<'a> FromIterator<&'a Path> for FileSet {
    fn from_iter<I: IntoIterator<Item = &'a Path>>(files: I) -> Self {
        let mut set = Self::default();
        for file in files {
            set.insert(file);
        }
        set
    }
}
