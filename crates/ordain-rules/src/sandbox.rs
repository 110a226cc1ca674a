//! Turns path rules into mounts. A mount needs an existing path, so what it cannot cover is reported as a gap.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ordain_system::Env;
use ordain_system::process::bubblewrap::Mount;

use crate::rule::{PathGlob, Trigger};
use crate::{Decision, ProjectRules, Rule, is_disposable};

/// Each mount makes the next slower, and bubblewrap takes only so many arguments.
const MAX_MOUNTS: usize = 1000;
const MAX_ENTRIES: usize = 1_000_000;

pub struct SandboxPlan<'a> {
    root: &'a Path,
    env: &'a Env,
    mounts: BTreeMap<PathBuf, Mount>,
    /// What lies at and below each folder that has been searched.
    listings: HashMap<PathBuf, Vec<(PathBuf, bool)>>,
}

/// The patterns of the rule that are the sandbox's to enforce.
pub fn patterns(rule: &Rule) -> impl Iterator<Item = (&PathGlob, Mount)> {
    let written = rule
        .write
        .iter()
        .filter(|_| rule.on == Some(Trigger::Change))
        .map(|glob| (glob, Mount::ReadOnly));
    written
        .chain(rule.read.iter().map(|glob| (glob, Mount::Hidden)))
        .filter(|_| rule.action != Decision::Warn)
}

impl<'a> SandboxPlan<'a> {
    pub fn new(root: &'a Path, env: &'a Env) -> Self {
        Self {
            root,
            env,
            mounts: BTreeMap::new(),
            listings: HashMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.mounts.is_empty()
    }

    /// Covers what it can of the rule, and describes the rest.
    pub fn add(&mut self, rule: &Rule) -> Vec<String> {
        let gap = |(glob, mount): (&PathGlob, _)| {
            Some(format!(
                "`{}` {}",
                glob.as_str(),
                self.cover(rule, glob, mount)?
            ))
        };
        patterns(rule).filter_map(gap).collect()
    }

    fn cover(&mut self, rule: &Rule, glob: &PathGlob, mount: Mount) -> Option<String> {
        if !rule.branch.is_empty() {
            return Some("at all, since it depends on the branch".into());
        }
        let (base, home) = (rule.folder().unwrap_or(self.root), self.env.home());
        let adds_files = rule.allow_new && mount == Mount::ReadOnly;
        let has_holes = adds_files || !rule.within.is_empty() || !rule.except.is_empty();
        let is_exact = glob.is_literal() && !has_holes;
        let mut found: Vec<PathBuf> = Vec::new();
        let (mut is_complete, mut unsearched) = (true, BTreeSet::new());
        for anchor in glob
            .anchors(base, home)
            .into_iter()
            .filter(|anchor| anchor.exists())
        {
            if is_exact {
                found.push(anchor);
                continue;
            }
            // A rule from further up may cover far more than this project, which is all that is searched.
            let top = if self.root.starts_with(&anchor) {
                self.root.to_owned()
            } else {
                anchor
            };
            let listing = self
                .listings
                .entry(top)
                .or_insert_with_key(|top| listing(top));
            is_complete &= listing.len() < MAX_ENTRIES;
            for (nth, (path, is_folder)) in listing.iter().enumerate() {
                if found.last().is_some_and(|folder| path.starts_with(folder)) {
                    continue;
                }
                if !(*is_folder && has_holes)
                    && glob.covers_from(base, home, path)
                    && rule.singles_out(base, home, path)
                {
                    found.push(path.clone());
                } else if *is_folder && nth > 0 && is_disposable(path) && !path.ends_with(".git") {
                    unsearched.extend(
                        path.file_name()
                            .map(|name| name.to_string_lossy().into_owned()),
                    );
                }
            }
        }
        for path in &found {
            is_complete &= self.mounts.len() < MAX_MOUNTS;
            if self.mounts.len() < MAX_MOUNTS {
                self.mount(path, mount);
            }
        }
        if !is_complete {
            return Some(
                "in full, since there are too many files; name their folder instead".into(),
            );
        }
        let is_lasting = adds_files || is_exact && !found.is_empty();
        let mut gaps =
            Vec::from_iter((!is_lasting).then(|| "for files that do not exist yet".to_owned()));
        if !unsearched.is_empty() {
            let names = Vec::from_iter(unsearched).join(", ");
            gaps.push(format!(
                "inside {names}, where only a pattern that starts there is searched for"
            ));
        }
        (!gaps.is_empty()).then(|| gaps.join(", or "))
    }

    /// Makes the rule files, and the git hooks that call ordain, read-only.
    pub fn protect_guards(&mut self, inventory: &ProjectRules) {
        let hooks = ["pre-commit", "commit-msg", "pre-push"]
            .map(|name| self.root.join(".git/hooks").join(name));
        let calls_ordain = |hook: &&PathBuf| {
            std::fs::read_to_string(hook).is_ok_and(|script| script.contains("ordain"))
        };
        for file in inventory
            .rules()
            .map(Rule::file)
            .chain(hooks.iter().filter(calls_ordain).map(PathBuf::as_path))
        {
            self.mount(file, Mount::ReadOnly);
        }
    }

    /// Renaming a folder above a mount would free its path, so those in the project are pinned.
    fn mount(&mut self, path: &Path, mount: Mount) {
        let Ok(path) = path.canonicalize() else {
            return;
        };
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

    /// The mounts in order, without those that would loosen or repeat the folder around them.
    pub fn mounts(&self) -> impl Iterator<Item = (&Path, Mount)> {
        let is_needed = |&(path, mount): &(&Path, Mount)| {
            let mut around = path
                .ancestors()
                .skip(1)
                .filter_map(|folder| self.mounts.get(folder));
            around.all(|&outer| outer == Mount::Pinned || outer < mount)
        };
        self.mounts
            .iter()
            .map(|(path, mount)| (path.as_path(), *mount))
            .filter(is_needed)
    }
}

/// Each path, with whether it is a folder, and with every folder before what is in it.
fn listing(top: &Path) -> Vec<(PathBuf, bool)> {
    let mut walk = ignore::WalkBuilder::new(top);
    walk.standard_filters(false).filter_entry(|entry| {
        entry.depth() == 1 || !entry.path().parent().is_some_and(is_disposable)
    });
    let described = |entry: ignore::DirEntry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        (entry.into_path(), is_folder)
    };
    walk.build()
        .flatten()
        .take(MAX_ENTRIES)
        .map(described)
        .collect()
}
