//! The names and folders that instructions are read from.

use std::path::{Path, PathBuf};

use ordain_system::Env;

/// The folder whose `AGENTS.md` and `skills` stand in when the user has none of ordain's own.
pub fn dsh_home(env: &Env) -> Option<PathBuf> {
    env.folder("DSH_HOME", ".dsh")
}

/// The folder that an instruction file speaks for.
pub fn governed_by(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    folder
        .parent()
        .filter(|_| folder.ends_with(".claude"))
        .unwrap_or(folder)
}
