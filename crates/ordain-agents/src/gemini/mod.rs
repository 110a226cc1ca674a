//! Gemini CLI.

mod footprint;
mod hook;
mod install;
mod launch;
mod loading;
mod log;

use std::path::PathBuf;

use ordain_instructions::Env;

use crate::{Agent, Identity};

pub(crate) struct Gemini;

impl Agent for Gemini {
    fn identity(&self) -> Identity {
        Identity {
            id: "gemini",
            title: "Gemini CLI",
            measured_version: "0.72.0",
        }
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        Some(env.folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
    }
}
