//! Decides whether hooks reach the running program through a link or through a copy.
//!
//! A link follows upgrades, but dies with a package cache. A copy survives anything, but stays as it is.

use std::fs;
use std::path::{Path, PathBuf};

use ordain_system::Env;
use ordain_system::process::programs_on_path;

use super::{FileContent, InstallError};

/// What belongs at `place` so that it runs `program`.
pub(super) fn node(env: &Env, program: &Path, place: &Path) -> Result<FileContent, InstallError> {
    let program = fs::canonicalize(program).map_err(InstallError::io("find", program))?;
    let leads_to_program =
        |path: &PathBuf| fs::canonicalize(path).is_ok_and(|real| real == program);
    // A name on PATH comes first: package managers keep it, while the file behind it moves with each version.
    let mut names = programs_on_path(env, "ordain")
        .filter(leads_to_program)
        .chain([program.clone()]);
    match names.find(|name| is_lasting(env, name) && !passes_through(name, place)) {
        Some(name) => Ok(FileContent::Link(name)),
        None => Ok(FileContent::Program(
            fs::read(&program).map_err(InstallError::io("read", &program))?,
        )),
    }
}

/// Whether `name` is `place` or a chain of links through it, so that linking `place` to it would make a loop.
fn passes_through(name: &Path, place: &Path) -> bool {
    let entry = |path: &Path| {
        Some(
            fs::canonicalize(path.parent()?)
                .ok()?
                .join(path.file_name()?),
        )
    };
    let next = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
    let place = entry(place);
    std::iter::successors(Some(name.to_owned()), next).any(|hop| entry(&hop) == place)
}

fn is_lasting(env: &Env, path: &Path) -> bool {
    const CACHES: [&str; 6] = [".cache", "Caches", "_npx", "dlx", ".pnpm", "Cellar"];
    let has = |name: &str| path.iter().any(|component| component == name);
    let in_a_project = has("node_modules") && !has("lib") && !has("global");
    // A home that is itself temporary, as in a container, lasts as long as the hooks in it.
    let is_temporary = |folder: &Path| {
        let named = ["TMPDIR", "XDG_CACHE_HOME"]
            .iter()
            .any(|name| env.path(name).as_deref() == Some(folder));
        named
            || ["/tmp", "/var/tmp", "/private"]
                .map(Path::new)
                .contains(&folder)
    };
    let mut folders = path
        .ancestors()
        .skip(1)
        .take_while(|&folder| Some(folder) != env.home());
    // Cargo's target folder, uv's cache and its environments all carry this tag.
    let is_disposable =
        |folder: &Path| is_temporary(folder) || folder.join("CACHEDIR.TAG").exists();
    !(in_a_project || CACHES.into_iter().any(has) || folders.any(is_disposable))
}
