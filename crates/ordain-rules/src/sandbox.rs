//! Turns path rules into mounts. A mount needs an existing path, so what it cannot cover is reported as a gap.

mod placeholders;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ordain_system::fs::{Disk, FileSystem};
use ordain_system::process::bubblewrap::Mount;
use ordain_system::walk::{Walk, WalkEntry};
use ordain_system::{Env, git};

pub use self::placeholders::Placeholders;
use crate::context::{EvalContext, is_unsearched};
use crate::hook_managers::{LOCAL_HOOKS, MANAGED_SCRIPTS};
use crate::project::ProjectRules;
use crate::protect::calls_ordain;
use crate::rule::{Decision, PathGlob, Rule, Trigger};

/// Each mount makes the next slower, and bubblewrap takes only so many arguments.
const MAX_MOUNTS: usize = 1000;
/// The most paths that are listed below one folder.
const MAX_ENTRIES: usize = 1_000_000;

/// The mounts that enforce a project's path rules.
pub struct SandboxPlan<'a> {
    root: &'a Path,
    env: &'a Env,
    mounts: BTreeMap<PathBuf, Mount>,
    /// What is at and below each folder that has been searched.
    listings: HashMap<PathBuf, Vec<WalkEntry>>,
}

/// The existing paths that one pattern covers.
#[derive(Default)]
struct CoveredPaths {
    paths: Vec<PathBuf>,
    /// The names of the dependency and build folders that were not searched.
    skipped_folders: BTreeSet<String>,
    is_truncated: bool,
}

/// The patterns of the rule that the sandbox enforces, each with the mount that it needs.
pub fn patterns(rule: &Rule) -> impl Iterator<Item = (&PathGlob, Mount)> {
    let mut patterns = Vec::new();
    if rule.action != Decision::Warn {
        if rule.on == Some(Trigger::Change) {
            patterns.extend(rule.write.iter().map(|glob| (glob, Mount::ReadOnly)));
        }
        patterns.extend(rule.read.iter().map(|glob| (glob, Mount::Hidden)));
    }
    patterns.into_iter()
}

impl<'a> SandboxPlan<'a> {
    /// A plan without mounts, for the project at `root`.
    pub fn new(root: &'a Path, env: &'a Env) -> Self {
        Self {
            root,
            env,
            mounts: BTreeMap::new(),
            listings: HashMap::new(),
        }
    }

    /// Whether it has no mounts.
    pub fn is_empty(&self) -> bool {
        self.mounts.is_empty()
    }

    /// Adds the mounts for a rule, and describes each pattern that they do not cover in full.
    pub fn add(&mut self, rule: &Rule) -> Vec<String> {
        let mut gaps = Vec::new();
        for (glob, mount) in patterns(rule) {
            let limits = self.add_pattern(rule, glob, mount);
            if !limits.is_empty() {
                gaps.push(format!("`{}` {}", glob.as_str(), limits.join(", or ")));
            }
        }
        gaps
    }

    /// Makes the rule files, and the git hooks that call ordain, read-only.
    pub fn protect_rule_files_and_hooks(&mut self, project: &ProjectRules) {
        for rule in project.rules() {
            self.mount(rule.file(), Mount::ReadOnly);
        }
        for name in LOCAL_HOOKS.iter().chain(&MANAGED_SCRIPTS) {
            let hook = self.root.join(git::DIR).join("hooks").join(name);
            if calls_ordain(&hook, EvalContext::on_disk(self.env)) {
                self.mount(&hook, Mount::ReadOnly);
            }
        }
    }

    /// The mounts in order, without those that would loosen or repeat the mount of a folder around them.
    pub fn mounts(&self) -> impl Iterator<Item = (&Path, Mount)> {
        self.mounts
            .iter()
            .map(|(path, mount)| (path.as_path(), *mount))
            .filter(|&(path, mount)| self.is_needed(path, mount))
    }

    fn is_needed(&self, path: &Path, mount: Mount) -> bool {
        let mut around = path
            .ancestors()
            .skip(1)
            .filter_map(|folder| self.mounts.get(folder));
        around.all(|&outer| outer == Mount::Pinned || outer < mount)
    }

    /// Returns the ways in which the pattern is not covered, each to follow "the sandbox cannot cover PATTERN".
    fn add_pattern(&mut self, rule: &Rule, glob: &PathGlob, mount: Mount) -> Vec<String> {
        if !rule.branch.is_empty() {
            return vec!["at all, since it depends on the branch".into()];
        }
        let allows_new_files = rule.allow_new && mount == Mount::ReadOnly;
        let has_exceptions = allows_new_files || !rule.within.is_empty() || !rule.except.is_empty();
        let is_exact = glob.is_literal() && !has_exceptions;

        let mut covered = CoveredPaths::default();
        for anchor in glob.anchors(self.base(rule), self.env.home()) {
            if !anchor.exists() {
                continue;
            }
            if is_exact {
                covered.paths.push(anchor);
            } else {
                self.search(&anchor, rule, glob, has_exceptions, &mut covered);
            }
        }
        for path in &covered.paths {
            if self.mounts.len() >= MAX_MOUNTS {
                covered.is_truncated = true;
                break;
            }
            self.mount(path, mount);
        }

        if covered.is_truncated {
            return vec![
                "in full, since there are too many files; name their folder instead".into(),
            ];
        }
        let mut limits = Vec::new();
        let covers_future_files = is_exact && !covered.paths.is_empty();
        if !covers_future_files && !allows_new_files {
            limits.push("for files that do not exist yet".into());
        }
        if !covered.skipped_folders.is_empty() {
            let names = Vec::from_iter(covered.skipped_folders).join(", ");
            limits.push(format!(
                "inside {names}, where only a pattern that starts there is searched for"
            ));
        }
        limits
    }

    /// Finds the covered paths below `anchor`. With `files_only`, no folder is covered as a whole.
    fn search(
        &mut self,
        anchor: &Path,
        rule: &Rule,
        glob: &PathGlob,
        files_only: bool,
        covered: &mut CoveredPaths,
    ) {
        let base = self.base(rule);
        let home = self.env.home();
        // A rule from further up may cover far more than this project, which is all that is searched.
        let top = if self.root.starts_with(anchor) {
            self.root
        } else {
            anchor
        };
        let listing = self
            .listings
            .entry(top.to_owned())
            .or_insert_with(|| list(top));
        covered.is_truncated |= listing.len() >= MAX_ENTRIES;
        for WalkEntry {
            path, is_folder, ..
        } in listing
        {
            if covered
                .paths
                .last()
                .is_some_and(|folder| path.starts_with(folder))
            {
                continue;
            }
            let can_mount = !(*is_folder && files_only);
            if can_mount && glob.covers_from(base, home, path) && rule.selects(base, home, path) {
                covered.paths.push(path.clone());
            } else if *is_folder && path != top && is_unsearched(path) && !path.ends_with(git::DIR)
            {
                let name = path.file_name().unwrap_or_default();
                covered
                    .skipped_folders
                    .insert(name.to_string_lossy().into_owned());
            }
        }
    }

    fn base<'r>(&self, rule: &'r Rule) -> &'r Path
    where
        'a: 'r,
    {
        rule.folder().unwrap_or(self.root)
    }

    fn mount(&mut self, path: &Path, mount: Mount) {
        let Ok(path) = Disk.resolve(path) else {
            return;
        };
        // Renaming a folder above a mount would free its path, so those in the project are pinned.
        for folder in path
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(self.root))
        {
            self.mounts.entry(folder.into()).or_insert(Mount::Pinned);
        }
        let entry = self.mounts.entry(path).or_insert(mount);
        *entry = mount.max(*entry);
    }
}

/// The paths at and below `top`, with every folder before its contents.
fn list(top: &Path) -> Vec<WalkEntry> {
    let mut entries = vec![WalkEntry {
        path: top.to_owned(),
        depth: 0,
        is_folder: top.is_dir(),
        is_link: top.is_symlink(),
    }];
    entries.extend(
        Walk::new(&Disk, top)
            .max_entries(MAX_ENTRIES - 1)
            .enter_if(|folder| folder == top || !is_unsearched(folder)),
    );
    entries
}
