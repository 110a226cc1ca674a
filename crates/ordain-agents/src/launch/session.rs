//! Runs an agent's process beside the stand-in model until it ends.

use std::ffi::{OsStr, OsString};
use std::fs::{
    File, {self},
};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use ordain_system::Env;
use ordain_system::process::programs_on_path;
use rustix::process::{Pid, Signal, kill_process_group};
use tiny_http::Server;

use super::litter::RestoreGuard;
use super::model::{PROMPT, ScriptedModel};
use super::{
    History, Invocation, LaunchContext, LaunchError, ModelRequest, RequestKind, ScriptStep,
};
use crate::Agent;

/// How often the process is looked at while no request comes.
const TICK: Duration = Duration::from_millis(20);

/// One run of an agent. Start from [`AgentRun::new`] and change what differs.
pub struct AgentRun<'a> {
    /// The agent.
    pub agent: &'a dyn Agent,
    /// Its version. Without one, it is started as the newest tested release is.
    pub version: Option<crate::Version>,
    /// The user's environment, whose `PATH` finds the agent. Keys and tokens in it are not passed on.
    pub env: &'a Env,
    /// The folder that it starts in.
    pub cwd: &'a Path,
    /// What becomes of the conversation.
    pub history: History,
    /// Whether the user vouches for the folder's own agent settings.
    pub trusted: bool,
    /// A command that the agent's command is appended to, such as `ordain run --`.
    pub wrapper: Vec<OsString>,
    /// How long the agent may go without a request before it is killed.
    pub patience: Duration,
    /// Called every few milliseconds with the requests so far. Returning false kills the agent.
    pub observer: &'a dyn Fn(&[ModelRequest]) -> bool,
}

/// What came of a run.
#[derive(Debug)]
pub struct Transcript {
    /// Every request that reached the model, in order.
    pub requests: Vec<ModelRequest>,
    /// Whether the agent came back with the result of the script's last step.
    pub is_complete: bool,
    /// How its process ended.
    pub ending: RunEnd,
    /// What it printed, on both streams.
    pub output: String,
}

/// How an agent's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEnd {
    /// By itself.
    Exited(ExitStatus),
    /// It outlasted [`AgentRun::patience`].
    TimedOut,
    /// [`AgentRun::observer`] called it off.
    Cancelled,
}

impl<'a> AgentRun<'a> {
    /// A run that leaves no history.
    pub fn new(agent: &'a dyn Agent, env: &'a Env, cwd: &'a Path) -> Self {
        Self {
            agent,
            version: None,
            env,
            cwd,
            history: History::Discard,
            trusted: false,
            wrapper: Vec::new(),
            patience: Duration::from_secs(90),
            observer: &|_| true,
        }
    }

    /// The version that the agent reports; `None` if it names none.
    pub fn reported_version(&self) -> Result<Option<String>, LaunchError> {
        let output = self.command(&self.program()?).arg("--version").output()?;
        let is_version = |word: &&str| crate::Version::parse(word).is_some();
        Ok(String::from_utf8_lossy(&output.stdout)
            .split_whitespace()
            .find(is_version)
            .map(str::to_owned))
    }

    /// Starts the agent with one prompt, answers it with `steps`, and waits for it to end.
    pub fn run<'s>(&'s self, steps: Vec<ScriptStep<'s>>) -> Result<Transcript, LaunchError> {
        let launcher = self
            .agent
            .launcher()
            .ok_or(LaunchError::Unsupported("be started"))?;
        let program = self.program()?;
        let private = fs::Permissions::from_mode(0o700);
        let scratch = tempfile::Builder::new()
            .prefix("ordain-")
            .permissions(private)
            .tempdir()?;
        let server = Server::http("127.0.0.1:0").map_err(io::Error::other)?;
        let stage = LaunchContext {
            env: self.env,
            version: self.version,
            home: self.agent.home(self.env).ok_or(LaunchError::NoHome)?,
            cwd: self.cwd,
            scratch: scratch.path(),
            url: format!("http://{}", server.server_addr()),
            prompt: PROMPT,
            history: self.history,
            trusted: self.trusted,
        };
        let Invocation {
            args,
            env,
            litter,
            needs_trust,
        } = launcher.invocation(&stage)?;
        let _litter = RestoreGuard::watch(litter);
        let log = scratch.path().join("output");
        let output = File::create(&log)?;
        let mut command = self.command(&program);
        // Whatever it sends to another host comes to the stand-in, which refuses it.
        let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
            .map(|name| (name, &stage.url));
        command
            .envs(proxies)
            .envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost")));
        if self.history == History::Discard {
            command.env("TMPDIR", scratch.path());
        }
        command
            .args(args)
            .envs(env)
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0);

        let run = scratch
            .path()
            .to_string_lossy()
            .rsplit('-')
            .next()
            .unwrap_or_default()
            .to_owned();
        let mut model = ScriptedModel::new(launcher, self.version, steps, run);
        let ending = self.attend(&mut Group(command.spawn()?), &server, &mut model)?;
        if let (RunEnd::Exited(status), Some((code, file))) = (ending, needs_trust)
            && status.code() == Some(code)
        {
            return Err(LaunchError::Untrusted(file));
        }
        let output = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        Ok(Transcript {
            is_complete: model.is_finished,
            requests: model.requests,
            ending,
            output,
        })
    }

    fn attend(
        &self,
        Group(child): &mut Group,
        server: &Server,
        model: &mut ScriptedModel,
    ) -> io::Result<RunEnd> {
        let mut last_heard = Instant::now();
        loop {
            if let Some(request) = server.recv_timeout(TICK)? {
                let heard = model.requests.len();
                model.serve(request);
                if model.requests.len() > heard {
                    last_heard = Instant::now();
                }
            }
            if !(self.observer)(&model.requests) {
                return Ok(RunEnd::Cancelled);
            } else if let Some(status) = child.try_wait()? {
                return Ok(RunEnd::Exited(status));
            } else if last_heard.elapsed() > self.patience {
                return Ok(RunEnd::TimedOut);
            }
        }
    }

    fn program(&self) -> Result<PathBuf, LaunchError> {
        let name = self.agent.identity().id;
        programs_on_path(self.env, name)
            .next()
            .ok_or(LaunchError::NotFound(name))
    }

    fn command(&self, program: &Path) -> Command {
        let mut words = self
            .wrapper
            .iter()
            .map(OsString::as_os_str)
            .chain([program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command
            .args(words)
            .current_dir(self.cwd)
            .stdin(Stdio::null());
        command
            .env_clear()
            .envs(self.env.iter().filter(|(name, _)| !is_withheld(name)))
            .env("PWD", self.cwd);
        command
    }
}

/// Credentials, and routes to the network.
fn is_withheld(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy().to_ascii_uppercase();
    name.split('_')
        .any(|word| ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIALS", "PROXY"].contains(&word))
}

/// An agent and whatever it started, all of which end when this is dropped.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // Both fail only if nothing is left to end.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

impl Transcript {
    /// The requests of one speaker, in order.
    pub fn of(&self, speaker: RequestKind) -> impl DoubleEndedIterator<Item = &ModelRequest> {
        self.requests
            .iter()
            .filter(move |request| request.speaker == speaker)
    }
}
