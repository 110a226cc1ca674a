//! Codex.

mod footprint;
mod hook;
mod install;
mod launch;
mod loading;
mod log;

use std::path::PathBuf;

use ordain_instructions::Env;

use crate::{Agent, Identity};

pub(crate) struct Codex;

impl Agent for Codex {
    fn identity(&self) -> Identity {
        Identity {
            id: "codex",
            title: "Codex",
            measured_version: "0.177.4",
        }
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        env.folder("CODEX_HOME", ".codex")
    }
}
