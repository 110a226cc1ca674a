//! The changes to a protected path that a `write` rule does not mean.

use std::path::Path;

use ordain_system::git;

use crate::context::EvalContext;
use crate::repository;
use crate::rule::PathGlob;

/// The usual names of folders that a build or an installation makes again.
const BUILD_FOLDERS: &[&str] = &[
    "dist",
    "build",
    "out",
    "target",
    "obj",
    "coverage",
    "gen",
    "generated",
    "__generated__",
    "node_modules",
    "vendor",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".venv",
    "__pycache__",
];

/// Whether it is one of git's own lock files, which a pattern such as `*.lock` is not about.
pub(super) fn is_git_lock(glob: &PathGlob, path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "lock")
        && path.iter().any(|name| name == git::DIR)
        && glob.as_str().ends_with("lock")
        && !glob.as_str().contains(git::DIR)
}

/// Whether the path is in a build folder that git ignores. Other ignored files, such as `.env`, cannot be made again.
pub(super) fn is_build_output(context: EvalContext, path: &Path) -> bool {
    path.ancestors().any(is_build_folder)
        && repository::ignored_part(context, path).is_some_and(|ignored| {
            let in_folder = ignored.parent().is_some_and(is_build_folder)
                && repository::root(context, path) != ignored.parent()
                && repository::is_ignored(context, &ignored.with_file_name("any"));
            in_folder || is_build_folder(&ignored)
        })
}

fn is_build_folder(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| BUILD_FOLDERS.iter().any(|folder| name == *folder))
}
