//! Finds the lines that a call added to the files that it names, where the call itself did not show them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ordain_system::fs::{self, Disk};
use ordain_system::{paths, text};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::plan::named_writes;
use super::state::StoredPath;
use crate::action::{Action, FileEffect};
use crate::decide::Evaluation;
use crate::rule::{Rule, RuleKind};
use crate::rule_set::RuleSet;
use crate::shell_word;

const MAX_FILE_BYTES: usize = 16 << 20;
/// How much text is read for one call.
const MAX_TOTAL_BYTES: usize = 64 << 20;

/// The files whose new text a call does not show, and the lines in them that an `adds` rule matched before it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct WatchedLines {
    files: Vec<StoredPath>,
    /// Only hashes are kept, because such a line may hold a secret.
    hashes: Vec<u64>,
    /// Whether a limit left files out.
    pub is_cut_short: bool,
}

impl WatchedLines {
    pub fn of(actions: &[Action], evaluation: &Evaluation, rules: &RuleSet) -> Self {
        let mut written = BTreeSet::new();
        let mut removed = BTreeSet::new();
        for change in named_writes(actions) {
            let path = paths::absolute(&change.path, "");
            match &change.effect {
                FileEffect::Remove => removed.insert(path),
                effect if hides_text(effect) => written.insert(path),
                _ => continue,
            };
        }
        // A line that was seen beforehand has been warned of or approved.
        for found in evaluation.matches.iter().filter(|it| it.line.is_some()) {
            if let Some(path) = actions[found.action].path() {
                written.remove(&paths::absolute(path, ""));
            }
        }
        written.retain(|path| !line_rules(rules, path).is_empty());

        let mut watched = Self::default();
        if written.is_empty() {
            return watched;
        }
        let mut bytes_read = 0;
        // The lines of a removed file count too, since moving a line does not add it.
        for path in written.union(&removed) {
            let Some(text) = read_text(path).filter(|_| bytes_read < MAX_TOTAL_BYTES) else {
                watched.is_cut_short |= written.contains(path);
                continue;
            };
            bytes_read += text.len();
            let lines = matching_lines(&text, &line_rules(rules, path));
            watched.hashes.extend(lines.into_iter().map(line_hash));
            if written.contains(path) {
                watched.files.push(StoredPath(path.clone()));
            }
        }
        watched
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Each file, with the matching lines that occur more often now than before.
    pub fn added(&self, rules: &RuleSet) -> Vec<(PathBuf, String)> {
        let mut old_counts = HashMap::<u64, usize>::new();
        for &hash in &self.hashes {
            *old_counts.entry(hash).or_default() += 1;
        }
        let mut files = Vec::new();
        for StoredPath(path) in &self.files {
            let text = read_text(path).unwrap_or_default();
            let mut added = Vec::new();
            for line in matching_lines(&text, &line_rules(rules, path)) {
                match old_counts.get_mut(&line_hash(line)) {
                    Some(count) if *count > 0 => *count -= 1,
                    _ => added.push(line),
                }
            }
            if !added.is_empty() {
                files.push((path.clone(), added.join("\n")));
            }
        }
        files
    }
}

/// How many lines of the file the rule's `adds` matches.
pub(super) fn count_matches(path: &Path, rule: &Arc<Rule>) -> usize {
    let text = read_text(path).unwrap_or_default();
    count_matches_in(&text, rule)
}

pub(super) fn count_matches_in(text: &str, rule: &Arc<Rule>) -> usize {
    matching_lines(text, std::slice::from_ref(rule)).len()
}

/// The rules with `adds` that govern the file.
pub(super) fn line_rules(rules: &RuleSet, path: &Path) -> Vec<Arc<Rule>> {
    let mut found = Vec::new();
    for file in rules.files(path.parent().unwrap_or(path)) {
        let with_adds = file.rules.iter().filter(|it| it.is(RuleKind::AddedLine));
        found.extend(with_adds.cloned());
    }
    found
}

fn hides_text(effect: &FileEffect) -> bool {
    match effect {
        FileEffect::Touch => true,
        FileEffect::Create(text) | FileEffect::Overwrite(text) | FileEffect::Append(text) => {
            !shell_word::is_known(text)
        }
        _ => false,
    }
}

/// Empty for a folder, and for a missing or binary file. `None` if it is too large.
fn read_text(path: &Path) -> Option<String> {
    match fs::read_whole(&Disk, path, MAX_FILE_BYTES) {
        Ok(Some(bytes)) => {
            let text = text::decode(&bytes).text;
            Some(if text.contains('\0') {
                String::new()
            } else {
                text
            })
        }
        Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => None,
        Ok(None) | Err(_) => Some(String::new()),
    }
}

fn matching_lines<'t>(text: &'t str, rules: &[Arc<Rule>]) -> Vec<&'t str> {
    let mut regexes = Vec::new();
    for rule in rules {
        regexes.extend(rule.adds.iter().filter_map(|it| rule.regex(it).ok()));
    }
    text.lines()
        .filter(|line| regexes.iter().any(|regex| regex.is_match(line.as_bytes())))
        .collect()
}

/// Indenting a line does not add it.
fn line_hash(line: &str) -> u64 {
    xxh3_64(line.trim().as_bytes())
}
