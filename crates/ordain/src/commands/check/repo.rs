//! What every check looks at.

use std::path::{Path, PathBuf};

use ordain_agents::Agent;
use ordain_agents::loading::{LoadContext, Touch};
use ordain_instructions::config::ConfigError;
use ordain_instructions::{Overrides, Project};
use ordain_system::fs::FileSystem;
use ordain_system::text;
use ordain_system::tree::FileTree;

use super::audience::{
    Reader, {self},
};
use super::clone::FreshClone;
use super::config::Config;
use super::inventory::{
    Item, Purpose, {self},
};

/// A repository, walked once.
pub struct Repo {
    pub files: FreshClone,
    pub project: Project,
    pub config: Config,
    pub readers: Vec<Reader>,
    /// The faults in the root's `[instructions]` and `[check]` tables.
    pub config_faults: Vec<ConfigError>,
    pub is_git: bool,
    items: Vec<Item>,
}

impl Repo {
    /// Walks the tree at `root`. Agents that are `named` take the place of those in its settings.
    pub fn open(root: &Path, named: Vec<&'static dyn Agent>) -> Self {
        let mut files = FreshClone::of(FileTree::take(root));
        let (project, mut config_faults) =
            Project::open_leniently(&files, &files.env, root, Some(root), &Overrides::default());
        let mut config = Config::read(&files, root, &mut config_faults);
        if !named.is_empty() {
            config.agents = named;
        }
        let items = inventory::take(&files.tree, project.settings(), &config);
        let readers = audience::readers(&config.agents, &files, &items);

        // A team that keeps settings for an agent has told the agent to obey them.
        for &Reader { agent, .. } in &readers {
            let is_its = |item: &Item| {
                agent
                    .traces()
                    .settings
                    .iter()
                    .any(|(name, _)| *name == item.name)
            };
            if let Some((home, (name, content))) = agent.home(&files.env).zip(agent.consent(root))
                && items.iter().any(is_its)
            {
                files.home.write(home.join(name), content);
            }
        }
        let is_git = files.tree.entry(&root.join(".git")).is_some();
        Self {
            files,
            project,
            config,
            readers,
            config_faults,
            is_git,
            items,
        }
    }

    pub fn tree(&self) -> &FileTree {
        &self.files.tree
    }

    pub fn root(&self) -> &Path {
        self.tree().root()
    }

    /// Everything that is addressed to an agent or to ordain, each folder's items together.
    pub fn all_items(&self) -> &[Item] {
        &self.items
    }

    pub fn items(&self, purpose: Purpose) -> impl Iterator<Item = &Item> {
        self.items
            .iter()
            .filter(move |item| item.purpose == purpose)
    }

    /// The agents that the repository is set up for.
    pub fn judged(&self) -> impl Iterator<Item = Reader> {
        self.readers
            .iter()
            .copied()
            .filter(|reader| reader.is_judged())
    }

    /// An agent's start in this folder of a fresh clone.
    pub fn situation<'a>(&'a self, start: &'a Path, touches: &'a [Touch]) -> LoadContext<'a> {
        LoadContext {
            fs: &self.files,
            env: &self.files.env,
            start,
            version: None,
            touches,
        }
    }

    /// The path relative to the root.
    pub fn name(&self, path: &Path) -> String {
        self.project.name_of(path)
    }

    /// The path with links resolved, as far as they stay in the repository.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.files.resolve(path).unwrap_or_else(|_| path.to_owned())
    }

    /// The decoded text of a file; none if it cannot be read.
    pub fn text(&self, file: &Path) -> String {
        text::decode(self.files.bytes(file).unwrap_or_default()).text
    }

    /// Whether git ignores the file, which makes it one developer's own business.
    pub fn is_ignored(&self, file: &Path) -> bool {
        self.tree()
            .entry(file)
            .is_some_and(|entry| entry.is_ignored)
    }
}
