//! Whether git ignores a file.

use std::path::{Path, PathBuf};

use ordain_system::gitignore::{IgnoreFile, is_excluded};

use super::{common_dir, config, root, user_file};
use crate::context::EvalContext;

/// Whether a `.gitignore`, `info/exclude` or the user's own list ignores this file, or a folder above it.
///
/// This compiles each list, so call it only for the rare command whose effect depends on the answer.
pub(crate) fn is_ignored(context: EvalContext, file: &Path) -> bool {
    ignored_part(context, file).is_some()
}

/// The outermost of the path and the folders above it that git ignores.
pub(crate) fn ignored_part(context: EvalContext, file: &Path) -> Option<PathBuf> {
    let fs = context.fs?;
    let root = root(context, file)?;
    let relative = file.strip_prefix(root).ok()?;
    // Later lists override earlier ones.
    let mut lists = Vec::new();
    if let Some(list) = user_list(context, root) {
        lists.push(IgnoreFile::read(fs, root, &list));
    }
    if let Some(git_dir) = common_dir(context, root) {
        lists.push(IgnoreFile::read(fs, root, &git_dir.join("info/exclude")));
    }
    // git does not enter an ignored folder, so no pattern can bring back a file inside one.
    let mut path = root.to_owned();
    for name in relative {
        lists.push(IgnoreFile::read(fs, &path, &path.join(".gitignore")));
        path.push(name);
        if is_excluded(&lists, &path, path != file || context.is_folder(file)) {
            return Some(path);
        }
    }
    None
}

fn user_list(context: EvalContext, root: &Path) -> Option<PathBuf> {
    match config::get(context, root, "core", "excludesFile") {
        Some(path) => Some(root.join(context.env.expand(Path::new(&path)))),
        None => user_file(context, "ignore"),
    }
}
