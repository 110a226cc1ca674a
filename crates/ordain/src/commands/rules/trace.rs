//! `ordain rules try`: every action that a command is seen to take, and what the rules make of each.

use std::io::Write;

use anstyle::Style;
use ordain_rules::{Decision, Guard, ToolCall};
use ordain_system::text::shell_word;
use serde_json::json;

use crate::commands::{Here, Outcome};
use crate::terminal::{
    BAD, BOLD, DIM, GOOD, WARN, paint, {self},
};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// A command and its arguments, or shell code as one argument
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<String>,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let command = match self.command.as_slice() {
            [code] => code.clone(),
            words => words
                .iter()
                .map(|word| as_typed(word))
                .collect::<Vec<_>>()
                .join(" "),
        };
        let root =
            ordain_system::git::root(&ordain_system::fs::Disk, &here.cwd).unwrap_or(&here.cwd);
        let hook_files = || ordain_connect::hook::hook_files(&here.env);
        let guard = Guard {
            env: &here.env,
            project: root,
            session: "",
            hook_files: &hook_files,
            can_ask: true,
        };
        let review = guard.review(&ToolCall::Shell {
            command,
            cwd: here.cwd.clone(),
        });
        let decision = review
            .objections
            .first()
            .map(|strictest| strictest.decision);

        let mut findings = review.verdict.findings.as_slice();
        let steps = review.actions.iter().enumerate().map(|(index, action)| {
            let own = findings
                .split_off(..findings.partition_point(|finding| finding.action == index))
                .unwrap_or_default();
            let rules: Vec<_> = own.iter().map(|finding| finding.rule.id.as_str()).collect();
            (
                action,
                own.iter().map(ordain_rules::RuleMatch::decision).max(),
                rules,
            )
        });
        if self.json {
            let steps: Vec<_> = steps.map(|(action, decision, rules)| json!({"action": action.describe(root).to_string(), "decision": mark(decision).1, "rules": rules})).collect();
            let rules: Vec<_> = review
                .objections
                .iter()
                .map(|objection| &objection.id)
                .collect();
            terminal::json(
                &json!({"decision": mark(decision).1, "rules": rules, "actions": steps}),
            )?;
        } else {
            let mut out = terminal::stdout();
            for (action, decision, rules) in steps {
                let (style, word) = if decision.is_some() {
                    mark(decision)
                } else {
                    (DIM, "-")
                };
                let rules = if rules.is_empty() {
                    String::new()
                } else {
                    format!("  ({})", rules.join(", "))
                };
                let what = paint(Style::new(), action.describe(root));
                writeln!(
                    out,
                    "  {} {what}{}",
                    paint(style, format_args!("{word:<4}")),
                    paint(DIM, rules)
                )?;
            }
            let (style, word) = mark(decision);
            let note = if review.verdict.governed || decision.is_some() {
                ""
            } else {
                " (no rule file applies here)"
            };
            writeln!(
                out,
                "{} {}{note}",
                paint(BOLD, "Decision:"),
                paint(style, word)
            )?;
            review
                .objections
                .iter()
                .try_for_each(|objection| writeln!(out, "{objection}"))?;
        }
        Ok(if decision >= Some(Decision::Ask) {
            Outcome::Findings
        } else {
            Outcome::Success
        })
    }
}

pub(super) fn mark(decision: Option<Decision>) -> (Style, &'static str) {
    match decision {
        None => (GOOD, "allow"),
        Some(Decision::Deny) => (BAD, "deny"),
        Some(milder) => (WARN, milder.name()),
    }
}

/// Quotes a word again, leaving `NAME=value` an assignment.
fn as_typed(word: &str) -> String {
    match word.split_once('=') {
        Some((name, value)) => format!("{}={}", shell_word(name), shell_word(value)),
        None => shell_word(word).into(),
    }
}
