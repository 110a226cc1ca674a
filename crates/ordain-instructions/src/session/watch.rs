//! Knowing that nothing has changed without reading anything.
//!
//! A survey is a pure function of the answers that the file system gives. While every path that it asked
//! about has the version it had then, another survey would find the same.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{Entry, FileSystem, is_absent};
use serde::{Deserialize, Serialize};

use super::state::{DeliveredState, Digest, Key};
use crate::Project;
use crate::path_rules::PathPatterns;

/// The grounds for believing that the model has everything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Settled {
    present: Vec<(Key, Digest)>,
    absent: Vec<Key>,
    dormant_rules: Vec<PathPatterns>,
}

impl Settled {
    pub fn still_holds(
        &self,
        fs: &dyn FileSystem,
        project: &Project,
        ledger: &DeliveredState,
        touched: &[PathBuf],
    ) -> bool {
        let is_gone = |path: &Path| fs.stat(path).is_err_and(|error| is_absent(&error));
        let is_bare = |folder: &Path| {
            let settings = project.settings();
            let mut names = settings.candidates.iter().chain(&settings.local_candidates);
            names.all(|name| {
                let file = folder.join(name);
                is_gone(&file)
                    && project
                        .in_main_checkout(&file)
                        .is_none_or(|file| is_gone(&file))
            })
        };
        let is_known = |folder: &Path| ledger.folders.iter().any(|known| known.0 == folder);
        let brings_nothing = |file: &PathBuf| {
            let wakes = |patterns: &PathPatterns| {
                file.strip_prefix(project.root())
                    .is_ok_and(|file| patterns.matches(file))
            };
            !self.dormant_rules.iter().any(wakes)
                && project
                    .folders_towards(file)
                    .all(|f| is_known(f) || is_bare(f))
        };
        touched.iter().all(brings_nothing)
            && self
                .present
                .iter()
                .all(|(path, was)| fs.stat(&path.0).is_ok_and(|now| now.version == Some(was.0)))
            && self.absent.iter().all(|path| is_gone(&path.0))
    }
}

/// A file system that notes the version of each path that it is asked about.
pub(super) struct Watcher<'a> {
    fs: &'a dyn FileSystem,
    seen: RefCell<Settled>,
    /// Whether some answer might differ next time with no version to show it.
    unsure: Cell<bool>,
}

impl<'a> Watcher<'a> {
    pub fn new(fs: &'a dyn FileSystem) -> Self {
        let seen = Settled {
            present: Vec::new(),
            absent: Vec::new(),
            dormant_rules: Vec::new(),
        };
        Self {
            fs,
            seen: seen.into(),
            unsure: false.into(),
        }
    }

    pub fn settle(self, dormant_rules: Vec<PathPatterns>) -> Option<Settled> {
        (!self.unsure.get()).then(|| Settled {
            dormant_rules,
            ..self.seen.into_inner()
        })
    }

    fn doubting<T>(&self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|_| self.unsure.set(true))
    }
}

impl FileSystem for Watcher<'_> {
    fn stat(&self, path: &Path) -> io::Result<Entry> {
        let result = self.fs.stat(path);
        let mut seen = self.seen.borrow_mut();
        match &result {
            Ok(Entry {
                version: Some(version),
                ..
            }) => {
                seen.present.push((Key(path.to_owned()), Digest(*version)));
            }
            Err(error) if is_absent(error) => seen.absent.push(Key(path.to_owned())),
            _ => self.unsure.set(true),
        }
        result
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.doubting(self.fs.read(path, limit))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.doubting(self.fs.list(folder))
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.doubting(self.fs.resolve(path))
    }

    fn is_tracked(&self, root: &Path, file: &Path) -> bool {
        let tracked = self.fs.is_tracked(root, file);
        if !tracked {
            // `git add` would change the answer.
            drop(self.stat(&root.join(".git/index")));
        }
        tracked
    }

    // Not noted: a folder's version moves with every file made in it, and the files of interest are watched.
    fn is_link(&self, path: &Path) -> bool {
        self.fs.is_link(path)
    }
}
