//! Rule files, and the path patterns that bring each one in.

use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{self, FileSystem};
use ordain_system::glob;
use serde::{Deserialize, Serialize};

use crate::front_matter::FrontMatter;
pub use crate::locations::RULES_FOLDER as FOLDER;

/// How many folders deep rule files are looked for.
const MAX_DEPTH: usize = 16;

/// The rule files below `folder`, sorted, and the errors met on the way.
pub fn find(fs: &dyn FileSystem, folder: &Path) -> (Vec<PathBuf>, Vec<(PathBuf, io::Error)>) {
    let (mut files, errors) = fs::walk(fs, folder, MAX_DEPTH, |_| true);
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    (files, errors)
}

/// The `paths:` of a rule file. They read as in `.gitignore`, with `{a,b}` besides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathPatterns(pub Vec<String>);

impl PathPatterns {
    /// The patterns of a rule file; `None` if it applies to everything, and so from the start.
    pub fn of(front_matter: &FrontMatter) -> Option<Self> {
        let patterns = front_matter.list("paths");
        if patterns.iter().all(|pattern| pattern == "**") {
            return None;
        }
        Some(Self(patterns))
    }

    /// The first pattern that is not a usable glob, and why. Such a pattern matches nothing.
    pub fn first_invalid(&self) -> Option<(&str, String)> {
        for pattern in &self.0 {
            if let Err(error) = glob::validate(pattern) {
                return Some((pattern, error));
            }
        }
        None
    }

    /// Whether they cover a path, given relative to the folder that the rule file applies to.
    pub fn matches(&self, path: &Path) -> bool {
        // The last pattern that covers the path decides.
        for pattern in self.0.iter().rev() {
            let exception = pattern.strip_prefix('!');
            if covers(exception.unwrap_or(pattern), path) {
                return exception.is_none();
            }
        }
        false
    }

    /// Like [`matches`](Self::matches), for an absolute path that may lie outside `root`.
    pub(crate) fn matches_below(&self, root: &Path, file: &Path) -> bool {
        file.strip_prefix(root)
            .is_ok_and(|relative| self.matches(relative))
    }
}

/// Whether the pattern matches the path or a folder above it.
fn covers(pattern: &str, path: &Path) -> bool {
    let pattern = pattern.trim_end_matches('/');
    // As in `.gitignore`, a pattern without a slash matches at any depth.
    let prefix = if pattern.contains('/') { "" } else { "**/" };
    let relative = pattern.trim_start_matches("./").trim_start_matches('/');
    let full_pattern = format!("{prefix}{relative}");
    if glob::validate(&full_pattern).is_err() {
        return false;
    }
    path.ancestors()
        .map(|ancestor| ancestor.as_os_str().as_encoded_bytes())
        .any(|ancestor| !ancestor.is_empty() && fast_glob::glob_match(&full_pattern, ancestor))
}
