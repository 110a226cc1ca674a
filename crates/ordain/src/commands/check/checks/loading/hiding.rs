//! Files that an agent passes over because another is there.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use ordain_agents::loading::Cause;

use super::budget::started;
use super::by_cause;
use super::trial::Loss;
use crate::commands::check::codes::{HIDDEN_FILE, OVERRIDDEN_FILE};
use crate::commands::check::finding::Finding;
use crate::commands::check::repo::Repo;
use crate::terminal::counted;

pub fn check(repo: &Repo, losses: &[Loss<'_>], broken: &HashSet<&Path>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut real_losses = Vec::new();
    let pairs = by_cause(losses, |loss| match &loss.cause {
        Cause::HiddenBy(rival) | Cause::Overridden(rival) => {
            Some((&**rival, &*loss.seen.file, loss.reader.title()))
        }
        _ => None,
    });
    for ((rival, hidden, agent), losses) in pairs {
        let Some(loss) = losses.into_iter().min_by_key(|loss| loss.start.as_os_str().len()) else { continue };
        if broken.contains(rival) || repo.config.excludes(rival) || is_harmless(repo, loss, rival) {
            continue;
        }
        if matches!(loss.cause, Cause::HiddenBy(_)) {
            real_losses.push((rival, loss));
        } else if !repo.is_ignored(rival) {
            let message = format!("{agent} never reads this file, since {} overrides it", repo.name(rival));
            findings.push(Finding::new(&OVERRIDDEN_FILE, hidden, message));
        }
    }

    real_losses.sort_by_key(broader);
    findings.extend(real_losses.chunk_by(|a, b| broader(a) == broader(b)).map(|cases| finding(repo, cases)));
    findings
}

/// Of a rival and the file that it hides, the broader one is what several cases can have in common.
fn broader<'p>(&(rival, loss): &(&'p Path, &'p Loss<'_>)) -> (&'p Path, &'static str) {
    let hidden = &*loss.seen.file;
    let is_below = folder(rival) != folder(hidden) && rival.starts_with(folder(hidden));
    (if is_below { hidden } else { rival }, loss.reader.title())
}

fn finding(repo: &Repo, cases: &[(&Path, &Loss<'_>)]) -> Finding {
    let (rival, first) = cases[0];
    let (agent, rival_name) = (first.reader.title(), repo.name(rival));
    let hidden: BTreeSet<_> = cases.iter().map(|(_, loss)| &*loss.seen.file).collect();
    let is_everywhere = cases.iter().any(|(_, loss)| loss.start == repo.root());
    let opening = if is_everywhere { String::new() } else { started(repo, first.start) };
    let finding = if hidden.len() == 1 {
        let message = format!("{opening}{agent} never reads this file, since it finds {rival_name}");
        let others = cases.iter().map(|(other, _)| *other).filter(|other| *other != rival);
        Finding::new(&HIDDEN_FILE, &first.seen.file, message).related(others)
    } else {
        let message =
            format!("{opening}this file keeps {agent} from reading {}", counted(hidden.len(), "other"));
        Finding::new(&HIDDEN_FILE, rival, message).related(&hidden)
    };

    let is_personal = rival.file_name().is_some_and(|name| name.to_string_lossy().contains(".local."));
    let (wanted, given) = (shared_name(rival), first.seen.file.file_name().unwrap_or_default().display());
    let is_beside = |(_, loss): &(&Path, &Loss<'_>)| folder(&loss.seen.file) == folder(rival);
    let help = if is_personal || !cases.iter().any(is_beside) {
        let each = if hidden.len() == 1 { "it" } else { "each" };
        format!("beside {each}, run `ln -s {given} {wanted}`")
    } else {
        format!("beside each {given}, make {wanted} a link to it, with any text of its own merged in")
    };
    // Two files side by side may each be written for its own agent.
    finding.help(help).error_if(is_everywhere && (is_personal || !cases.iter().all(is_beside)))
}

/// Whether the agent misses nothing that was meant for it.
fn is_harmless(repo: &Repo, loss: &Loss<'_>, rival: &Path) -> bool {
    /// The most bytes in a file that only sends its reader to another.
    const POINTER: usize = 500;
    let file = &loss.seen.file;
    let name = file.file_name().unwrap_or_default();
    let is_anothers =
        ordain_agents::ALL.iter().any(|agent| agent.traces().instructions.iter().any(|own| name == *own));
    let is_plain_word = !is_anothers && name != "AGENTS.md";
    // A fallback name is not needed where the folder has a file that the agent prefers.
    let has_preferred =
        || repo.tree().entry(&folder(file).join(rival.file_name().unwrap_or_default())).is_some();
    if is_plain_word || is_anothers && has_preferred() || repo.is_ignored(file) {
        return true;
    }
    let (text, instead) = (repo.text(file), repo.text(rival));
    let only_points = text.len() <= POINTER
        && folder(file) == folder(rival)
        && rival.file_name().and_then(|name| name.to_str()).is_some_and(|name| text.contains(name));
    // Generated copies differ in a heading or a line about the agent.
    let kept: HashSet<_> = instead.lines().map(str::trim).collect();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let missed = lines.clone().filter(|line| !kept.contains(line)).count();
    only_points || missed * 10 <= lines.count()
}

/// The folder that an instruction file governs.
fn folder(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    folder.parent().filter(|_| folder.ends_with(".claude")).unwrap_or(folder)
}

/// The name of the team's file of the same family.
fn shared_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().replace(".local.", ".")
}
