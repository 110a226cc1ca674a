//! Pathname expansion: matches wildcards against the files on disk.

use ordain_system::fs::MAX_WALK;
use ordain_system::walk::Walk;
use ordain_system::{glob, paths};

use super::fields::Field;
use crate::shell::{DISK_ACCESS_COST, Shell};
use crate::shell_word::{self, ANY_DEPTH, ShellWord};

/// More matches than this are replaced by one path that represents them all.
const MAX_MATCHES: usize = 500;
const WILDCARDS: [char; 3] = ['*', '?', '['];

impl Shell<'_> {
    /// The paths that a field with wildcards matches.
    pub(super) fn expand_wildcards(&mut self, field: Field) -> Vec<ShellWord> {
        let mut paths = vec![ShellWord::new()];
        let components = field.text.split('/').zip(field.pattern().split('/'));
        let last = field.text.matches('/').count();
        for (index, (name, pattern)) in components.enumerate() {
            let is_recursive = self.is_zsh() && index < last && matches!(pattern, "**" | "***");
            let mut longer_paths = Vec::new();
            for prefix in paths {
                if !is_recursive {
                    let separator = if index < last { "/" } else { "" };
                    let matches = self.match_component(&prefix, name, pattern);
                    longer_paths.extend(matches.into_iter().map(|path| path + separator));
                } else if let Some(folders) = self.folders_from(&prefix) {
                    longer_paths.extend(folders);
                } else {
                    return vec![summarize_matches(&field.text)];
                }
            }
            if longer_paths.len() > MAX_MATCHES {
                return vec![summarize_matches(&field.text)];
            }
            paths = longer_paths;
        }
        // A last component without wildcards did not come from a listing, so it may not exist.
        if !shell_word::base_name(&field.text).contains(WILDCARDS) {
            paths.retain(|path| self.exists(path));
        }
        if !paths.is_empty() {
            return paths;
        }
        if self.context.fs.is_none() || self.disk_changed {
            // The wildcard may match files that cannot be seen now.
            return vec![shell_word::from_wildcards(&field.text)];
        }
        vec![field.text]
    }

    /// What zsh's `**/` matches: `prefix`, and each folder below it that is not hidden, with a final slash.
    /// `None` if there are too many.
    fn folders_from(&mut self, prefix: &str) -> Option<Vec<ShellWord>> {
        let top = self.resolve(prefix);
        let mut walk = Walk::new(self.context.fs?, &top)
            .max_entries(MAX_WALK)
            .enter_if(|folder| !paths::is_hidden(folder));
        let mut folders = vec![prefix.to_owned()];
        for entry in walk.by_ref() {
            if !entry.is_folder || paths::is_hidden(&entry.path) {
                continue;
            }
            if folders.len() > MAX_MATCHES || !self.spend(DISK_ACCESS_COST) {
                return None;
            }
            let relative = paths::with_slashes(entry.path.strip_prefix(&top).ok()?);
            folders.push(format!("{prefix}{relative}/"));
        }
        walk.is_complete().then_some(folders)
    }

    /// Extends `prefix` by each name that one path component matches. `name` is the component as
    /// text, and `pattern` is the same as a glob.
    fn match_component(&mut self, prefix: &str, name: &str, pattern: &str) -> Vec<ShellWord> {
        if !name.contains(WILDCARDS) || glob::validate(pattern).is_err() {
            return vec![format!("{prefix}{name}")];
        }
        if !self.spend(DISK_ACCESS_COST) {
            return Vec::new();
        }
        let mut paths = Vec::new();
        for entry in self.context.names(&self.resolve(prefix)) {
            let is_hidden = entry.starts_with('.') && !name.starts_with('.');
            if !is_hidden && fast_glob::glob_match(pattern, &entry) {
                paths.push(format!("{prefix}{entry}"));
            }
        }
        paths
    }
}

/// One path for every file with a matching name, at any depth below the pattern's fixed folder.
fn summarize_matches(pattern: &str) -> ShellWord {
    let (fixed_prefix, _) = pattern.split_once(WILDCARDS).unwrap_or_default();
    let folder = fixed_prefix
        .rsplit_once('/')
        .map_or(".", |(folder, _)| folder);
    let name = shell_word::from_wildcards(shell_word::base_name(pattern));
    format!("{folder}/{ANY_DEPTH}/{name}")
}
