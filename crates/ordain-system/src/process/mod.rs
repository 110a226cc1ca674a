//! Finding programs, looking at processes, and confining them.

pub mod ancestry;
pub mod bubblewrap;
pub mod confinement;
pub mod deadline;
#[cfg(target_os = "linux")]
pub mod loopback;
#[cfg(target_os = "linux")]
mod supervisor;

use std::path::PathBuf;

use crate::Env;
use crate::fs::is_executable;

/// Every executable file of this name in the absolute folders of `PATH`, in order.
pub fn programs_on_path(env: &Env, name: &str) -> impl Iterator<Item = PathBuf> {
    let folders = std::env::split_paths(env.get("PATH").unwrap_or_default());
    folders
        .map(move |folder| folder.join(name))
        .filter(|path| path.is_absolute() && is_executable(path))
}
