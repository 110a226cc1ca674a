//! `catches` and `allows`: a rule's own tests.

use std::ops::Range;
use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_system::Env;

use super::Rule;
use crate::action::{Action, ActionKind, FileChange, FileEffect, UnanalyzableReason};
use crate::decide::{Case, Match};
use crate::{EvalContext, shell};

#[derive(Debug)]
pub(super) struct Example {
    pub text: String,
    pub span: Range<usize>,
    /// Whether it is one of `catches`.
    pub caught: bool,
}

impl Example {
    pub fn failure(&self, rule: &Rule) -> Option<ConfigError> {
        let (id, text) = (&rule.id, &self.text);
        let message = match (self.caught, self.is_caught(rule).ok()?) {
            (true, false) => {
                format!(
                    "rule `{id}` does not catch `{text}`; widen the rule or correct the example"
                )
            }
            (false, true) => {
                format!(
                    "rule `{id}` catches `{text}`, which it should allow; narrow it or add `except`"
                )
            }
            _ => return None,
        };
        Some(rule.config().error(self.span.clone(), message))
    }

    /// An example is read as whatever its rule is about. The disk is left out, so the result is the same everywhere.
    fn is_caught(&self, rule: &Rule) -> Result<bool, ConfigError> {
        let env = Env::from_iter([("HOME", "/home/user")]);
        let (world, folder, text) = (
            EvalContext::blind(&env),
            rule.folder().unwrap_or(Path::new("/project")),
            &self.text,
        );
        let mut actions = shell::actions(text, folder, world);
        let is_command = rule.is_about_effects();
        actions.retain(|action| match action.deed {
            ActionKind::Unknown { doubt, .. } => {
                is_command && doubt == UnanalyzableReason::Computed
            }
            _ => true,
        });
        if !actions
            .iter()
            .any(|action| matches!(action.deed, ActionKind::Message(_)))
        {
            actions.push(Action::new(ActionKind::Message(text.clone()), folder));
        }
        if !text.contains(char::is_whitespace) {
            let change = FileChange {
                path: folder.join(env.expand(Path::new(text))),
                effect: FileEffect::Touch,
            };
            let deeds = [
                ActionKind::Read(change.path.clone()),
                ActionKind::Write(change.clone()),
                ActionKind::Commit(change),
            ];
            actions.extend(deeds.map(|deed| Action::new(deed, folder)));
            let commit = Action::new(ActionKind::Run(vec!["git".into(), "commit".into()]), folder);
            actions.extend(rule.is_about_branches().then(|| Action {
                branches: Some(vec![text.clone()]),
                ..commit
            }));
        }
        let mut caught = false;
        for expression in &rule.adds {
            caught |= expression.regex(rule)?.is_match(text.as_bytes());
        }
        for action in &actions {
            caught |= Case::new(action, folder, world).weigh(rule)?.level != Match::No;
        }
        Ok(caught)
    }
}
