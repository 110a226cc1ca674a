//! OpenCode.

mod footprint;
mod hook;
mod install;
mod launch;
mod loading;
mod log;

use std::path::PathBuf;

use ordain_instructions::Env;

use crate::{Agent, Identity};

pub(crate) struct OpenCode;

impl Agent for OpenCode {
    fn identity(&self) -> Identity {
        Identity {
            id: "opencode",
            title: "OpenCode",
            measured_version: "1.19.5",
        }
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        Some(env.folder("XDG_CONFIG_HOME", ".config")?.join("opencode"))
    }
}
