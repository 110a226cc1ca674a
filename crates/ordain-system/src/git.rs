//! Finding a checkout, and calling git safely.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::fs::{FileSystem, Kind};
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
    let common = repository_of_worktree(fs, root).filter(|common| common.ends_with(DIR))?;
    common.parent().map(Path::to_owned)
}

/// The git folder that the checkout at `root` shares with its repository's other worktrees, with links resolved.
pub fn common_folder(fs: &dyn FileSystem, root: &Path) -> Option<PathBuf> {
    let marker = root.join(DIR);
    if fs.stat(&marker).ok()?.kind == Kind::Folder {
        // A link could claim another project's repository.
        return Some(fs.resolve(root).ok()?.join(DIR));
    }
    fs.resolve(&repository_of_worktree(fs, root)?).ok()
}

/// The top of the checkout whose `.gitmodules` names the one at `root` as a submodule.
pub fn superproject<'a>(fs: &dyn FileSystem, root: &'a Path) -> Option<&'a Path> {
    const MAX_BYTES: usize = 1 << 20;
    let outer = self::root(fs, root.parent()?)?;
    let modules = fs.read(&outer.join(".gitmodules"), MAX_BYTES).ok()?;
    for line in String::from_utf8_lossy(&modules).lines() {
        if let Some((key, value)) = line.split_once('=')
            && key.trim() == "path"
            && paths::absolute(outer, value.trim().trim_matches('"')) == root
        {
            return Some(outer);
        }
    }
    None
}

/// The git folder of the repository that names `root` as a linked worktree.
fn repository_of_worktree(fs: &dyn FileSystem, root: &Path) -> Option<PathBuf> {
    let marker = root.join(DIR);
    let private = read_pointer(fs, &marker, "gitdir:")?;
    let common = read_pointer(fs, &private.join("commondir"), "")?;
    let named_back = read_pointer(fs, &private.join("gitdir"), "")?;
    let is_genuine = fs.resolve(&named_back).ok()? == fs.resolve(&marker).ok()?
        && private.parent()? == common.join("worktrees");
    is_genuine.then_some(common)
}

/// The path that one of git's small files holds after `prefix`.
fn read_pointer(fs: &dyn FileSystem, file: &Path, prefix: &str) -> Option<PathBuf> {
    const MAX_PATH_BYTES: usize = 4096;
    let text = String::from_utf8(fs.read(file, MAX_PATH_BYTES).ok()?).ok()?;
    Some(paths::absolute(
        file.parent()?,
        text.strip_prefix(prefix)?.trim(),
    ))
}
