//! `ordain check`: the faults in a repository's instruction, skill and settings files.
//!
//! A [`Repo`] is one walk of the tree and what it turned up. Each module of [`checks`] looks at that for one
//! family of faults, and returns [`Finding`](finding::Finding)s under the [`codes`] of one table.

mod audience;
mod checks;
mod clone;
mod codes;
mod config;
mod finding;
mod inventory;
mod repo;
mod report;

use std::mem::ManuallyDrop;

use ordain_system::fs::Disk;
use ordain_system::git;

use self::codes::Severity;
use self::repo::Repo;
use self::report::{Format, Report};
use super::{AgentChoice, Here, Outcome};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ordain check                          The whole repository, for the agents that it is set up for
  ordain check --agent codex            What goes wrong for Codex
  ordain check --format github          In GitHub Actions, as annotations on the pull request
  ordain check --format sarif > o.sarif For code scanning

Errors exit with status 1. To silence a code or a path, set `ignore` or `exclude` under [check] in
ordain.toml.")]
pub struct Args {
    #[command(flatten)]
    agents: AgentChoice,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with status 1 on warnings too
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let git_root = git::root(&Disk, &here.cwd);
        // Freeing each name in a large tree would only put off the exit.
        let repo = ManuallyDrop::new(Repo::open(
            git_root.unwrap_or(&here.cwd),
            self.agents.or(|_| false),
        ));
        let report = Report::new(&repo, checks::run(&repo));
        if repo.is_git && repo.tree().lacks_index() {
            terminal::notice("`git ls-files` failed here, so every file was taken to be untracked");
        }
        let failing = if self.strict {
            Severity::Warning
        } else {
            Severity::Error
        };
        let fails = report
            .findings
            .iter()
            .any(|placed| placed.finding.severity <= failing);
        match report.write(self.format) {
            // A reader that has seen enough does not make the faults go away.
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(if fails {
                Outcome::Findings
            } else {
                Outcome::Success
            }),
        }
    }
}
