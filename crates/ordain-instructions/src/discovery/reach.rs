//! Decides in which folders a session looks for instructions.
//!
//! Besides the project's own, these are the folders of its other worktrees, of the repositories that hold it as a
//! submodule, and of repositories that were [added](crate::Session::add_repository). Reading a file in any other
//! clone brings nothing, since nobody has chosen to follow that clone's instructions.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ordain_system::fs::FileSystem;
use ordain_system::{git, paths};

use super::foreign;
use crate::{Project, locations};

/// A folder whose instruction files apply.
pub(crate) struct ReachedFolder {
    pub path: PathBuf,
    pub checkout: Checkout,
}

impl ReachedFolder {
    /// The project's own folder, if this is the same one in another worktree.
    pub fn in_project(&self, project: &Project) -> PathBuf {
        match self.path.strip_prefix(&self.checkout.root) {
            Ok(relative) if self.checkout.is_of_project => project.root().join(relative),
            _ => self.path.clone(),
        }
    }
}

/// The tree that a folder belongs to, which its links and imports must stay inside.
#[derive(Clone)]
pub(crate) struct Checkout {
    pub root: PathBuf,
    /// Whether it is a checkout of the project's own repository.
    pub is_of_project: bool,
}

/// The folders to look in, broadest first.
pub(crate) struct ReachedFolders {
    /// Those that apply from the start.
    pub chain: Vec<ReachedFolder>,
    /// The others, in the order that they were reached, but each after those above it.
    pub nested: Vec<ReachedFolder>,
    /// The touched folders that belong to a dependency or a skill.
    pub foreign: Vec<PathBuf>,
}

/// The way from a touched file to the folders whose instructions it brings.
pub(crate) struct Reach<'a> {
    fs: &'a dyn FileSystem,
    project: &'a Project,
    added_repositories: &'a [&'a Path],
    // Most touches lie in the project and need neither of these.
    superprojects: OnceCell<Vec<&'a Path>>,
    git_folder: OnceCell<Option<PathBuf>>,
}

impl<'a> Reach<'a> {
    pub fn new(
        fs: &'a dyn FileSystem,
        project: &'a Project,
        added_repositories: &'a [&'a Path],
    ) -> Self {
        Self {
            fs,
            project,
            added_repositories,
            superprojects: OnceCell::new(),
            git_folder: OnceCell::new(),
        }
    }

    /// The folders of a session that has reached these `folders`, matched these `rules` and just `touched` these files.
    pub fn folders(
        &self,
        folders: &[&Path],
        rules: &[&Path],
        touched: &[PathBuf],
    ) -> ReachedFolders {
        let chain = self.chain();
        let mut reached = folders.to_vec();
        reached.extend(rules.iter().map(|rule| locations::folder_of_rule(rule)));
        let mut foreign = Vec::new();
        let mut seen = HashSet::default();
        for file in touched {
            for folder in self.towards(file) {
                if !seen.insert(folder) {
                    continue;
                }
                if self.is_vendored_or_fixture(folder) {
                    foreign.push(folder.to_owned());
                } else {
                    reached.push(folder);
                }
            }
        }

        let mut remaining: HashSet<_> = reached.iter().copied().collect();
        for folder in &chain {
            remaining.remove(&*folder.path);
        }
        let mut nested = Vec::new();
        for folder in reached {
            let ancestors: Vec<_> = folder.ancestors().collect();
            for ancestor in ancestors.into_iter().rev() {
                if remaining.remove(ancestor)
                    && let Some(checkout) = self.checkout_of(ancestor)
                {
                    let path = ancestor.to_owned();
                    nested.push(ReachedFolder { path, checkout });
                }
            }
        }
        ReachedFolders {
            chain,
            nested,
            foreign,
        }
    }

    /// The folders off the project's chain that lead to `file`, broadest first; none if it is out of reach.
    pub fn towards<'f>(&self, file: &'f Path) -> Vec<&'f Path> {
        let folder = file.parent().unwrap_or(file);
        if folder.starts_with(self.project.root()) {
            let mut folders = paths::folders_between(self.project.root(), folder);
            folders.retain(|folder| !self.project.start().starts_with(folder));
            return folders;
        }
        match self.checkout_of(folder) {
            Some(checkout) => paths::folders_between(&checkout.root, folder),
            None => Vec::new(),
        }
    }

    /// Whether the folder lies in a dependency or a skill that the session did not start in.
    pub fn is_vendored_or_fixture(&self, folder: &Path) -> bool {
        let Some(checkout) = self.checkout_of(folder) else {
            return false;
        };
        paths::folders_between(&checkout.root, folder)
            .into_iter()
            .skip(1)
            .filter(|outer| !self.project.start().starts_with(outer))
            .any(|outer| {
                foreign::is_skill(self.fs, &checkout.root, outer)
                    || foreign::is_dependency(self.fs, &checkout.root, outer)
                        && !self.is_linked_workspace(outer, folder)
            })
    }

    /// Package managers link the project's own packages into `node_modules`.
    fn is_linked_workspace(&self, dependency: &Path, folder: &Path) -> bool {
        let installed = dependency.parent().unwrap_or(dependency);
        let resolved = [self.project.root(), installed, folder].map(|it| self.fs.resolve(it));
        let [Ok(root), Ok(installed), Ok(real)] = resolved else {
            return false;
        };
        !real.starts_with(installed)
            && real.starts_with(&root)
            && !foreign::is_installed(&real, &root)
    }

    /// The folders from the outermost superproject down to the start folder.
    fn chain(&self) -> Vec<ReachedFolder> {
        let top = self.superprojects().last().copied();
        let mut chain = Vec::new();
        for folder in
            paths::folders_between(top.unwrap_or(self.project.root()), self.project.start())
        {
            let inner_first = self.superprojects().iter().copied();
            let root = std::iter::once(self.project.root())
                .chain(inner_first)
                .find(|root| folder.starts_with(root))
                .unwrap_or(folder);
            chain.push(ReachedFolder {
                path: folder.to_owned(),
                checkout: Checkout {
                    root: root.to_owned(),
                    is_of_project: root == self.project.root(),
                },
            });
        }
        chain
    }

    fn checkout_of(&self, folder: &Path) -> Option<Checkout> {
        if let Some(own) = folder.ancestors().find(|it| self.is_own_checkout(it)) {
            return Some(Checkout {
                root: own.to_owned(),
                is_of_project: true,
            });
        }
        let others = self.superprojects().iter().chain(self.added_repositories);
        let innermost = others.filter(|other| folder.starts_with(other)).max()?;
        Some(Checkout {
            root: innermost.to_path_buf(),
            is_of_project: false,
        })
    }

    fn is_own_checkout(&self, folder: &Path) -> bool {
        let root = self.project.root();
        if folder == root {
            return true;
        }
        let Some(theirs) = git::common_folder(self.fs, folder) else {
            return false;
        };
        let ours = self
            .git_folder
            .get_or_init(|| git::common_folder(self.fs, root));
        ours.as_ref() == Some(&theirs)
    }

    /// The repositories that hold the project as a submodule, innermost first.
    fn superprojects(&self) -> &[&'a Path] {
        self.superprojects.get_or_init(|| {
            let first = git::superproject(self.fs, self.project.root());
            std::iter::successors(first, |inner| git::superproject(self.fs, inner)).collect()
        })
    }
}
