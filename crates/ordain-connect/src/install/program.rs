//! Decides whether hooks reach the running program through a link or through a copy.
//!
//! A link follows upgrades, but dies with the folder that it leads to. A copy survives that, but stays as it is.
//! On Windows it is always a copy.

use std::fs;
use std::path::{Path, PathBuf};

use ordain_system::fs::link_chain;
use ordain_system::process::programs_on_path;
use ordain_system::{Env, System};

use super::{FileContent, InstallError};

/// Folders in which package managers keep what they may delete at any time.
const CACHES: [&str; 6] = [".cache", "Caches", "_npx", "dlx", ".pnpm", "Cellar"];
const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/private"];
/// What marks the top of a Python or conda environment.
const ENVIRONMENT_MARKERS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
/// What marks an environment that pipx or `uv tool` keeps for one program.
const TOOL_MARKERS: [&str; 2] = ["pipx_metadata.json", "uv-receipt.toml"];

/// What belongs at `hook_path` so that it runs `program`.
pub(super) fn link_or_copy(
    env: &Env,
    program: &Path,
    hook_path: &Path,
) -> Result<FileContent, InstallError> {
    let program = fs::canonicalize(program).map_err(InstallError::io("find", program))?;
    if System::CURRENT.has_links() && !program.ancestors().any(is_project_environment) {
        // A name on PATH comes first: package managers keep it, while the file behind it moves with each version.
        for name in programs_on_path(env, "ordain").chain([program.clone()]) {
            let is_this_program = fs::canonicalize(&name).is_ok_and(|real| real == program);
            if is_this_program && is_lasting(env, &name) && !passes_through(&name, hook_path) {
                return Ok(FileContent::Link(name));
            }
        }
    }
    Ok(FileContent::Program(
        fs::read(&program).map_err(InstallError::io("read", &program))?,
    ))
}

fn is_project_environment(folder: &Path) -> bool {
    holds_any(folder, &ENVIRONMENT_MARKERS) && !holds_any(folder, &TOOL_MARKERS)
}

fn holds_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

/// Whether `name` is `hook_path` or leads through it, so that a link from there to `name` would make a loop.
fn passes_through(name: &Path, hook_path: &Path) -> bool {
    let hook_path = with_real_folder(hook_path);
    link_chain(name).any(|link| with_real_folder(&link) == hook_path)
}

fn with_real_folder(path: &Path) -> Option<PathBuf> {
    Some(
        fs::canonicalize(path.parent()?)
            .ok()?
            .join(path.file_name()?),
    )
}

fn is_lasting(env: &Env, path: &Path) -> bool {
    let is_global_package = has_component(path, &["lib", "global"]);
    if has_component(path, &CACHES) || has_component(path, &["node_modules"]) && !is_global_package
    {
        return false;
    }
    // A home that is itself temporary, as in a container, lasts as long as the hooks in it.
    let mut folders = path
        .ancestors()
        .skip(1)
        .take_while(|&folder| Some(folder) != env.home());
    !folders.any(|folder| is_unsearched(env, folder))
}

fn has_component(path: &Path, names: &[&str]) -> bool {
    path.iter()
        .any(|component| names.iter().any(|&name| component == name))
}

fn is_unsearched(env: &Env, folder: &Path) -> bool {
    TEMPORARY.map(Path::new).contains(&folder)
        || ["TMPDIR", "XDG_CACHE_HOME"].iter().any(|name| env.path(name).as_deref() == Some(folder))
        // Cargo's target folder and uv's cache carry this tag.
        || folder.join("CACHEDIR.TAG").exists()
}
