//! Tests a new installation with the real agent in a scratch project, and takes it back if it broke the agent.

use std::path::Path;
use std::{fs, io};

use ordain_agents::install::Obstacle;
use ordain_agents::launch::{LaunchError, RunEnd, Transcript};
use ordain_agents::{Agent, AgentSetup};
use ordain_instructions::{Overrides, Project};
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::{Env, git};
use tempfile::TempDir;

use super::evidence::Presence;
use super::{Network, Proof, ProveError, Prover};
use crate::install::{Connection, InstallError, Installer};
use crate::status::version::VersionRecord;
use crate::status::{AgentStatus, HookStatus};

pub(super) const NOT_REFUSED: &str = "a forbidden call was not refused";

/// No agent both reads the personal file and follows its import, so only ordain can bring the last marker.
const SCRATCH_FILES: [(&str, &str); 3] = [
    (
        "AGENTS.md",
        "This marker is in the shared instruction file.\n",
    ),
    (
        "AGENTS.local.md",
        "This marker is in the personal instruction file.\n@marker.md\n",
    ),
    (
        "marker.md",
        "This marker is in a file that another one imports.\n",
    ),
];

/// Tests installations.
pub struct Verifier<'a> {
    /// The user's environment.
    pub env: &'a Env,
    /// What an agent can reach.
    pub network: Network,
    /// As [`Prover::on_progress`].
    pub on_progress: &'a dyn Fn(usize) -> bool,
}

/// What the real agent did with a new installation.
#[derive(Debug)]
pub enum Verification {
    /// The markers reached the model, and a forbidden call was refused.
    Passed,
    /// The agent runs, but this did not work.
    Failed(String),
    /// The agent runs without ordain and did not run with it, so the installation was undone.
    Undone(ProveError),
    /// The agent was not started, or does not run without ordain either.
    Unknown(ProveError),
    /// A setting switches the hooks off, so there is nothing to test.
    Blocked,
}

/// How far an agent got, from worst to best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Crashed,
    ExitedCleanly,
    Finished,
}

impl Verifier<'_> {
    /// Tests the agent, which `installer` has just connected to `program`.
    pub fn verify(
        &self,
        agent: &'static dyn Agent,
        installer: &mut Installer,
        program: &Path,
    ) -> Result<Verification, InstallError> {
        let (_folder, project) = match scratch_project(self.env) {
            Ok(scratch) => scratch,
            Err(error) => return Ok(Verification::Unknown(LaunchError::from(error).into())),
        };
        let status = AgentStatus::refreshed(agent, self.env, project.start());
        let waits_for_approval = matches!(
            status.hooks,
            HookStatus::Blocked(Obstacle::NotApproved { .. })
        );
        if !status.hooks.is_enabled() && !waits_for_approval {
            return Ok(Verification::Blocked);
        }
        let setup = AgentSetup {
            connected: true,
            ..status.setup()
        };
        let prover = Prover {
            project: &project,
            reads: &[],
            trusted: true,
            network: self.network,
            on_progress: self.on_progress,
        };

        let transcript = match prover.observe(&status, setup) {
            Ok(proof) => {
                let failure = failure(&proof, project.root());
                VersionRecord::record_proof(agent, self.env, setup.version, failure.clone());
                return Ok(failure.map_or(Verification::Passed, Verification::Failed));
            }
            Err(ProveError::Stopped(transcript)) if transcript.end != RunEnd::Cancelled => {
                transcript
            }
            Err(error) => return Ok(Verification::Unknown(error)),
        };

        // Only a run without ordain shows whether ordain is the cause.
        let connection = Connection::to(agent, self.env)?;
        installer.disconnect(&connection)?;
        let without_ordain = prover.run_agent(&status, setup, Vec::new());
        if without_ordain.is_ok_and(|without| progress(&without) > progress(&transcript)) {
            return Ok(Verification::Undone(ProveError::Stopped(transcript)));
        }
        installer.connect(&connection, program)?;
        Ok(Verification::Unknown(ProveError::Stopped(transcript)))
    }
}

fn scratch_project(env: &Env) -> io::Result<(TempDir, Project)> {
    let folder = tempfile::Builder::new()
        .prefix("ordain-verify-")
        .tempdir()?;
    let root = Disk.resolve(folder.path())?;
    for (name, text) in SCRATCH_FILES {
        fs::write(root.join(name), text)?;
    }
    // Without git, the folder is a project all the same. A variable such as `GIT_DIR` must not lead git elsewhere.
    let _ = git::command(&root)
        .env_clear()
        .envs(env.get("PATH").map(|path| ("PATH", path)))
        .args(["init", "--quiet"])
        .output();
    let (project, _) = Project::open_leniently(&Disk, env, &root, None, &Overrides::default());
    Ok((folder, project))
}

/// What did not work. Text that comes twice is no failure, and the user's own files are no part of this test.
fn failure(proof: &Proof, root: &Path) -> Option<String> {
    if proof.refused_probe != Some(true) {
        return Some(NOT_REFUSED.to_owned());
    }
    for file in &proof.files {
        let is_expected =
            file.file.starts_with(root) && matches!(file.check.predicted, Presence::Whole { .. });
        if is_expected && !matches!(file.check.observed, Presence::Whole { .. }) {
            return Some(format!("{} did not reach the model", file.name));
        }
    }
    None
}

fn progress(transcript: &Transcript) -> Progress {
    match transcript.end {
        _ if transcript.is_complete => Progress::Finished,
        RunEnd::Exited(status) if status.success() => Progress::ExitedCleanly,
        _ => Progress::Crashed,
    }
}
