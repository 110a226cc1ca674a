//! Reads what a conversation of Codex holds now. The mark of a turn is its id.
//!
//! A rewind or a fork starts a new log, whose first record names the part of an earlier log that it goes on from.
//! Older releases stay in the same log, and note how many turns were rolled back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use memchr::memmem;
use ordain_system::fs::Disk;
use ordain_system::walk::Walk;
use serde::Deserialize;

use crate::hook::{HistoryEntries, HistoryEntry, ReverseLines};

/// A record states its type within this many bytes. Most records are large, and need not be parsed.
const TYPE_WITHIN_BYTES: usize = 256;
const TYPES: [&str; 7] = [
    r#""session_meta""#,
    r#""compacted""#,
    r#""task_started""#,
    r#""task_complete""#,
    r#""turn_aborted""#,
    r#""user_message""#,
    r#""thread_rolled_back""#,
];
/// The folders of logs in Codex's home.
const LOG_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

pub(super) fn read(log: &Path) -> Option<HistoryEntries> {
    Some(Box::new(Turns {
        lines: ReverseLines::open(log)?,
        log: log.to_owned(),
        visited_threads: HashSet::new(),
        rolled_back: 0,
        has_prompt: false,
    }))
}

/// The turn that is running. `SessionStart` comes within one, and does not name it.
pub(super) fn current_turn(log: &Path) -> Option<String> {
    ReverseLines::open(log)?
        .filter_map(|line| LogRecord::parse(&line))
        .find(|record| record.kind() == "task_started")?
        .payload
        .turn_id
}

#[derive(Deserialize)]
struct LogRecord {
    #[serde(rename = "type")]
    kind: String,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    #[serde(rename = "type")]
    kind: Option<String>,
    turn_id: Option<String>,
    #[serde(default)]
    num_turns: usize,
    history_base: Option<HistoryBase>,
}

#[derive(Deserialize)]
struct HistoryBase {
    thread_id: String,
    end_byte_offset: u64,
}

impl LogRecord {
    fn parse(line: &[u8]) -> Option<Self> {
        let head = &line[..line.len().min(TYPE_WITHIN_BYTES)];
        let is_wanted = TYPES
            .iter()
            .any(|kind| memmem::find(head, kind.as_bytes()).is_some());
        if !is_wanted {
            return None;
        }
        serde_json::from_slice(line).ok()
    }

    fn kind(&self) -> &str {
        self.payload.kind.as_deref().unwrap_or(&self.kind)
    }
}

struct Turns {
    lines: ReverseLines,
    log: PathBuf,
    /// Keeps damaged logs that name each other from being read for ever.
    visited_threads: HashSet<String>,
    /// How many of the next turns were rolled back. Only those with a prompt count.
    rolled_back: usize,
    has_prompt: bool,
}

impl Iterator for Turns {
    type Item = HistoryEntry;

    fn next(&mut self) -> Option<HistoryEntry> {
        loop {
            let Some(record) = LogRecord::parse(&self.lines.next()?) else {
                continue;
            };
            match record.kind() {
                "compacted" => return None,
                "session_meta" => {
                    if let Some(base) = record.payload.history_base {
                        self.go_on_in(base)?;
                    }
                }
                "thread_rolled_back" => {
                    self.rolled_back = self.rolled_back.saturating_add(record.payload.num_turns);
                    self.has_prompt = false;
                }
                "user_message" => self.has_prompt = true,
                "task_started" if self.rolled_back > 0 => {
                    self.rolled_back -= usize::from(self.has_prompt);
                    self.has_prompt = false;
                }
                // The end of a turn counts too, since a compaction in its middle hides its start.
                _ => {
                    if self.rolled_back == 0
                        && let Some(turn) = record.payload.turn_id
                    {
                        return Some(HistoryEntry {
                            mark: turn.clone(),
                            turn: Some(turn),
                        });
                    }
                }
            }
        }
    }
}

impl Turns {
    fn go_on_in(&mut self, base: HistoryBase) -> Option<()> {
        let name_end = format!("{}.jsonl", base.thread_id);
        if !self.visited_threads.insert(base.thread_id) {
            return None;
        }
        self.log = find_log(&self.log, &name_end)?;
        self.lines = ReverseLines::open_up_to(&self.log, base.end_byte_offset)?;
        Some(())
    }
}

/// Looks beside `later_log`, where that day's logs are, and then among all logs.
fn find_log(later_log: &Path, name_end: &str) -> Option<PathBuf> {
    let mut folders = vec![later_log.parent()?.to_owned()];
    if let Some(logs) = later_log
        .ancestors()
        .find(|folder| LOG_FOLDERS.iter().any(|name| folder.ends_with(name)))
    {
        folders.extend(LOG_FOLDERS.map(|name| logs.with_file_name(name)));
    }
    folders
        .iter()
        .flat_map(|folder| Walk::new(&Disk, folder))
        .map(|entry| entry.path)
        .find(|path| path.to_string_lossy().ends_with(name_end))
}
