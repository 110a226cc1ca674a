//! Picking out of the tree the files that are addressed to this project's agents.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ordain_agents::settings::Syntax;
use ordain_instructions::{Settings, config, path_rules, skills};
use ordain_system::tree::{
    FileTree, TreeEntry, TreeNode, {self},
};

use super::config::Config;

/// What a file or folder is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Instructions,
    /// It would be an instruction file, if its name were in the right case.
    Miscased,
    /// A folder of rule files.
    PathRules,
    /// A folder of skills.
    Skills,
    AgentSettings(Syntax),
    OrdainSettings,
    /// A folder that cannot be listed, and so may hold any of the others.
    Unreadable,
}

/// A file, link or folder with a [`Purpose`].
pub struct Item {
    pub path: PathBuf,
    /// The folder that it governs.
    pub folder: PathBuf,
    /// Its path below that folder, as agents spell it.
    pub name: String,
    pub purpose: Purpose,
    /// Whether git ignores it. Only instruction files are listed then.
    pub is_ignored: bool,
}

/// Everything with a purpose, each folder before those below it.
pub fn take(tree: &FileTree, settings: &Settings, config: &Config) -> Vec<Item> {
    let mut search = Search {
        tree,
        config,
        wanted: &wanted(settings),
        items: Vec::new(),
    };
    search.below(tree.top(), &mut tree.root().to_owned());
    search.items
}

struct Wanted<'a> {
    name: &'a str,
    /// The first part of the name.
    head: &'a str,
    purpose: Purpose,
}

fn wanted(settings: &Settings) -> Vec<Wanted<'_>> {
    let mut all = vec![
        ("AGENTS.md", Purpose::Instructions),
        (path_rules::FOLDER, Purpose::PathRules),
    ];
    let own = settings.candidates.iter().chain(&settings.local_candidates);
    all.extend(own.map(|name| (name.as_str(), Purpose::Instructions)));
    all.extend(
        [config::PROJECT_FILE, config::LOCAL_FILE].map(|name| (name, Purpose::OrdainSettings)),
    );
    for agent in ordain_agents::ALL {
        let traces = agent.traces();
        all.extend(
            traces
                .instructions
                .iter()
                .map(|&name| (name, Purpose::Instructions)),
        );
        all.extend(
            traces
                .settings
                .iter()
                .map(|&(name, syntax)| (name, Purpose::AgentSettings(syntax))),
        );
        all.extend(
            agent
                .habits()
                .skill_folders
                .iter()
                .map(|&name| (name, Purpose::Skills)),
        );
    }
    all.sort_by_key(|(name, _)| *name);
    all.dedup_by_key(|(name, _)| *name);
    let head = |name| str::split(name, '/').next().unwrap_or(name);
    all.into_iter()
        .map(|(name, purpose)| Wanted {
            name,
            head: head(name),
            purpose,
        })
        .collect()
}

struct Search<'a> {
    tree: &'a FileTree,
    config: &'a Config,
    wanted: &'a [Wanted<'a>],
    items: Vec<Item>,
}

impl Search<'_> {
    fn below(&mut self, entry: &TreeEntry, path: &mut PathBuf) {
        let folder = match &entry.node {
            TreeNode::Folder(folder) => folder,
            TreeNode::Unreadable(_) => return self.add(path, "", "", Purpose::Unreadable),
            _ => return,
        };
        // An `AGENTS.md` inside a skill is that skill's reference text.
        if folder.get(skills::FILE).is_some() && path != self.tree.root() {
            return;
        }
        for entry in &folder.entries {
            if self
                .wanted
                .iter()
                .any(|wanted| entry.name.eq_ignore_ascii_case(wanted.head))
            {
                self.consider(path, &entry.name);
            }
        }
        for entry in &folder.entries {
            if matches!(entry.node, TreeNode::Folder(_) | TreeNode::Unreadable(_))
                && !tree::is_foreign(&entry.name)
                && !is_an_agents_own(&entry.name)
            {
                path.push(&*entry.name);
                if !self.config.excludes(path) {
                    self.below(entry, path);
                }
                path.pop();
            }
        }
    }

    fn consider(&mut self, folder: &Path, found: &OsStr) {
        for &Wanted {
            name,
            head,
            purpose,
        } in self.wanted
        {
            if found == head {
                self.add(folder, name, name, purpose);
            } else if purpose == Purpose::Instructions && found.eq_ignore_ascii_case(name) {
                self.add(folder, found, name, Purpose::Miscased);
            }
        }
    }

    fn add(&mut self, folder: &Path, found: impl AsRef<Path>, name: &str, purpose: Purpose) {
        let path: PathBuf = folder.join(found).components().collect();
        let is_ignored = match self.tree.entry(&path) {
            Some(entry) => entry.is_ignored,
            None if purpose == Purpose::Unreadable => false,
            None => return,
        };
        if (!is_ignored || purpose == Purpose::Instructions) && !self.config.excludes(&path) {
            self.items.push(Item {
                path,
                folder: folder.into(),
                name: name.into(),
                purpose,
                is_ignored,
            });
        }
    }
}

/// Whether this is where an agent keeps its settings, commands and worktrees: no part of the project's code.
fn is_an_agents_own(name: &OsStr) -> bool {
    let is_home = |path: &&str| Path::new(path).starts_with(name);
    name.as_encoded_bytes().starts_with(b".")
        && ordain_agents::ALL
            .iter()
            .any(|agent| agent.traces().signs.iter().any(is_home))
}
