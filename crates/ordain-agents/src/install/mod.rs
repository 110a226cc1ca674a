//! Connects ordain to an agent or to git, and disconnects it again.
//!
//! A [`Connection`] lists the [`Piece`]s that must be on disk. An [`Installer`] works out the [`Change`]s that
//! put them there or take them away, and keeps the record that lets it restore each file byte for byte.
//! [`status`] tells whether an agent will in fact call ordain.

mod binary;
mod excise;
pub(crate) mod handlers;
mod installer;
mod piece;
mod record;
mod status;

use std::io;
use std::path::{Path, PathBuf};

use ordain_instructions::Env;
use ordain_instructions::config::ConfigError;
use ordain_instructions::fs::FileSystem;

pub use binary::programs_on_path;
pub use installer::{Change, Installer};
pub use piece::{Edit, MARK, Node, Piece};
pub use status::{Status, status};

use crate::Agent;

/// How ordain is connected to an agent.
pub trait Install {
    /// The files that make the agent call ordain. They are written in this order, so the one that the agent
    /// itself reads comes last.
    fn pieces(&self, site: &Site) -> Vec<Piece>;

    /// The agent's settings files that can switch ordain off. This does no I/O.
    fn switches(&self, site: &Site) -> Controls;

    /// What keeps the agent from calling ordain in `cwd` although the pieces are in place.
    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &Site,
        cwd: &Path,
    ) -> Result<Option<Status>, ConfigError>;

    /// How to try the connection without starting the agent.
    fn self_test(&self, site: &Site) -> SelfTest;

    /// What the user will have to do once ordain is removed. Asked while it is still there.
    fn step_after_removal(&self, _fs: &dyn FileSystem, _site: &Site) -> Option<String> {
        None
    }
}

/// The folders that one agent's installation concerns.
#[derive(Clone, Debug)]
pub struct Site<'a> {
    /// The user's environment.
    pub env: &'a Env,
    /// The agent's [`home`](Agent::home).
    pub home: PathBuf,
    /// Where ordain keeps the program and the scripts that hooks call.
    pub data: PathBuf,
}

impl<'a> Site<'a> {
    /// The site of `agent` for this user.
    pub fn of(agent: &dyn Agent, env: &'a Env) -> Result<Self, Error> {
        Ok(Self {
            env,
            home: agent.home(env).ok_or(Error::NoHome)?,
            data: data_dir(env)?,
        })
    }

    /// The path that hooks call: see [`hook_binary`].
    pub fn binary(&self) -> PathBuf {
        self.data.join(BINARY)
    }
}

const BINARY: &str = "bin/ordain";
const BOM: &str = "\u{feff}";

fn data_dir(env: &Env) -> Result<PathBuf, Error> {
    Ok(env
        .folder("XDG_DATA_HOME", ".local/share")
        .ok_or(Error::NoHome)?
        .join("ordain"))
}

/// The path that every hook calls. It never changes, so neither do the hooks' definitions; an [`Installer`]
/// keeps a link to the program there, or a copy of it.
pub fn hook_binary(env: &Env) -> Result<PathBuf, Error> {
    Ok(data_dir(env)?.join(BINARY))
}

/// One thing that calls ordain: an agent, or a repository's git hooks.
pub struct Connection {
    /// Tells it from every other connection of this user. A piece that several need stays until the last goes.
    pub name: String,
    /// What it needs on disk, besides the [`hook_binary`].
    pub pieces: Vec<Piece>,
}

impl Connection {
    /// The connection to an agent.
    pub fn to(agent: &dyn Agent, env: &Env) -> Result<Self, Error> {
        let site = Site::of(agent, env)?;
        // One user can keep several homes for an agent.
        let name = format!("{} in {}", agent.identity().id, site.home.display());
        Ok(Self {
            name,
            pieces: agent.pieces(&site),
        })
    }
}

/// Whether the agent is on `PATH`, or has left its settings folder behind.
pub fn is_present(agent: &dyn Agent, env: &Env) -> bool {
    programs_on_path(env, agent.identity().id).next().is_some()
        || agent.home(env).is_some_and(|home| home.is_dir())
}

/// The files that decide whether an agent calls ordain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// Files at a fixed place.
    pub files: Vec<PathBuf>,
    /// Relative paths that count in any folder, since a session can start in any.
    pub in_any_folder: &'static [&'static str],
}

/// Every file that holds ordain's hooks for `agent` or can switch them off. This does no I/O.
pub fn controls(agent: &dyn Agent, env: &Env) -> Controls {
    let Ok(site) = Site::of(agent, env) else {
        return Controls::default();
    };
    let mut controls = agent.switches(&site);
    controls
        .files
        .extend(agent.pieces(&site).into_iter().map(|piece| piece.path));
    controls.files.push(site.binary());
    controls
}

/// A command that runs as the agent would run it, and must succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelfTest {
    /// The program, then its arguments.
    pub command: Vec<String>,
    /// Its standard input.
    pub input: String,
    /// Text that its standard output must hold.
    pub answer: &'static str,
}

impl SelfTest {
    /// For a plugin: `ordain serve` starts, and answers a request.
    pub(crate) fn of_server(site: &Site) -> Self {
        Self {
            command: vec![
                site.binary().to_string_lossy().into_owned(),
                "serve".to_owned(),
            ],
            input: r#"{"jsonrpc": "2.0", "id": 1, "method": "open", "params": {"cwd": "/"}}"#
                .to_owned(),
            answer: "\"session\"",
        }
    }
}

/// Why a connection cannot be made or undone.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is nowhere to install to.
    #[error("cannot find the home folder; set HOME")]
    NoHome,
    /// Settings files hold text, so they cannot name this path.
    #[error(
        "{0} is not valid UTF-8, so no hook can name it; set XDG_DATA_HOME to a folder that is"
    )]
    Unnameable(PathBuf),
    /// A file that ordain must edit is faulty.
    #[error("{0}; the file was left untouched, so repair it and run this again")]
    Settings(#[from] ConfigError),
    /// Someone else's file is where a piece belongs.
    #[error(
        "{0} was not written by ordain, and was left untouched; move it away and run this again"
    )]
    Foreign(PathBuf),
    /// Another program wrote a file after ordain had read it.
    #[error("{0} changed while ordain was editing it, and was left as it is; run this again")]
    Raced(PathBuf),
    /// The record of installations is of a later format.
    #[error("{0} was written by a newer ordain; upgrade ordain")]
    NewerRecord(PathBuf),
    /// The system refused.
    #[error("cannot {action} {path}: {cause}; mend that and run this again")]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
}

impl Error {
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.to_owned(),
            cause,
        }
    }
}
