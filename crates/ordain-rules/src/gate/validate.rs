//! Runs the `validate` commands of a rule.

use std::io;
use std::process::{Command, ExitStatus, Stdio};

use ordain_system::fs::belongs_to_another_user;
use ordain_system::process::posix_shell;

use super::error::GateError;
use super::repository::Repository;
use crate::rule::Rule;

/// Why a rule's commands did not all succeed. Each message completes a sentence that starts with "This".
#[derive(Debug, thiserror::Error)]
pub(super) enum ValidationFailure {
    #[error("needs a command that was not run, because its rule file belongs to another user")]
    ForeignRuleFile,
    #[error("needs a command that was not run, because {0}")]
    Git(#[from] GateError),
    #[error("needs `{command}`, which could not be started: {error}")]
    NotStarted { command: String, error: io::Error },
    #[error("fails `{command}` ({status})")]
    Failed { command: String, status: ExitStatus },
}

/// Runs the rule's commands in order, up to the first that fails.
pub(super) fn run(rule: &Rule, repository: &Repository) -> Result<(), ValidationFailure> {
    let root = repository.root.as_path();
    // Anyone can leave a rule file in a shared folder above the repository, such as /tmp.
    if !rule.file().starts_with(root) && belongs_to_another_user(rule.file()) {
        return Err(ValidationFailure::ForeignRuleFile);
    }
    let folder = match rule.folder() {
        Some(folder) if folder.starts_with(root) && folder.is_dir() => folder,
        _ => root,
    };
    // These variables would point every git command, even one in a test's scratch repository, at this repository.
    let git_variables = repository.text(&["rev-parse", "--local-env-vars"])?;
    for command in rule.validate.iter().cloned() {
        let mut shell = Command::new(posix_shell());
        shell
            .args(["-c", &command])
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(io::stderr());
        for name in git_variables.lines() {
            shell.env_remove(name);
        }
        match shell.status() {
            Ok(status) if status.success() => {}
            Ok(status) => return Err(ValidationFailure::Failed { command, status }),
            Err(error) => return Err(ValidationFailure::NotStarted { command, error }),
        }
    }
    Ok(())
}
