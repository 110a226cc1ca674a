//! The environment variables that show a command to be an agent's and not a person's.

use ordain_rules::actor::MARKERS;
use ordain_system::Env;
use ordain_system::process::ancestry;

/// The variable that marks this environment as an agent's.
pub fn find(env: &Env) -> Option<&'static str> {
    MARKERS.into_iter().find(|name| env.get(name).is_some())
}

/// Like [`find`], but also in the processes above this one. An agent can clear the environment of its command,
/// but not that of its shell.
pub fn find_in_ancestry(env: &Env) -> Option<&'static str> {
    find(env).or_else(|| ancestry::environments().find_map(|above| find(&above)))
}
