//! Facts about a git repository. Most are read from its files, because starting git would cost more than a whole decision.

mod config;
mod gitignore;
mod query;

use std::path::{Path, PathBuf};

use ordain_system::{git, paths};

pub(crate) use self::gitignore::{ignored_part, is_ignored};
pub(crate) use self::query::{
    cleaned_paths, files_changed_in, is_in_conflict, modified_files, tracked_files,
};
use crate::context::EvalContext;

const MAX_FILE_BYTES: usize = 1 << 20;
/// The branch that the `HEAD` file names when the real references are in a reftable.
const REFTABLE_PLACEHOLDER: &str = ".invalid";

/// The top of the checkout that contains `folder`.
pub(crate) fn root<'a>(context: EvalContext, folder: &'a Path) -> Option<&'a Path> {
    git::root(context.fs?, folder)
}

/// The branch that is checked out in `folder`: empty if there is none, and `None` if that cannot be known.
pub(crate) fn branch(context: EvalContext, folder: &Path) -> Option<String> {
    context.exists(folder)?;
    let head = git_dir(context, folder)
        .and_then(|dir| context.text(&dir.join("HEAD"), MAX_FILE_BYTES))
        .unwrap_or_default();
    match head.trim().strip_prefix("ref: refs/heads/") {
        Some(REFTABLE_PLACEHOLDER) => query::current_branch(context, folder),
        Some(name) => Some(name.to_owned()),
        None => Some(String::new()),
    }
}

/// The expansion of a git alias.
pub(crate) fn alias(context: EvalContext, folder: &Path, name: &str) -> Option<String> {
    config::get(context, folder, "alias", name)
}

/// The value of a setting such as `push.default`.
pub(crate) fn setting(context: EvalContext, folder: &Path, name: &str) -> Option<String> {
    let (section, key) = name.rsplit_once('.')?;
    let section = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} \"{subsection}\""),
        None => section.to_owned(),
    };
    config::get(context, folder, &section.to_ascii_lowercase(), key)
}

fn git_dir(context: EvalContext, folder: &Path) -> Option<PathBuf> {
    let root = root(context, folder)?;
    let marker = root.join(git::DIR);
    // In a linked worktree or a submodule, the marker is a file that names the real folder.
    let Some(pointer) = context.text(&marker, MAX_FILE_BYTES) else {
        return Some(marker);
    };
    Some(paths::absolute(
        root,
        pointer.strip_prefix("gitdir:")?.trim(),
    ))
}

/// The git folder that all worktrees of the repository share.
fn common_dir(context: EvalContext, folder: &Path) -> Option<PathBuf> {
    let dir = git_dir(context, folder)?;
    let pointer = context
        .text(&dir.join("commondir"), MAX_FILE_BYTES)
        .unwrap_or_default();
    Some(paths::absolute(&dir, pointer.trim()))
}

/// A file in the user's own git folder, which is usually `~/.config/git`.
fn user_file(context: EvalContext, name: &str) -> Option<PathBuf> {
    let config_home = context.env.folder("XDG_CONFIG_HOME", ".config")?;
    Some(config_home.join("git").join(name))
}
