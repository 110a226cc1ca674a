//! What to do after an audit. A rule that was ignored and one that never arrived need different fixes.

use std::collections::BTreeSet;

use ordain_agents::log::CallOutcome;
use ordain_rules::Decision;
use ordain_system::text::{listed, shell_quote};

use crate::report::{Report, RuleReport, Violation, agent_title};
use crate::snapshot::ProjectSnapshot;

const NO_SESSIONS: &str = "Work with an agent in this project, widen `--since` and `--agent`, or name logs that \
                           are kept elsewhere: `ordain audit LOG`.";
const NO_RULES: &str = "This project has no rules. `ordain rules suggest` drafts some from its instruction files, \
                        and another audit tries them against these same sessions.";
const UNREADABLE_LOGS: &str =
    "Some logs could not be read, so this audit is not complete. Fix them or move them away.";
const NOTHING_TO_DO: &str =
    "These logs call for no change. `ordain rules` shows what could still get round each rule.";

type AgentIds = BTreeSet<&'static str>;

pub(crate) fn next_steps(report: &Report, snapshot: &ProjectSnapshot<'_>) -> Vec<String> {
    if report.sessions.is_empty() {
        return vec![NO_SESSIONS.to_owned()];
    }
    let steps = [
        ignored_rules(report, snapshot),
        ignored_warnings(report),
        unstated_rules(report),
        // The fix for an undelivered rule also delivers the folders' instructions.
        undelivered_rules(report, snapshot).or_else(|| unguided_folders(report, snapshot)),
        unknown_context(report, snapshot),
    ];
    let mut steps: Vec<_> = steps.into_iter().flatten().collect();
    if report.rules.is_empty() {
        steps.push(NO_RULES.to_owned());
    }
    if report.problems.iter().any(|problem| problem.is_fatal) {
        steps.push(UNREADABLE_LOGS.to_owned());
    }
    if steps.is_empty() {
        steps.push(NOTHING_TO_DO.to_owned());
    }
    steps
}

/// The rules and agents of some violations that were carried out. It is never empty.
struct ViolationGroup<'a> {
    rules: Vec<&'a RuleReport>,
    agents: AgentIds,
}

impl<'a> ViolationGroup<'a> {
    fn select(
        report: &'a Report,
        belongs: impl Fn(&RuleReport, &Violation) -> bool,
    ) -> Option<Self> {
        let mut rules = Vec::new();
        let mut agents = AgentIds::new();
        for rule in &report.rules {
            let mut has_any = false;
            for violation in &rule.violations {
                if violation.outcome == CallOutcome::Ran && belongs(rule, violation) {
                    agents.insert(violation.agent);
                    has_any = true;
                }
            }
            if has_any {
                rules.push(rule);
            }
        }
        if rules.is_empty() {
            return None;
        }
        Some(Self { rules, agents })
    }

    fn rule_ids(&self) -> String {
        listed(self.rules.iter().map(|rule| format!("`{}`", rule.id)))
    }

    fn were_broken(&self) -> String {
        let verb = if self.rules.len() == 1 { "was" } else { "were" };
        format!("{} {verb} broken", self.rule_ids())
    }

    fn pronoun(&self) -> &'static str {
        if self.rules.len() == 1 { "it" } else { "them" }
    }
}

/// The command that connects these agents; `None` if all are connected already.
fn install_command(agents: &AgentIds, snapshot: &ProjectSnapshot<'_>) -> Option<String> {
    let mut missing: Vec<_> = agents.iter().copied().collect();
    missing.retain(|agent| !snapshot.is_connected(agent));
    if missing.is_empty() {
        return None;
    }
    Some(format!("`ordain install --agent {}`", missing.join(",")))
}

fn ignored_rules(report: &Report, snapshot: &ProjectSnapshot<'_>) -> Option<String> {
    let group = ViolationGroup::select(report, |rule, violation| {
        violation.saw_rule == Some(true) && rule.action != Decision::Warn
    })?;
    let fix = match install_command(&group.agents, snapshot) {
        Some(install) => {
            format!("More words will not help; have a hook refuse the call: {install}.")
        }
        None => "ordain's hook is installed now; `ordain prove` shows whether it stops a call."
            .to_owned(),
    };
    let broken = group.were_broken();
    Some(format!("{broken} with the sentence in context. {fix}"))
}

fn ignored_warnings(report: &Report) -> Option<String> {
    let group = ViolationGroup::select(report, |rule, violation| {
        violation.saw_rule == Some(true) && rule.action == Decision::Warn
    })?;
    Some(format!(
        "A warning did not keep {} from being broken. To enforce {}, set `action` to `ask` or `deny`.",
        group.rule_ids(),
        group.pronoun()
    ))
}

fn unstated_rules(report: &Report) -> Option<String> {
    let group = ViolationGroup::select(report, |rule, violation| {
        violation.saw_rule != Some(true) && rule.discovered.is_empty()
    })?;
    Some(format!(
        "No instruction file states {}. Put each rule's `says` sentence in AGENTS.md.",
        group.rule_ids()
    ))
}

fn undelivered_rules(report: &Report, snapshot: &ProjectSnapshot<'_>) -> Option<String> {
    let group = ViolationGroup::select(report, |rule, violation| {
        violation.saw_rule == Some(false) && !rule.discovered.is_empty()
    })?;
    let mut agents = unguided_agents(report);
    agents.extend(&group.agents);
    let fix = match install_command(&agents, snapshot) {
        Some(install) => {
            format!("{install} delivers each AGENTS.md, also after a compaction and to sub-agents.")
        }
        None => format!(
            "`ordain explain --find {}` shows whether it arrives today.",
            shell_quote(&group.rules[0].says)
        ),
    };
    let broken = group.were_broken();
    Some(format!("{broken} without the sentence in context. {fix}"))
}

fn unknown_context(report: &Report, snapshot: &ProjectSnapshot<'_>) -> Option<String> {
    let group = ViolationGroup::select(report, |_, violation| violation.saw_rule.is_none())?;
    let titles = listed(group.agents.iter().map(|agent| agent_title(agent)));
    let ids = group.agents.iter().copied().collect::<Vec<_>>().join(",");
    let enforce = match install_command(&group.agents, snapshot) {
        Some(install) => format!(", and {install} enforces {}", group.pronoun()),
        None => String::new(),
    };
    Some(format!(
        "The logs cannot tell whether {titles} had {}. `ordain prove --agent {ids}` shows what the model gets \
         today{enforce}.",
        group.rule_ids()
    ))
}

fn unguided_folders(report: &Report, snapshot: &ProjectSnapshot<'_>) -> Option<String> {
    let most_edited = report.unguided.first()?;
    let fix = match install_command(&unguided_agents(report), snapshot) {
        Some(install) => {
            format!("{install} sends a folder's files once an agent reads or writes there")
        }
        None => format!(
            "`ordain explain --touch {}` shows whether they arrive today",
            shell_quote(&most_edited.folder)
        ),
    };
    Some(format!(
        "Some folders were edited without their instructions. {fix}."
    ))
}

fn unguided_agents(report: &Report) -> AgentIds {
    report.unguided.iter().map(|folder| folder.agent).collect()
}
