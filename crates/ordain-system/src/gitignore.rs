//! What git's ignore files exclude.

use std::borrow::Borrow;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{IncrementalIgnore, WalkBuilder};

use crate::fs::{self, FileSystem};
use crate::text;

const MAX_BYTES: usize = 16 << 20;

/// The patterns of one ignore file.
#[derive(Debug)]
pub struct IgnoreFile(Gitignore);

impl IgnoreFile {
    /// Reads `file`, whose patterns are relative to `folder`. As in git, a missing file or a bad line excludes nothing.
    pub fn read(files: &dyn FileSystem, folder: &Path, file: &Path) -> Self {
        let bytes = fs::read_whole(files, file, MAX_BYTES)
            .ok()
            .flatten()
            .unwrap_or_default();
        let mut builder = GitignoreBuilder::new(folder);
        for line in text::decode(&bytes).text.lines() {
            let _ = builder.add_line(None, &escape_braces(line));
        }
        Self(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// Whether it has no patterns.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Whether the innermost of `files` that matches the path excludes it. They are given broadest first.
/// The folders above the path are not looked at.
pub fn is_excluded(files: &[impl Borrow<IgnoreFile>], path: &Path, is_folder: bool) -> bool {
    for file in files.iter().rev() {
        let found = file.borrow().0.matched(path, is_folder);
        if !found.is_none() {
            return found.is_ignore();
        }
    }
    false
}

/// The `ignore` crate takes `{a,b}` for a choice, and git takes it as written.
fn escape_braces(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    let mut is_escaped = false;
    let mut in_class = false;
    for character in line.chars() {
        if !is_escaped {
            match character {
                '[' => in_class = true,
                ']' => in_class = false,
                '{' | '}' if !in_class => escaped.push('\\'),
                _ => {}
            }
        }
        is_escaped = character == '\\' && !is_escaped;
        escaped.push(character);
    }
    escaped
}

/// What a search on the user's disk leaves out: all that any ignore file excludes, their global one too.
pub struct SearchFilter<'a> {
    top: &'a Path,
    matcher: Option<IncrementalIgnore>,
}

impl<'a> SearchFilter<'a> {
    /// For paths below `top`. Ignore files are read as they are needed.
    pub fn new(top: &'a Path) -> Self {
        Self {
            top,
            matcher: WalkBuilder::new(top).hidden(false).build_matchers().pop(),
        }
    }

    /// Whether a search leaves the path out.
    pub fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        match (&mut self.matcher, path.strip_prefix(self.top)) {
            (Some(matcher), Ok(inside)) if inside != "" => {
                matcher.matched(inside, is_folder).is_ignore()
            }
            _ => false,
        }
    }
}
