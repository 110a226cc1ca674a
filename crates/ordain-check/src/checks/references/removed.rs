//! Finds the commit that removed a path after the text named it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ordain_system::glob;

use crate::repo::Repo;
use crate::repo::history::{Age, History};

/// A file or folder that is gone.
#[derive(Clone, Copy)]
pub struct Removal<'a> {
    pub path: &'a Path,
    pub age: Age,
}

pub struct RemovedPaths<'a> {
    repo: &'a Repo,
    history: &'a History,
    /// By their last component, the newest first.
    by_name: HashMap<&'a OsStr, Vec<Removal<'a>>>,
    /// The renames of each commit that removed something, asked for when first needed.
    renames: HashMap<Age, OnceLock<Vec<(PathBuf, PathBuf)>>>,
}

impl<'a> RemovedPaths<'a> {
    pub fn new(repo: &'a Repo, history: &'a History) -> Self {
        let mut removed = Self {
            repo,
            history,
            by_name: HashMap::new(),
            renames: HashMap::new(),
        };
        let mut seen = HashSet::new();
        for (age, file) in history.deletions() {
            // A folder goes with its last file.
            for path in file.ancestors() {
                if !seen.insert(path) || !repo.is_missing(path) {
                    break;
                }
                let name = path.file_name().unwrap_or_default();
                removed
                    .by_name
                    .entry(name)
                    .or_default()
                    .push(Removal { path, age });
                removed.renames.entry(age).or_default();
            }
        }
        removed
    }

    /// The removals of paths that end with `suffix`, since a line of this age was written.
    pub fn ending_with(&self, suffix: &Path, line_age: Age) -> impl Iterator<Item = Removal<'a>> {
        let same_name = suffix.file_name().and_then(|name| self.by_name.get(name));
        same_name
            .into_iter()
            .flatten()
            .copied()
            .filter(move |removal| {
                removal.age < line_age
                    && removal.path.ends_with(suffix)
                    && !self.is_now_ignored(removal)
            })
    }

    /// The newest removal of a file that the pattern matched, if it matches no file now.
    pub fn last_match_of(&self, pattern: &str, line_age: Age) -> Option<Removal<'a>> {
        glob::validate(pattern).ok()?;
        let anywhere = format!("**/{}", pattern.trim_start_matches("./").trim_matches('/'));
        let matches = |path: &Path| fast_glob::glob_match(&anywhere, self.repo.display_path(path));
        let mut deletions = self
            .history
            .deletions()
            .take_while(|&(age, _)| age < line_age);
        let (age, path) = deletions.find(|(_, path)| matches(path))?;
        let removal = Removal { path, age };
        let mut has_match = false;
        self.repo.tree().each(&mut |folder, entry| {
            has_match = has_match || matches(&folder.join(&*entry.name))
        });
        (!has_match && !self.is_now_ignored(&removal)).then_some(removal)
    }

    /// Where the same commit moved it, if it is still there.
    pub fn new_path(&self, removal: Removal<'_>) -> Option<PathBuf> {
        let renames = self
            .renames
            .get(&removal.age)?
            .get_or_init(|| self.history.renames(removal.age));
        for (old, new) in renames {
            if let Ok(below) = old.strip_prefix(removal.path)
                && new.ends_with(below)
                && let Some(moved) = new.ancestors().nth(below.iter().count())
                && self.repo.exists(moved)
            {
                return Some(moved.to_owned());
            }
        }
        None
    }

    /// Such a path was taken out of git because each checkout makes its own.
    fn is_now_ignored(&self, removal: &Removal<'_>) -> bool {
        self.repo.tree().would_ignore(removal.path, true)
    }
}
