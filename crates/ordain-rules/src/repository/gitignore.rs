//! Whether git ignores a file.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{MAX_FILE_BYTES, common_dir, config, root, user_file};
use crate::world::EvalContext;

/// The patterns of one ignore file.
struct IgnoreList {
    /// The folder that the patterns are relative to.
    folder: PathBuf,
    patterns: Gitignore,
}

/// Whether a `.gitignore`, `info/exclude` or the user's own list ignores this file, or a folder above it.
///
/// This compiles each list, so call it only for the rare command whose effect depends on the answer.
pub(crate) fn is_ignored(context: EvalContext, file: &Path) -> bool {
    let Some(root) = root(context, file) else {
        return false;
    };
    let Ok(relative) = file.strip_prefix(root) else {
        return false;
    };
    // Later lists override earlier ones.
    let mut lists = Vec::new();
    let repository_list = common_dir(context, root).map(|dir| dir.join("info/exclude"));
    for list in [user_list(context, root), repository_list]
        .into_iter()
        .flatten()
    {
        lists.extend(IgnoreList::read(context, &list, root));
    }
    // git does not enter an ignored folder, so no pattern can bring back a file inside one.
    let mut path = root.to_owned();
    for name in relative {
        lists.extend(IgnoreList::read(context, &path.join(".gitignore"), &path));
        path.push(name);
        let is_folder = path != file;
        if lists
            .iter()
            .rev()
            .find_map(|list| list.ignores(&path, is_folder))
            == Some(true)
        {
            return true;
        }
    }
    false
}

fn user_list(context: EvalContext, root: &Path) -> Option<PathBuf> {
    match config::get(context, root, "core", "excludesFile") {
        Some(path) => Some(root.join(context.env.expand(Path::new(&path)))),
        None => user_file(context, "ignore"),
    }
}

impl IgnoreList {
    fn read(context: EvalContext, file: &Path, folder: &Path) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for line in context.text(file, MAX_FILE_BYTES)?.lines() {
            // As in git, an invalid pattern matches nothing.
            let _ = builder.add_line(None, &escape_braces(line));
        }
        Some(Self {
            folder: folder.into(),
            patterns: builder.build().ok()?,
        })
    }

    /// `None` if no pattern matches the path.
    fn ignores(&self, path: &Path, is_folder: bool) -> Option<bool> {
        let relative = path.strip_prefix(&self.folder).ok()?;
        match self.patterns.matched(relative, is_folder) {
            Match::None => None,
            Match::Ignore(_) => Some(true),
            Match::Whitelist(_) => Some(false),
        }
    }
}

/// The `ignore` crate reads `{a,b}` as alternatives, where git reads plain text.
fn escape_braces(pattern: &str) -> String {
    let mut escaped = String::new();
    let mut in_class = false;
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            '{' | '}' if !in_class => escaped.push('\\'),
            '[' => in_class = true,
            ']' => in_class = false,
            _ => {}
        }
        escaped.push(c);
        if c == '\\' {
            escaped.extend(chars.next());
        }
    }
    escaped
}
