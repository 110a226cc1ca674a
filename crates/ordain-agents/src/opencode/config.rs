//! Where OpenCode keeps its settings and its data.

use std::path::{Path, PathBuf};

use ordain_system::Env;

use super::OpenCode;
use crate::Agent;

/// The names of a settings file in a folder.
pub(super) const FILE_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// The folder in which a project keeps files for OpenCode.
pub(super) const PROJECT_FOLDER: &str = ".opencode";
/// The variable that makes OpenCode ignore the project's settings and instructions.
pub(super) const DISABLE_PROJECT: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

/// The user's settings files, then those of `project_folders` in the order given. They need not exist.
pub(super) fn files(env: &Env, project_folders: &[&Path]) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(OpenCode.home(env));
    if !env.is_on(DISABLE_PROJECT) {
        for folder in project_folders {
            folders.push(folder.to_path_buf());
            folders.push(folder.join(PROJECT_FOLDER));
        }
    }
    let mut files = Vec::new();
    for folder in folders {
        files.extend(FILE_NAMES.map(|name| folder.join(name)));
    }
    files.extend(env.path("OPENCODE_CONFIG"));
    files
}

/// The folder that holds OpenCode's database.
pub(super) fn data_folder(env: &Env) -> Option<PathBuf> {
    Some(
        env.folder("XDG_DATA_HOME", ".local/share")?
            .join("opencode"),
    )
}
