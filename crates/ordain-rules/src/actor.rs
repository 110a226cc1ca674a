//! Tells an agent from a person.

use std::fs;

use ordain_instructions::Env;

use crate::rule::{Rule, Who};

/// The variable that `ordain run` sets, and that any other harness can set to be known as an agent.
pub const OWN_MARKER: &str = "ORDAIN_AGENT";

/// The variables that agents set for the commands that they run.
pub const MARKERS: [&str; 6] =
    ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "DSH_SHELL", OWN_MARKER];

/// Who is acting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// A coding agent, whom every rule binds.
    Agent,
    /// A person, or someone who cannot be told from one. Only rules for `everyone` apply.
    Anyone,
}

impl Actor {
    /// Whether the rule applies to this actor.
    pub fn is_bound_by(self, rule: &Rule) -> bool {
        self == Self::Agent || rule.who == Who::Everyone
    }
}

/// The variable that marks this environment as an agent's.
pub fn marker(env: &Env) -> Option<&'static str> {
    MARKERS.into_iter().find(|name| env.get(name).is_some())
}

/// The variable that shows this process to run under an agent, in `env` or in a process above this one.
///
/// An agent can clear its command's environment, but not its shell's. Ancestry is read from `/proc`, so
/// without one only `env` counts.
pub fn marker_in_ancestry(env: &Env) -> Option<&'static str> {
    let parent = |process: &u32| {
        let status = fs::read(format!("/proc/{process}/status")).ok()?;
        String::from_utf8_lossy(&status)
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let marker_of = |process: u32| {
        let block = fs::read(format!("/proc/{process}/environ")).ok()?;
        marker(
            &String::from_utf8_lossy(&block).split('\0').filter_map(|entry| entry.split_once('=')).collect(),
        )
    };
    marker(env).or_else(|| std::iter::successors(parent(&std::process::id()), parent).find_map(marker_of))
}
