//! Claude Code.

mod footprint;
mod hook;
mod install;
mod launch;
mod loading;
mod log;

use std::path::PathBuf;

use ordain_instructions::Env;

use crate::{Agent, Identity};

pub(crate) struct Claude;

impl Agent for Claude {
    fn identity(&self) -> Identity {
        Identity {
            id: "claude",
            title: "Claude Code",
            measured_version: "2.1.358",
        }
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        env.folder("CLAUDE_CONFIG_DIR", ".claude")
    }
}
