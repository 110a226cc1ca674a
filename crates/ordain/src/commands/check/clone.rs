//! The files as an agent would find them in a fresh clone, for a user with no settings of their own.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use ordain_instructions::Settings;
use ordain_system::Env;
use ordain_system::fs::{
    Disk, FileSystem, Kind, Memory, {self},
};
use ordain_system::tree::{FileTree, PathLookup, TreeEntry, TreeNode};

/// The largest file that is read.
const MAX_BYTES: usize = 8 << 20;
/// The home of that user, which is never looked for on the disk.
const HOME: &str = "/.ordain-check-home";

/// A [`FileSystem`] that holds the repository and nothing around it.
///
/// What git ignores is absent, but for instruction files: a personal one can hide the team's.
pub struct FreshClone {
    pub tree: FileTree,
    pub env: Env,
    pub home: Memory,
    git_folder: PathBuf,
    defaults: Settings,
}

impl FreshClone {
    pub fn of(tree: FileTree) -> Self {
        let (env, git_folder) = (Env::from_iter([("HOME", HOME)]), tree.root().join(".git"));
        Self {
            tree,
            env,
            home: Memory::default(),
            git_folder,
            defaults: Settings::default(),
        }
    }

    /// The content of a file, read from the disk only once.
    pub fn bytes(&self, path: &Path) -> io::Result<&[u8]> {
        let (entry, real) = self.find(path)?;
        let TreeNode::File(content) = &entry.node else {
            return Err(io::Error::other("it is not a regular file"));
        };
        let load = || fs::read_whole(&Disk, &real, MAX_BYTES)?.ok_or_else(absent);
        match &**content.get_or_init(|| Box::new(load())) {
            Ok(bytes) => Ok(bytes),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }

    fn find<'p>(&self, path: &'p Path) -> io::Result<(&TreeEntry, Cow<'p, Path>)> {
        match self.tree.lookup(path) {
            PathLookup::Found(entry, real) if self.shows(entry) => Ok((entry, real)),
            _ => Err(absent()),
        }
    }

    fn shows(&self, entry: &TreeEntry) -> bool {
        !entry.is_ignored || ordain_agents::is_instruction_name(&entry.name, &self.defaults)
    }
}

impl FileSystem for FreshClone {
    fn stat(&self, path: &Path) -> io::Result<fs::Entry> {
        if is_in_home(path) {
            return self.home.stat(path);
        }
        // The root is where agents stop, even before `git init`.
        if path == self.git_folder {
            return Ok(fs::Entry {
                kind: Kind::Folder,
                linked: false,
                len: 0,
                version: None,
            });
        }
        let (entry, real) = self.find(path)?;
        let (kind, len) = match &entry.node {
            TreeNode::File(content) => match content.get().map(|content| &**content) {
                Some(Ok(bytes)) => (Kind::File, bytes.len() as u64),
                _ => (Kind::File, Disk.stat(&real)?.len),
            },
            TreeNode::Special | TreeNode::Link(_) => (Kind::Special, 0),
            TreeNode::Folder(_) | TreeNode::Closed | TreeNode::Unreadable(_) => (Kind::Folder, 0),
        };
        let is_link = || {
            self.tree
                .entry(path)
                .is_some_and(|own| matches!(own.node, TreeNode::Link(_)))
        };
        Ok(fs::Entry {
            kind,
            linked: matches!(real, Cow::Owned(_)) && is_link(),
            len,
            version: None,
        })
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        if is_in_home(path) {
            return self.home.read(path, limit);
        }
        self.bytes(path)
            .map(|bytes| bytes[..bytes.len().min(limit)].to_vec())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let entries = self
            .find(folder)?
            .0
            .folder()
            .ok_or_else(absent)?
            .entries
            .iter();
        Ok(entries
            .filter(|entry| self.shows(entry))
            .map(|entry| entry.name.to_os_string())
            .collect())
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.find(path)?.1.into_owned())
    }
}

fn is_in_home(path: &Path) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .starts_with(HOME.as_bytes())
}

fn absent() -> io::Error {
    io::ErrorKind::NotFound.into()
}
