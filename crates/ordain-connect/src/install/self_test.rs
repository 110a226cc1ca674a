//! Runs a hook as the agent would, without starting the agent.

use std::io::{self, Seek, Write};
use std::process::{Command, Output};

use ordain_agents::Agent;
use ordain_agents::install::{InstallPaths, SelfTest};
use ordain_rules::secrets;
use ordain_system::{Env, text};

/// How much of a program's output is quoted.
const QUOTED_BYTES: usize = 200;

/// What went wrong in a self-test.
#[derive(Debug, thiserror::Error)]
pub enum SelfTestError {
    /// The hook could not be started.
    #[error("the hook cannot be run: {0}")]
    Io(#[from] io::Error),
    /// It did not give the expected answer. Holds the start of what it printed.
    #[error("the hook gave an unexpected answer: `{0}`")]
    WrongAnswer(String),
    /// The shell printed this before the answer.
    #[error(
        "the shell prints `{0}` when it starts, so the agent cannot read the hooks' answers: refusals still hold, but instructions are lost"
    )]
    ShellOutput(String),
}

impl SelfTestError {
    /// What the user can do about it.
    pub fn remedy(&self, agent: &dyn Agent) -> String {
        match self {
            Self::ShellOutput(_) => "make your shell's start-up files, and any file that BASH_ENV names, print only in an interactive shell".to_owned(),
            Self::Io(_) | Self::WrongAnswer(_) => format!("run `ordain install --agent {}`", agent.identity().id),
        }
    }
}

/// Tests the installed hook of `agent`.
pub fn run(agent: &dyn Agent, env: &Env) -> Result<(), SelfTestError> {
    let (Some(installation), Some(paths)) = (agent.installation(), InstallPaths::of(agent, env))
    else {
        return Ok(());
    };
    let test = installation.self_test(&paths);
    let output = run_command(&test, env)?;
    let answer = String::from_utf8_lossy(&output.stdout);
    if !answer.contains(test.answer) {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(SelfTestError::WrongAnswer(quote(&format!(
            "{answer} {errors}"
        ))));
    }
    // The answer is one line of JSON.
    if serde_json::from_str::<serde_json::Value>(&answer).is_err() {
        return Err(SelfTestError::ShellOutput(quote(
            answer.split("{\"").next().unwrap_or_default(),
        )));
    }
    Ok(())
}

/// The test gets a state folder of its own, so it does not count as an event of the agent.
fn run_command(test: &SelfTest, env: &Env) -> io::Result<Output> {
    let state = tempfile::tempdir()?;
    let mut input = tempfile::tempfile_in(&state)?;
    writeln!(input, "{}", test.input)?;
    input.rewind()?;
    let (program, arguments) = test
        .command
        .split_first()
        .ok_or(io::ErrorKind::InvalidInput)?;
    Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(env.iter())
        .env("XDG_STATE_HOME", state.path())
        .stdin(input)
        .output()
}

fn quote(output: &str) -> String {
    text::prefix(secrets::mask(output).trim(), QUOTED_BYTES).to_owned()
}
