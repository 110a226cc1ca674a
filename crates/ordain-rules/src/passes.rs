//! Decides what later hooks should let through, once an agent's hook has allowed a shell command.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Arc;

use ordain_system::git::command as git_command;

use crate::action::{Action, ActionKind, CommandLine, GitStage};
use crate::approvals::{Checkpoint, Pass, RuleName, sha256};
use crate::context::EvalContext;
use crate::decide::{Evaluation, Exemption};
use crate::rule::{Decision, Rule};
use crate::shell::programs::git;
use crate::violation::RuleViolation;
use crate::{repository, shell_word};

const GIT_HOOKS: [(Checkpoint, GitStage); 3] = [
    (Checkpoint::Staged, GitStage::Commit),
    (Checkpoint::Message, GitStage::Commit),
    (Checkpoint::Push, GitStage::Push),
];

/// Passes for the rules that a person has approved, so that a git hook does not ask again.
pub(crate) fn for_approval(
    evaluation: &Evaluation,
    actions: &[Action],
    context: EvalContext,
) -> Vec<Pass> {
    let mut passes = Vec::new();
    for found in &evaluation.matches {
        let repository = repository_of(&actions[found.action].cwd, context);
        for (checkpoint, stage) in GIT_HOOKS {
            if found.rule.has_git_hook(stage) {
                let rule = RuleName::of(&found.rule);
                passes.push(Pass::new(rule, checkpoint, repository.clone()));
            }
        }
    }
    passes
}

/// Passes for the rules whose `except` names the command, which a git hook cannot see.
pub(crate) fn for_exemptions(
    exemptions: &[Exemption],
    actions: &[Action],
    context: EvalContext,
) -> Vec<Pass> {
    if exemptions.is_empty() {
        return Vec::new();
    }
    let opaque = opaque_actions(actions);
    let mut exempt_opaque_counts: HashMap<*const Rule, usize> = HashMap::new();
    for exemption in exemptions {
        let count = exempt_opaque_counts
            .entry(Arc::as_ptr(&exemption.rule))
            .or_default();
        *count += usize::from(opaque.contains(&exemption.action));
    }

    let mut passes = Vec::new();
    for Exemption {
        rule,
        action: index,
    } in exemptions
    {
        // A git hook cannot see which program called git, so any other opaque program in the call could use the pass.
        if exempt_opaque_counts[&Arc::as_ptr(rule)] < opaque.len() {
            continue;
        }
        let action = &actions[*index];
        let repository = repository_of(&action.cwd, context);
        for (checkpoint, stage) in GIT_HOOKS {
            let may_reach_hook = opaque.contains(index) || git_stage(action) == Some(stage);
            if may_reach_hook && rule.has_git_hook(stage) {
                let mut pass = Pass::new(RuleName::of(rule), checkpoint, repository.clone());
                pass.excepted = true;
                passes.push(pass);
            }
        }
    }
    passes
}

/// Passes for the second event that an agent may send when an approved shell command runs `apply_patch`.
pub(crate) fn for_nested_patch(violations: &[RuleViolation], actions: &[Action]) -> Vec<Pass> {
    if !actions.iter().any(runs_apply_patch) {
        return Vec::new();
    }
    violations
        .iter()
        .map(|violation| Pass::new(violation.name(), Checkpoint::Patch, None))
        .collect()
}

/// The checkpoints that the actions may reach, by themselves or from inside another program.
pub(crate) fn reachable_checkpoints(actions: &[Action]) -> Vec<Checkpoint> {
    let has_opaque_action = !opaque_actions(actions).is_empty();
    let mut reachable = Vec::new();
    for (checkpoint, stage) in GIT_HOOKS {
        if has_opaque_action
            || actions
                .iter()
                .any(|action| git_stage(action) == Some(stage))
        {
            reachable.push(checkpoint);
        }
    }
    if actions.iter().any(runs_apply_patch) {
        reachable.push(Checkpoint::Patch);
    }
    reachable
}

/// The folders in which the actions may commit or push, by themselves or from inside another program.
pub fn folders_that_may_run_git_hooks(actions: &[Action]) -> BTreeSet<&Path> {
    let opaque = opaque_actions(actions);
    let mut folders = BTreeSet::new();
    for (index, action) in actions.iter().enumerate() {
        if opaque.contains(&index) || git_stage(action).is_some() {
            folders.insert(action.cwd.as_path());
        }
    }
    folders
}

/// The files whose change a rule asks about both now and at the commit, each with that rule.
pub(crate) fn edits_to_commit(
    evaluation: &Evaluation,
    actions: &[Action],
    context: EvalContext,
) -> Vec<(RuleName, PathBuf)> {
    let mut edits = Vec::new();
    for found in &evaluation.matches {
        if let ActionKind::Write(change) = &actions[found.action].kind
            && found.rule.action == Decision::Ask
            && found.rule.checks_content()
            && shell_word::is_known_path(&change.path)
        {
            edits.push((RuleName::of(&found.rule), context.resolve(&change.path)));
        }
    }
    edits
}

/// If the only thing to approve is a push: a hash of the repository's references.
///
/// While they stay the same, the command can only send what was approved, so a try that failed may be repeated.
pub(crate) fn retry_key(evaluation: &Evaluation, actions: &[Action]) -> Option<String> {
    let index = evaluation.matches.first()?.action;
    let push = &actions[index];
    let is_only_a_push = git_stage(push) == Some(GitStage::Push)
        && evaluation.matches.iter().all(|found| found.action == index)
        && reachable_checkpoints(actions) == [Checkpoint::Push];
    if !is_only_a_push {
        return None;
    }
    let references = git_command(&push.cwd)
        .args(["show-ref", "--head"])
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(sha256(&String::from_utf8_lossy(&references.stdout)))
}

fn runs_apply_patch(action: &Action) -> bool {
    matches!(&action.kind, ActionKind::Run(words) if words[0].ends_with("apply_patch"))
}

fn git_stage(action: &Action) -> Option<GitStage> {
    match &action.kind {
        ActionKind::Run(words) => git::stage(words),
        _ => None,
    }
}

fn repository_of(folder: &Path, context: EvalContext) -> Option<String> {
    if !shell_word::is_known_path(folder) {
        return None;
    }
    let folder = context.resolve(folder);
    Some(
        repository::root(context, &folder)?
            .to_string_lossy()
            .into_owned(),
    )
}

/// The indices of the actions that may commit or push unseen. A wrapper or script that was analyzed is not one.
fn opaque_actions(actions: &[Action]) -> HashSet<usize> {
    let analyzed: HashSet<*const CommandLine> = actions
        .iter()
        .filter(|action| action.certain && matches!(action.kind, ActionKind::Run(_)))
        .flat_map(|action| action.causes().skip(1))
        .map(ptr::from_ref)
        .collect();
    (0..actions.len())
        .filter(|&index| is_opaque(&actions[index], &analyzed))
        .collect()
}

fn is_opaque(action: &Action, analyzed: &HashSet<*const CommandLine>) -> bool {
    match &action.kind {
        ActionKind::Run(words) => {
            let is_analyzed = action.cause.as_ref().is_some_and(|cause| {
                cause.words == *words && analyzed.contains(&Arc::as_ptr(cause))
            });
            git::may_run_within(&words[0]) && !is_analyzed
        }
        ActionKind::Unknown { .. } => true,
        _ => false,
    }
}
