//! The one walk that fills a [`FileTree`].

use std::path::Path;
use std::sync::OnceLock;
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::{FileTree, TreeEntry, TreeFolder, TreeNode};

/// How many folders deep the walk goes.
const MAX_DEPTH: usize = 128;

/// What a folder inherits from those above it.
#[derive(Clone, Copy)]
pub(super) struct Above<'a> {
    /// The ignore files in force, broadest first.
    pub ignores: &'a [&'a Gitignore],
    /// Whether it is ignored, and was entered only for the files that git tracks all the same.
    pub is_ignored: bool,
    pub depth: usize,
}

/// The patterns in `file`, for paths below `folder`. As in git, a faulty line is passed over.
pub(super) fn ignore_file(folder: &Path, file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    builder.add(file);
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Whether the innermost ignore file that has an opinion excludes the path.
pub(super) fn is_excluded(ignores: &[&Gitignore], path: &Path, is_folder: bool) -> bool {
    let mut opinions = ignores
        .iter()
        .rev()
        .map(|ignores| ignores.matched(path, is_folder));
    opinions
        .find(|opinion| !opinion.is_none())
        .is_some_and(|opinion| opinion.is_ignore())
}

pub(super) fn walk(snapshot: &FileTree, path: &Path, above: Above<'_>) -> TreeNode {
    let mut folder = match list(path, above.depth) {
        Ok(entries) => TreeFolder {
            entries,
            ignores: None,
        },
        Err(error) => return TreeNode::Unreadable(error),
    };
    if above.depth > 0 && folder.get(".git").is_some() {
        return TreeNode::Closed;
    }
    if folder
        .get(".gitignore")
        .is_some_and(|entry| matches!(entry.node, TreeNode::File(_)))
    {
        folder.ignores = Some(Box::new(ignore_file(path, &path.join(".gitignore"))));
    }
    let ignores = above
        .ignores
        .iter()
        .copied()
        .chain(folder.ignores.as_deref());
    let ignores: Vec<_> = ignores.filter(|ignores| !ignores.is_empty()).collect();

    let mut inner = Vec::new();
    for entry in &mut folder.entries {
        let is_folder = matches!(entry.node, TreeNode::Closed);
        if &*entry.name == ".git" || !is_folder && ignores.is_empty() {
            continue;
        }
        let path = path.join(&*entry.name);
        let is_ignored = above.is_ignored || is_excluded(&ignores, &path, is_folder);
        entry.is_ignored = is_ignored && !snapshot.is_tracked(&path);
        if is_folder && !entry.is_ignored {
            inner.push((
                entry,
                path,
                Above {
                    ignores: &ignores,
                    is_ignored,
                    depth: above.depth + 1,
                },
            ));
        }
    }
    inner
        .into_par_iter()
        .for_each(|(entry, path, above)| entry.node = walk(snapshot, &path, above));
    TreeNode::Folder(Box::new(folder))
}

/// A folder's entries in order, with each folder among them still closed.
fn list(folder: &Path, depth: usize) -> io::Result<Box<[TreeEntry]>> {
    if depth > MAX_DEPTH {
        return Err(io::Error::other(format!(
            "it lies more than {MAX_DEPTH} folders deep"
        )));
    }
    let mut entries = Vec::new();
    for found in fs::read_dir(folder)? {
        let found = found?;
        let node = match found.file_type()? {
            kind if kind.is_file() => TreeNode::File(OnceLock::new()),
            kind if kind.is_dir() => TreeNode::Closed,
            kind if kind.is_symlink() => TreeNode::Link(OnceLock::new()),
            _ => TreeNode::Special,
        };
        entries.push(TreeEntry {
            name: found.file_name().into(),
            node,
            is_ignored: false,
        });
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries.into())
}
