//! The little that the engine needs to know about git.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::fs::FileSystem;
use crate::paths;

/// The folder, or in a linked worktree the file, that marks the top of a checkout.
pub const DIR: &str = ".git";

/// A `git` command in `folder`, kept from starting a file monitor that the repository's settings name.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // With `current_dir`, a statically linked program has to copy itself first.
    git.arg("-C")
        .arg(folder)
        .args(["-c", "core.fsmonitor=false"])
        .stdin(Stdio::null());
    git
}

/// The top of the checkout that `start` lies in.
pub fn root<'a>(fs: &dyn FileSystem, start: &'a Path) -> Option<&'a Path> {
    find_root(fs, start, &[DIR])
}

/// The nearest of `start` and its ancestors that holds one of `markers`, as a file or a folder.
pub fn find_root<'a>(
    fs: &dyn FileSystem,
    start: &'a Path,
    markers: &[impl AsRef<Path>],
) -> Option<&'a Path> {
    start.ancestors().find(|folder| {
        markers
            .iter()
            .any(|marker| fs.stat(&folder.join(marker)).is_ok())
    })
}

/// The main checkout, if `root` is a linked worktree of one.
///
/// The repository must name the worktree in return, so a `.git` file alone cannot claim another project's files.
pub fn main_checkout(fs: &dyn FileSystem, root: &Path) -> Option<PathBuf> {
    let pointer = |file: &Path, prefix: &str| {
        let text = String::from_utf8(fs.read(file, 4096).ok()?).ok()?;
        Some(paths::absolute(
            file.parent()?,
            text.strip_prefix(prefix)?.trim(),
        ))
    };
    let marker = root.join(".git");
    let private = pointer(&marker, "gitdir:")?;
    let common = pointer(&private.join("commondir"), "")?;
    let named_back =
        fs.resolve(&pointer(&private.join("gitdir"), "")?).ok()? == fs.resolve(&marker).ok()?;
    let genuine =
        named_back && common.ends_with(".git") && private.parent()? == common.join("worktrees");
    genuine.then(|| common.parent().map(Path::to_owned))?
}
