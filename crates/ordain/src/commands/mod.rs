//! The command line: one module for each command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use ordain_agents::Agent;
use ordain_instructions::Env;

/// Get AGENTS.md to every coding agent, prove that it arrived, and enforce the rules that must hold.
#[derive(Parser)]
#[command(name = "ordain", version, max_term_width = 100)]
pub struct Cli {
    /// Act as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {}

impl Cli {
    /// Runs the command. An error is bad usage or configuration, and ends in status 2.
    pub fn run(self) -> anyhow::Result<Outcome> {
        if let Some(folder) = &self.directory {
            std::env::set_current_dir(folder)
                .with_context(|| format!("-C needs a folder that can be entered: {}", folder.display()))?;
        }
        let cwd =
            std::env::current_dir().context("cannot find the current folder; change to one that exists")?;
        let here = Here { cwd, env: Env::current() };
        match self.command {
            None => Ok(Outcome::Success),
        }
    }
}

/// Where, and for whom, a command runs.
pub struct Here {
    /// The working folder, with links resolved.
    pub cwd: PathBuf,
    pub env: Env,
}

/// How a command that did its job came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Success,
    /// It found faults or refused something.
    Findings,
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(outcome as u8)
    }
}

/// The `--agent` option.
#[derive(clap::Args, Default)]
pub struct AgentChoice {
    /// Only this agent (repeat for several)
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', value_parser = agent_parser())]
    named: Vec<&'static dyn Agent>,
}

impl AgentChoice {
    /// The agents named; with none named, those that pass `by_default`.
    pub fn or(&self, by_default: impl Fn(&dyn Agent) -> bool) -> Vec<&'static dyn Agent> {
        let is_named =
            |agent: &dyn Agent| self.named.iter().any(|named| named.identity() == agent.identity());
        let wanted =
            |agent: &&dyn Agent| if self.named.is_empty() { by_default(*agent) } else { is_named(*agent) };
        ordain_agents::ALL.iter().copied().filter(wanted).collect()
    }
}

fn agent_parser() -> impl TypedValueParser<Value = &'static dyn Agent> {
    PossibleValuesParser::new(ordain_agents::ALL.iter().map(|agent| agent.identity().id))
        .try_map(|id| ordain_agents::by_id(&id).ok_or("no such agent"))
}
