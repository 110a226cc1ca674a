//! Going through the files below a folder.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use crate::fs::{EntryType, FileSystem, Kind, is_absent};

/// An iterator over everything below a folder, in order of name, each folder before what is in it.
///
/// A folder that cannot be read does not end the walk: see [`into_errors`](Self::into_errors).
pub struct Walk<'a> {
    fs: &'a dyn FileSystem,
    should_enter: Box<dyn FnMut(&Path) -> bool + 'a>,
    shallowest_first: bool,
    max_depth: usize,
    entries_left: usize,
    /// The targets of the links to folders that were entered; `None` if links are not followed.
    followed: Option<HashSet<PathBuf>>,
    /// What has been listed and not yet returned.
    listed: VecDeque<WalkEntry>,
    /// The folders that have been returned and not yet listed.
    unopened: VecDeque<WalkEntry>,
    errors: Vec<(PathBuf, io::Error)>,
}

/// One path of a [`Walk`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WalkEntry {
    /// The top folder, joined with the names below it.
    pub path: PathBuf,
    /// 1 for what lies directly in the top folder.
    pub depth: usize,
    /// Whether it is a folder, or a link to one that is followed.
    pub is_folder: bool,
    /// Whether it is a link.
    pub is_link: bool,
}

impl<'a> Walk<'a> {
    /// A walk below `top`, which is not itself returned. If `top` is no folder, there is nothing below it.
    pub fn new(fs: &'a dyn FileSystem, top: &Path) -> Self {
        let mut walk = Self {
            fs,
            should_enter: Box::new(|_| true),
            shallowest_first: false,
            max_depth: usize::MAX,
            entries_left: usize::MAX,
            followed: None,
            listed: VecDeque::new(),
            unopened: VecDeque::new(),
            errors: Vec::new(),
        };
        match fs.stat(top) {
            Ok(entry) if entry.kind == Kind::Folder => {
                walk.unopened.push_back(WalkEntry {
                    path: top.to_owned(),
                    depth: 0,
                    is_folder: true,
                    is_link: entry.linked,
                });
            }
            Ok(_) => {}
            Err(error) => walk.note_error(top, error),
        }
        walk
    }

    /// Lists only the folders that pass, the top folder included. The others are still returned.
    #[must_use]
    pub fn enter_if(self, should_enter: impl FnMut(&Path) -> bool + 'a) -> Self {
        Self {
            should_enter: Box::new(should_enter),
            ..self
        }
    }

    /// Returns each level whole before the next.
    #[must_use]
    pub fn shallowest_first(self) -> Self {
        Self {
            shallowest_first: true,
            ..self
        }
    }

    /// Returns nothing deeper than this.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Ends after this many entries: see [`is_complete`](Self::is_complete).
    #[must_use]
    pub fn max_entries(self, entries_left: usize) -> Self {
        Self {
            entries_left,
            ..self
        }
    }

    /// Enters links to folders, but each target only once. A link that leads nowhere is left out.
    #[must_use]
    pub fn follow_links(self) -> Self {
        Self {
            followed: Some(HashSet::new()),
            ..self
        }
    }

    /// Whether the walk has ended by itself, and not at its limit of entries.
    pub fn is_complete(&self) -> bool {
        self.listed.is_empty() && self.unopened.is_empty()
    }

    /// The paths that could not be read. A path that is simply not there is no error.
    pub fn into_errors(self) -> Vec<(PathBuf, io::Error)> {
        self.errors
    }

    fn open(&mut self, folder: &WalkEntry) -> io::Result<()> {
        if folder.depth >= self.max_depth || !(self.should_enter)(&folder.path) {
            return Ok(());
        }
        if folder.is_link
            && let Some(followed) = &mut self.followed
            && !followed.insert(self.fs.resolve(&folder.path)?)
        {
            return Ok(());
        }
        for (name, entry_type) in self.fs.entries(&folder.path)?.into_iter().rev() {
            self.listed.push_front(WalkEntry {
                path: folder.path.join(name),
                depth: folder.depth + 1,
                is_folder: entry_type == EntryType::Folder,
                is_link: entry_type == EntryType::Link,
            });
        }
        Ok(())
    }

    fn note_error(&mut self, path: &Path, error: io::Error) {
        if !is_absent(&error) {
            self.errors.push((path.to_owned(), error));
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = WalkEntry;

    fn next(&mut self) -> Option<WalkEntry> {
        loop {
            if (self.listed.is_empty() || !self.shallowest_first)
                && let Some(folder) = self.unopened.pop_front()
            {
                if let Err(error) = self.open(&folder) {
                    self.note_error(&folder.path, error);
                }
                continue;
            }
            self.entries_left = self.entries_left.checked_sub(1)?;
            let mut entry = self.listed.pop_front()?;
            if entry.is_link && self.followed.is_some() {
                match self.fs.stat(&entry.path) {
                    Ok(target) => entry.is_folder = target.kind == Kind::Folder,
                    Err(error) => {
                        self.note_error(&entry.path, error);
                        continue;
                    }
                }
            }
            if entry.is_folder {
                self.unopened.push_back(entry.clone());
            }
            return Some(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::Memory;

    fn tree() -> Memory {
        let mut fs = Memory::default();
        fs.write("/top/a/deep/1", "")
            .write("/top/a/2", "")
            .write("/top/b", "");
        fs.link("/top/c", "/top").link("/top/dangling", "/nowhere");
        fs
    }

    fn names(walk: impl Iterator<Item = WalkEntry>) -> String {
        let names: Vec<_> = walk
            .map(|entry| {
                crate::paths::with_slashes(entry.path.strip_prefix("/top").unwrap()).into_owned()
            })
            .collect();
        names.join(" ")
    }

    #[test]
    fn the_order_is_by_name_and_either_deep_or_level_by_level() {
        let fs = tree();
        let walk = || Walk::new(&fs, Path::new("/top"));
        assert_eq!(names(walk()), "a a/2 a/deep a/deep/1 b c dangling");
        assert_eq!(
            names(walk().shallowest_first()),
            "a b c dangling a/2 a/deep a/deep/1"
        );
        assert_eq!(
            names(walk().enter_if(|folder| !folder.ends_with("a"))),
            "a b c dangling"
        );
        assert_eq!(names(walk().max_depth(2)), "a a/2 a/deep b c dangling");
    }

    #[test]
    fn a_circle_of_links_is_entered_once() {
        let fs = tree();
        let walk = Walk::new(&fs, Path::new("/top")).follow_links();
        assert_eq!(
            names(walk),
            "a a/2 a/deep a/deep/1 b c c/a c/a/2 c/a/deep c/a/deep/1 c/b c/c"
        );
    }

    #[test]
    fn a_walk_says_whether_its_limit_cut_it_short() {
        let fs = tree();
        for (limit, is_complete) in [(6, false), (7, true)] {
            let mut walk = Walk::new(&fs, Path::new("/top")).max_entries(limit);
            assert_eq!(walk.by_ref().count(), limit);
            assert_eq!(walk.is_complete(), is_complete);
        }
    }
}
