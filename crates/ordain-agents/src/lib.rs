//! What ordain knows about each coding agent.

mod claude;
mod codex;
mod dsh;
pub mod embedded;
pub mod footprint;
mod gemini;
pub mod hook;
pub mod install;
pub mod launch;
pub mod loading;
pub mod log;
mod opencode;
pub mod settings;

use std::ffi::OsStr;
use std::path::PathBuf;

use ordain_instructions::{Env, Settings};

/// Every agent that ordain knows, in the order that reports list them.
pub const ALL: &[&dyn Agent] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::OpenCode,
    &dsh::Dsh,
];

/// The agent with this [`Identity::id`].
pub fn by_id(id: &str) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| agent.identity().id == id)
}

/// Whether ordain or some agent reads files of this name, or would if it were not in the wrong case.
///
/// Of the names that are also plain words, such as `context.md`, only the exact spelling counts.
pub fn is_instruction_name(name: &OsStr, settings: &Settings) -> bool {
    let mut own = settings
        .candidates
        .iter()
        .chain(&settings.local_candidates)
        .map(String::as_str);
    let mut theirs = ALL.iter().flat_map(|agent| agent.habits().names);
    own.any(|known| name.eq_ignore_ascii_case(known)) || theirs.any(|known| name == *known)
}

/// A coding agent. Each supertrait is one question about it, answered by one file in the agent's folder.
pub trait Agent:
    loading::Loading
    + footprint::Footprint
    + hook::Hooks
    + install::Install
    + launch::Launch
    + log::Logs
    + Sync
{
    /// Its names, and the version that its behaviour was measured on.
    fn identity(&self) -> Identity;

    /// The folder that holds the user's settings for it.
    fn home(&self, env: &Env) -> Option<PathBuf>;

    /// How ordain runs in place of its loader, if it does not run beside it.
    fn embedded(&self) -> Option<&dyn embedded::Embedded> {
        None
    }
}

/// The names of an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Its name on the command line and in JSON.
    pub id: &'static str,
    /// Its name in prose.
    pub title: &'static str,
    /// The release whose behaviour this crate describes.
    pub measured_version: &'static str,
}
