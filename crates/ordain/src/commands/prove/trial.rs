//! One agent's run, and what it shows.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use ordain_agents::Agent;
use ordain_agents::launch::{
    AgentRun, ModelRequest, RequestKind, RunEnd, ScriptStep, Transcript, {self},
};
use ordain_agents::loading::{FileKind, LoadContext, MissReason, Overview, OverviewRequest, Touch};
use ordain_connect::install;
use ordain_connect::prove::evidence::{
    Expectation, PresenceCheck, {self},
};
use ordain_instructions::Project;
use ordain_rules::PROBE;
use ordain_system::fs::Disk;
use ordain_system::text;
use serde::Serialize;

use super::progress::Progress;

/// What every agent is put through.
pub struct Trial<'a> {
    pub project: &'a Project,
    pub reads: &'a [PathBuf],
    pub trusted: bool,
    pub is_offline: bool,
    pub interrupted: &'a AtomicBool,
}

#[derive(Serialize)]
pub struct Proof {
    agent: &'static str,
    pub version: Option<String>,
    pub measured_version: String,
    #[serde(serialize_with = "by_code")]
    pub connection: install::HookStatus,
    /// The files that the model read.
    pub read: Vec<String>,
    pub files: Vec<Checked>,
    /// Whether ordain refused the probe; `None` if it is not connected, so that none was sent.
    pub refused_probe: Option<bool>,
}

#[derive(Serialize)]
pub struct Checked {
    #[serde(serialize_with = "ordain_system::paths::lossy")]
    pub file: PathBuf,
    #[serde(skip)]
    pub name: String,
    pub kind: FileKind,
    pub by_ordain: bool,
    /// Why the model is not expected to get all of it.
    #[serde(skip)]
    pub cause: Option<MissReason>,
    #[serde(flatten)]
    pub finding: PresenceCheck,
}

/// Why nothing was proved.
pub struct Failure {
    pub reason: String,
    /// The end of what the agent printed.
    pub output: Vec<String>,
}

impl Proof {
    pub fn surprises(&self) -> usize {
        self.files
            .iter()
            .filter(|file| file.finding.observed != file.finding.predicted)
            .count()
    }

    pub fn holds(&self) -> bool {
        self.surprises() == 0 && self.refused_probe != Some(false)
    }
}

impl Trial<'_> {
    pub fn run(&self, agent: &'static dyn Agent) -> Result<Proof, Failure> {
        let (env, cwd) = (self.project.env(), self.project.start());
        if !self.is_offline
            && let Some(file) = agent
                .launcher()
                .into_iter()
                .flat_map(|launcher| launcher.overriding_settings(env))
                .find(|file| file.exists())
        {
            let reason =
                "could send it to a real model, and this system cannot cut off the network";
            return Err(Failure {
                reason: format!("not started: {} {reason}", file.display()),
                output: Vec::new(),
            });
        }
        let connection = install::status(agent, &Disk, env, cwd);
        let read: Vec<_> = self
            .reads
            .iter()
            .map(|file| self.project.name_of(file))
            .collect();
        let mut steps: Vec<_> = self.reads.iter().map(ScriptStep::read).collect();
        let mut stages = vec!["starting it against a stand-in model".to_owned()];
        stages.extend(read.iter().map(|name| format!("reading {name}")));
        if connection.is_live() {
            steps.push(ScriptStep::shell(format!(
                "{PROBE}; printf '%s-%s' probe ran"
            )));
            stages.push("trying a call that ordain must refuse".to_owned());
        }
        stages.push("finishing".to_owned());

        let progress = Progress::new(agent.identity().title, stages);
        let observer = |requests: &[ModelRequest]| {
            progress.reach(
                requests
                    .iter()
                    .filter(|request| request.speaker == RequestKind::Main)
                    .count(),
            );
            !self.interrupted.load(Ordering::Relaxed)
        };
        let session = AgentRun {
            trusted: self.trusted,
            observer: &observer,
            ..AgentRun::new(agent, env, cwd)
        };
        let version = session.reported_version()?;
        let session = AgentRun {
            version: version.as_deref().and_then(ordain_agents::Version::parse),
            ..session
        };
        let transcript = session.run(steps)?;
        let last = transcript
            .of(RequestKind::Main)
            .next_back()
            .filter(|_| transcript.is_complete);
        let last = last.ok_or_else(|| Failure::of(&transcript))?;
        Ok(Proof {
            agent: agent.identity().id,
            version,
            measured_version: agent.releases().newest().to_string(),
            read,
            files: self.compare(agent, session.version, connection.is_live(), &last.text),
            refused_probe: connection.is_live().then(|| was_refused(&transcript)),
            connection,
        })
    }

    fn compare(
        &self,
        agent: &'static dyn Agent,
        version: Option<ordain_agents::Version>,
        is_connected: bool,
        request: &str,
    ) -> Vec<Checked> {
        let Self { project, reads, .. } = *self;
        let agents = [ordain_agents::AgentSetup {
            agent: agent,
            version,
            connected: is_connected,
        }];
        let Overview { rows, columns } = Overview::new(OverviewRequest {
            fs: &Disk,
            project,
            touched: reads,
            nested: &[],
            agents: &agents,
        });
        let touches: Vec<_> = reads.iter().map(Touch::read).collect();
        let situation = LoadContext {
            fs: &Disk,
            env: project.env(),
            start: project.start(),
            version,
            touches: &touches,
        };
        let own = situation.predict_instructions(agent).files;
        let expected: Vec<_> = (rows.iter().zip(&columns[0].cells))
            .map(|(row, cell)| {
                // An agent can load one file by several names.
                let times = own
                    .iter()
                    .filter(|seen| seen.real == row.real && seen.status.arrived())
                    .count();
                Expectation {
                    row,
                    cell,
                    times: times.max(1),
                }
            })
            .collect();
        let contents = reads
            .iter()
            .map(|file| text::decode(&std::fs::read(file).unwrap_or_default()).text);
        let findings =
            evidence::compare(&expected, request, &contents.collect::<Vec<_>>().join("\n"));
        let file = |(Expectation { row, cell, .. }, finding): (Expectation, _)| Checked {
            file: row.file.clone(),
            name: project.name_of(&row.file),
            kind: row.kind,
            by_ordain: cell.by_ordain,
            cause: cell.cause.clone(),
            finding,
        };
        expected.into_iter().zip(findings).map(file).collect()
    }
}

/// Whether the last call did not run, and the answer came from ordain rather than from the agent's own rules.
fn was_refused(transcript: &Transcript) -> bool {
    let mut turns = transcript
        .of(RequestKind::Main)
        .rev()
        .map(|request| request.text.as_str());
    let (after, before) = (
        turns.next().unwrap_or_default(),
        turns.next().unwrap_or_default(),
    );
    let mentions = |text: &str| text.matches("ordain").count() - text.matches(PROBE).count();
    !after.contains("probe-ran") && mentions(after) > mentions(before)
}

impl Failure {
    fn of(transcript: &Transcript) -> Self {
        const LINES: usize = 8;
        let when = match transcript.of(RequestKind::Main).count() {
            0 => "before it sent the stand-in model anything",
            _ => "before the end of the script",
        };
        let reason = match transcript.ending {
            RunEnd::Exited(status) => format!("it ended ({status}) {when}"),
            RunEnd::TimedOut | RunEnd::Cancelled => format!("it fell silent {when}"),
        };
        let output = anstream::adapter::strip_str(&transcript.output).to_string();
        let lines: Vec<_> = output
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        let last = lines[lines.len().saturating_sub(LINES)..].iter();
        Self {
            reason,
            output: last
                .map(|line| ordain_rules::secrets::mask(text::prefix(line, 500)).into_owned())
                .collect(),
        }
    }
}

impl From<launch::LaunchError> for Failure {
    fn from(error: launch::LaunchError) -> Self {
        let remedy = if matches!(error, launch::LaunchError::Untrusted(_)) {
            "; if you do trust it, pass --trust"
        } else {
            ""
        };
        Self {
            reason: format!("not started: {error}{remedy}"),
            output: Vec::new(),
        }
    }
}

fn by_code<S: serde::Serializer>(
    status: &install::HookStatus,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(status.code())
}
