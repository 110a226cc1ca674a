//! Path patterns, with the meaning that they have in `.gitignore`.

use std::path::{Path, PathBuf};

use ordain_instructions::paths;

/// A value of `write`, `read` or `in`. It covers what it matches and everything below that.
#[derive(Debug)]
pub struct Glob {
    text: String,
    start: Start,
    /// Relative to the start, and ending in `/**`.
    pattern: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Start {
    Folder,
    Home,
    /// A leading slash anchors a pattern in `.gitignore` and makes a path absolute elsewhere. Both are honoured.
    FolderOrRoot,
}

const BELOW: &str = "/**";

impl Glob {
    pub(super) fn parse(text: String) -> Result<Self, String> {
        let (start, rest) = match (text.strip_prefix("~/"), text.strip_prefix('/')) {
            (Some(rest), _) => (Start::Home, rest),
            (_, Some(rest)) => (Start::FolderOrRoot, rest),
            _ => (Start::Folder, text.strip_prefix("./").unwrap_or(&text)),
        };
        if rest.starts_with('!') {
            return Err("`!` does not negate here; list such paths under `except`".into());
        } else if rest.split('/').any(|name| name == "..") {
            return Err("a rule governs only its own folder; move it up instead of using `..`".into());
        } else if rest.split('\\').skip(1).any(|after| after.starts_with(char::is_alphanumeric)) {
            return Err("separate folders with `/`, not `\\`".into());
        }
        paths::validate_glob(rest)?;
        let stem = rest.trim_end_matches('/').trim_end_matches(BELOW);
        let pattern = match stem {
            "" | "." | "**" => ["**", BELOW].concat(),
            _ if text.trim_end_matches('/').contains('/') => [stem, BELOW].concat(),
            _ => ["**/", stem, BELOW].concat(),
        };
        Ok(Self { text, start, pattern })
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The folders that it is relative to, for a rule that governs `folder`.
    fn bases<'a>(&self, folder: &'a Path, home: Option<&'a Path>) -> impl Iterator<Item = &'a Path> {
        let root = (self.start == Start::FolderOrRoot).then(|| Path::new("/"));
        if self.start == Start::Home { home } else { Some(folder) }.into_iter().chain(root)
    }

    /// Whether it covers the path, for a rule that governs `folder`.
    pub fn covers_from(&self, folder: &Path, home: Option<&Path>, path: &Path) -> bool {
        self.bases(folder, home).filter_map(|base| path.strip_prefix(base).ok()).any(|relative| {
            let relative = relative.as_os_str().as_encoded_bytes();
            fast_glob::glob_match(self.stem(), relative) || fast_glob::glob_match(&self.pattern, relative)
        })
    }

    /// The deepest paths that hold everything it covers, for a rule that governs `folder`.
    pub fn anchors(&self, folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
        let fixed: PathBuf = self.fixed_names().collect();
        self.bases(folder, home).map(|base| paths::absolute(base, &fixed)).collect()
    }

    /// Whether it covers exactly its [`anchors`](Self::anchors).
    pub fn is_literal(&self) -> bool {
        self.stem() == "**" || self.fixed_names().count() == self.stem().split('/').count()
    }

    /// The names that come before its first wildcard.
    pub(crate) fn fixed_names(&self) -> impl Iterator<Item = &str> {
        self.stem().split('/').take_while(|name| !name.contains(['*', '?', '[', '{', '\\']))
    }

    fn stem(&self) -> &str {
        &self.pattern[..self.pattern.len() - BELOW.len()]
    }
}
