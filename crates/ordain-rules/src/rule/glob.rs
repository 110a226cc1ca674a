//! Path patterns, with the meaning that they have in `.gitignore`.

use std::path::{Path, PathBuf};

use ordain_system::paths;

/// A value of `write`, `read` or `in`. It covers what it matches and everything below that.
#[derive(Debug)]
pub struct PathGlob {
    text: String,
    start: Start,
    /// Relative to the start, and ending in `/**`.
    pattern: String,
    /// The same with its brackets as plain text, since they are also part of names such as `[id]`.
    verbatim: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Start {
    Folder,
    Home,
    /// A leading slash anchors a pattern in `.gitignore` and makes a path absolute elsewhere. Both are honoured.
    FolderOrRoot,
}

const BELOW: &str = "/**";

impl PathGlob {
    /// Parses a pattern. The error is a message for whoever wrote it.
    pub fn parse(text: String) -> Result<Self, String> {
        let (first, below) = text.split_once('/').unwrap_or((&text, ""));
        let in_home = matches!(first, "~" | "$HOME" | "${HOME}").then_some(below);
        let (start, rest) = match (in_home, text.strip_prefix('/')) {
            (Some(rest), _) => (Start::Home, rest),
            (_, Some(rest)) => (Start::FolderOrRoot, rest),
            _ => (Start::Folder, text.strip_prefix("./").unwrap_or(&text)),
        };
        if rest.starts_with('!') {
            return Err("`!` does not negate here; list such paths under `except`".into());
        } else if rest.split('/').any(is_variable) {
            return Err(
                "variables are not expanded; write the path out, or start it with `~/`".into(),
            );
        } else if rest.split('/').any(|name| name == "..") {
            return Err(
                "a rule governs only its own folder; move it up instead of using `..`".into(),
            );
        } else if rest
            .split('\\')
            .skip(1)
            .any(|after| after.starts_with(char::is_alphanumeric))
        {
            return Err("separate folders with `/`, not `\\`".into());
        }
        ordain_system::glob::validate(rest)?;
        let stem = rest.trim_end_matches('/').trim_end_matches(BELOW);
        let pattern = match stem {
            "" | "." | "**" => ["**", BELOW].concat(),
            _ if text.trim_end_matches('/').contains('/') => [stem, BELOW].concat(),
            _ => ["**/", stem, BELOW].concat(),
        };
        Ok(Self {
            text,
            start,
            verbatim: verbatim(&pattern),
            pattern,
        })
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The folders that it is relative to, for a rule that governs `folder`.
    fn bases<'a>(
        &self,
        folder: &'a Path,
        home: Option<&'a Path>,
    ) -> impl Iterator<Item = &'a Path> {
        let root = (self.start == Start::FolderOrRoot).then(|| Path::new("/"));
        if self.start == Start::Home {
            home
        } else {
            Some(folder)
        }
        .into_iter()
        .chain(root)
    }

    /// Whether it covers the path, for a rule that governs `folder`.
    pub fn covers_from(&self, folder: &Path, home: Option<&Path>, path: &Path) -> bool {
        self.bases(folder, home)
            .filter_map(|base| path.strip_prefix(base).ok())
            .any(|relative| {
                let relative = relative.as_os_str().as_encoded_bytes();
                [&self.pattern]
                    .into_iter()
                    .chain(&self.verbatim)
                    .any(|pattern| {
                        fast_glob::glob_match(stem(pattern), relative)
                            || fast_glob::glob_match(pattern, relative)
                    })
            })
    }

    /// The deepest paths that hold everything it covers, for a rule that governs `folder`.
    pub fn anchors(&self, folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
        let fixed: PathBuf = self.fixed_names().collect();
        self.bases(folder, home)
            .map(|base| paths::absolute(base, &fixed))
            .collect()
    }

    /// Whether it covers exactly its [`anchors`](Self::anchors).
    pub fn is_literal(&self) -> bool {
        stem(&self.pattern) == "**"
            || self.fixed_names().count() == stem(&self.pattern).split('/').count()
    }

    /// The names that come before its first wildcard.
    pub(crate) fn fixed_names(&self) -> impl Iterator<Item = &str> {
        stem(&self.pattern)
            .split('/')
            .take_while(|name| !name.contains(['*', '?', '[', '{', '\\']))
    }
}

fn stem(pattern: &str) -> &str {
    &pattern[..pattern.len() - BELOW.len()]
}

/// Whether it is `$NAME` or `${NAME}`. In lower case, `$id` is how some routers name a folder.
fn is_variable(name: &str) -> bool {
    name.strip_prefix('$')
        .map(|name| name.trim_matches(['{', '}']))
        .is_some_and(|name| {
            name.len() > 1
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        })
}

/// The pattern with its brackets escaped, and its braces too unless they list alternatives.
fn verbatim(pattern: &str) -> Option<String> {
    let marks = if pattern.contains(',') {
        &['[', ']'][..]
    } else {
        &['[', ']', '{', '}']
    };
    let escaped = |c| marks.contains(&c).then_some('\\').into_iter().chain([c]);
    (pattern.contains(marks) && !pattern.contains('\\'))
        .then(|| pattern.chars().flat_map(escaped).collect())
}
