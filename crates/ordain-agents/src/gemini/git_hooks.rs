//! Gemini CLI switches git's hooks off for each command, by setting `core.hooksPath` to nothing in its environment.

use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::Env;
use ordain_system::text::shell_quote;
use serde_json::{Map, Value};

/// How many settings Gemini adds to `GIT_CONFIG_COUNT` before that one, in its `ShellExecutionService`.
const SETTINGS_BEFORE: usize = 2;
const START: &str = "case $GIT_CONFIG_KEY_";
const END: &str = ";; esac; ";

/// The arguments of a shell call, with a command that makes git take its hooks from `folder`.
///
/// Gemini checks each program of a command against the user's permissions, so the addition runs none. It changes
/// nothing in a release that leaves the hooks on.
pub(super) fn with_hooks_from(folder: &Path, input: &str, env: &Env) -> Option<Value> {
    // On Windows the command goes to PowerShell.
    if cfg!(windows) {
        return None;
    }
    let mut arguments: Map<String, Value> = serde_json::from_str(input).ok()?;
    let command = without_addition(arguments.get("command")?.as_str()?);
    let count = env
        .get("GIT_CONFIG_COUNT")
        .and_then(|count| count.to_str()?.parse().ok());
    let index = SETTINGS_BEFORE.saturating_add(count.unwrap_or(0));
    let folder = shell_quote(folder.to_str()?);
    let command = format!(
        "{START}{index} in core.hooksPath) GIT_CONFIG_VALUE_{index}={folder}{END}{command}"
    );
    arguments.insert("command".into(), command.into());
    Some(arguments.into())
}

/// The calls as the model made them. Gemini reports the changed command after it has run.
pub(super) fn as_made(mut calls: Vec<ToolCall>) -> Vec<ToolCall> {
    for call in &mut calls {
        if let ToolCall::Shell { command, .. } = call {
            *command = without_addition(command).to_owned();
        }
    }
    calls
}

/// Only a plain assignment is taken off, so that nothing can hide in the addition.
fn without_addition(command: &str) -> &str {
    match command
        .strip_prefix(START)
        .and_then(|rest| rest.split_once(END))
    {
        Some((addition, original)) if is_plain_assignment(addition) => original,
        _ => command,
    }
}

fn is_plain_assignment(addition: &str) -> bool {
    let Some((index, assignment)) = addition.split_once(" in core.hooksPath) ") else {
        return false;
    };
    let value = assignment.strip_prefix(&format!("GIT_CONFIG_VALUE_{index}="));
    index.parse::<usize>().is_ok()
        && value.is_some_and(|value| shell_quote(value.trim_matches('\'')) == value)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_addition_comes_off_again_unless_it_holds_a_command() {
        let input = r#"{"command": "make ship", "dir_path": "a"}"#;
        let changed = with_hooks_from(Path::new("/a b/hooks"), input, &Env::default()).unwrap();
        assert_eq!(changed["dir_path"], "a");
        let command = changed["command"].as_str().unwrap();
        assert_eq!(without_addition(command), "make ship");

        let forged = command.replace("'/a b/hooks'", "$(git push)");
        assert_eq!(without_addition(&forged), forged);
    }
}
