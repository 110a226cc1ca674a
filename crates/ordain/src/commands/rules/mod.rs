//! `ordain rules`: each hard rule and who enforces it, a trace of one decision, and drafts from prose.

pub mod owners;
mod prose;
mod report;
mod suggest;
mod trace;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ordain_instructions::config::{LOCAL_FILE, PROJECT_FILE};
use ordain_instructions::fs::Disk;
use ordain_instructions::git;
use ordain_rules::{Rule, RuleFile, Rulebook, is_disposable};

use super::{Here, Outcome};
use crate::{terminal, tree};

/// How many names are read in the search for nested rule files.
const MAX_ENTRIES: usize = 2_000_000;

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  ordain rules                                List the rules, their owners and their gaps
  ordain rules try -- git push origin main    Trace the decision on one command
  ordain rules try 'cd db && rm *.sql'        Quote a whole shell command as one argument
  ordain rules suggest                        Draft rules from your instruction files"
)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what an agent would be told about a command, without running it; exits 1 if it would be stopped
    Try(trace::Args),
    /// Print draft rules for plain sentences such as "Never run `x`"; nothing is written
    Suggest,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        match self.command {
            Some(Command::Try(args)) => args.run(here),
            Some(Command::Suggest) => suggest::run(here),
            None => report::run(here, self.json),
        }
    }
}

/// The rule files that govern a project or any folder in it.
pub struct Inventory {
    pub root: PathBuf,
    pub files: Vec<Arc<RuleFile>>,
}

impl Inventory {
    pub fn of(here: &Here) -> Self {
        let root = root(here).to_owned();
        let rulebook = Rulebook::new(&Disk, &here.env);
        let mut files = rulebook.files(&here.cwd);
        let mut seen: std::collections::HashSet<_> = files.iter().map(Arc::as_ptr).collect();
        for folder in folders_with_rules(&root) {
            files.extend(
                rulebook
                    .files(&folder)
                    .into_iter()
                    .filter(|file| seen.insert(Arc::as_ptr(file))),
            );
        }
        Self { root, files }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.files
            .iter()
            .flat_map(|file| &file.rules)
            .map(AsRef::as_ref)
    }
}

fn root(here: &Here) -> &Path {
    git::find_root(&Disk, &here.cwd, &[".git"]).unwrap_or(&here.cwd)
}

/// Ignored folders are searched too, since their rules hold all the same.
fn folders_with_rules(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false)
        .filter_entry(|entry| !is_disposable(entry.path()) && !tree::is_foreign(entry.file_name()));
    let mut entries = walk.build().flatten();
    let is_rule_file = |entry: &ignore::DirEntry| {
        entry.file_name() == PROJECT_FILE || entry.file_name() == LOCAL_FILE
    };
    let files = entries.by_ref().take(MAX_ENTRIES).filter(is_rule_file);
    let mut folders: Vec<_> = files
        .filter_map(|file| Some(file.path().parent()?.to_owned()))
        .collect();
    if entries.next().is_some() {
        terminal::notice(format_args!(
            "{} is too large to search in full, so nested rule files may be missing",
            root.display()
        ));
    }
    folders.sort_unstable();
    folders
}
