//! Text that does not fit an agent's size limit: `over-budget`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use ordain_agents::loading::Visibility;
use ordain_system::text::{line_at, pluralize, prefix, with_thousands_separators};

use super::loss::Loss;
use super::started_in;
use crate::codes::{OVER_BUDGET, Severity};
use crate::finding::{Finding, rest_of_line};
use crate::repo::{AGENTS_FILE, Repo};

/// How many of the lost bytes an excerpt underlines.
const HIGHLIGHTED_BYTES: usize = 24;

/// Reports one finding for each file that should be shortened.
pub fn check(repo: &Repo, losses: &[Loss<'_>]) -> Vec<Finding> {
    let mut by_file: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for loss in losses {
        if let Some(overflow) = &loss.overflow {
            by_file
                .entry(&overflow.file_to_shorten)
                .or_default()
                .push(loss);
        }
    }
    by_file
        .into_iter()
        .filter_map(|(file, losses)| over_budget(repo, file, &losses))
        .collect()
}

fn over_budget(repo: &Repo, file_to_shorten: &Path, losses: &[&Loss<'_>]) -> Option<Finding> {
    let worst = worst_loss(repo, file_to_shorten, losses)?;
    let overflow = worst.overflow.as_ref()?;
    let limit = worst.size_limit()?;
    let agent = worst.agent.title();
    let file = &worst.predicted;
    let text = repo.text(&file.real);

    let (effect, span) = if file.status == Visibility::Cut {
        let span = rest_of_line(
            prefix(&text, file.visible_len + HIGHLIGHTED_BYTES),
            file.visible_len,
        );
        (
            format!("stops in line {}", line_at(&text, file.visible_len)),
            Some(span),
        )
    } else {
        ("drops this file".to_owned(), None)
    };
    let message = format!(
        "{}{agent} {effect} and loses {} of {} bytes, since its limit is {}",
        started_in(repo, worst.start),
        with_thousands_separators(overflow.lost_bytes),
        with_thousands_separators(overflow.total_bytes),
        with_thousands_separators(limit.bytes),
    );
    let (same_agent, other_agents): (Vec<&Loss<'_>>, Vec<_>) =
        losses.iter().partition(|loss| loss.agent.title() == agent);
    let mut finding = Finding::new(&OVER_BUDGET, &file.real, message)
        .with_span(span)
        .with_related(same_agent.iter().map(|loss| &loss.predicted.real));
    if !finding.related.is_empty() {
        let others = pluralize(finding.related.len(), "other file");
        let _ = write!(finding.message, "; it also cuts or drops {others}");
    }
    let other_cut = other_agents
        .iter()
        .find(|loss| loss.predicted.real == file.real && loss.predicted.status == Visibility::Cut);
    if let Some(other) = other_cut {
        let line = line_at(&text, other.predicted.visible_len);
        let _ = write!(
            finding.message,
            "; {} stops in line {line}",
            other.agent.title()
        );
    }

    let mut help = format!(
        "shorten {}, or move what only some tasks need into skills",
        repo.display_path(file_to_shorten)
    );
    if let Some(setting) = limit.setting {
        let _ = write!(help, ", or raise {setting}");
    }
    if is_error(repo, worst) {
        return Some(finding.with_help(help));
    }
    let help = format!("nothing here is set up for {agent}; if it is used, {help}");
    Some(finding.with_help(help).with_severity(Severity::Note))
}

/// The loss to describe. In order, this prefers an error, the smallest limit, a loss in the file
/// to shorten, and the start folder nearest the root.
fn worst_loss<'l, 'a>(
    repo: &Repo,
    file_to_shorten: &Path,
    losses: &[&'l Loss<'a>],
) -> Option<&'l Loss<'a>> {
    losses.iter().copied().min_by_key(|loss| {
        (
            !is_error(repo, loss),
            loss.size_limit(),
            loss.predicted.real != file_to_shorten,
            loss.start.components().count(),
        )
    })
}

/// The root's `AGENTS.md` is addressed to every agent, so it must fit even those not in use.
fn is_error(repo: &Repo, loss: &Loss<'_>) -> bool {
    loss.agent.is_in_use()
        || (loss.start == repo.root() && loss.predicted.file == repo.root().join(AGENTS_FILE))
}
