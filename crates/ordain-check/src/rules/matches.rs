//! Says what a draft matches in the repository today.

use std::path::{Path, PathBuf};

use ordain_rules::rule::PathGlob;
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::paths;
use ordain_system::text::pluralize;
use ordain_system::tree::{FileTree, TreeNode};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::intent::{Intent, SubjectKey};
use crate::repo::history::MAX_SOURCE_BYTES;

/// The files of a repository that git does not ignore.
pub struct RepositoryFiles<'a> {
    root: &'a Path,
    files: Vec<PathBuf>,
}

impl<'a> RepositoryFiles<'a> {
    pub fn list(root: &'a Path) -> Self {
        let mut files = Vec::new();
        FileTree::scan(root).each(&mut |folder, entry| {
            if matches!(entry.node, TreeNode::File(_)) {
                files.push(folder.join(&*entry.name));
            }
        });
        Self { root, files }
    }

    pub fn covered_by(&self, pattern: &str) -> Vec<&Path> {
        let Ok(glob) = PathGlob::parse(pattern.to_owned()) else {
            return Vec::new();
        };
        let files = self.files.iter().map(PathBuf::as_path);
        files
            .filter(|file| glob.covers_from(self.root, None, file))
            .collect()
    }

    /// One sentence, for the rules that are about files or their text. `scope` holds the rule's `in` patterns.
    pub fn describe(&self, intent: &Intent, scope: &[String]) -> Option<String> {
        let (verb, files) = match intent.key {
            SubjectKey::Message | SubjectKey::Validate => return None,
            SubjectKey::Write | SubjectKey::Read => {
                let covered = intent
                    .subjects
                    .iter()
                    .flat_map(|subject| self.covered_by(&subject.pattern));
                ("covers", covered.collect())
            }
            SubjectKey::Adds => ("matches lines in", self.containing(intent, scope)),
            SubjectKey::Command => ("is named in", self.containing(intent, scope)),
        };
        let Some(first) = files
            .first()
            .and_then(|file| file.strip_prefix(self.root).ok())
        else {
            return Some(format!("Today it {verb} no file."));
        };
        Some(format!(
            "Today it {verb} {}, such as {}.",
            pluralize(files.len(), "file"),
            paths::with_slashes(first)
        ))
    }

    /// The files other than Markdown that hold the rule's code or command.
    fn containing(&self, intent: &Intent, scope: &[String]) -> Vec<&Path> {
        let mut patterns = Vec::new();
        for subject in &intent.subjects {
            patterns.push(match intent.key {
                SubjectKey::Command => format!(
                    r"\b{}\b",
                    regex::escape(subject.pattern.trim_end_matches('*'))
                ),
                _ => subject.pattern.clone(),
            });
        }
        let Ok(regex) = Regex::new(&format!("(?m-u){}", patterns.join("|"))) else {
            return Vec::new();
        };
        let files: Vec<_> = if scope.is_empty() {
            self.files.iter().map(PathBuf::as_path).collect()
        } else {
            scope
                .iter()
                .flat_map(|pattern| self.covered_by(pattern))
                .collect()
        };
        files
            .into_par_iter()
            .filter(|file| {
                !paths::is_markdown(file)
                    && Disk
                        .read(file, MAX_SOURCE_BYTES)
                        .is_ok_and(|bytes| regex.is_match(&bytes))
            })
            .collect()
    }
}
