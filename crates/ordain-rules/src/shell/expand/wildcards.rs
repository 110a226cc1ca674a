//! Pathname expansion: matches wildcards against the files on disk.

use ordain_system::glob;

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
        for (index, (name, pattern)) in components.enumerate() {
            let mut longer_paths = Vec::new();
            for mut prefix in paths {
                if index > 0 {
                    prefix.push('/');
                }
                longer_paths.extend(self.match_component(&prefix, name, pattern));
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
