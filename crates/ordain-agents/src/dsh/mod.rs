//! dsh, the DeepSeek Harness.

mod config;
mod embedded;
mod footprint;
mod hook;
mod install;
mod launch;
mod loading;
mod log;

use std::path::PathBuf;

use ordain_instructions::Env;

use crate::embedded::Embedded;
use crate::{Agent, Identity};

pub(crate) struct Dsh;

impl Agent for Dsh {
    fn identity(&self) -> Identity {
        Identity {
            id: "dsh",
            title: "dsh",
            measured_version: "0.1.0-rc.8",
        }
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        env.dsh_home()
    }

    fn embedded(&self) -> Option<&dyn Embedded> {
        Some(self)
    }
}
