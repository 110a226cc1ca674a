//! Runs a rule's own tests: its `catches` and `allows`.

use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_system::Env;

use crate::action::{Action, ActionKind, FileChange, FileEffect, UnanalyzableReason};
use crate::context::EvalContext;
use crate::decide::ActionMatcher;
use crate::matching::Match;
use crate::rule::{Example, Rule, RuleFile};
use crate::shell;
use crate::tool::ToolName;

impl RuleFile {
    /// The `catches` that a rule does not catch, and the `allows` that it does.
    pub fn failed_examples(&self) -> Vec<ConfigError> {
        let mut failures = Vec::new();
        for rule in &self.rules {
            failures.extend(
                rule.examples
                    .iter()
                    .filter_map(|example| failure(rule, example)),
            );
        }
        failures
    }
}

fn failure(rule: &Rule, example: &Example) -> Option<ConfigError> {
    let Example {
        text,
        span,
        should_match,
    } = example;
    // An invalid regular expression is reported by `RuleFile::all_errors`.
    if catches(rule, text).ok()? == *should_match {
        return None;
    }
    let id = &rule.id;
    let message = if *should_match {
        format!("rule `{id}` does not catch `{text}`; widen the rule or correct the example")
    } else {
        format!("rule `{id}` catches `{text}`, which it should allow; narrow it or add `except`")
    };
    Some(rule.config().error(span.clone(), message))
}

/// The disk is not consulted, so the result is the same on every machine.
fn catches(rule: &Rule, example: &str) -> Result<bool, ConfigError> {
    let env = Env::from_iter([("HOME", "/home/user")]);
    let context = EvalContext::without_disk(&env);
    let folder = rule.folder().unwrap_or(Path::new("/project"));
    let mut is_caught = false;
    for expression in &rule.adds {
        is_caught |= rule.regex(expression)?.is_match(example.as_bytes());
    }
    for action in &interpretations(rule, example, folder, context) {
        is_caught |= ActionMatcher::new(action, folder, context)
            .check(rule)?
            .level
            != Match::No;
    }
    Ok(is_caught)
}

/// The actions that an example may mean: it can be a command, a commit message, a path or a branch.
fn interpretations(rule: &Rule, example: &str, folder: &Path, context: EvalContext) -> Vec<Action> {
    let mut actions = shell::actions(example, folder, context);
    // An example that is not meant as a command need not be valid shell syntax.
    actions.retain(|action| match action.kind {
        ActionKind::Unknown { reason, .. } => {
            rule.is_about_effects() && reason == UnanalyzableReason::Computed
        }
        _ => true,
    });
    if !actions
        .iter()
        .any(|action| matches!(action.kind, ActionKind::Message(_)))
    {
        actions.push(Action::new(ActionKind::Message(example.into()), folder));
    }
    if example.contains(char::is_whitespace) {
        return actions;
    }

    actions.push(Action::new(
        ActionKind::UseTool(ToolName::from_example(example)),
        folder,
    ));
    let path = folder.join(context.env.expand(Path::new(example)));
    let change = FileChange {
        path: path.clone(),
        effect: FileEffect::Touch,
    };
    actions.push(Action::new(ActionKind::Read(path), folder));
    actions.push(Action::new(ActionKind::Write(change.clone()), folder));
    actions.push(Action::new(ActionKind::Commit(change), folder));
    if rule.is_about_branches() {
        let mut commit = Action::new(ActionKind::Run(vec!["git".into(), "commit".into()]), folder);
        commit.branches = Some(vec![example.into()]);
        actions.push(commit);
    }
    actions
}
