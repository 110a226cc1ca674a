//! The file that holds a conversation's [`HookState`] between hooks, and the snapshots of its earlier states.
//!
//! Each is only ever replaced whole, so it can be read without the lock, and a killed hook leaves the old one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ordain_system::Env;
use ordain_system::fs::Disk;
use ordain_system::store::{self, Format};
use xxhash_rust::xxh3::xxh3_128;

use super::state::HookState;
use super::touches::TouchFiles;

pub(super) const FORMAT: Format = Format::version(1);

/// A conversation unused for this long is forgotten. If it is resumed after all, it gets everything again.
const MAX_AGE: Duration = Duration::from_hours(30 * 24);

const SESSIONS: &str = "sessions";
const SNAPSHOTS: &str = "snapshots";
const TOUCHES: &str = "touches";

pub(super) struct StateFile {
    /// `None` without a home folder.
    path: Option<PathBuf>,
}

impl StateFile {
    pub fn new(env: &Env, agent: &str, session: &str, subagent: Option<&str>) -> Self {
        let key = xxh3_128(format!("{session}\0{}", subagent.unwrap_or_default()).as_bytes());
        let name = format!("{SESSIONS}/{agent}-{key:032x}.json");
        Self {
            path: env.state_dir().map(|folder| folder.join(name)),
        }
    }

    /// Reads the state. A file that is damaged or of a later format counts as none, and everything is sent again.
    pub fn read(&self) -> Option<HookState> {
        FORMAT.read(&Disk, self.path.as_ref()?).ok().flatten()
    }

    pub fn touch_files(&self) -> Option<TouchFiles> {
        let path = self.path.as_ref()?;
        Some(TouchFiles {
            folder: path.parent()?.with_file_name(TOUCHES),
            prefix: path.file_stem()?.to_string_lossy().into_owned(),
        })
    }

    /// Waits until no other handler is changing the state.
    pub fn lock(&self) -> io::Result<StateLock> {
        let Some(path) = &self.path else {
            return Err(io::Error::other("HOME is not set"));
        };
        Ok(StateLock {
            _lock: store::lock(&path.with_extension("lock"))?,
            path: path.clone(),
        })
    }
}

/// The right to change a [`StateFile`], held until it is dropped.
pub(super) struct StateLock {
    path: PathBuf,
    _lock: File,
}

impl StateLock {
    /// Writes the next state to a file of its own, so that a full disk shows before anything is sent.
    pub fn prepare(&self, state: &HookState) -> io::Result<()> {
        fs::write(self.prepared_path(), FORMAT.to_json(state)?)
    }

    /// Makes the [prepared](Self::prepare) state the current one.
    pub fn commit(&self) -> io::Result<()> {
        fs::rename(self.prepared_path(), &self.path)
    }

    /// Deletes the files of conversations that ended long ago.
    pub fn remove_expired_files(&self) {
        if let Some(sessions) = self.path.parent() {
            for name in [SESSIONS, SNAPSHOTS, TOUCHES] {
                remove_expired_files_in(&sessions.with_file_name(name));
            }
        }
    }

    fn prepared_path(&self) -> PathBuf {
        self.path.with_extension("next")
    }
}

/// One agent's earlier states, by their marks. They belong to no session, so a fork finds those of its parent.
#[derive(Clone, Copy)]
pub(super) struct Snapshots<'a> {
    pub env: &'a Env,
    pub agent: &'a str,
}

impl Snapshots<'_> {
    pub fn read(self, mark: &str) -> Option<HookState> {
        FORMAT.read(&Disk, &self.path(mark)?).ok().flatten()
    }

    pub fn write(self, mark: &str, state: &HookState) {
        // Without this snapshot an earlier one is used, and some text is sent again.
        if let Some(path) = self.path(mark)
            && store::create_private_folder(&path.with_file_name("")).is_ok()
            && let Ok(json) = FORMAT.to_json(state)
        {
            let prepared = path.with_extension("next");
            let _ = fs::write(&prepared, json).and_then(|()| fs::rename(prepared, path));
        }
    }

    fn path(self, mark: &str) -> Option<PathBuf> {
        let key = xxh3_128(mark.as_bytes());
        let name = format!("{SNAPSHOTS}/{}-{key:032x}.json", self.agent);
        Some(self.env.state_dir()?.join(name))
    }
}

fn remove_expired_files_in(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        // A lock file is never written to, so the age of its state file counts too.
        if !is_recent(&path) && !is_recent(&path.with_extension("json")) {
            // Whatever stays is tried again at the next session.
            let _ = fs::remove_file(path);
        }
    }
}

fn is_recent(path: &Path) -> bool {
    match fs::metadata(path).and_then(|metadata| metadata.modified()) {
        Ok(modified) => modified.elapsed().unwrap_or_default() <= MAX_AGE,
        Err(_) => false,
    }
}
