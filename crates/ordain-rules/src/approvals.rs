//! What people have let through.
//!
//! A refused action leaves a [`ApprovalRequest`] with a code, which a person can grant. An agent's hook that lets an
//! action go ahead leaves passes, so that the git hook does not ask about it again.

use std::fs::{
    File, {self},
};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ordain_system::fs::{is_absent, write_atomically};
use ordain_system::{Env, text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const VERSION: u32 = 1;
const CODE_LENGTH: usize = 8;
const MAX_SUMMARY_BYTES: usize = 4000;
const MAX_WAITING: usize = 50;
/// How long a request waits for a person, and a pass for the person at an agent's prompt.
const WAITING: Duration = Duration::from_hours(1);
/// How long a granted request waits for the agent to try again.
pub const SOON: Duration = Duration::from_mins(10);

/// A rule, as approvals know it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleName {
    /// Its `id`.
    pub id: String,
    /// Its `says`.
    pub says: String,
}

/// An action that needs a person's approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApprovalRequest {
    /// What it is, for the person.
    pub summary: String,
    /// The rules that ask.
    pub rules: Vec<RuleName>,
    /// The project or repository.
    #[serde(with = "ordain_system::paths::lossless")]
    pub project: PathBuf,
    /// The agent's session, which a git hook does not know.
    pub session: Option<String>,
    /// Tells it from every other action.
    digest: String,
}

/// How far a request has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    /// Nobody has granted it.
    Waiting,
    /// The same action may go ahead once.
    Once,
    /// Its rules do not ask in its session.
    Lasting,
}

/// A request on record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The request.
    pub request: ApprovalRequest,
    /// How far it has come.
    pub standing: ApprovalState,
    /// When it lapses.
    pub until: SystemTime,
}

/// A boundary that sees an action after the agent's hook has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GitCheckpoint {
    /// The `pre-commit` hook.
    Staged,
    /// The `commit-msg` hook.
    Message,
    /// The `pre-push` hook.
    Push,
    /// The second event that Codex sends for an `apply_patch` in a shell command.
    Patch,
}

/// Leave for one rule at one checkpoint, until it is used or the project's next shell command is judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub rule: RuleName,
    pub checkpoint: GitCheckpoint,
    /// The repository, unless the command hid it.
    pub repository: Option<String>,
    /// It comes from the rule's own `except`, so it answers a `deny` too.
    pub excepted: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    entries: Vec<T>,
}

/// The record of requests and passes in the user's state folder.
pub struct ApprovalStore {
    folder: PathBuf,
    now: SystemTime,
}

impl ApprovalRequest {
    /// `action` is everything that makes this the same action when it is tried again.
    pub fn new(
        summary: &str,
        rules: Vec<RuleName>,
        project: &Path,
        session: Option<&str>,
        action: &str,
    ) -> Self {
        let digest = digest(format!("{rules:?}\n{action}"));
        let mut shown = text::prefix(summary, MAX_SUMMARY_BYTES).to_owned();
        if shown.len() < summary.len() {
            shown += " … (cut short)";
        }
        Self {
            summary: shown,
            rules,
            project: project.into(),
            session: session.map(String::from),
            digest,
        }
    }

    /// What a person types after `ordain approve`.
    pub fn code(&self) -> &str {
        self.digest.get(..CODE_LENGTH).unwrap_or_default()
    }

    fn shares_session(&self, other: &Self) -> bool {
        match (&self.session, &other.session) {
            (Some(own), Some(other)) => own == other,
            _ => {
                self.project.starts_with(&other.project) || other.project.starts_with(&self.project)
            }
        }
    }
}

impl ApprovalStore {
    /// The record as of `now`.
    pub fn open(env: &Env, now: SystemTime) -> io::Result<Self> {
        let state = env
            .state_dir()
            .ok_or_else(|| io::Error::other("there is no home folder; set HOME"))?;
        Ok(Self {
            folder: state.join("approvals"),
            now,
        })
    }

    /// The requests that have not lapsed, oldest first.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = load(&self.requests_file())?;
        entries.retain(|entry| entry.until > self.now);
        Ok(entries)
    }

    /// Whether the request has been granted, using up a grant for one time. If not, it is left `waiting` for one.
    pub fn redeem(&self, request: &ApprovalRequest, waiting: bool) -> io::Result<bool> {
        if !waiting && self.entries()?.is_empty() {
            return Ok(false);
        }
        self.update(|entries| {
            let lasts = |rule: &RuleName, entry: &Entry| {
                let granted = &entry.request;
                entry.standing == ApprovalState::Lasting
                    && granted.rules.contains(rule)
                    && granted.shares_session(request)
            };
            if request
                .rules
                .iter()
                .all(|rule| entries.iter().any(|entry| lasts(rule, entry)))
            {
                return true;
            }
            let is_same = |entry: &Entry| {
                entry.request.digest == request.digest && entry.standing != ApprovalState::Lasting
            };
            let earlier = entries
                .iter()
                .position(is_same)
                .map(|at| entries.remove(at));
            let granted = earlier.is_some_and(|entry| entry.standing == ApprovalState::Once);
            if !granted && waiting {
                entries.drain(..entries.len().saturating_sub(MAX_WAITING));
                entries.push(Entry {
                    request: request.clone(),
                    standing: ApprovalState::Waiting,
                    until: self.now + WAITING,
                });
            }
            granted
        })
    }

    /// Grants the request with this code: once, or for its rules during `period`. `None` if there is none.
    pub fn grant(&self, code: &str, period: Option<Duration>) -> io::Result<Option<Entry>> {
        self.update(|entries| {
            let entry = entries
                .iter_mut()
                .rfind(|entry| entry.request.code().eq_ignore_ascii_case(code))?;
            entry.standing = if period.is_some() {
                ApprovalState::Lasting
            } else {
                ApprovalState::Once
            };
            entry.until = self.now.checked_add(period.unwrap_or(SOON))?;
            Some(entry.clone())
        })
    }

    /// Replaces the project's passes. The agent's own prompt does not say how it was answered, but a command that
    /// was turned down is followed by another, which is judged first and so voids the passes left for it.
    pub(crate) fn leave_passes(&self, project: &Path, passes: Vec<Pass>) -> io::Result<()> {
        let name = xxhash_rust::xxh3::xxh3_64(project.as_os_str().as_encoded_bytes());
        let file = self.folder.join(format!("passes/{name:016x}.json"));
        if passes.is_empty() {
            return fs::remove_file(file).or_else(|error| {
                if is_absent(&error) {
                    Ok(())
                } else {
                    Err(error)
                }
            });
        }
        let _lock = self.lock()?;
        store(
            &file,
            passes
                .into_iter()
                .map(|pass| (pass, self.now + WAITING))
                .collect(),
        )
    }

    /// Uses up the rule's pass for this checkpoint and repository, if it has one. A `deny` needs an `excepted` one.
    pub fn use_pass(
        &self,
        rule: &RuleName,
        checkpoint: GitCheckpoint,
        repository: &Path,
        denied: bool,
    ) -> io::Result<bool> {
        let Ok(files) = fs::read_dir(self.folder.join("passes")) else {
            return Ok(false);
        };
        let _lock = self.lock()?;
        let fits = |(pass, until): &(Pass, SystemTime)| {
            let is_here = pass
                .repository
                .as_ref()
                .is_none_or(|own| *own == repository.to_string_lossy());
            pass.rule == *rule
                && pass.checkpoint == checkpoint
                && is_here
                && (pass.excepted || !denied)
                && *until > self.now
        };
        for file in files {
            let file = file?.path();
            let mut passes: Vec<(Pass, SystemTime)> = load(&file).unwrap_or_default();
            if let Some(at) = passes.iter().position(fits) {
                passes.remove(at);
                return store(&file, passes).map(|()| true);
            } else if passes.iter().all(|(_, until)| *until <= self.now) {
                fs::remove_file(file).ok();
            }
        }
        Ok(false)
    }

    fn requests_file(&self) -> PathBuf {
        self.folder.join("requests.json")
    }

    /// The outcome counts only once it is stored, so a full disk cannot make one grant serve twice.
    fn update<T>(&self, change: impl FnOnce(&mut Vec<Entry>) -> T) -> io::Result<T> {
        let _lock = self.lock()?;
        let mut entries = self.entries()?;
        let outcome = change(&mut entries);
        store(&self.requests_file(), entries).map(|()| outcome)
    }

    fn lock(&self) -> io::Result<File> {
        let lock =
            fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join("lock")));
        lock.and_then(|file| file.lock().map(|()| file))
            .map_err(|error| about(&self.folder, &error))
    }
}

fn load<T: DeserializeOwned>(file: &Path) -> io::Result<Vec<T>> {
    let bytes = match fs::read(file) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        bytes => bytes.map_err(|error| about(file, &error))?,
    };
    match serde_json::from_slice::<serde_json::Value>(&bytes) {
        Ok(stored) if stored["version"].as_u64() > Some(VERSION.into()) => Err(about(
            file,
            &"it was written by a newer ordain; upgrade ordain, or delete the file",
        )),
        // A damaged record grants nothing, and the next request replaces it.
        stored => Ok(stored
            .and_then(serde_json::from_value)
            .map(|stored: Stored<T>| stored.entries)
            .unwrap_or_default()),
    }
}

fn store<T: Serialize>(file: &Path, entries: Vec<T>) -> io::Result<()> {
    write_atomically(
        file,
        &serde_json::to_vec(&Stored {
            version: VERSION,
            entries,
        })?,
    )
    .map_err(|error| about(file, &error))
}

fn about(path: &Path, error: &dyn std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}

fn digest(text: String) -> String {
    format!("{:x}", Sha256::digest(text))
}
