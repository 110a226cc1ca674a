//! What `prove` and `install` both need in order to run real agents: no network, a clean end, and progress.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::ensure;
use ordain_connect::prove::{self, Network, ProveError};
use ordain_system::process::catch_interruptions;
use ordain_system::text;

use crate::terminal::{self, CLEAR_LINE, DIM, paint};

/// This process, once it is ready to run agents.
pub struct AgentRuns {
    pub network: Network,
    interrupted: Arc<AtomicBool>,
}

/// One line on standard error that a terminal shows changing, and that goes when this is dropped.
/// Elsewhere it is written once.
pub struct Progress<'a> {
    runs: &'a AgentRuns,
    title: &'a str,
    stages: Vec<String>,
    shown: Cell<usize>,
    is_terminal: bool,
}

impl AgentRuns {
    /// Cuts off the network for good. Call it before any thread is started.
    pub fn prepare() -> anyhow::Result<Self> {
        let network = prove::isolate(
            Command::new(std::env::current_exe()?).args(["prove", "--try-isolation"]),
        )?;
        if network == Network::Reachable {
            terminal::notice(
                "this system gives no network namespace, so only their settings keep the agents offline",
            );
        }
        // On a signal the agent is ended, and its temporary files are removed, before this process goes.
        let interrupted = catch_interruptions()?;
        Ok(Self {
            network,
            interrupted,
        })
    }

    /// Fails if the user has asked to stop.
    pub fn check_interruption(&self) -> anyhow::Result<()> {
        ensure!(!self.interrupted.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }

    /// Shows that the agent is starting. `steps` says what it does in each turn after that.
    pub fn progress<'a>(&'a self, title: &'a str, steps: Vec<String>) -> Progress<'a> {
        let mut stages = vec!["starting it against a scripted model".to_owned()];
        stages.extend(steps);
        stages.push("finishing".to_owned());
        let progress = Progress {
            runs: self,
            title,
            stages,
            shown: Cell::new(0),
            is_terminal: io::stderr().is_terminal(),
        };
        progress.draw(0);
        progress
    }
}

impl Progress<'_> {
    /// Shows the stage, and returns whether the agent is to go on.
    pub fn show_stage(&self, stage: usize) -> bool {
        if self.is_terminal && stage != self.shown.replace(stage) {
            self.draw(stage);
        }
        self.runs.check_interruption().is_ok()
    }

    /// With standard error closed there is nobody to tell, so errors are dropped.
    fn draw(&self, stage: usize) {
        let Some(doing) = self.stages.get(stage) else {
            return;
        };
        if self.is_terminal {
            let line = format!(
                "{} [{}/{}] {doing}",
                self.title,
                stage + 1,
                self.stages.len()
            );
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
            let _ = write!(
                anstream::stderr(),
                "{}",
                paint(DIM, text::prefix(&line, terminal::width() - 1))
            );
        } else {
            let _ = writeln!(io::stderr(), "{}: {doing}", self.title);
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}

/// The last lines that a failed agent printed, without its colours.
pub fn last_output(error: &ProveError) -> Vec<String> {
    let lines = error
        .last_output()
        .into_iter()
        .map(|line| anstream::adapter::strip_str(&line).to_string());
    lines.filter(|line| !line.trim().is_empty()).collect()
}

/// Quotes [`last_output`].
pub fn write_last_output(out: &mut impl Write, error: &ProveError) -> io::Result<()> {
    for line in last_output(error) {
        terminal::paragraph(out, "  | ", line)?;
    }
    Ok(())
}
