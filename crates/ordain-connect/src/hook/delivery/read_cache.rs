//! Lets the prediction and the session share one read of each file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{Entry, FileSystem};

/// A file system that reads a file again only if it has changed. It lives for one event.
pub(super) struct ReadCache<'a> {
    fs: &'a dyn FileSystem,
    files: RefCell<HashMap<PathBuf, CachedFile>>,
}

struct CachedFile {
    /// The file's metadata from just before it was read.
    entry: Entry,
    limit: usize,
    bytes: Vec<u8>,
}

impl CachedFile {
    fn covers(&self, limit: usize) -> bool {
        let is_whole = self.bytes.len() < self.limit;
        is_whole || limit <= self.limit
    }
}

impl<'a> ReadCache<'a> {
    pub fn new(fs: &'a dyn FileSystem) -> Self {
        Self {
            fs,
            files: RefCell::default(),
        }
    }
}

impl FileSystem for ReadCache<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        // A session that paired old text with a new version would never notice the edit.
        let entry = self.fs.stat(path)?;
        let mut files = self.files.borrow_mut();
        if let Some(cached) = files.get(path)
            && cached.entry == entry
            && cached.covers(limit)
        {
            return Ok(cached.bytes[..cached.bytes.len().min(limit)].to_vec());
        }
        let bytes = self.fs.read(path, limit)?;
        let cached = CachedFile {
            entry,
            limit,
            bytes: bytes.clone(),
        };
        files.insert(path.to_owned(), cached);
        Ok(bytes)
    }

    fn stat(&self, path: &Path) -> io::Result<Entry> {
        self.fs.stat(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.fs.list(folder)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.fs.resolve(path)
    }

    fn is_tracked(&self, root: &Path, file: &Path) -> bool {
        self.fs.is_tracked(root, file)
    }

    fn is_link(&self, path: &Path) -> bool {
        self.fs.is_link(path)
    }
}
