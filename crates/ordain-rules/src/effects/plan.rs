//! What a call is expected to change, and so what is worth looking at afterwards.

use std::path::{Path, PathBuf};

use ordain_system::{Env, paths};
use serde::{Deserialize, Serialize};

use super::state::StoredPath;
use crate::action::{Action, ActionKind, FileChange, FileEffect};
use crate::approvals::RuleName;
use crate::call::ToolCall;
use crate::decide::Evaluation;
use crate::rule::{Rule, Trigger};
use crate::shell::programs::writers::Writer;
use crate::{mcp, shell_word};

/// Who writes in a call, beyond what can be read from it. Where there are several, the later kind counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Writers {
    /// Nothing changes.
    None,
    /// A file tool, all of whose changes are known beforehand.
    FileTool,
    /// Only git, which brings in work from commits and stashes.
    Git,
    /// The agent's own code and general editors.
    Editors,
    /// Other programs too, so that a change may be a generator's.
    Programs,
}

/// The changes that are not held against a call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Allowance {
    /// The files that a call names. The rules have been applied to them already.
    files: Vec<StoredPath>,
    /// Likewise, with everything below them.
    trees: Vec<StoredPath>,
    /// The rules whose `except` names a command of the call.
    exempt_rules: Vec<RuleName>,
    /// Whether a generator may have run.
    has_programs: bool,
}

impl Writers {
    pub fn of(calls: &[ToolCall], actions: &[Action], project: &Path, env: &Env) -> Self {
        let mut writers = Self::None;
        for action in actions {
            let found = match &action.kind {
                ActionKind::Run(words) => match Writer::of(words) {
                    Writer::Nothing => Self::None,
                    Writer::Editor => Self::Editors,
                    Writer::Git => Self::Git,
                    Writer::Script(script) => script_writers(script, action, actions, project, env),
                    Writer::Program => script_writers(&words[0], action, actions, project, env),
                },
                ActionKind::Write(change) if is_device(&change.path) => Self::None,
                ActionKind::Write(_) if is_caused_by_git(action) => Self::Git,
                ActionKind::Write(_) if calls.iter().any(is_open_ended) => Self::Editors,
                ActionKind::Write(_) => Self::FileTool,
                ActionKind::Unknown { .. } => Self::Programs,
                _ => Self::None,
            };
            writers = writers.max(found);
        }
        if writers == Self::None && actions.iter().any(uses_unknown_tool) {
            return Self::Programs;
        }
        // A merge or a commit hook may change what the agent itself may not.
        if writers == Self::Editors && actions.iter().any(runs_git) {
            return Self::Programs;
        }
        writers
    }

    /// Whether the call may change files that it does not name.
    pub fn is_unpredictable(self) -> bool {
        self >= Self::Editors
    }

    /// Whether these writers can break the rule's `write` unseen.
    pub fn can_break(self, rule: &Rule) -> bool {
        self.is_unpredictable()
            && rule.guards_edits()
            && (self == Self::Editors || rule.on == Some(Trigger::Change))
    }
}

impl Allowance {
    pub fn of(writers: Writers, actions: &[Action], evaluation: &Evaluation) -> Self {
        let mut allowance = Self {
            has_programs: matches!(writers, Writers::Programs | Writers::Git),
            ..Self::default()
        };
        for change in named_writes(actions) {
            let path = StoredPath(paths::absolute(&change.path, ""));
            if change.effect == FileEffect::Remove {
                allowance.trees.push(path);
            } else {
                allowance.files.push(path);
            }
        }
        // The call runs although these matched, so a person approved them or the rule only warns.
        for found in &evaluation.matches {
            if let ActionKind::Write(change) = &actions[found.action].kind
                && let Some(known) = change
                    .path
                    .ancestors()
                    .find(|path| shell_word::is_known_path(path))
            {
                allowance.trees.push(StoredPath(paths::absolute(known, "")));
            }
        }
        for exemption in &evaluation.exemptions {
            allowance.exempt_rules.push(RuleName::of(&exemption.rule));
        }
        allowance
    }

    /// Adds the allowance of a call that runs at the same time.
    pub fn include(&mut self, other: &Self) {
        self.files.extend_from_slice(&other.files);
        self.trees.extend_from_slice(&other.trees);
        self.exempt_rules.extend_from_slice(&other.exempt_rules);
        self.has_programs |= other.has_programs;
    }

    pub fn covers_path(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.0 == path)
            || self.trees.iter().any(|tree| path.starts_with(&tree.0))
    }

    pub fn exempts(&self, rule: &Rule) -> bool {
        self.exempt_rules.contains(&RuleName::of(rule))
    }

    /// Whether the rule's `write` lets a generator through, and one may have run.
    pub fn excuses_write(&self, rule: &Rule) -> bool {
        self.has_programs && rule.on != Some(Trigger::Change)
    }
}

/// The changes whose path is known.
pub(super) fn named_writes(actions: &[Action]) -> impl Iterator<Item = &FileChange> {
    actions.iter().filter_map(|action| match &action.kind {
        ActionKind::Write(change)
            if shell_word::is_known_path(&change.path) && !is_device(&change.path) =>
        {
            Some(change)
        }
        _ => None,
    })
}

/// Whether it is a git command that may change the working tree.
fn runs_git(action: &Action) -> bool {
    matches!(&action.kind, ActionKind::Run(words) if Writer::of(words) == Writer::Git)
}

pub(super) fn is_caused_by_git(action: &Action) -> bool {
    let cause = action.cause.as_ref().and_then(|cause| cause.words.first());
    cause.is_some_and(|program| shell_word::base_name(program) == "git")
}

/// A script is the agent's own code if this call writes it, or if it is a temporary file outside the project.
fn script_writers(
    script: &str,
    action: &Action,
    actions: &[Action],
    project: &Path,
    env: &Env,
) -> Writers {
    let path = paths::absolute(&action.cwd, script);
    let temporary = env.path("TMPDIR").unwrap_or_else(|| PathBuf::from("/tmp"));
    let is_temporary = path.starts_with(temporary)
        && !path.starts_with(project)
        && Path::new(script).is_absolute()
        && path.extension().is_some();
    if is_temporary || named_writes(actions).any(|change| change.path == path) {
        Writers::Editors
    } else {
        Writers::Programs
    }
}

fn is_device(path: &Path) -> bool {
    path.starts_with("/dev")
}

/// Whether the call can write more than it shows.
fn is_open_ended(call: &ToolCall) -> bool {
    match call {
        ToolCall::Shell { .. } => true,
        ToolCall::Tool { name, .. } => name.mcp_words().is_some(),
        _ => false,
    }
}

fn uses_unknown_tool(action: &Action) -> bool {
    matches!(&action.kind, ActionKind::UseTool(name) if mcp::may_change_things(name))
}

/// What git does to the files in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GitUse {
    /// The call shows no such command, though a program in it may run one.
    Unseen,
    /// It only commits, so that `HEAD` afterwards holds the call's own work.
    Commits,
    /// It may bring in other work, as a merge or a switch does.
    BringsFiles,
}

impl GitUse {
    pub fn of(actions: &[Action]) -> Self {
        let mut found = Self::Unseen;
        for action in actions.iter().filter(|action| runs_git(action)) {
            if !matches!(&action.kind, ActionKind::Run(words) if words.iter().any(|word| word == "commit"))
            {
                return Self::BringsFiles;
            }
            found = Self::Commits;
        }
        found
    }
}
