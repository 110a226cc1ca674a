//! Recognises the folders whose instruction files are not addressed to this project's agents.
//!
//! A mistake here loses instructions, so a name that a project might use for its own code is not enough.

use std::path::Path;

use ordain_system::fs::FileSystem;
use ordain_system::gitignore::{self, IgnoreFile};
use ordain_system::paths;

use crate::locations::SKILL_FILE;

/// Folders that only package managers fill.
const INSTALL_FOLDERS: [&str; 10] = [
    ".terraform",
    ".tox",
    ".venv",
    ".yarn",
    "Pods",
    "__pypackages__",
    "bower_components",
    "dist-packages",
    "node_modules",
    "site-packages",
];
/// Folders that hold dependencies in some projects, and the project's own code in others.
const VENDOR_FOLDERS: [&str; 6] = [
    "_deps",
    "deps",
    "third-party",
    "third_party",
    "vendor",
    "venv",
];
/// What Go, Composer and Cargo leave in or beside a vendored package.
const VENDOR_MARKERS: [&str; 3] = ["../modules.txt", "../autoload.php", ".cargo-checksum.json"];

/// Whether the folder is a package that was installed into the checkout at `root`.
pub(super) fn is_dependency(fs: &dyn FileSystem, root: &Path, folder: &Path) -> bool {
    let Some(parent) = folder.parent().filter(|&parent| parent != root) else {
        return false;
    };
    if INSTALL_FOLDERS.iter().any(|name| parent.ends_with(name)) {
        return true;
    }
    VENDOR_FOLDERS.iter().any(|name| parent.ends_with(name))
        && (has_vendor_marker(fs, folder) || is_ignored(fs, root, parent))
}

/// Whether the path leads through a package manager's folder below `root`.
pub(super) fn is_installed(path: &Path, root: &Path) -> bool {
    let mut names = path.strip_prefix(root).unwrap_or(path).iter();
    names.any(|name| INSTALL_FOLDERS.iter().any(|folder| name == *folder))
}

/// Whether the folder is a skill. A package may have a `SKILL.md` too, but does not lie in a `skills` folder.
pub(super) fn is_skill(fs: &dyn FileSystem, root: &Path, folder: &Path) -> bool {
    let mut outer_folders = folder.ancestors().take_while(|it| it.starts_with(root));
    outer_folders.any(|outer| outer.ends_with("skills")) && fs.is_file(&folder.join(SKILL_FILE))
}

fn has_vendor_marker(fs: &dyn FileSystem, folder: &Path) -> bool {
    VENDOR_MARKERS
        .iter()
        .any(|marker| fs.is_file(&paths::absolute(folder, marker)))
}

fn is_ignored(fs: &dyn FileSystem, root: &Path, folder: &Path) -> bool {
    let mut files = Vec::new();
    for inner in paths::folders_between(root, folder) {
        if gitignore::is_excluded(&files, inner, true) {
            return true;
        }
        files.push(IgnoreFile::read(fs, inner, &inner.join(".gitignore")));
    }
    false
}
