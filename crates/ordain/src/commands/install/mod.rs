//! `ordain install` and `ordain uninstall`.

pub(super) mod git;
mod report;
mod self_test;

use anyhow::{Context, bail};
use ordain_agents::Agent;
use ordain_agents::install::InstallPaths;
use ordain_connect::install::{
    Connection, Installer, {self},
};
use ordain_system::fs::Disk;

use self::report::Report;
use super::{AgentChoice, Here, Outcome};
use crate::terminal::{
    BAD, GOOD, WARN, {self},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ordain install                  Connect every agent found on this machine
  ordain install --dry-run        Show the changes without making them
  ordain install --agent codex    Connect one agent, found or not
  ordain install --git            Add git hooks to this repository")]
pub struct Install {
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ordain uninstall                  Disconnect every agent
  ordain uninstall --agent gemini   Disconnect one
  ordain uninstall --git            Remove this repository's git hooks")]
pub struct Uninstall {
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    #[command(flatten)]
    agents: AgentChoice,
    /// This repository's git hooks, and no agent unless one is named
    #[arg(long)]
    git: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
}

impl Install {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let Options {
            agents,
            git,
            dry_run,
        } = self.options;
        let can_connect = |agent: &dyn Agent| {
            Connection::to(agent, &here.env).is_ok_and(|to| !to.pieces.is_empty())
        };
        let mut installer = Installer::open(&here.env, dry_run)?;
        let agents =
            agents.or(|agent| !git && install::is_present(agent, &here.env) && can_connect(agent));
        if agents.is_empty() && !git {
            bail!(
                "found no coding agent on PATH or in your home folder; name one, as in `--agent claude`"
            );
        }
        let program = std::env::current_exe()
            .context("cannot find ordain's own program; start it by its path")?;
        let mut report = Report::new(here, dry_run);
        let mut outcome = Outcome::Success;
        if git {
            git::install(here, &mut installer, &program, &mut report)?;
        }
        for_each(&agents, &mut report, |agent, report| {
            if !can_connect(agent) {
                bail!("this version of ordain cannot connect to it");
            }
            let changes = installer.connect(&Connection::to(agent, &here.env)?, &program)?;
            report.section(agent.identity().title, &changes, "already installed")?;
            if !dry_run && !check(agent, here, report)? {
                outcome = Outcome::Findings;
            }
            Ok(())
        })?;
        report.finish(if agents.is_empty() { "Next, `ordain rules` shows which rules the hooks enforce." } else { "Next, `ordain prove` starts each agent against a stand-in model and shows what arrives." })?;
        Ok(outcome)
    }
}

/// Tries a new connection, and names what is left for the user to do. False if it does not work.
fn check(agent: &dyn Agent, here: &Here, report: &mut Report) -> anyhow::Result<bool> {
    let tested = self_test::run(
        &agent
            .installation()
            .context("no hooks")?
            .self_test(&InstallPaths::of(agent, &here.env).context("no home")?),
        &here.env,
    );
    match &tested {
        Ok(()) => report.line(
            GOOD,
            "tested",
            "ordain answers when called as the agent will call it",
        )?,
        Err(fault) => report.line(BAD, "failed", format_args!("the self-test: {fault:#}"))?,
    }
    let status = install::status(agent, &Disk, &here.env, &here.cwd);
    if let Some(remedy) = status.remedy(agent) {
        report.line(WARN, "to do", format_args!("{remedy} ({status})"))?;
    }
    Ok(tested.is_ok())
}

impl Uninstall {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let Options {
            agents,
            git,
            dry_run,
        } = self.options;
        let mut installer = Installer::open(&here.env, dry_run)?;
        let mut report = Report::new(here, dry_run);
        let is_known = |agent: &dyn Agent| {
            Connection::to(agent, &here.env).is_ok_and(|to| installer.knows(&to))
        };
        let agents = agents.or(|agent| !git && is_known(agent));
        if git {
            git::uninstall(here, &mut installer, &mut report)?;
        } else if agents.is_empty() {
            terminal::notice("ordain is not installed for any agent");
        }
        for_each(&agents, &mut report, |agent, report| {
            let step = agent
                .installation()
                .context("no hooks")?
                .step_after_removal(
                    &Disk,
                    &InstallPaths::of(agent, &here.env).context("no home")?,
                );
            let changes = installer.disconnect(&Connection::to(agent, &here.env)?)?;
            report.section(agent.identity().title, &changes, "not installed")?;
            Ok(step.map_or(Ok(()), |step| report.line(WARN, "to do", step))?)
        })?;
        report.finish("")?;
        Ok(Outcome::Success)
    }
}

/// One agent's faulty settings do not hold up the others.
fn for_each(
    agents: &[&dyn Agent],
    report: &mut Report,
    mut job: impl FnMut(&dyn Agent, &mut Report) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut failure = None;
    for &agent in agents {
        if let Err(error) = job(agent, report).context(agent.identity().title) {
            failure
                .replace(error)
                .inspect(|earlier| terminal::error(format_args!("{earlier:#}")));
        }
    }
    failure.map_or(Ok(()), Err)
}
