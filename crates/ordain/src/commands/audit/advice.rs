//! What to do about an audit. A rule that was ignored and one that never arrived need opposite remedies.

use std::collections::BTreeSet;

use ordain_agents::log::CallOutcome;
use ordain_rules::Decision;
use ordain_system::text::shell_word;

use super::report::{Report, RuleReport, Sight, Violation};
use super::today::Today;
use super::wording::{listed, title};

pub fn next_steps(report: &Report, today: &Today<'_>) -> Vec<String> {
    if report.sessions.is_empty() {
        return vec![
            "Work with an agent in this project, widen `--since` and `--agent`, or name logs that are kept elsewhere: \
             `ordain audit LOG`."
                .to_owned(),
        ];
    }
    let steps = [
        ignored,
        only_warned,
        unstated,
        undelivered,
        unknown,
        unguided,
        no_rules,
    ];
    let mut steps: Vec<_> = steps
        .iter()
        .filter_map(|step| step(report, today))
        .collect();
    if report.faults.iter().any(|fault| fault.is_grave) {
        steps.push("Some logs could not be read, so this audit is not complete. Mend them or move them away.".to_owned());
    }
    if steps.is_empty() {
        steps.push("These logs call for no change. `ordain rules` shows what could still get round each rule.".to_owned());
    }
    steps
}

/// The violations that ran, of some rules.
struct Case<'a> {
    rules: Vec<&'a RuleReport>,
    agents: BTreeSet<&'static str>,
}

impl<'a> Case<'a> {
    fn of(report: &'a Report, fits: impl Fn(&RuleReport, &Violation) -> bool) -> Option<Self> {
        let mut case = Self {
            rules: Vec::new(),
            agents: BTreeSet::new(),
        };
        for rule in &report.rules {
            let ran = rule
                .violations
                .iter()
                .filter(|found| found.outcome == CallOutcome::Ran && fits(rule, found));
            let agents: Vec<_> = ran.map(|violation| violation.agent).collect();
            case.rules.extend((!agents.is_empty()).then_some(rule));
            case.agents.extend(agents);
        }
        (!case.rules.is_empty()).then_some(case)
    }

    fn names(&self) -> String {
        listed(self.rules.iter().map(|rule| format!("`{}`", rule.id)))
    }

    fn broken(&self) -> String {
        format!(
            "{} {} broken",
            self.names(),
            if self.rules.len() == 1 { "was" } else { "were" }
        )
    }

    fn it(&self) -> &'static str {
        if self.rules.len() == 1 { "it" } else { "them" }
    }
}

/// The command that connects those of the agents that are not connected, if any.
fn install<'a>(
    agents: impl IntoIterator<Item = &'a &'static str>,
    today: &Today<'_>,
) -> Option<String> {
    let lacking: Vec<_> = agents
        .into_iter()
        .copied()
        .filter(|agent| !today.is_connected(agent))
        .collect();
    (!lacking.is_empty()).then(|| format!("`ordain install --agent {}`", lacking.join(",")))
}

fn ignored(report: &Report, today: &Today<'_>) -> Option<String> {
    let case = Case::of(report, |rule, found| {
        found.saw_rule == Some(true) && rule.action != Decision::Warn
    })?;
    let remedy = match install(&case.agents, today) {
        Some(install) => {
            format!("More words will not help; have a hook refuse the call: {install}.")
        }
        None => "ordain's hook is installed now; `ordain prove` shows whether it stops a call."
            .to_owned(),
    };
    Some(format!(
        "{} with the sentence in context. {remedy}",
        case.broken()
    ))
}

fn only_warned(report: &Report, _: &Today<'_>) -> Option<String> {
    let case = Case::of(report, |rule, found| {
        found.saw_rule == Some(true) && rule.action == Decision::Warn
    })?;
    let (names, it) = (case.names(), case.it());
    Some(format!(
        "A warning did not keep {names} from being broken. To enforce {it}, set `action` to `ask` or `deny`."
    ))
}

fn unstated(report: &Report, _: &Today<'_>) -> Option<String> {
    let case = Case::of(report, |rule, found| {
        found.saw_rule != Some(true) && rule.discovered.is_empty()
    })?;
    Some(format!(
        "No instruction file states {}. Put each rule's `says` sentence in AGENTS.md.",
        case.names()
    ))
}

fn undelivered(report: &Report, today: &Today<'_>) -> Option<String> {
    let case = Case::of(report, |rule, found| {
        found.saw_rule == Some(false) && !rule.discovered.is_empty()
    })?;
    let agents: BTreeSet<_> = report
        .unguided
        .iter()
        .map(|entry| entry.agent)
        .chain(case.agents.clone())
        .collect();
    let remedy = match install(&agents, today) {
        Some(install) => {
            format!("{install} delivers each AGENTS.md, also after a compaction and to sub-agents.")
        }
        None => format!(
            "`ordain explain --find {}` shows whether it arrives today.",
            shell_word(&case.rules[0].says)
        ),
    };
    Some(format!(
        "{} without the sentence in context. {remedy}",
        case.broken()
    ))
}

fn unknown(report: &Report, today: &Today<'_>) -> Option<String> {
    let case = Case::of(report, |_, found| {
        matches!(found.sight, Sight::Unknown { .. })
    })?;
    let agents = case.agents.iter().copied().collect::<Vec<_>>().join(",");
    let enforce = install(&case.agents, today)
        .map(|install| format!(", and {install} enforces {}", case.it()));
    Some(format!(
        "The logs cannot tell whether {} had {}. `ordain prove --agent {agents}` shows what the model gets today{}.",
        listed(case.agents.iter().map(|agent| title(agent))),
        case.names(),
        enforce.unwrap_or_default()
    ))
}

fn unguided(report: &Report, today: &Today<'_>) -> Option<String> {
    // The remedy for a rule that never arrived covers this too.
    let worst = report
        .unguided
        .first()
        .filter(|_| undelivered(report, today).is_none())?;
    let agents: BTreeSet<_> = report.unguided.iter().map(|entry| entry.agent).collect();
    let remedy = match install(&agents, today) {
        Some(install) => {
            format!("{install} sends a folder's files once an agent reads or writes there")
        }
        None => {
            format!(
                "`ordain explain --touch {}` shows whether they arrive today",
                shell_word(&worst.folder)
            )
        }
    };
    Some(format!(
        "Some folders were edited without their instructions. {remedy}."
    ))
}

fn no_rules(report: &Report, _: &Today<'_>) -> Option<String> {
    let step = "This project has no rules. `ordain rules suggest` drafts some from its instruction files, and \
                another audit tries them against these same sessions.";
    report.rules.is_empty().then(|| step.to_owned())
}
