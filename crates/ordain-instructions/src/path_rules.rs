//! The files in `.claude/rules`, and the paths that call for each.

use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{
    FileSystem, {self},
};
use serde::{Deserialize, Serialize};

use crate::front_matter::FrontMatter;

/// Where rule files lie, below a project's folder.
pub const FOLDER: &str = ".claude/rules";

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
        (!patterns.iter().all(|pattern| pattern == "**")).then_some(Self(patterns))
    }

    /// The first pattern that is not a usable glob, and why. Such a pattern matches nothing.
    pub fn fault(&self) -> Option<(&str, String)> {
        self.0.iter().find_map(|pattern| {
            Some((
                pattern.as_str(),
                ordain_system::glob::validate(pattern).err()?,
            ))
        })
    }

    /// Whether they cover a path, given relative to the folder that holds `.claude`.
    pub fn matches(&self, path: &Path) -> bool {
        let verdict = self
            .0
            .iter()
            .rev()
            .find_map(|pattern| match pattern.strip_prefix('!') {
                Some(excepted) => covers(excepted, path).then_some(false),
                None => covers(pattern, path).then_some(true),
            });
        verdict == Some(true)
    }
}

fn covers(pattern: &str, path: &Path) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let anchor = if pattern.contains('/') { "" } else { "**/" };
    let glob = format!(
        "{anchor}{}",
        pattern.trim_start_matches("./").trim_start_matches('/')
    );
    let is_match = |part: &Path| {
        part != "" && fast_glob::glob_match(&glob, part.as_os_str().as_encoded_bytes())
    };
    ordain_system::glob::validate(&glob).is_ok() && path.ancestors().any(is_match)
}
