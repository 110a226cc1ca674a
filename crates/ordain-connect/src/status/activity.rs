//! The record that a hook ran, by which hooks that are off for any reason are noticed.
//!
//! It is one small file for each agent. Its time is that of the last event, and it holds a hash of the session's id.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ordain_agents::Agent;
use ordain_system::{Env, store};
use xxhash_rust::xxh3::xxh3_64;

/// The last hook event of one agent.
pub(crate) struct LastHook {
    pub time: SystemTime,
    session_hash: String,
}

impl LastHook {
    pub fn read(agent: &dyn Agent, env: &Env) -> Option<Self> {
        let path = path(agent, env)?;
        Some(Self {
            time: fs::metadata(&path).ok()?.modified().ok()?,
            session_hash: fs::read_to_string(&path).ok()?,
        })
    }

    pub fn is_of_session(&self, session: &str) -> bool {
        self.session_hash == hash(session)
    }
}

/// Notes that a hook runs now. A hook does its work whether or not this succeeds.
pub(crate) fn record(agent: &dyn Agent, env: &Env, session: &str) {
    let Some(path) = path(agent, env) else { return };
    if overwrite(&path, session).is_err()
        && store::create_private_folder(&path.with_file_name("")).is_ok()
    {
        let _ = overwrite(&path, session);
    }
}

pub(crate) fn path(agent: &dyn Agent, env: &Env) -> Option<PathBuf> {
    Some(
        env.state_dir()?
            .join(format!("agents/{}.last-hook", agent.identity().id)),
    )
}

/// The text has a fixed length, so the file is never truncated, which some file systems answer with a flush.
fn overwrite(path: &Path, session: &str) -> io::Result<()> {
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    file.write_all(hash(session).as_bytes())
}

fn hash(session: &str) -> String {
    format!("{:016x}", xxh3_64(session.as_bytes()))
}
