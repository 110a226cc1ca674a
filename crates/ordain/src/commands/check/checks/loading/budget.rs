//! Text that does not fit an agent's limit.

use std::fmt::Write;
use std::path::Path;

use ordain_agents::loading::{MissReason, Visibility};
use ordain_system::text::{
    counted, grouped, {self},
};

use super::by_cause;
use super::trial::Loss;
use crate::commands::check::codes::{OVER_BUDGET, Severity};
use crate::commands::check::finding::{Finding, rest_of_line};
use crate::commands::check::repo::Repo;

/// How many of the lost bytes an excerpt marks.
const MARKED: usize = 24;

/// The limit that a loss is due to, and the setting that raises it.
pub fn limit(loss: &Loss<'_>) -> Option<(usize, Option<&'static str>)> {
    match loss.cause {
        MissReason::Budget(limit, setting) => Some((limit, setting)),
        MissReason::TooLarge(limit) => Some((limit, None)),
        _ => None,
    }
}

pub fn check(repo: &Repo, losses: &[Loss<'_>]) -> Vec<Finding> {
    let groups = by_cause(losses, |loss| Some(&*loss.chain.as_ref()?.culprit));
    groups
        .into_iter()
        .filter_map(|(culprit, losses)| finding(repo, culprit, &losses))
        .collect()
}

fn finding(repo: &Repo, culprit: &Path, losses: &[&Loss<'_>]) -> Option<Finding> {
    // The root's `AGENTS.md` is addressed to every agent, and is part of each one's every session.
    let is_fault = |loss: &Loss<'_>| {
        loss.reader.is_judged()
            || loss.start == repo.root() && loss.seen.file == repo.root().join("AGENTS.md")
    };
    let rank = |loss: &&&Loss<'_>| {
        (
            !is_fault(loss),
            limit(loss),
            loss.seen.real != culprit,
            loss.start.components().count(),
        )
    };
    let worst = *losses.iter().min_by_key(rank)?;
    let (chain, (bytes, setting), agent) =
        (worst.chain.as_ref()?, limit(worst)?, worst.reader.title());
    let text = repo.text(&worst.seen.real);

    let what = match worst.seen.status {
        Visibility::Cut => format!("stops in line {}", text::line_at(&text, worst.seen.reach)),
        _ => "drops this file".to_owned(),
    };
    let mut message = format!(
        "{}{agent} {what} and loses {} of {} bytes, since its limit is {}",
        started(repo, worst.start),
        grouped(chain.lost),
        grouped(chain.bytes),
        grouped(bytes),
    );
    let same_agent = losses.iter().filter(|loss| loss.reader.title() == agent);
    let span = (worst.seen.status == Visibility::Cut).then(|| {
        rest_of_line(
            text::prefix(&text, worst.seen.reach + MARKED),
            worst.seen.reach,
        )
    });
    let finding = Finding {
        span,
        ..Finding::new(&OVER_BUDGET, &worst.seen.real, "")
    };
    let finding = finding.related(same_agent.map(|loss| &loss.seen.real));
    if !finding.related.is_empty() {
        let _ = write!(
            message,
            "; it also cuts or drops {}",
            counted(finding.related.len(), "other file")
        );
    }
    let is_other_cut = |loss: &&&Loss<'_>| {
        loss.reader.title() != agent
            && loss.seen.real == worst.seen.real
            && loss.seen.status == Visibility::Cut
    };
    if let Some(other) = losses.iter().find(is_other_cut) {
        let line = text::line_at(&text, other.seen.reach);
        let _ = write!(message, "; {} stops in line {line}", other.reader.title());
    }

    let raise = setting
        .map(|setting| format!(", or raise {setting}"))
        .unwrap_or_default();
    let help = format!(
        "shorten {}, or move what only some tasks need into skills{raise}",
        repo.name(culprit)
    );
    let finding = Finding { message, ..finding };
    Some(if is_fault(worst) {
        finding.help(help)
    } else {
        finding
            .help(format!(
                "nothing here is set up for {agent}; if it is used, {help}"
            ))
            .at_most(Severity::Note)
    })
}

/// The opening of a sentence about a session that starts in this folder.
pub fn started(repo: &Repo, start: &Path) -> String {
    if start == repo.root() {
        String::new()
    } else {
        format!("started in {}/, ", repo.name(start))
    }
}
