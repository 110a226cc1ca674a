//! dsh, the DeepSeek Harness.

mod config;
mod embedded;
mod footprint;
mod hook;
mod install;
mod launch;
mod loading;
mod log;
mod patch_file;
mod skills;
mod turn;
mod versions;

use std::path::PathBuf;

use ordain_instructions::locations::dsh_home;
use ordain_system::Env;

use crate::embedded::EmbeddedLoader;
use crate::hook::HookProtocol;
use crate::install::Install;
use crate::launch::Launch;
use crate::log::LogReader;
use crate::{Agent, Identity, Releases};

pub(crate) struct Dsh;

impl Agent for Dsh {
    fn identity(&self) -> Identity {
        Identity {
            id: "dsh",
            title: "dsh",
            marker: "DSH_SHELL",
        }
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        dsh_home(env)
    }

    fn embedded(&self) -> Option<&dyn EmbeddedLoader> {
        Some(self)
    }

    fn releases(&self) -> &'static Releases {
        &versions::RELEASES
    }

    fn hooks(&self) -> Option<&dyn HookProtocol> {
        Some(self)
    }

    fn installation(&self) -> Option<&dyn Install> {
        Some(self)
    }

    fn launcher(&self) -> Option<&dyn Launch> {
        Some(self)
    }

    fn logs(&self) -> Option<&dyn LogReader> {
        Some(self)
    }
}
