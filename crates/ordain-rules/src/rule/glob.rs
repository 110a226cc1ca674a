//! Path patterns, with the meaning that they have in `.gitignore`.

use std::path::{Path, PathBuf};

use ordain_system::fs::DiskNames;
use ordain_system::glob;
use ordain_system::paths::{self, NameFolding, windows};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// Ends every pattern, so that it also covers what is below a match.
const BELOW: &str = "/**";
const DRIVE_BYTES: usize = "C:/".len();

/// A value of `write`, `read` or `in`. It covers what it matches and everything below that.
#[derive(Debug)]
pub struct PathGlob {
    text: String,
    origin: GlobOrigin,
    /// Relative to the origin, and ending in `/**`.
    pattern: String,
    /// The same with its brackets as plain text, since they are also part of names such as `[id]`.
    escaped_pattern: Option<String>,
}

/// The folder that a glob is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum GlobOrigin {
    RuleFolder,
    Home,
    /// A leading slash anchors a pattern in `.gitignore` and makes a path absolute elsewhere. Both are honoured.
    RuleFolderOrRoot,
    /// The Windows drive that it starts with, such as `C:/`.
    Drive,
}

impl PathGlob {
    /// Parses a pattern. The error is a message for whoever wrote it.
    pub fn parse(text: String) -> Result<Self, String> {
        let (origin, relative) = split_origin(&text);
        reject_common_mistakes(relative)?;
        glob::validate(relative)?;
        let stem = relative.trim_end_matches('/').trim_end_matches(BELOW);
        let pattern = if matches!(stem, "" | "." | "**") {
            format!("**{BELOW}")
        } else if text.trim_end_matches('/').contains('/') {
            format!("{stem}{BELOW}")
        } else {
            // As in `.gitignore`, a bare name matches at any depth.
            format!("**/{stem}{BELOW}")
        };
        Ok(Self {
            text,
            origin,
            escaped_pattern: escape_brackets(&pattern),
            pattern,
        })
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it covers the path as it is spelled, for a rule that governs `folder`.
    pub fn covers_from(&self, folder: &Path, home: Option<&Path>, path: &Path) -> bool {
        self.covers_folded(NameFolding::default(), folder, home, path)
    }

    /// Like [`Self::covers_from`], in any spelling that names the same file on the disk.
    pub(crate) fn covers_on_disk(
        &self,
        names: &DiskNames,
        folder: &Path,
        home: Option<&Path>,
        path: &Path,
    ) -> bool {
        if names.holds(|folding| self.covers_folded(folding, folder, home, path)) {
            return true;
        }
        // A rule's own folder is found from the path, so it is spelled alike. Other bases may lie behind a link.
        if self.origin == GlobOrigin::RuleFolder {
            return false;
        }
        for anchor in self.anchors(folder, home) {
            if let Some(rest) = names.strip_real_prefix(path, &anchor) {
                let path = paths::absolute(&anchor, rest);
                if names.holds(|folding| self.covers_folded(folding, folder, home, &path)) {
                    return true;
                }
            }
        }
        false
    }

    /// The deepest paths that contain everything it covers, for a rule that governs `folder`.
    pub fn anchors(&self, folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
        let fixed: PathBuf = self.fixed_names().collect();
        self.bases(folder, home)
            .map(|base| paths::absolute(base, &fixed))
            .collect()
    }

    /// Whether it covers exactly its [`anchors`](Self::anchors).
    pub fn is_literal(&self) -> bool {
        let stem = stem(&self.pattern);
        stem == "**" || self.fixed_names().count() == stem.split('/').count()
    }

    /// Whether it starts with a name that has no wildcard.
    pub(crate) fn is_anchored(&self) -> bool {
        self.fixed_names().next().is_some()
    }

    /// Whether the last name before its first wildcard occurs in the text.
    pub(crate) fn is_mentioned_in(&self, text: &str) -> bool {
        self.fixed_names()
            .last()
            .is_some_and(|name| text.contains(name))
    }

    fn covers_folded(
        &self,
        folding: NameFolding,
        folder: &Path,
        home: Option<&Path>,
        path: &Path,
    ) -> bool {
        self.bases(folder, home)
            .filter_map(|base| folding.strip_prefix(path, base))
            .any(|relative| self.covers(folding, relative))
    }

    fn covers(&self, folding: NameFolding, relative: &Path) -> bool {
        let relative = paths::with_slashes(relative);
        let relative = folding.fold(&relative);
        let mut patterns = [&self.pattern].into_iter().chain(&self.escaped_pattern);
        patterns.any(|pattern| {
            let pattern = folding.fold(pattern);
            fast_glob::glob_match(stem(&pattern), &*relative)
                || fast_glob::glob_match(&*pattern, &*relative)
        })
    }

    /// The folders that it is relative to, for a rule that governs `folder`.
    fn bases<'a>(
        &'a self,
        folder: &'a Path,
        home: Option<&'a Path>,
    ) -> impl Iterator<Item = &'a Path> {
        let bases = match self.origin {
            GlobOrigin::RuleFolder => [Some(folder), None],
            GlobOrigin::Home => [home, None],
            GlobOrigin::RuleFolderOrRoot => [Some(folder), Some(Path::new("/"))],
            GlobOrigin::Drive => [Some(Path::new(&self.text[..DRIVE_BYTES])), None],
        };
        bases.into_iter().flatten()
    }

    /// The names that come before its first wildcard or escape.
    fn fixed_names(&self) -> impl Iterator<Item = &str> {
        stem(&self.pattern)
            .split('/')
            .take_while(|name| !has_wildcard(name) && !name.contains('\\'))
    }
}

pub(super) fn has_wildcard(text: &str) -> bool {
    text.contains(WILDCARDS)
}

fn split_origin(text: &str) -> (GlobOrigin, &str) {
    let (first, rest) = text.split_once('/').unwrap_or((text, ""));
    if matches!(first, "~" | "$HOME" | "${HOME}") {
        (GlobOrigin::Home, rest)
    } else if windows::starts_with_drive(text) && first.len() < DRIVE_BYTES {
        (GlobOrigin::Drive, rest)
    } else if let Some(rest) = text.strip_prefix('/') {
        (GlobOrigin::RuleFolderOrRoot, rest)
    } else {
        (
            GlobOrigin::RuleFolder,
            text.strip_prefix("./").unwrap_or(text),
        )
    }
}

/// Rejects patterns that are valid globs, but would not do what their author expects.
fn reject_common_mistakes(pattern: &str) -> Result<(), &'static str> {
    if pattern.starts_with('!') {
        return Err("`!` does not negate here; list such paths under `except`");
    }
    if pattern.split('/').any(is_variable) {
        return Err("variables are not expanded; write the path out, or start it with `~/`");
    }
    if pattern.split('/').any(|name| name == "..") {
        return Err("a rule governs only its own folder; move it up instead of using `..`");
    }
    let mut after_backslashes = pattern.split('\\').skip(1);
    if after_backslashes.any(|after| after.starts_with(char::is_alphanumeric)) {
        return Err("separate folders with `/`, not `\\`");
    }
    Ok(())
}

/// The pattern without its final `/**`.
fn stem(pattern: &str) -> &str {
    &pattern[..pattern.len() - BELOW.len()]
}

/// Whether it is `$NAME` or `${NAME}`. In lower case, `$id` is how some routers name a folder.
fn is_variable(name: &str) -> bool {
    let Some(name) = name.strip_prefix('$') else {
        return false;
    };
    let name = name.trim_matches(['{', '}']);
    name.len() > 1
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// The pattern with its brackets escaped, and its braces too unless they list alternatives.
/// `None` if it has neither, or if its author already uses escapes.
fn escape_brackets(pattern: &str) -> Option<String> {
    let special: &[char] = if pattern.contains(',') {
        &['[', ']']
    } else {
        &['[', ']', '{', '}']
    };
    if !pattern.contains(special) || pattern.contains('\\') {
        return None;
    }
    let mut escaped = String::new();
    for c in pattern.chars() {
        if special.contains(&c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    Some(escaped)
}
