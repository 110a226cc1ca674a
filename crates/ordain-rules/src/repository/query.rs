//! What only git itself can tell. These start a process, so they are for the few commands that depend on the answer.
//!
//! Each gives `None` if git may not be asked, or fails.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ordain_system::git;

use super::root;
use crate::context::EvalContext;
use crate::shell_word;

/// The tracked files below `folder`, relative to it.
pub(crate) fn tracked_files(context: EvalContext, folder: &Path) -> Option<HashSet<PathBuf>> {
    let listed = output(context, folder, &["ls-files", "-z"])?;
    Some(listed.split_terminator('\0').map(PathBuf::from).collect())
}

/// Whether a merge, a rebase or the like has left the file with a conflict.
pub(crate) fn is_in_conflict(context: EvalContext, file: &Path) -> bool {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
        return false;
    };
    let name = name.to_string_lossy();
    let arguments = ["--literal-pathspecs", "ls-files", "--unmerged", "--", &name];
    !context.is_folder(file)
        && output(context, folder, &arguments).is_some_and(|listed| !listed.is_empty())
}

/// A tracked file with uncommitted changes.
pub(crate) struct ModifiedFile {
    pub path: PathBuf,
    /// Whether it differs from the index, and not only from `HEAD`.
    pub is_unstaged: bool,
}

/// The files with uncommitted changes that the pathspecs select. With none, those of the whole checkout.
pub(crate) fn modified_files(
    context: EvalContext,
    folder: &Path,
    pathspecs: &[&str],
) -> Option<Vec<ModifiedFile>> {
    let top = root(context, folder)?;
    let settings = settings_without_filters(context, folder);
    let mut arguments: Vec<&str> = settings.iter().map(String::as_str).collect();
    arguments.extend([
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=no",
        "--ignore-submodules=all",
        "--",
    ]);
    arguments.extend(pathspecs);
    let mut files = Vec::new();
    // Each entry is a letter for the index, one for the working tree, a space and the path.
    for entry in output(context, folder, &arguments)?.split_terminator('\0') {
        let (state, path) = entry.split_at_checked(3)?;
        files.push(ModifiedFile {
            path: top.join(path),
            is_unstaged: !state.ends_with("  "),
        });
    }
    Some(files)
}

/// The files that the pathspecs select and that differ between `HEAD` and the revision.
pub(crate) fn files_changed_in(
    context: EvalContext,
    folder: &Path,
    revision: &str,
    pathspecs: &[&str],
) -> Option<Vec<PathBuf>> {
    if revision.starts_with('-') {
        return None;
    }
    let top = root(context, folder)?;
    let command = [
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "HEAD",
        revision,
        "--",
    ];
    let listed = output(context, folder, &[&command, pathspecs].concat())?;
    Some(
        listed
            .split_terminator('\0')
            .map(|path| top.join(path))
            .collect(),
    )
}

/// What `git clean` would remove, relative to `folder`, and in quotes if a name has special characters.
pub(crate) fn cleaned_paths(
    context: EvalContext,
    folder: &Path,
    arguments: &[&str],
) -> Option<Vec<String>> {
    let command = ["-c", "core.quotePath=false", "clean", "--dry-run"];
    let listed = output(context, folder, &[&command, arguments].concat())?;
    let paths = listed
        .lines()
        .filter_map(|line| line.strip_prefix("Would remove "));
    Some(paths.map(str::to_owned).collect())
}

/// The branch that is checked out, which is empty if there is none.
pub(super) fn current_branch(context: EvalContext, folder: &Path) -> Option<String> {
    let name = output(context, folder, &["branch", "--show-current"])?;
    Some(name.trim_end().to_owned())
}

/// The `-c` options that switch off every content filter, since comparing a file would run it.
fn settings_without_filters(context: EvalContext, folder: &Path) -> Vec<String> {
    let filter_keys = r"^filter\..*\.(clean|process|required)$";
    let arguments = ["config", "-z", "--name-only", "--get-regexp", filter_keys];
    let keys = output(context, folder, &arguments).unwrap_or_default();
    keys.split_terminator('\0')
        .map(|key| format!("--config-env={key}={EMPTY_VARIABLE}"))
        .collect()
}

/// `--config-env` takes a value from a variable. Unlike `-c`, it allows `=` in a key.
const EMPTY_VARIABLE: &str = "ORDAIN_EMPTY";

fn output(context: EvalContext, folder: &Path, arguments: &[&str]) -> Option<String> {
    let is_known = shell_word::is_known_path(folder)
        && arguments.iter().all(|word| shell_word::is_known(word));
    if !context.may_run_git || !is_known {
        return None;
    }
    let output = git::command(folder)
        .envs(context.env.iter())
        .env("LC_ALL", "C")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_NO_LAZY_FETCH", "1")
        .env(EMPTY_VARIABLE, "")
        .args(arguments)
        .output()
        .ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
