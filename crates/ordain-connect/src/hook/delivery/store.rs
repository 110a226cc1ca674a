//! Where one conversation's [`Record`] lies between hooks.
//!
//! The file is only ever replaced whole, so it can be read without the lock, and a killed hook leaves the old one.

use std::fs::{
    DirBuilder, File, {self},
};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use ordain_system::Env;
use xxhash_rust::xxh3::xxh3_128;

use super::record::Record;

/// A conversation untouched for this long is forgotten. If it is resumed after all, it gets everything again.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

pub(super) struct Store {
    /// `None` without a home folder.
    path: Option<PathBuf>,
}

/// The right to change a record, held until it is dropped.
pub(super) struct Lock {
    path: PathBuf,
    _file: File,
}

impl Store {
    pub fn of(env: &Env, agent: &str, session: &str, subagent: Option<&str>) -> Self {
        let key = xxh3_128(format!("{session}\0{}", subagent.unwrap_or_default()).as_bytes());
        Self {
            path: env
                .state_dir()
                .map(|state| state.join(format!("sessions/{agent}-{key:032x}.json"))),
        }
    }

    /// The record. One that is missing, damaged or of a later format is as good as none: all is sent again.
    pub fn read(&self) -> Option<Record> {
        serde_json::from_str(&fs::read_to_string(self.path.as_ref()?).ok()?)
            .ok()
            .filter(Record::is_current)
    }

    pub fn lock(&self) -> io::Result<Lock> {
        let path = self
            .path
            .clone()
            .ok_or_else(|| io::Error::other("HOME is not set"))?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path.with_file_name(""))?;
        let file = File::options()
            .create(true)
            .append(true)
            .open(path.with_extension("lock"))?;
        file.lock()?;
        Ok(Lock { path, _file: file })
    }
}

impl Lock {
    /// Writes the next record beside the present one, so that a full disk shows before anything is sent.
    pub fn prepare(&self, record: &Record) -> io::Result<()> {
        fs::write(
            self.path.with_extension("next"),
            serde_json::to_vec(record)?,
        )
    }

    pub fn commit(&self) -> io::Result<()> {
        fs::rename(self.path.with_extension("next"), &self.path)
    }

    /// Deletes the files of conversations long over.
    pub fn prune(&self) {
        let is_recent = |path: PathBuf| {
            fs::metadata(path)
                .and_then(|file| file.modified())
                .is_ok_and(|at| !at.elapsed().is_ok_and(|age| age > KEPT_FOR))
        };
        for entry in fs::read_dir(self.path.with_file_name(""))
            .into_iter()
            .flatten()
            .flatten()
        {
            if !is_recent(entry.path()) && !is_recent(entry.path().with_extension("json")) {
                // Whatever stays is tried again at the next session.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
