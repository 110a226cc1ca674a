//! `ordain prove`: start the real agents against a stand-in model, and report what they sent.

mod progress;
mod reads;
mod report;
mod trial;

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{anyhow, bail};
use ordain_agents::Agent;
use ordain_instructions::Project;
use ordain_system::fs::Disk;
use ordain_system::git;
use ordain_system::process::{confinement, programs_on_path};
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use self::trial::Trial;
use super::{AgentChoice, Here, Outcome, Touches};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Each agent runs with your settings, but with a dummy key and a scripted model on this machine, so it costs
no tokens. The status is 1 if an agent sent something other than predicted, or let the test call through.

Examples:
  ordain prove                          Every agent on PATH, started in this folder
  ordain prove --agent codex -C api     Codex alone, started in api/
  ordain prove --touch db/schema.sql    What arrives once an agent has read that file")]
pub struct Args {
    #[command(flatten)]
    agents: AgentChoice,
    #[command(flatten)]
    touches: Touches,
    /// Trust this folder for this run, so that its own agent settings may run commands
    #[arg(long)]
    trust: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Only find out whether the network can be cut off
    #[arg(long, hide = true)]
    rehearse: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        if self.rehearse {
            confinement::cut_off_network()?;
            return Ok(Outcome::Success);
        }
        let agents = self.agents.or(|agent| {
            programs_on_path(&here.env, agent.identity().id)
                .next()
                .is_some()
        });
        if agents.is_empty() {
            bail!("found no coding agent on PATH; install one, or add its folder to PATH");
        }
        let project = here.project()?;
        let reads = reads::choose(&project, self.touches.files(here))?;
        let is_offline = confine(&project, &agents)?;
        // On a signal the agent is ended, and its temporary files are removed, before this process goes.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        let trial = Trial {
            project: &project,
            reads: &reads,
            trusted: self.trust,
            is_offline,
            interrupted: &interrupted,
        };

        let mut out = terminal::stdout();
        let (mut results, mut failed, mut outcome) = (Vec::new(), Vec::new(), Outcome::Success);
        for agent in agents {
            let result = trial.run(agent);
            if interrupted.load(Ordering::Relaxed) {
                bail!("interrupted");
            }
            match &result {
                Ok(proof) if proof.holds() => {}
                Ok(_) => outcome = Outcome::Findings,
                Err(_) => failed.push(agent.identity().title),
            }
            match result {
                Ok(proof) if self.json => results.push(json!(proof)),
                Ok(proof) => report::write(&mut out, agent, &proof)?,
                Err(failure) if self.json => {
                    results.push(json!({ "agent": agent.identity().id, "error": failure.reason, "output": failure.output }));
                }
                Err(failure) => report::write_failure(&mut out, agent, &failure)?,
            }
            out.flush()?;
        }
        if self.json {
            terminal::json(&json!({ "offline": is_offline, "agents": results }))?;
        }
        if failed.is_empty() {
            Ok(outcome)
        } else {
            Err(anyhow!("nothing was proved for {}", failed.join(", ")))
        }
    }
}

/// Cuts off the network and makes the project read-only, as far as the system allows. True if the network is gone.
fn confine(project: &Project, agents: &[&dyn Agent]) -> anyhow::Result<bool> {
    let mut rehearsal = Command::new(std::env::current_exe()?);
    if !rehearsal
        .args(["prove", "--rehearse"])
        .stderr(Stdio::null())
        .status()?
        .success()
    {
        terminal::notice(
            "this system gives no network namespace, so only their settings keep the agents offline",
        );
        return Ok(false);
    }
    confinement::cut_off_network()?;
    // Agents must be able to write their own files, wherever those are.
    let env = project.env();
    let homes = agents.iter().filter_map(|agent| agent.home(env));
    let own: Vec<_> = homes
        .chain(env.state_dir())
        .chain([std::env::temp_dir()])
        .collect();
    let except: Vec<_> = agents
        .iter()
        .filter_map(|agent| agent.launcher())
        .flat_map(|launcher| launcher.own_folders(project.start()))
        .collect();
    for folder in git::main_checkout(&Disk, project.root())
        .into_iter()
        .chain([project.root().to_owned()])
    {
        if !own.iter().any(|path| path.starts_with(&folder)) {
            // Without this, what an agent is known to write is still put back.
            let _ = confinement::protect(&folder, &except);
        }
    }
    Ok(true)
}
