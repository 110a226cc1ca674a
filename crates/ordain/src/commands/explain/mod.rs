//! `ordain explain`: what each agent's model gets and misses, and why.

mod find;
mod json;
mod reasons;
mod table;

use std::path::{Path, PathBuf};

use ordain_agents::Agent;
use ordain_agents::loading::{AgentColumn, Overview, OverviewCell, OverviewRequest};
use ordain_connect::install::{AgentStatus, HookStatus};
use ordain_instructions::{Overrides, Project};
use ordain_system::fs::Disk;

use super::{AgentChoice, Here, Outcome, Touches};
use crate::terminal;

/// How far the search for nested files goes, in names read, so that the answer is instant in any repository.
const SEARCH: usize = 6000;
/// How many of the files that it finds are shown.
const MAX_NESTED: usize = 16;

#[derive(clap::Args, Default)]
#[command(after_help = "Examples:
  ordain                                    Every file against every agent, started in this folder
  ordain explain --agent codex -C api       What Codex gets when it starts in api/
  ordain explain --touch db/schema.sql      What each has once it has read that file
  ordain explain --find 'never force-push'  Who sees this sentence, and why not the others")]
pub struct Args {
    #[command(flatten)]
    agents: AgentChoice,
    #[command(flatten)]
    touches: Touches,
    /// Follow one sentence instead of whole files; exits 1 if no instruction file holds it
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    find: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        // Someone with a faulty settings file needs the answer more than most.
        let (project, faults) =
            Project::open_leniently(&Disk, &here.env, &here.cwd, None, &Overrides::default());
        for fault in faults {
            terminal::notice(format_args!(
                "{fault}; ordain goes without this file's settings"
            ));
        }
        let agents = self.agents.or(|_| true);
        let statuses = AgentStatus::of_each(&agents, &here.env, &here.cwd);
        let agents: Vec<_> = statuses.iter().map(AgentStatus::setup).collect();
        let connections: Vec<_> = statuses.into_iter().map(|status| status.hooks).collect();
        let touched = self.touches.files(here);
        let overview = |nested: &[PathBuf]| {
            Overview::new(OverviewRequest {
                fs: &Disk,
                project: &project,
                touched: &touched,
                nested,
                agents: &agents,
            })
        };

        let (overview, places, unlisted) = if let Some(sentence) = &self.find {
            let (overview, places) = find::locate(&project, sentence, overview);
            (overview, Some(places), Unlisted::default())
        } else {
            let ordain_agents::loading::Nearby {
                mut files,
                complete,
            } = ordain_agents::loading::nearby(&project, project.start(), SEARCH);
            // A link is shown with the file that it leads to.
            files.dedup_by(|a, b| a.parent() == b.parent());
            let folders = files.len().saturating_sub(MAX_NESTED);
            files.truncate(MAX_NESTED);
            (
                overview(&files),
                None,
                Unlisted {
                    folders,
                    unsearched: !complete,
                },
            )
        };
        let report = Report {
            project: &project,
            overview,
            connections,
            unlisted,
        };
        match (&places, self.json) {
            (_, true) => terminal::json(&json::report(&report, places.as_deref()))?,
            (Some(places), false) => find::write(&mut terminal::stdout(), &report, places)?,
            (None, false) => {
                table::write(&mut terminal::stdout(), &report)?;
                reasons::write(&mut terminal::stdout(), &report)?;
            }
        }
        Ok(if places.is_some_and(|places| places.is_empty()) {
            Outcome::Findings
        } else {
            Outcome::Success
        })
    }
}

struct Report<'a> {
    project: &'a Project,
    overview: Overview,
    /// The state of ordain's hooks in each column's agent.
    connections: Vec<HookStatus>,
    unlisted: Unlisted,
}

/// The nested files that a report leaves out.
#[derive(Clone, Copy, Default, serde::Serialize)]
struct Unlisted {
    /// Folders known to hold some.
    folders: usize,
    /// Whether there are folders that were not looked in.
    unsearched: bool,
}

impl Report<'_> {
    fn name(&self, file: &Path) -> String {
        self.project.name_of(file)
    }

    fn columns(&self) -> impl Iterator<Item = (&AgentColumn, &HookStatus)> {
        self.overview.columns.iter().zip(&self.connections)
    }

    fn reason(&self, agent: &dyn Agent, cell: &OverviewCell) -> String {
        let title = agent.identity().title;
        match &cell.cause {
            Some(cause) => cause.reason(
                if cell.by_ordain && cause.is_loss() {
                    "ordain"
                } else {
                    title
                },
                &|f| self.name(f),
            ),
            None if cell.by_ordain => "ordain delivers it".to_owned(),
            None => format!("{title} loads it"),
        }
    }

    fn remedy(
        &self,
        agent: &dyn Agent,
        connection: &HookStatus,
        cell: &OverviewCell,
    ) -> Option<String> {
        let connect = connection.remedy(agent).filter(|_| cell.ordain_would_help);
        let by_hand = cell
            .cause
            .as_ref()
            .and_then(|cause| cause.remedy(&|file| self.name(file)));
        connect
            .into_iter()
            .chain(by_hand)
            .reduce(|first, second| format!("{first}; or {second}"))
    }
}

/// About four bytes make a token in English prose.
fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(4)
}
