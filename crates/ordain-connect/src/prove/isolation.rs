//! Keeps a real agent away from the network and from the project's files while it is tested.

use std::io;
use std::process::{Command, Stdio};

use ordain_agents::Agent;
use ordain_instructions::Project;
use ordain_system::fs::Disk;
use ordain_system::process::confinement;
pub use ordain_system::process::confinement::cut_off_network;
use ordain_system::{System, git};

/// What the programs that this process starts can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// Only loopback.
    CutOff,
    /// Everything, so only an agent's settings keep it offline.
    Reachable,
}

impl Network {
    /// Whether an agent's settings could still reach a real model. macOS shares its loopback with the whole machine,
    /// where a gateway may listen.
    pub(super) fn may_lead_to_a_model(self) -> bool {
        self == Self::Reachable || System::CURRENT == System::MacOs
    }
}

/// Cuts this process off from the network for good, if the system allows it. Call it before starting any thread.
///
/// A failed attempt cannot be undone. So `probe`, a command that only calls [`cut_off_network`], goes first.
pub fn isolate(probe: &mut Command) -> io::Result<Network> {
    if !probe.stderr(Stdio::null()).status()?.success() {
        return Ok(Network::Reachable);
    }
    cut_off_network()?;
    Ok(Network::CutOff)
}

/// Makes the project read-only for this process, where the agents can still run then. Call it after [`isolate`].
pub fn protect_project(project: &Project, agents: &[&dyn Agent]) {
    let env = project.env();
    let mut must_stay_writable = vec![std::env::temp_dir()];
    must_stay_writable.extend(env.state_dir());
    let mut exceptions = Vec::new();
    for agent in agents {
        must_stay_writable.extend(agent.home(env));
        if let Some(launcher) = agent.launcher() {
            exceptions.extend(launcher.own_folders(project.start()));
        }
    }
    let main_checkout = git::main_checkout(&Disk, project.root());
    for folder in main_checkout.as_deref().into_iter().chain([project.root()]) {
        if !must_stay_writable
            .iter()
            .any(|path| path.starts_with(folder))
        {
            // If this fails, what an agent is known to write is still put back.
            let _ = confinement::protect(folder, &exceptions);
        }
    }
}
