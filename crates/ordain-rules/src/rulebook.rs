//! Finds the rule files that govern a folder, and reads each once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;
use ordain_instructions::config::{ConfigFile, LOCAL_FILE, PROJECT_FILE, USER_FILE};
use ordain_system::fs::{FileSystem, Kind, is_absent};
use ordain_system::{Env, git};

use crate::rule::RuleFile;
use crate::word;

/// No real folder lies deeper, and a made-up one must not cost a look at each level.
const MAX_DEPTH: usize = 128;

/// The rules of a file system. It never reads a file twice, and threads can share it.
pub struct RuleSet<'a> {
    fs: &'a (dyn FileSystem + Sync),
    env: &'a Env,
    user: OnceLock<Arc<Layers>>,
    folders: RwLock<HashMap<PathBuf, Arc<Layers>>>,
}

/// What holds in one folder. A folder that adds nothing shares its parent's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers {
    /// From the broadest to the most specific.
    pub files: Vec<Arc<RuleFile>>,
    /// The linked worktree that the folder lies in, and its main checkout.
    worktree: Option<(PathBuf, PathBuf)>,
}

impl<'a> RuleSet<'a> {
    /// The user's own rules are found through `env`.
    pub fn new(fs: &'a (dyn FileSystem + Sync), env: &'a Env) -> Self {
        Self {
            fs,
            env,
            user: OnceLock::new(),
            folders: RwLock::default(),
        }
    }

    /// The files that govern `folder` and hold a rule or a fault: the user's, then those of each folder on the way
    /// down. Repository boundaries do not stop the search, so `git init` leaves no rule behind.
    pub fn files(&self, folder: &Path) -> Vec<Arc<RuleFile>> {
        self.governing(folder).files.clone()
    }

    /// Whether any rule, or any broken rule file, governs `folder`.
    pub fn governs(&self, folder: &Path) -> bool {
        !self.governing(folder).files.is_empty()
    }

    pub(crate) fn governing(&self, folder: &Path) -> Arc<Layers> {
        if folder.as_os_str().len() < MAX_DEPTH && word::is_known_path(folder) {
            return self.layers(Some(folder));
        }
        let too_deep = folder.ancestors().count().saturating_sub(MAX_DEPTH);
        self.layers(
            folder
                .ancestors()
                .skip(too_deep)
                .find(|folder| word::is_known_path(folder)),
        )
    }

    fn layers(&self, folder: Option<&Path>) -> Arc<Layers> {
        let Some(folder) = folder else {
            let file = || self.read(&self.env.ordain_home()?.join(USER_FILE), None);
            return self
                .user
                .get_or_init(|| {
                    Layers {
                        files: Vec::from_iter(file()),
                        worktree: None,
                    }
                    .into()
                })
                .clone();
        };
        if let Some(known) = self
            .folders
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(folder)
        {
            return known.clone();
        }
        let layers = self.load(folder);
        self.folders
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(folder.into())
            .or_insert(layers)
            .clone()
    }

    fn load(&self, folder: &Path) -> Arc<Layers> {
        let is_linked = self
            .fs
            .stat(&folder.join(".git"))
            .is_ok_and(|entry| entry.kind == Kind::File);
        let main = is_linked
            .then(|| git::main_checkout(self.fs, folder))
            .flatten();
        // A worktree kept inside its main checkout has its own copy of the tracked rules.
        let above = main
            .as_deref()
            .filter(|main| folder.starts_with(main))
            .unwrap_or(folder)
            .parent();
        let mut layers = self.layers(above);
        if let Some(main) = main {
            Arc::make_mut(&mut layers).worktree = Some((folder.into(), main));
        }
        let in_main = |(top, main): &(PathBuf, PathBuf)| {
            Some(main.join(folder.strip_prefix(top).ok()?).join(LOCAL_FILE))
        };
        let paths = [
            Some(folder.join(PROJECT_FILE)),
            layers.worktree.as_ref().and_then(in_main),
            Some(folder.join(LOCAL_FILE)),
        ];
        for file in paths
            .iter()
            .flatten()
            .filter_map(|path| self.read(path, Some(folder)))
        {
            Arc::make_mut(&mut layers).files.push(file);
        }
        layers
    }

    fn read(&self, path: &Path, folder: Option<&Path>) -> Option<Arc<RuleFile>> {
        let file = match ConfigFile::read(self.fs, path) {
            Ok(config) => RuleFile::parse(config?, folder),
            // Nothing in a folder that cannot be entered can be changed either.
            Err(_)
                if self
                    .fs
                    .stat(&path.with_file_name(".git"))
                    .is_err_and(|error| !is_absent(&error)) =>
            {
                return None;
            }
            Err(fault) => fault.into(),
        };
        (!file.rules.is_empty() || !file.faults.is_empty()).then(|| file.into())
    }
}
