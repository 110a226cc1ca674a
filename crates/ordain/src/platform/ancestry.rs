//! Looking for an agent among the processes above this one.

use std::fs;

use ordain_instructions::Env;
use ordain_rules::actor::marker;

/// The variable that shows this process to run under an agent, in `env` or in a process above this one.
///
/// An agent can clear its command's environment, but not its shell's. Ancestry is read from `/proc`, so
/// without one only `env` counts.
pub fn agent_marker(env: &Env) -> Option<&'static str> {
    let parent = |process: &u32| {
        let status = fs::read(format!("/proc/{process}/status")).ok()?;
        String::from_utf8_lossy(&status)
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let marker_of = |process: u32| {
        let block = fs::read(format!("/proc/{process}/environ")).ok()?;
        marker(
            &String::from_utf8_lossy(&block)
                .split('\0')
                .filter_map(|entry| entry.split_once('='))
                .collect(),
        )
    };
    marker(env)
        .or_else(|| std::iter::successors(parent(&std::process::id()), parent).find_map(marker_of))
}
