//! Finding programs, looking at processes, and confining them.

pub mod ancestry;
pub mod bubblewrap;
pub mod confinement;
pub mod deadline;
#[cfg(target_os = "linux")]
pub mod loopback;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::Env;

/// Every executable file of this name in the absolute folders of `PATH`, in order.
pub fn programs_on_path(env: &Env, name: &str) -> impl Iterator<Item = PathBuf> {
    let is_program = |path: &PathBuf| {
        path.is_absolute()
            && fs::metadata(path)
                .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    let folders = std::env::split_paths(env.get("PATH").unwrap_or_default());
    folders
        .map(move |folder| folder.join(name))
        .filter(is_program)
}
