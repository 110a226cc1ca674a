//! Reads what a conversation of Claude Code holds now.
//!
//! Its log is a tree: each record names its parent, and after a rewind the next prompt names an earlier one.
//! The conversation is the path from the last record to the root. A fork copies that path with the same `uuid`s.

use std::path::Path;

use serde::Deserialize;

use crate::hook::{HistoryEntries, HistoryEntry, ReverseLines};

/// How every record of the tree begins. The log's other records can be large, and are not parsed.
const RECORD_START: &[u8] = br#"{"parentUuid":"#;

/// The mark of a session's start. Text that is sent then stays through any rewind.
pub(super) fn start_mark(session: &str) -> String {
    format!("start of {session}")
}

/// The mark of a session's latest compaction.
pub(super) fn compaction_mark(session: &str) -> String {
    format!("compaction of {session}")
}

pub(super) fn read(log: &Path) -> Option<HistoryEntries> {
    Some(Box::new(PathToRoot {
        lines: ReverseLines::open(log)?,
        next_uuid: None,
        is_finished: false,
        start: None,
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TreeRecord {
    uuid: String,
    parent_uuid: Option<String>,
    /// Set on the user's prompt and on the results of tools.
    prompt_id: Option<String>,
    subtype: Option<String>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(default)]
    session_id: String,
    forked_from: Option<ForkOrigin>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForkOrigin {
    session_id: String,
}

impl TreeRecord {
    fn parse(line: &[u8]) -> Option<Self> {
        if !line.starts_with(RECORD_START) {
            return None;
        }
        let record: Self = serde_json::from_slice(line).ok()?;
        (!record.is_sidechain).then_some(record)
    }

    /// The session that first wrote it.
    fn session(&self) -> &str {
        match &self.forked_from {
            Some(origin) => &origin.session_id,
            None => &self.session_id,
        }
    }
}

struct PathToRoot {
    lines: ReverseLines,
    /// `None` before the last record has been found.
    next_uuid: Option<String>,
    is_finished: bool,
    /// The entry that follows the root, once that has been found.
    start: Option<HistoryEntry>,
}

impl Iterator for PathToRoot {
    type Item = HistoryEntry;

    fn next(&mut self) -> Option<HistoryEntry> {
        while !self.is_finished {
            let Some(record) = TreeRecord::parse(&self.lines.next()?) else {
                continue;
            };
            // A compaction counts even off the path: the path may go on through turns that it kept from before.
            if record.subtype.as_deref() == Some("compact_boundary") {
                self.is_finished = true;
                return self.is_on_path(&record).then(|| HistoryEntry {
                    mark: compaction_mark(record.session()),
                    turn: None,
                });
            }
            if !self.is_on_path(&record) {
                continue;
            }
            if record.parent_uuid.is_none() {
                self.is_finished = true;
                self.start = Some(HistoryEntry {
                    mark: start_mark(record.session()),
                    turn: None,
                });
            }
            self.next_uuid.clone_from(&record.parent_uuid);
            if record.prompt_id.is_some() {
                return Some(HistoryEntry {
                    mark: record.uuid,
                    turn: record.prompt_id,
                });
            }
        }
        self.start.take()
    }
}

impl PathToRoot {
    fn is_on_path(&self, record: &TreeRecord) -> bool {
        self.next_uuid
            .as_ref()
            .is_none_or(|uuid| *uuid == record.uuid)
    }
}
