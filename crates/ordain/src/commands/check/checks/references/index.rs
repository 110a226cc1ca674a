//! Where else in the repository the paths that lead nowhere could be meant.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use ordain_system::tree::FileTree;

/// The answer to every such question, from one pass over the tree.
#[derive(Default)]
pub struct Index {
    /// The paths asked about that some file's or folder's path ends with.
    tails: HashSet<PathBuf>,
    /// The files and folders with the last name of a path asked about, sorted.
    by_name: HashMap<OsString, Vec<PathBuf>>,
}

impl Index {
    pub fn of<'p>(tree: &FileTree, paths: impl Iterator<Item = &'p Path>) -> Self {
        let asked: HashSet<_> = paths.collect();
        let names: HashSet<&OsStr> = asked.iter().filter_map(|path| path.file_name()).collect();
        // Most names can be passed over without being hashed.
        let lengths = names
            .iter()
            .fold(0_u64, |lengths, name| lengths | length_bit(name));
        let mut index = Self::default();
        tree.each(&mut |folder, entry| {
            if lengths & length_bit(&entry.name) == 0 || !names.contains(&*entry.name) {
                return;
            }
            let path = folder.join(&*entry.name);
            let mut rest = path.components();
            while rest.next().is_some() {
                index
                    .tails
                    .extend(asked.get(rest.as_path()).map(|tail| tail.to_path_buf()));
            }
            index
                .by_name
                .entry(entry.name.to_os_string())
                .or_default()
                .push(path);
        });
        index
    }

    /// Whether the path is the end of one that exists.
    pub fn has(&self, tail: &Path) -> bool {
        self.tails.contains(tail)
    }

    /// The one file or folder below `folder` that has the same last name.
    pub fn namesake(&self, path: &Path, folder: &Path) -> Option<&Path> {
        let all = self.by_name.get(path.file_name()?)?;
        let from = all.partition_point(|other| other.as_path() < folder);
        let mut below = all[from..]
            .iter()
            .take_while(|other| other.starts_with(folder));
        below
            .next()
            .filter(|_| below.next().is_none())
            .map(PathBuf::as_path)
    }
}

fn length_bit(name: &OsStr) -> u64 {
    1 << (name.len() % 64)
}
