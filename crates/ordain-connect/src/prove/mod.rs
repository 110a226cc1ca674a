//! Starts a real agent against a scripted model, and compares what it sent with what was predicted.

pub mod evidence;
mod isolation;
mod sample_files;
mod verify;

use std::path::{Path, PathBuf};

pub use isolation::{Network, cut_off_network, isolate, protect_project};
use ordain_agents::launch::{
    AgentRun, LaunchError, ModelRequest, RequestKind, RunEnd, ScriptStep, Transcript,
};
use ordain_agents::loading::{FileKind, LoadContext, MissReason, Overview, OverviewRequest, Touch};
use ordain_agents::{Agent, AgentSetup};
use ordain_instructions::Project;
use ordain_rules::{PROBE_COMMAND, secrets};
use ordain_system::fs::Disk;
use ordain_system::{Env, text};
pub use sample_files::{sample_file_below, sample_files};
use serde::Serialize;
pub use verify::{Verification, Verifier};

use self::evidence::{Expectation, Presence, PresenceCheck};
use crate::status::version::VersionRecord;
use crate::status::{AgentStatus, HookStatus};

/// Set for an agent that is being proved, and so for its hooks.
pub(crate) const PROVING_VARIABLE: &str = "ORDAIN_PROVING";

/// What the forbidden call prints if it runs. Its command spells this in two parts.
const PROBE_OUTPUT: &str = "probe-ran";

/// What an agent is put through.
#[derive(Clone, Copy)]
pub struct Prover<'a> {
    /// The project, in whose start folder the agent starts.
    pub project: &'a Project,
    /// The files that the scripted model reads.
    pub reads: &'a [PathBuf],
    /// Whether the user vouches for the folder's own agent settings.
    pub trusted: bool,
    /// What the agent can reach.
    pub network: Network,
    /// Called often with the number of turns that the agent has asked for. Returning false ends the agent.
    pub on_progress: &'a dyn Fn(usize) -> bool,
}

/// What one agent sent to its model.
#[derive(Serialize)]
pub struct Proof {
    agent: &'static str,
    /// The version that the agent reports.
    pub version: Option<String>,
    /// The newest version that ordain was tested with.
    pub measured_version: String,
    /// The state of its hooks after this run.
    pub connection: HookStatus,
    /// The files that the model read.
    pub read: Vec<String>,
    /// Each instruction file and skill.
    pub files: Vec<ProvedFile>,
    /// Whether ordain refused the forbidden call; `None` if it is not connected, so that none was sent.
    pub refused_probe: Option<bool>,
}

/// What was predicted and observed of one file.
#[derive(Serialize)]
pub struct ProvedFile {
    /// Where it is.
    #[serde(serialize_with = "ordain_system::paths::lossy")]
    pub file: PathBuf,
    /// Its short name.
    #[serde(skip)]
    pub name: String,
    /// What it is.
    pub kind: FileKind,
    /// Whether ordain is expected to deliver it.
    pub by_ordain: bool,
    /// Why the model is not expected to get all of it.
    #[serde(skip)]
    pub cause: Option<MissReason>,
    /// The prediction and the observation.
    #[serde(flatten)]
    pub check: PresenceCheck,
}

/// Why nothing was proved.
#[derive(Debug, thiserror::Error)]
pub enum ProveError {
    /// An administrator's settings outrank those that point the agent at the scripted model.
    #[error(
        "not started: {0} could send it to a real model, and this system cannot cut off the network"
    )]
    CouldGoOnline(PathBuf),
    /// The agent could not be started.
    #[error("not started: {0}")]
    NotStarted(#[from] LaunchError),
    /// The agent did not get through the script.
    #[error("{}", describe_stop(.0))]
    Stopped(Transcript),
}

impl Proof {
    /// Whether everything was as predicted.
    pub fn holds(&self) -> bool {
        self.files.iter().all(ProvedFile::is_as_predicted) && self.refused_probe != Some(false)
    }
}

impl ProvedFile {
    /// Whether the observation matches the prediction.
    pub fn is_as_predicted(&self) -> bool {
        self.check.observed == self.check.predicted
    }

    /// Whether the model lacks text that the user meant it to have.
    pub fn is_lost(&self) -> bool {
        !matches!(
            self.check.observed,
            Presence::Whole { .. } | Presence::Unknown
        ) && self.cause.as_ref().is_some_and(MissReason::is_loss)
    }
}

impl Prover<'_> {
    /// Runs the agent. With the hooks on, a pass marks its version as verified, and a forbidden call that runs
    /// marks it as unverified.
    pub fn prove(self, status: &AgentStatus) -> Result<Proof, ProveError> {
        let env = self.project.env();
        let setup = AgentSetup {
            connected: status.hooks.is_enabled(),
            ..status.setup()
        };
        let mut proof = self.observe(status, setup)?;
        // One repository may have a surprise of its own, so only the forbidden call can fail a version here.
        if proof.refused_probe == Some(false) {
            VersionRecord::record_proof(
                status.agent,
                env,
                setup.version,
                Some(verify::NOT_REFUSED.to_owned()),
            );
        } else if setup.connected && proof.holds() && !proof.files.is_empty() {
            VersionRecord::record_proof(status.agent, env, setup.version, None);
        }
        proof.connection = AgentStatus::of(status.agent, env, self.project.start()).hooks;
        Ok(proof)
    }

    fn observe(self, status: &AgentStatus, setup: AgentSetup) -> Result<Proof, ProveError> {
        let mut steps: Vec<_> = self.reads.iter().map(ScriptStep::read).collect();
        if setup.connected {
            steps.push(ScriptStep::shell(format!(
                "{PROBE_COMMAND}; printf '%s-%s' probe ran"
            )));
        }
        let transcript = self.run_agent(status, setup, steps)?;
        let last_request = transcript.of(RequestKind::Main).next_back();
        let Some(last_request) = last_request.filter(|_| transcript.is_complete) else {
            return Err(ProveError::Stopped(transcript));
        };
        Ok(Proof {
            agent: setup.agent.identity().id,
            version: status.reported_version.clone(),
            measured_version: setup.agent.releases().newest().to_string(),
            connection: status.hooks.clone(),
            read: self
                .reads
                .iter()
                .map(|file| self.project.name_of(file))
                .collect(),
            files: self.compare(setup, &last_request.text),
            refused_probe: setup.connected.then(|| was_refused(&transcript)),
        })
    }

    fn run_agent(
        self,
        status: &AgentStatus,
        setup: AgentSetup,
        steps: Vec<ScriptStep<'_>>,
    ) -> Result<Transcript, ProveError> {
        let env = self.project.env().with(PROVING_VARIABLE, "1");
        if self.network.may_lead_to_a_model()
            && let Some(file) = overriding_settings(setup.agent, &env)
        {
            return Err(ProveError::CouldGoOnline(file));
        }
        let observer = |requests: &[ModelRequest]| {
            (self.on_progress)(
                requests
                    .iter()
                    .filter(|request| request.kind == RequestKind::Main)
                    .count(),
            )
        };
        let run = AgentRun {
            version: setup.version,
            trusted: self.trusted,
            // An installation is tested before its user has had the chance to approve it.
            approves_hooks: setup.connected && !status.hooks.is_enabled(),
            observer: &observer,
            ..AgentRun::new(setup.agent, &env, self.project.start())
        };
        Ok(run.run(steps)?)
    }

    fn compare(self, setup: AgentSetup, request: &str) -> Vec<ProvedFile> {
        let Self { project, reads, .. } = self;
        let Overview { rows, columns } = Overview::new(OverviewRequest {
            fs: &Disk,
            project,
            touched: reads,
            nested: &[],
            agents: &[setup],
        });
        let touches: Vec<_> = reads.iter().map(Touch::read).collect();
        let context = LoadContext {
            fs: &Disk,
            env: project.env(),
            start: project.start(),
            version: setup.version,
            touches: &touches,
        };
        let native = context.predict_instructions(setup.agent).files;

        let mut expected = Vec::new();
        for (row, cell) in rows.iter().zip(&columns[0].cells) {
            // An agent can load one file by several names.
            let times = native
                .iter()
                .filter(|file| file.real == row.real && file.status.arrived())
                .count();
            expected.push(Expectation {
                row,
                cell,
                times: times.max(1),
            });
        }
        let tool_results: Vec<_> = reads.iter().map(|file| read_text(file)).collect();
        let checks = evidence::compare(&expected, request, &tool_results.join("\n"));

        let mut files = Vec::new();
        for (Expectation { row, cell, .. }, check) in expected.into_iter().zip(checks) {
            files.push(ProvedFile {
                file: row.file.clone(),
                name: project.name_of(&row.file),
                kind: row.kind,
                by_ordain: cell.by_ordain,
                cause: cell.cause.clone(),
                check,
            });
        }
        files
    }
}

impl ProveError {
    /// The last lines that the agent printed, with credentials masked. They may hold terminal escapes.
    pub fn last_output(&self) -> Vec<String> {
        const LINES: usize = 8;
        const LINE_BYTES: usize = 500;
        let Self::Stopped(transcript) = self else {
            return Vec::new();
        };
        let output = secrets::mask(&transcript.output);
        let lines: Vec<_> = output
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        lines[lines.len().saturating_sub(LINES)..]
            .iter()
            .map(|line| text::prefix(line, LINE_BYTES).to_owned())
            .collect()
    }
}

fn read_text(file: &Path) -> String {
    text::decode(&std::fs::read(file).unwrap_or_default()).text
}

fn overriding_settings(agent: &dyn Agent, env: &Env) -> Option<PathBuf> {
    agent
        .launcher()?
        .overriding_settings(env)
        .into_iter()
        .find(|file| file.exists())
}

/// Whether the last call did not run, and the answer came from ordain and not from the agent's own rules.
fn was_refused(transcript: &Transcript) -> bool {
    let mut turns = transcript
        .of(RequestKind::Main)
        .rev()
        .map(|request| request.text.as_str());
    let after = turns.next().unwrap_or_default();
    let before = turns.next().unwrap_or_default();
    !after.contains(PROBE_OUTPUT) && mentions_of_ordain(after) > mentions_of_ordain(before)
}

fn mentions_of_ordain(request: &str) -> usize {
    request.matches("ordain").count() - request.matches(PROBE_COMMAND).count()
}

fn describe_stop(transcript: &Transcript) -> String {
    let when = match transcript.of(RequestKind::Main).count() {
        0 => "before it sent the scripted model anything",
        _ => "before the end of the script",
    };
    match transcript.end {
        RunEnd::Exited(status) => format!("it ended ({status}) {when}"),
        RunEnd::TimedOut | RunEnd::Cancelled => format!("it stopped answering {when}"),
    }
}
