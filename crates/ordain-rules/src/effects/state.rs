//! What is kept between hooks: one file for each project, and one for each call that is running.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use ordain_system::fs::Disk;
use ordain_system::store::{self, Format};
use ordain_system::{Env, paths};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::changes::ForbiddenChange;
use super::finish::TurnWork;
use super::plan::Allowance;
use super::snapshot::WatchedGlob;

const FORMAT: Format = Format::version(1);
/// A file or a session that has not been used for this long is forgotten.
const MAX_AGE: Duration = Duration::from_hours(30 * 24);
/// No agent reports the end of every call, so one that has run for this long is taken to be over.
const MAX_CALL_AGE: Duration = Duration::from_hours(2);
const MAX_RUNNING_CALLS: usize = 32;
const MAX_SESSIONS: usize = 32;

/// A path that survives being stored, whatever its bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct StoredPath(#[serde(with = "paths::lossless")] pub PathBuf);

/// The sessions of a project share this, because they share its files.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ProjectState {
    pub changes: Vec<ForbiddenChange>,
    pub running: Vec<RunningCall>,
    pub sessions: BTreeMap<String, SessionState>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RunningCall {
    pub key: String,
    pub session: String,
    pub started: SystemTime,
    pub own: Allowance,
    /// That of the calls that have run beside it.
    pub of_others: Allowance,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SessionState {
    pub last_used: Option<SystemTime>,
    /// The ids of the project's rules when they were last looked at.
    pub rule_ids: Vec<String>,
    /// The folders with a rule file of their own; `None` until they have been searched for.
    pub rule_folders: Option<Vec<StoredPath>>,
    /// The problems that the user has been told of.
    pub reported_problems: Vec<String>,
    pub work: TurnWork,
}

impl ProjectState {
    pub fn session(&mut self, id: &str) -> &mut SessionState {
        let session = self.sessions.entry(id.to_owned()).or_default();
        session.last_used = Some(SystemTime::now());
        session
    }

    fn forget_oldest(&mut self) {
        self.running
            .retain(|call| call.started.elapsed().unwrap_or_default() < MAX_CALL_AGE);
        let excess = self.running.len().saturating_sub(MAX_RUNNING_CALLS);
        self.running.drain(..excess);
        if self.sessions.len() > MAX_SESSIONS {
            let oldest = self.sessions.values().map(|it| it.last_used).min();
            self.sessions.retain(|_, it| Some(it.last_used) != oldest);
        }
    }
}

/// The folder that holds these files.
pub(super) struct EffectStore {
    folder: PathBuf,
}

impl EffectStore {
    /// `None` without a home folder.
    pub fn open(env: &Env) -> Option<Self> {
        Some(Self {
            folder: env.state_dir()?.join("effects"),
        })
    }

    pub fn project(&self, project: &Path) -> Option<ProjectState> {
        read(&self.project_file(project))
    }

    /// Changes the project's state, under a lock.
    pub fn update<T>(
        &self,
        project: &Path,
        change: impl FnOnce(&mut ProjectState) -> T,
    ) -> io::Result<T> {
        let file = self.project_file(project);
        let _lock = store::lock(&self.folder.join("lock"))?;
        let mut state = read(&file).unwrap_or_default();
        let result = change(&mut state);
        state.forget_oldest();
        write(&file, &state)?;
        Ok(result)
    }

    pub fn call_file(&self, key: &str) -> PathBuf {
        self.file("calls", key.as_bytes())
    }

    /// The latest snapshot of the files that these globs cover.
    pub fn snapshot_file(&self, globs: &[WatchedGlob]) -> PathBuf {
        self.file("snapshots", format!("{globs:?}").as_bytes())
    }

    pub fn remove_expired_files(&self) {
        for (name, max_age) in [
            ("calls", MAX_CALL_AGE),
            ("snapshots", MAX_AGE),
            ("projects", MAX_AGE),
        ] {
            let Ok(entries) = fs::read_dir(self.folder.join(name)) else {
                continue;
            };
            for entry in entries.flatten() {
                let modified = entry.metadata().and_then(|metadata| metadata.modified());
                if modified.is_ok_and(|time| time.elapsed().unwrap_or_default() > max_age) {
                    // Whatever stays is tried again at the next session.
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
    }

    fn project_file(&self, project: &Path) -> PathBuf {
        self.file("projects", project.as_os_str().as_encoded_bytes())
    }

    fn file(&self, folder: &str, key: &[u8]) -> PathBuf {
        let name = format!("{:032x}.json", xxh3_128(key));
        self.folder.join(folder).join(name)
    }
}

/// A file that is damaged or of a later format counts as none.
pub(super) fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    FORMAT.read(&Disk, file).ok().flatten()
}

/// Replaces the file in one step. It does not wait for the disk, because no call outlives a crash of the machine.
pub(super) fn write(file: &Path, value: &impl Serialize) -> io::Result<()> {
    store::create_private_folder(&file.with_file_name(""))?;
    let draft = file.with_extension(std::process::id().to_string());
    fs::write(&draft, FORMAT.to_json(value)?)?;
    fs::rename(draft, file)
}
