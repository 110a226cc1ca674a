//! What people have let through.
//!
//! A refused action leaves an [`ApprovalRequest`] with a code, which a person can grant. An agent's hook that lets an
//! action go ahead leaves passes, so that the git hook does not ask about it again.

mod edits;
mod pass_store;

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ordain_system::fs::Disk;
use ordain_system::store::{self, Format, StoreError};
use ordain_system::{Env, text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(crate) use self::edits::{ApprovedEdits, ContentHash, MAX_EDITED_BYTES};
pub(crate) use self::pass_store::{GitAttempt, Pass};
use crate::rule::Rule;
use crate::secrets;

const FORMAT: Format = Format::version(1);
const CODE_LENGTH: usize = 8;
const MAX_SUMMARY_BYTES: usize = 4000;
const MAX_WAITING: usize = 50;
/// How long a request waits for a person, and a pass for the person at an agent's prompt.
const REQUEST_LIFETIME: Duration = Duration::from_hours(1);
/// How long a granted request waits for the agent to try again.
const GRANT_LIFETIME: Duration = Duration::from_mins(10);

/// What identifies a rule in an approval.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleName {
    /// Its `id`.
    pub id: String,
    /// Its `says`.
    pub says: String,
}

/// An action that needs a person's approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApprovalRequest {
    /// What it is, for the person, with credentials starred out.
    pub summary: String,
    /// The rules that ask.
    pub rules: Vec<RuleName>,
    /// The project or repository.
    #[serde(with = "ordain_system::paths::lossless")]
    pub project: PathBuf,
    /// The agent's session, which a git hook does not know.
    pub session: Option<String>,
    /// A hash that distinguishes it from every other action.
    digest: String,
    /// Set if trying it again does nothing new for as long as this stays the same.
    #[serde(skip)]
    retry_key: Option<String>,
}

/// Whether, and how, a request has been granted.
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

/// A stored request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApprovalEntry {
    /// The request.
    pub request: ApprovalRequest,
    /// Whether it has been granted.
    #[serde(rename = "standing")]
    pub state: ApprovalState,
    /// When it expires.
    pub until: SystemTime,
    /// For a one-time grant that has been used: the retry key with which the action may be tried again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    used_with: Option<String>,
}

/// A boundary that sees an action after the agent's hook has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checkpoint {
    /// The `pre-commit` hook.
    Staged,
    /// The `commit-msg` hook.
    Message,
    /// The `pre-push` hook.
    Push,
    /// The second event that an agent may send for an `apply_patch` in a shell command.
    Patch,
}

#[derive(Serialize, Deserialize)]
struct StoredList<T> {
    entries: Vec<T>,
}

/// The requests and passes in the user's state folder.
pub struct ApprovalStore {
    folder: PathBuf,
    now: SystemTime,
}

impl RuleName {
    pub(crate) fn of(rule: &Rule) -> Self {
        Self {
            id: rule.id.clone(),
            says: rule.says.clone(),
        }
    }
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
        let digest = sha256(&format!("{rules:?}\n{action}"));
        let summary = secrets::mask(summary);
        let mut shown = text::prefix(&summary, MAX_SUMMARY_BYTES).to_owned();
        if shown.len() < summary.len() {
            shown += " … (cut short)";
        }
        Self {
            summary: shown,
            rules,
            project: project.into(),
            session: session.map(String::from),
            digest,
            retry_key: None,
        }
    }

    /// Lets one grant cover further tries of the action, for as long as they come with the same key.
    #[must_use]
    pub(crate) fn with_retry_key(self, retry_key: Option<String>) -> Self {
        Self { retry_key, ..self }
    }

    /// What a person types after `ordain approve`.
    pub fn code(&self) -> &str {
        self.digest.get(..CODE_LENGTH).unwrap_or_default()
    }

    /// A git hook knows no session, so its requests are compared by project.
    fn shares_session(&self, other: &Self) -> bool {
        match (&self.session, &other.session) {
            (Some(own), Some(other)) => own == other,
            _ => {
                self.project.starts_with(&other.project) || other.project.starts_with(&self.project)
            }
        }
    }
}

impl ApprovalEntry {
    /// Whether it is a one-time grant whose action has been tried, and may only be repeated.
    pub fn is_used(&self) -> bool {
        self.used_with.is_some()
    }

    /// Whether it is a one-time grant that covers this try of `request`.
    fn grants_once(&self, request: &ApprovalRequest) -> bool {
        self.state == ApprovalState::Once
            && self.request.digest == request.digest
            && (!self.is_used() || self.used_with == request.retry_key)
    }

    /// Whether it is a lasting grant for this rule, in the session of `request`.
    fn waives(&self, rule: &RuleName, request: &ApprovalRequest) -> bool {
        self.state == ApprovalState::Lasting
            && self.request.rules.contains(rule)
            && self.request.shares_session(request)
    }
}

impl ApprovalStore {
    /// The store as of `now`.
    pub fn open(env: &Env, now: SystemTime) -> io::Result<Self> {
        let state = env
            .state_dir()
            .ok_or_else(|| io::Error::other("there is no home folder; set HOME"))?;
        Ok(Self {
            folder: state.join("approvals"),
            now,
        })
    }

    /// The requests that have not expired, oldest first.
    pub fn entries(&self) -> io::Result<Vec<ApprovalEntry>> {
        let mut entries: Vec<ApprovalEntry> = read_list(&self.requests_file())?;
        entries.retain(|entry| entry.until > self.now);
        Ok(entries)
    }

    /// Whether the request has been granted. A one-time grant is used up.
    ///
    /// With `should_wait`, a request that has not been granted is stored for a person to grant.
    pub fn redeem(&self, request: &ApprovalRequest, should_wait: bool) -> io::Result<bool> {
        if !should_wait && self.entries()?.is_empty() {
            return Ok(false);
        }
        self.update(|entries| {
            if is_waived(request, entries) {
                return true;
            }
            let earlier = entries.iter().position(|entry| {
                entry.request.digest == request.digest && entry.state != ApprovalState::Lasting
            });
            if let Some(index) = earlier {
                let mut entry = entries.remove(index);
                if entry.grants_once(request) {
                    if request.retry_key.is_some() {
                        entry.used_with.clone_from(&request.retry_key);
                        entries.push(entry);
                    }
                    return true;
                }
            }
            if should_wait {
                entries.drain(..entries.len().saturating_sub(MAX_WAITING));
                entries.push(ApprovalEntry {
                    request: request.clone(),
                    state: ApprovalState::Waiting,
                    until: self.now + REQUEST_LIFETIME,
                    used_with: None,
                });
            }
            false
        })
    }

    /// Like [`redeem`](Self::redeem), for a request that names one exact commit or push.
    ///
    /// Repeating that does nothing new, so its grant holds even where a sandbox keeps the use from being recorded.
    pub(crate) fn redeem_exact(&self, request: ApprovalRequest) -> io::Result<bool> {
        let request = request.with_retry_key(Some(String::new()));
        self.redeem(&request, true).or_else(|error| {
            let entries = self.entries()?;
            let is_granted = is_waived(&request, &entries)
                || entries.iter().any(|entry| entry.grants_once(&request));
            if is_granted { Ok(true) } else { Err(error) }
        })
    }

    /// Grants the request with this code: once, or for its rules during `period`. `None` if there is no such request.
    pub fn grant(&self, code: &str, period: Option<Duration>) -> io::Result<Option<ApprovalEntry>> {
        self.update(|entries| {
            let entry = entries
                .iter_mut()
                .rfind(|entry| entry.request.code().eq_ignore_ascii_case(code))?;
            entry.state = match period {
                Some(_) => ApprovalState::Lasting,
                None => ApprovalState::Once,
            };
            entry.used_with = None;
            entry.until = self.now.checked_add(period.unwrap_or(GRANT_LIFETIME))?;
            Some(entry.clone())
        })
    }

    fn requests_file(&self) -> PathBuf {
        self.folder.join("requests.json")
    }

    /// The result counts only once it is stored, so a full disk cannot make one grant serve twice.
    fn update<T>(&self, change: impl FnOnce(&mut Vec<ApprovalEntry>) -> T) -> io::Result<T> {
        let _lock = self.lock()?;
        let mut entries = self.entries()?;
        let result = change(&mut entries);
        write_list(&self.requests_file(), entries)?;
        Ok(result)
    }

    fn lock(&self) -> io::Result<File> {
        store::lock(&self.folder.join("lock")).map_err(|error| error_at(&self.folder, error))
    }
}

/// Whether each rule of the request has a lasting grant.
fn is_waived(request: &ApprovalRequest, entries: &[ApprovalEntry]) -> bool {
    let mut rules = request.rules.iter();
    rules.all(|rule| entries.iter().any(|entry| entry.waives(rule, request)))
}

pub(crate) fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

fn read_list<T: DeserializeOwned>(file: &Path) -> io::Result<Vec<T>> {
    match FORMAT.read::<StoredList<T>>(&Disk, file) {
        Ok(Some(list)) => Ok(list.entries),
        // A damaged file grants nothing, and the next request replaces it.
        Ok(None) | Err(StoreError::Damaged(_)) => Ok(Vec::new()),
        Err(StoreError::Newer(_)) => Err(error_at(
            file,
            "it was written by a newer ordain; upgrade ordain, or delete the file",
        )),
        Err(StoreError::Io(error)) => Err(error_at(file, error)),
    }
}

fn write_list<T: Serialize>(file: &Path, entries: Vec<T>) -> io::Result<()> {
    FORMAT
        .write(file, &StoredList { entries })
        .map_err(|error| error_at(file, error))
}

fn error_at(path: &Path, error: impl Display) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}
