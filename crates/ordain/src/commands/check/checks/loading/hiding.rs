//! Files that an agent passes over because another is there.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use ordain_agents::Agent;
use ordain_agents::loading::MissReason;
use ordain_instructions::locations::governed_by;
use ordain_system::fs::FileSystem;
use ordain_system::text::counted;

use super::budget::started;
use super::by_cause;
use super::trial::Loss;
use crate::commands::check::codes::{HIDDEN_FILE, OVERRIDDEN_FILE, Severity};
use crate::commands::check::finding::Finding;
use crate::commands::check::repo::Repo;

/// A file that an agent passes over, and the one that it takes.
struct Case<'l> {
    loss: &'l Loss<'l>,
    hidden: &'l Path,
    rival: PathBuf,
}

pub fn check(repo: &Repo, losses: &[Loss<'_>], broken: &HashSet<&Path>) -> Vec<Finding> {
    let pairs = by_cause(losses, |loss| match &loss.cause {
        MissReason::HiddenBy(rival) | MissReason::Overridden(rival) => {
            Some((&*loss.seen.file, &**rival, loss.reader.title()))
        }
        _ => None,
    });
    let cases = pairs
        .into_iter()
        .filter_map(|((hidden, rival, _), losses)| {
            let loss = losses
                .into_iter()
                .min_by_key(|loss| loss.start.as_os_str().len())?;
            // Where the folder has a file of its own for the agent, that one stands in for the hidden file.
            let neighbour = governed_by(hidden).join(shared_name(rival));
            let case = Case {
                loss,
                hidden,
                rival: if repo.files.is_file(&neighbour) {
                    neighbour
                } else {
                    rival.into()
                },
            };
            let is_moot = |file: &Path| broken.contains(file) || repo.config.excludes(file);
            (!is_moot(rival) && !is_moot(&case.rival) && !is_harmless(repo, &case)).then_some(case)
        });
    let (mut cases, overrides): (Vec<_>, Vec<_>) =
        cases.partition(|case| matches!(case.loss.cause, MissReason::HiddenBy(_)));

    let overrides = overrides
        .iter()
        .filter(|case| !repo.is_ignored(&case.rival))
        .map(|case| {
            let (agent, rival) = (case.loss.reader.title(), repo.name(&case.rival));
            Finding::new(
                &OVERRIDDEN_FILE,
                case.hidden,
                format!("{agent} never reads this file, since {rival} overrides it"),
            )
        });
    cases.sort_by(|a, b| {
        a.cause()
            .cmp(&b.cause())
            .then(a.hidden.iter().count().cmp(&b.hidden.iter().count()))
    });
    overrides
        .chain(
            cases
                .chunk_by(|a, b| a.cause() == b.cause())
                .map(|cases| finding(repo, cases)),
        )
        .collect()
}

impl Case<'_> {
    /// Whether the team keeps the two files side by side, so that each may be written for its own agent.
    fn is_a_pair(&self) -> bool {
        governed_by(self.hidden) == governed_by(&self.rival)
            && self.rival.ends_with(shared_name(&self.rival))
    }

    /// What several cases can have in common: the habit of keeping pairs, or else the broader of the two files.
    fn cause(&self) -> (&'static str, Option<&Path>) {
        let is_below = governed_by(&self.rival) != governed_by(self.hidden)
            && self.rival.starts_with(governed_by(self.hidden));
        let broader = if is_below { self.hidden } else { &self.rival };
        (
            self.loss.reader.title(),
            (!self.is_a_pair()).then_some(broader),
        )
    }
}

fn finding(repo: &Repo, cases: &[Case<'_>]) -> Finding {
    let first @ Case {
        loss,
        hidden,
        rival,
    } = &cases[0];
    let agent = loss.reader.title();
    let all_hidden: BTreeSet<_> = cases.iter().map(|case| case.hidden).collect();
    let is_everywhere = cases.iter().any(|case| case.loss.start == repo.root());
    let opening = if is_everywhere {
        String::new()
    } else {
        started(repo, loss.start)
    };
    let message = format!(
        "{opening}{agent} never reads this file, since it finds {}",
        repo.name(rival)
    );
    let (wanted, given) = (
        shared_name(rival),
        hidden.file_name().unwrap_or_default().display(),
    );
    if first.is_a_pair() {
        let help =
            format!("move the text of {wanted} into {given}, and make {wanted} a link to it");
        return Finding::new(&HIDDEN_FILE, hidden, message)
            .help(help)
            .shared_with(all_hidden)
            .at_most(Severity::Warning);
    }
    let (finding, each) = if all_hidden.len() == 1 {
        let other_rivals = cases
            .iter()
            .map(|case| &case.rival)
            .filter(|other| *other != rival);
        (
            Finding::new(&HIDDEN_FILE, hidden, message).related(other_rivals),
            "it",
        )
    } else {
        let others = counted(all_hidden.len(), "other");
        let message = format!("{opening}this file keeps {agent} from reading {others}");
        (
            Finding::new(&HIDDEN_FILE, rival, message).related(all_hidden),
            "each",
        )
    };
    finding
        .help(format!("beside {each}, run `ln -s {given} {wanted}`"))
        .error_if(is_everywhere)
}

/// Whether the agent misses nothing that was meant for it.
fn is_harmless(
    repo: &Repo,
    case @ Case {
        hidden: file,
        rival,
        ..
    }: &Case<'_>,
) -> bool {
    /// The most bytes in a file that only sends its reader to another.
    const POINTER: usize = 500;
    let is_written_for = |agent: &&dyn Agent| {
        agent
            .traces()
            .instructions
            .iter()
            .any(|own| file.ends_with(own))
    };
    // Another agent's file is a fallback, which is not needed beside one that this agent prefers.
    let is_wanted = file.ends_with("AGENTS.md")
        || !case.is_a_pair() && ordain_agents::ALL.iter().any(is_written_for);
    if !is_wanted || repo.is_ignored(file) {
        return true;
    }
    let (text, instead) = (repo.text(file), repo.text(rival));
    let only_points = text.len() <= POINTER
        && governed_by(file) == governed_by(rival)
        && rival
            .file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| text.contains(name));
    // Generated copies differ in a heading or a line about the agent.
    let kept: HashSet<_> = instead.lines().map(str::trim).collect();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let missed = lines.clone().filter(|line| !kept.contains(line)).count();
    only_points || missed * 10 <= lines.count()
}

/// The name of the team's file of the same family.
fn shared_name(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(".local.", ".")
}
