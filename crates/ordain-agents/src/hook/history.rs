//! Where an event lies in its conversation, and what that conversation holds now.
//!
//! Users rewind and fork conversations, and no agent says what that removed. But its history shows what is left.
//! A *mark* names one place there. It is unique among all sessions, and a fork keeps its parent's marks.

use std::path::PathBuf;

/// Where an event lies in its conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HistoryPosition {
    /// The mark that stays in the conversation for as long as the reply to this event does, if it is known yet.
    pub mark: Option<String>,
    /// The agent's id for the turn, by which [`HistoryEntry::turn`] shows that the log has caught up.
    pub turn: Option<String>,
    /// Where the conversation's marks are found.
    pub source: HistorySource,
}

/// Where the marks of a conversation are found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum HistorySource {
    /// Nowhere.
    #[default]
    Unknown,
    /// In this log, which holds a turn before its first hook runs.
    Log(PathBuf),
    /// In this log, which holds a turn only some time after the hooks for its prompt.
    DelayedLog(PathBuf),
    /// In the event, oldest first.
    Listed(Vec<String>),
}

/// One place in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HistoryEntry {
    /// Its mark.
    pub mark: String,
    /// The turn that it belongs to.
    pub turn: Option<String>,
}

/// What a conversation holds since its last compaction, newest first. It is read only as far as it is asked for.
pub type HistoryEntries = Box<dyn Iterator<Item = HistoryEntry>>;
