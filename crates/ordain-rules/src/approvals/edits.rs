//! The edits that a person has approved, so that committing them needs no second approval.
//!
//! An agent does not report how its own prompt was answered, but it reports a call that has run. So an edit is noted
//! before the call and confirmed after it. Only hashes of the file's content are stored.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ordain_system::fs::{self, Disk};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{ApprovalStore, REQUEST_LIFETIME, RuleName, read_list, sha256, write_list};
use crate::call::ToolCall;

/// How long an approved edit may wait for its commit.
const EDIT_LIFETIME: Duration = Duration::from_hours(24);
/// The commit of a larger file needs its own approval.
pub(crate) const MAX_EDITED_BYTES: usize = 64 << 20;

/// What a file holds, or that there is none.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ContentHash(Option<String>);

/// A change to one file, which one rule asks about.
#[derive(Serialize, Deserialize)]
struct Edit {
    rule: RuleName,
    #[serde(with = "ordain_system::paths::lossless")]
    path: PathBuf,
    /// A hash of the call that makes it.
    call: String,
    before: ContentHash,
    /// `None` until the call has run.
    after: Option<ContentHash>,
    until: SystemTime,
}

/// The confirmed edits of every project.
#[derive(Default)]
pub(crate) struct ApprovedEdits(Vec<Edit>);

impl ContentHash {
    pub const ABSENT: Self = Self(None);

    /// Line endings do not count, because git may convert them when it stages a file.
    pub fn of(content: &[u8]) -> Self {
        let mut hasher = Sha256::new();
        for line in content.split(|&byte| byte == b'\n') {
            hasher.update(line.strip_suffix(b"\r").unwrap_or(line));
            hasher.update(b"\n");
        }
        Self(Some(format!("{:x}", hasher.finalize())))
    }

    fn of_file(path: &Path) -> Option<Self> {
        let content = fs::read_whole(&Disk, path, MAX_EDITED_BYTES).ok()?;
        Some(content.map_or(Self::ABSENT, |content| Self::of(&content)))
    }
}

impl ApprovedEdits {
    pub fn concern(&self, rule: &RuleName, path: &Path) -> bool {
        self.of(rule, path).next().is_some()
    }

    /// Whether approved edits alone lead from the one content to the other.
    pub fn lead(&self, rule: &RuleName, path: &Path, from: &ContentHash, to: &ContentHash) -> bool {
        let mut reached = HashSet::new();
        for edit in self.of(rule, path) {
            if edit.before == *from || reached.contains(&edit.before) {
                reached.extend(&edit.after);
            }
        }
        reached.contains(to)
    }

    fn of(&self, rule: &RuleName, path: &Path) -> impl Iterator<Item = &Edit> {
        self.0
            .iter()
            .filter(move |edit| edit.rule == *rule && edit.path == path)
    }
}

impl ApprovalStore {
    /// Notes the files that a call will change if it is approved, each with a rule that asks about it.
    pub(crate) fn expect_edits(
        &self,
        session: &str,
        call: &ToolCall,
        files: Vec<(RuleName, PathBuf)>,
    ) -> io::Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let call = call_hash(session, call);
        let _lock = self.lock()?;
        let mut expected = self.unexpired_edits(&self.expected_edits_file());
        expected.retain(|edit| edit.call != call);
        for (rule, path) in files {
            if let Some(before) = ContentHash::of_file(&path) {
                expected.push(Edit {
                    rule,
                    path,
                    call: call.clone(),
                    before,
                    after: None,
                    until: self.now + REQUEST_LIFETIME,
                });
            }
        }
        write_list(&self.expected_edits_file(), expected)
    }

    /// Records what a call that has run made of the files that were asked about, if there were any.
    pub fn confirm_edits(&self, session: &str, call: &ToolCall) -> io::Result<()> {
        let file = self.expected_edits_file();
        if matches!(call, ToolCall::Read { .. } | ToolCall::Search { .. }) || !file.exists() {
            return Ok(());
        }
        let call = call_hash(session, call);
        let _lock = self.lock()?;
        let mut expected = self.unexpired_edits(&file);
        let done: Vec<_> = expected.extract_if(.., |edit| edit.call == call).collect();
        if expected.is_empty() {
            std::fs::remove_file(&file)?;
        } else if !done.is_empty() {
            write_list(&file, expected)?;
        }
        if done.is_empty() {
            return Ok(());
        }
        let ApprovedEdits(mut approved) = self.approved_edits();
        for mut edit in done {
            edit.after = ContentHash::of_file(&edit.path);
            edit.until = self.now + EDIT_LIFETIME;
            approved.push(edit);
        }
        write_list(&self.approved_edits_file(), approved)
    }

    pub(crate) fn approved_edits(&self) -> ApprovedEdits {
        ApprovedEdits(self.unexpired_edits(&self.approved_edits_file()))
    }

    fn unexpired_edits(&self, file: &Path) -> Vec<Edit> {
        let mut edits: Vec<Edit> = read_list(file).unwrap_or_default();
        edits.retain(|edit| edit.until > self.now);
        edits
    }

    fn expected_edits_file(&self) -> PathBuf {
        self.folder.join("expected-edits.json")
    }

    fn approved_edits_file(&self) -> PathBuf {
        self.folder.join("edits.json")
    }
}

fn call_hash(session: &str, call: &ToolCall) -> String {
    match call {
        // After a command, an agent may report the folder that it ended in.
        ToolCall::Shell { command, .. } => sha256(&format!("{session}\n{command}")),
        _ => sha256(&format!("{session}\n{call:?}")),
    }
}
