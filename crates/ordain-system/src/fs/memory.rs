//! A file system held in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::{Entry, FileSystem, Kind, MAX_LINKS, not_regular, through_link};
use crate::paths::NameFolding;

/// A tree of files and links in memory, for tests and for harnesses whose files are not on a disk.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    nodes: BTreeMap<PathBuf, (MemoryNode, u64)>,
    clock: u64,
    folding: NameFolding,
}

#[derive(Clone, Debug)]
enum MemoryNode {
    File(Vec<u8>),
    Link(PathBuf),
    Folder,
}

impl Memory {
    /// An empty tree that ignores these differences between names. Each name keeps its first spelling.
    pub fn with_folding(folding: NameFolding) -> Self {
        Self {
            folding,
            ..Self::default()
        }
    }

    /// Creates or replaces a file, and makes the folders above it.
    pub fn write(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) -> &mut Self {
        self.put(path.as_ref(), MemoryNode::File(content.into()))
    }

    /// Creates a link to `target`, which may be relative to the link's folder.
    pub fn link(&mut self, path: impl AsRef<Path>, target: impl Into<PathBuf>) -> &mut Self {
        self.put(path.as_ref(), MemoryNode::Link(target.into()))
    }

    /// Creates a folder, and those above it.
    pub fn folder(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.put(path.as_ref(), MemoryNode::Folder)
    }

    /// Deletes a file, a link or a whole folder.
    pub fn remove(&mut self, path: impl AsRef<Path>) -> &mut Self {
        let path = &self.stored_path(path.as_ref());
        self.nodes.retain(|other, _| !other.starts_with(path));
        match path.parent() {
            Some(parent) if self.nodes.contains_key(parent) => self.folder(parent),
            _ => self,
        }
    }

    fn put(&mut self, path: &Path, node: MemoryNode) -> &mut Self {
        let path = &self.stored_path(path);
        self.clock += 1;
        for folder in path.ancestors().skip(1) {
            self.nodes
                .insert(folder.to_owned(), (MemoryNode::Folder, self.clock));
        }
        self.nodes.insert(path.to_owned(), (node, self.clock));
        self
    }

    /// The path with each name that exists spelled as it was created. Links are not followed.
    fn stored_path(&self, path: &Path) -> PathBuf {
        let mut stored = PathBuf::new();
        for component in path.components() {
            self.push_stored_name(&mut stored, component);
        }
        stored
    }

    fn push_stored_name(&self, folder: &mut PathBuf, name: Component) {
        if self.folding == NameFolding::default() {
            folder.push(name);
            return;
        }
        let wanted = folder.join(name);
        let same = self
            .children(folder)
            .find(|child| self.folding.is_same(child, &wanted));
        *folder = same.cloned().unwrap_or(wanted);
    }

    fn children<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let below = self.nodes.range(folder.to_owned()..).map(|(path, _)| path);
        below
            .take_while(move |path| path.starts_with(folder))
            .filter(move |path| path.parent() == Some(folder))
    }

    fn follow(&self, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        let mut real = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                real.pop();
                continue;
            }
            self.push_stored_name(&mut real, component);
            // A Windows drive is a folder only with the separator that follows it.
            if matches!(component, Component::Prefix(_)) {
                continue;
            }
            if let (MemoryNode::Link(target), _) =
                self.nodes.get(&real).ok_or(io::ErrorKind::NotFound)?
            {
                *links += 1;
                if *links > MAX_LINKS {
                    return Err(io::Error::other("too many levels of symbolic links"));
                }
                real = self.follow(&real.with_file_name(target), links)?;
            }
        }
        Ok(real)
    }

    fn node(&self, path: &Path) -> io::Result<&(MemoryNode, u64)> {
        self.nodes
            .get(&self.resolve(path)?)
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl FileSystem for Memory {
    fn stat(&self, path: &Path) -> io::Result<Entry> {
        let name = path.file_name().unwrap_or_default();
        let mut own = self.resolve(path.parent().unwrap_or(path))?;
        self.push_stored_name(&mut own, Component::Normal(name));
        let linked = matches!(self.nodes.get(&own), Some((MemoryNode::Link(_), _)));
        let (node, version) = self
            .node(path)
            .map_err(|error| if linked { through_link(error) } else { error })?;
        let (kind, len) = match node {
            MemoryNode::File(bytes) => (Kind::File, bytes.len() as u64),
            MemoryNode::Folder | MemoryNode::Link(_) => (Kind::Folder, 0),
        };
        Ok(Entry {
            kind,
            linked,
            len,
            version: Some(*version),
        })
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match self.node(path)? {
            (MemoryNode::File(bytes), _) => Ok(bytes[..bytes.len().min(limit)].to_vec()),
            _ => Err(not_regular()),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let folder = self.resolve(folder)?;
        Ok(self
            .children(&folder)
            .filter_map(|path| Some(path.file_name()?.to_owned()))
            .collect())
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.follow(path, &mut 0)
    }
}
