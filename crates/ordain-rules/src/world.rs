//! What may be looked up while a call is read.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use ordain_system::fs::{
    Disk, FileSystem, Kind, {self},
};
use ordain_system::{Env, paths, text};

use crate::word;

/// Whether the folder is one of dependencies or build output, which searches for protected files stay out of.
pub fn is_disposable(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    word::among(
        &name,
        ".git node_modules target .venv venv __pycache__ .next .tox .cache",
    )
}

/// No system call takes a longer path.
const MAX_PATH_BYTES: usize = 4096;

/// The surroundings of a call.
#[derive(Clone, Copy)]
pub struct EvalContext<'a> {
    /// The files as the call finds them. With `None`, whatever depends on scripts, aliases, links or the
    /// current branch comes out as uncertain.
    pub fs: Option<&'a dyn FileSystem>,
    /// The variables that a shell starts with.
    pub env: &'a Env,
    /// Where a link points. A [`FileSystem`] does not tell that of a link whose target is missing.
    read_link: fn(&Path) -> Option<PathBuf>,
}

impl<'a> EvalContext<'a> {
    /// For a call that is being made now.
    pub fn live(fs: &'a dyn FileSystem, env: &'a Env) -> Self {
        Self {
            fs: Some(fs),
            ..Self::blind(env)
        }
    }

    /// For a call that is being made now, on this machine.
    pub fn on_disk(env: &'a Env) -> Self {
        Self {
            fs: Some(&Disk),
            env,
            read_link: |path| std::fs::read_link(path).ok(),
        }
    }

    /// For a call from a log, which today's disk says nothing about.
    pub fn blind(env: &'a Env) -> Self {
        Self {
            fs: None,
            env,
            read_link: |_| None,
        }
    }

    /// Whether something is at the path, if that can be known.
    pub(crate) fn exists(self, path: &Path) -> Option<bool> {
        let fs = self.fs.filter(|_| word::is_known_path(path))?;
        fs.stat(path).map_or_else(
            |error| fs::is_absent(&error).then_some(false),
            |_| Some(true),
        )
    }

    pub(crate) fn is_folder(self, path: &Path) -> bool {
        self.fs
            .is_some_and(|fs| fs.stat(path).is_ok_and(|entry| entry.kind == Kind::Folder))
    }

    /// The text of a file of at most `limit` bytes.
    pub(crate) fn text(self, path: &Path, limit: usize) -> Option<String> {
        Some(text::decode(&fs::read_whole(self.fs?, path, limit).ok()??).text)
    }

    /// The names in a folder that are valid text, sorted.
    pub(crate) fn names(self, folder: &Path) -> Vec<String> {
        let listed = self
            .fs
            .and_then(|fs| fs.list(folder).ok())
            .unwrap_or_default();
        let mut names: Vec<_> = listed
            .into_iter()
            .filter_map(|name| name.into_string().ok())
            .collect();
        names.sort_unstable();
        names
    }

    /// The paths at and below `top`, breadth first and not through links, and whether those are all.
    pub(crate) fn tree(self, top: &Path) -> (Vec<PathBuf>, bool) {
        let Some(fs) = self.fs else {
            return (Vec::new(), false);
        };
        let (mut found, mut pending) = (Vec::new(), VecDeque::from([top.to_owned()]));
        while found.len() < fs::MAX_WALK
            && let Some(path) = pending.pop_front()
        {
            let Ok(entry) = fs.stat(&path) else { continue };
            if entry.kind == Kind::Folder && !entry.linked && !is_disposable(&path) {
                pending.extend(
                    fs.list(&path)
                        .unwrap_or_default()
                        .iter()
                        .map(|name| path.join(name)),
                );
            }
            found.push(path);
        }
        (found, pending.is_empty())
    }

    /// The path with links followed as far as it exists.
    pub(crate) fn resolve(self, path: &Path) -> PathBuf {
        const MAX_DANGLING_LINKS: usize = 8;
        let Some(fs) = self.fs else {
            return paths::absolute(path, "");
        };
        let mut path = path.to_owned();
        for _ in 0..MAX_DANGLING_LINKS {
            let real = |start| Some((fs.resolve(start).ok()?, path.strip_prefix(start).ok()?));
            let is_usable = |start: &&Path| start.as_os_str().len() <= MAX_PATH_BYTES;
            let Some((start, rest)) = path.ancestors().filter(is_usable).find_map(real) else {
                break;
            };
            let mut missing = rest.iter();
            match missing
                .next()
                .and_then(|name| (self.read_link)(&start.join(name)))
            {
                Some(target) => path = start.join(target).join(missing.as_path()),
                None => return paths::absolute(&start, rest),
            }
        }
        paths::absolute(&path, "")
    }
}
