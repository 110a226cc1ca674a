//! Where a session runs, and under which settings.

use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;
use ordain_system::{Env, git, paths};

use crate::config::{
    ConfigError, ConfigFile, {self},
};
use crate::{Notice, NoticeKind, Overrides, Settings};

/// A project root, the folder that a session starts in, and the settings that apply there.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    start: PathBuf,
    main_checkout: Option<PathBuf>,
    settings: Settings,
    env: Env,
}

impl Project {
    /// Finds the project around the absolute path `start`, and layers the user's `config.toml`, the root's
    /// `ordain.toml` and `ordain.local.toml`, and `overrides`.
    pub fn open(
        fs: &dyn FileSystem,
        env: &Env,
        start: &Path,
        overrides: &Overrides,
    ) -> Result<Self, ConfigError> {
        let (project, faults) = Self::open_leniently(fs, env, start, None, overrides);
        faults.into_iter().next().map_or(Ok(project), Err)
    }

    /// Like [`open`](Self::open), but passes over a faulty settings file and returns its fault.
    /// A `root` that is already known is not searched for.
    pub fn open_leniently(
        fs: &dyn FileSystem,
        env: &Env,
        start: &Path,
        root: Option<&Path>,
        overrides: &Overrides,
    ) -> (Self, Vec<ConfigError>) {
        let mut settings = Settings::default();
        let mut faults = Vec::new();
        if let Some(home) = env.ordain_home() {
            faults.extend(
                settings
                    .apply_user_file(fs, &home.join(config::USER_FILE))
                    .err(),
            );
        }

        let start = paths::absolute(start, "");
        let markers = overrides
            .root_markers
            .as_ref()
            .unwrap_or(&settings.root_markers);
        let root = root
            .or_else(|| git::find_root(fs, &start, markers))
            .unwrap_or(&start)
            .to_owned();
        let main_checkout = git::main_checkout(fs, &root);

        let read = |folder: &Path, name| ConfigFile::read(fs, &folder.join(name)).transpose();
        let shared = read(&root, config::PROJECT_FILE);
        let local = read(&root, config::LOCAL_FILE)
            .or_else(|| read(main_checkout.as_ref()?, config::LOCAL_FILE));
        for file in shared.into_iter().chain(local) {
            faults.extend(
                file.and_then(|file| settings.apply_project_file(&file))
                    .err(),
            );
        }
        settings.apply(overrides);
        (
            Self {
                root,
                start,
                main_checkout,
                settings,
                env: env.clone(),
            },
            faults,
        )
    }

    /// The same project with one more shared name, in front of the others.
    #[must_use]
    pub fn with_candidate(mut self, name: &str) -> Self {
        self.settings.candidates.insert(0, name.to_owned());
        self
    }

    /// The nearest folder with a root marker, else the start folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that the session starts in.
    pub fn start(&self) -> &Path {
        &self.start
    }

    /// The main checkout, if the root is a linked worktree.
    pub fn main_checkout(&self) -> Option<&Path> {
        self.main_checkout.as_deref()
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The user's environment.
    pub fn env(&self) -> &Env {
        &self.env
    }

    /// The folders from the root down to the start folder.
    pub fn chain(&self) -> Vec<&Path> {
        paths::descent(&self.root, &self.start)
    }

    /// The name by which a model or a person is told of a file.
    pub fn name_of(&self, file: &Path) -> String {
        self.env.abbreviate(file, &self.root)
    }

    /// The places where the user's global file may be. The first that exists is it.
    pub fn global_files(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.settings.global_file {
            return vec![paths::absolute(&self.start, self.env.expand(file))];
        }
        let own = self.env.ordain_home().map(|home| home.join("global.md"));
        own.into_iter()
            .chain(crate::locations::dsh_home(&self.env).map(|home| home.join("AGENTS.md")))
            .collect()
    }

    pub(crate) fn notice(&self, file: &Path, problem: NoticeKind) -> Notice {
        Notice {
            file: file.to_owned(),
            path: self.name_of(file),
            problem,
        }
    }

    /// The folders off the chain that lead to `file`, broadest first; none if it lies outside the project.
    pub(crate) fn folders_towards<'a>(&self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        let folders = paths::descent(&self.root, file.parent().unwrap_or(file));
        folders
            .into_iter()
            .filter(|folder| !self.start.starts_with(folder))
    }

    /// Where the main checkout keeps its counterpart of a path in this worktree.
    pub(crate) fn in_main_checkout(&self, path: &Path) -> Option<PathBuf> {
        Some(
            self.main_checkout
                .as_ref()?
                .join(path.strip_prefix(&self.root).ok()?),
        )
    }
}
