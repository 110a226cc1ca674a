//! `validate` with `on = "finish"`: finds the commands that an agent has not run since its last change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ordain_system::fs::changed_at;
use ordain_system::paths;
use ordain_system::text::collapse_whitespace;
use serde::{Deserialize, Serialize};

use super::committed::list_files;
use super::plan::named_writes;
use super::snapshot::version;
use super::state::StoredPath;
use crate::action::{Action, ActionKind, FileChange, FileEffect};
use crate::actor::Actor;
use crate::call::ToolCall;
use crate::context::EvalContext;
use crate::rule::{Rule, RuleKind};
use crate::rule_set::RuleSet;
use crate::shell;

/// How often an agent is sent back before it may end its turn anyway.
const MAX_RETURNS: u8 = 3;

/// What an agent has changed and run since it last ended a turn.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TurnWork {
    writes: Vec<NamedWrite>,
    /// When calls ran whose writes cannot be read from them.
    pub periods: Vec<CallPeriod>,
    pub runs: Vec<ValidationRun>,
    /// How often it has been sent back.
    returns: u8,
    /// Whether it has done nothing since it was last sent back.
    pub has_ignored_return: bool,
}

#[derive(Serialize, Deserialize)]
struct NamedWrite {
    path: StoredPath,
    version_before: Option<u64>,
    started: SystemTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CallPeriod {
    pub started: SystemTime,
    /// The start by the clock that stamps files, which lags.
    pub first_stamp: SystemTime,
    pub ended: SystemTime,
}

/// One value of `validate`, with the folder that it must run in.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ValidationCommand {
    pub text: String,
    pub folder: StoredPath,
}

/// A run that is not known to have failed.
#[derive(Serialize, Deserialize)]
pub(super) struct ValidationRun {
    pub command: ValidationCommand,
    pub started: SystemTime,
    /// The id of the call, if the agent did not say how it ended.
    pub unconfirmed_call: Option<String>,
}

impl TurnWork {
    pub fn note_writes(&mut self, actions: &[Action], project: &Path, started: SystemTime) {
        for change in named_writes(actions) {
            let path = paths::absolute(&change.path, "");
            if path.starts_with(project) {
                self.writes.push(NamedWrite {
                    version_before: version(&path),
                    path: StoredPath(path),
                    started,
                });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.periods.is_empty()
    }

    /// Counts one more return, unless that would be of no use.
    pub fn try_return(&mut self) -> bool {
        if self.has_ignored_return || self.returns >= MAX_RETURNS {
            return false;
        }
        self.returns += 1;
        self.has_ignored_return = true;
        true
    }

    /// The commands that have not succeeded since a file in their rule's scope changed.
    pub fn due_commands(
        &self,
        rules: &RuleSet,
        project: &Path,
        context: EvalContext,
    ) -> Vec<(Arc<Rule>, ValidationCommand)> {
        let mut due: Vec<(Arc<Rule>, ValidationCommand)> = Vec::new();
        for (path, changed) in self.changed_files(project) {
            let effect = FileEffect::Touch;
            let action = Action::new(ActionKind::Commit(FileChange { path, effect }), project);
            let evaluation = rules.decide(&[action], project, Actor::Agent, context);
            for rule in evaluation.validations {
                for command in commands_of(&rule, project) {
                    let mut runs = self.runs.iter();
                    if !runs.any(|run| run.command == command && run.started >= changed)
                        && !due.iter().any(|(_, known)| *known == command)
                    {
                        due.push((rule.clone(), command));
                    }
                }
            }
        }
        due
    }

    /// Each file that changed, with the start of the call that changed it.
    fn changed_files(&self, project: &Path) -> Vec<(PathBuf, SystemTime)> {
        let mut files = Vec::new();
        for write in &self.writes {
            let before = write.version_before;
            if before.is_none() || before != version(&write.path.0) {
                files.push((write.path.0.clone(), write.started));
            }
        }
        if self.periods.is_empty() {
            return files;
        }
        for path in list_files(project, &["--cached", "--others", "--exclude-standard"]) {
            // Removing a file stamps its folder.
            let Some(time) = path.ancestors().find_map(changed_at) else {
                continue;
            };
            let mut periods = self.periods.iter().rev();
            if let Some(period) = periods.find(|it| (it.first_stamp..=it.ended).contains(&time)) {
                files.push((path, period.started));
            }
        }
        files
    }
}

/// The commands that the rule wants before a turn ends.
pub(super) fn commands_of(rule: &Rule, project: &Path) -> Vec<ValidationCommand> {
    if !rule.is(RuleKind::FinishValidation) {
        return Vec::new();
    }
    let folder = rule.folder().filter(|folder| folder.starts_with(project));
    rule.validate
        .iter()
        .map(|text| ValidationCommand {
            text: text.clone(),
            folder: StoredPath(folder.unwrap_or(project).to_owned()),
        })
        .collect()
}

impl ValidationCommand {
    /// Whether one of the calls runs it in its folder, and cannot succeed unless it does.
    pub fn is_run_by(&self, calls: &[ToolCall], actions: &[Action], context: EvalContext) -> bool {
        let decides_status = calls.iter().any(|call| {
            matches!(call, ToolCall::Shell { command, .. } if decides_status(&self.text, command))
        });
        if !decides_status {
            return false;
        }
        let expected = shell::actions(&self.text, &self.folder.0, context);
        let Some(first) = expected
            .iter()
            .find(|it| matches!(it.kind, ActionKind::Run(_)))
        else {
            return true;
        };
        let last_run = actions.iter().rposition(|action| {
            action.kind == first.kind && context.resolve(&action.cwd) == context.resolve(&first.cwd)
        });
        last_run.is_some_and(|index| !self.is_followed_by_edit(calls, &actions[index..]))
    }

    /// As in `make test && sed -i …`, where the test has not seen the edit.
    fn is_followed_by_edit(&self, calls: &[ToolCall], later_actions: &[Action]) -> bool {
        let has_next_command = calls.iter().any(|call| {
            matches!(call, ToolCall::Shell { command, .. } if command.rsplit_once(&self.text).is_some_and(|(_, rest)| rest.contains("&&")))
        });
        has_next_command && later_actions.iter().any(|action| {
            action.script().is_none() && matches!(&action.kind, ActionKind::Write(change) if change.path.starts_with(&self.folder.0))
        })
    }
}

/// Whether `line` holds `command`, and nothing around it can hide its failure.
fn decides_status(command: &str, line: &str) -> bool {
    let lines: Vec<_> = line.trim().lines().map(collapse_whitespace).collect();
    let command: Vec<_> = command.trim().lines().map(collapse_whitespace).collect();
    let line = lines.join(";");
    let Some((before, after)) = line.rsplit_once(&command.join(";")) else {
        return false;
    };
    let mut after = after.replace("&&", "").replace(">&", "").replace("&>", "");
    if before.contains("pipefail") && !after.contains("||") {
        after = after.replace('|', "");
    }
    !before.trim_end().ends_with(['!', '|']) && !after.contains(['|', ';', '&'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_counts_only_if_its_failure_would_show() {
        for line in [
            "make lint",
            "cd api &&  make  lint 2>&1 && echo ok\n",
            "set -o pipefail; make lint | tail",
        ] {
            assert!(decides_status("make lint", line), "{line}");
        }
        for line in [
            "make test",
            "make lint | tail",
            "make lint || true",
            "make lint\necho done",
            "make lint &",
            "true || make lint",
        ] {
            assert!(!decides_status("make lint", line), "{line}");
        }
    }
}
