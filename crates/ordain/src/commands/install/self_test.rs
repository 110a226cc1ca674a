//! Runs a hook as it was written, before any agent depends on it.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, ensure};
use ordain_agents::install::SelfTest;
use ordain_system::Env;

/// The test gets a state folder of its own, so it leaves no session behind.
pub fn run(test: &SelfTest, env: &Env) -> anyhow::Result<()> {
    let state = tempfile::tempdir()
        .context("cannot make a temporary folder; set TMPDIR to a writable one")?;
    let mut input = tempfile::tempfile_in(&state)?;
    writeln!(input, "{}", test.input)?;
    input.rewind()?;
    let (program, arguments) = test.command.split_first().context("it names no program")?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env_clear()
        .envs(env.iter())
        .env("XDG_STATE_HOME", state.path())
        .stdin(input);
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let (answer, complaint) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    ensure!(
        output.status.success(),
        "the hook ended with {}: {}",
        output.status,
        complaint.trim()
    );
    ensure!(
        answer.contains(test.answer),
        "the hook gave an unexpected answer: `{}`",
        answer.trim()
    );
    Ok(())
}
