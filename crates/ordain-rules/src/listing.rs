//! Chooses the rules that an answer names.
//!
//! Code that cannot be read, or skipping git's hooks, could break nearly any rule. Naming them all would bury the
//! reason.

use crate::action::{Action, ActionKind};
use crate::decide::RuleMatch;
use crate::rule::{Decision, Rule};
use crate::violation::RuleViolation;

/// How many rules are named for an action that is about no rule in particular.
const MAX_GENERAL_RULES: usize = 2;

/// The violations that matter, each on lines of its own. `source` is the text of the call.
pub(crate) fn list_relevant(
    violations: &[RuleViolation],
    findings: &[RuleMatch],
    actions: &[Action],
    source: &str,
) -> String {
    let mut shown = Vec::new();
    let mut mentioned = Vec::new();
    let mut general = Vec::new();
    for violation in violations {
        match general_rule(violation, findings, actions) {
            None => shown.push(violation.clone()),
            Some(rule) if is_mentioned(rule, source) => mentioned.push(violation.clone()),
            Some(_) => general.push(violation.clone()),
        }
    }
    // What is refused for certain is not helped by what else it might do.
    if shown
        .first()
        .is_some_and(|it| it.decision == Decision::Deny)
    {
        return RuleViolation::listed(&shown);
    }
    if mentioned.is_empty() {
        mentioned = general;
    }
    shown.extend(mentioned.into_iter().take(MAX_GENERAL_RULES));
    shown.sort_by_key(|violation| std::cmp::Reverse(violation.decision));
    let listed = RuleViolation::listed(&shown);
    match violations.len() - shown.len() {
        0 => listed,
        1 => format!("{listed}\nOne more rule cannot be checked, for the same reason."),
        more => format!("{listed}\n{more} more rules cannot be checked, for the same reason."),
    }
}

/// Every warning that is about something that the call does, however many there are; `None` if there is none.
pub(crate) fn list_warnings(
    violations: &[RuleViolation],
    findings: &[RuleMatch],
    actions: &[Action],
) -> Option<String> {
    let warnings: Vec<_> = violations
        .iter()
        .filter(|it| it.decision == Decision::Warn && general_rule(it, findings, actions).is_none())
        .map(ToString::to_string)
        .collect();
    if warnings.is_empty() {
        return None;
    }
    Some(warnings.join("\n"))
}

/// The violation's rule, if it matched only actions that are about no rule in particular.
fn general_rule<'a>(
    violation: &RuleViolation,
    findings: &'a [RuleMatch],
    actions: &[Action],
) -> Option<&'a Rule> {
    let mut rule = None;
    for found in findings {
        if found.rule.id != violation.id || found.rule.says != violation.says {
            continue;
        }
        match actions[found.action].kind {
            ActionKind::Unknown { .. } | ActionKind::SkipHooks(_) => rule = Some(&*found.rule),
            _ => return None,
        }
    }
    rule
}

fn is_mentioned(rule: &Rule, source: &str) -> bool {
    let mut globs = rule.write.iter().chain(&rule.read);
    rule.command.iter().any(|it| it.is_mentioned_in(source))
        || globs.any(|glob| glob.is_mentioned_in(source))
}
