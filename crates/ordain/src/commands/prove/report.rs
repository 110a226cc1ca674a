//! One agent's table of what was observed against what was predicted.

use std::io::{self, Write};

use anstyle::Style;
use ordain_agents::loading::{FileKind, MissReason};
use ordain_agents::{Agent, Version};
use ordain_connect::prove::evidence::Presence;
use ordain_connect::prove::{Proof, ProveError, ProvedFile};
use ordain_system::text::pluralize;

use crate::agent_runs;
use crate::table::{Align, Cell, Table};
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, WARN, paint};

pub fn write(out: &mut impl Write, agent: &dyn Agent, proof: &Proof) -> io::Result<()> {
    let version = proof.version.as_deref().unwrap_or("of an unknown version");
    writeln!(
        out,
        "{}",
        paint(BOLD, format_args!("{} {version}", agent.identity().title))
    )?;
    let mut rows = file_rows(&proof.files);
    if let Some(refused) = proof.refused_probe {
        let observed = if refused {
            Cell::new(GOOD, "refused")
        } else {
            Cell::new(BAD.bold(), "NOT REFUSED")
        };
        rows.push(row("a forbidden call", "refused", observed));
    }
    if !rows.is_empty() {
        rows.insert(0, row("", "predicted", Cell::new(DIM, "observed")));
        Table {
            indent: 2,
            align: Align::Left,
            rows,
        }
        .write(out)?;
    }
    write_remarks(out, agent, proof)?;
    writeln!(out)
}

pub fn write_failure(
    out: &mut impl Write,
    agent: &dyn Agent,
    error: &ProveError,
) -> io::Result<()> {
    writeln!(out, "{}", paint(BOLD, agent.identity().title))?;
    terminal::labelled(out, BAD.bold(), "failed", super::describe(error))?;
    agent_runs::write_last_output(out, error)?;
    writeln!(out)
}

fn row(name: &str, predicted: &str, observed: Cell) -> Vec<Cell> {
    vec![
        Cell::new(Style::new(), name),
        Cell::new(DIM, predicted),
        observed,
    ]
}

/// One row for each file, but one for all the skills with the same outcome, if that was predicted.
fn file_rows(files: &[ProvedFile]) -> Vec<Vec<Cell>> {
    let mut groups: Vec<(&ProvedFile, usize)> = Vec::new();
    for file in files {
        match groups
            .iter_mut()
            .find(|(first, _)| share_a_row(first, file))
        {
            Some((_, count)) => *count += 1,
            None => groups.push((file, 1)),
        }
    }
    let mut rows = Vec::new();
    for (file, count) in groups {
        let name = if count == 1 {
            file.name.clone()
        } else {
            pluralize(count, "skill")
        };
        rows.push(row(&name, &predicted(file), observed(file)));
    }
    rows
}

fn share_a_row(a: &ProvedFile, b: &ProvedFile) -> bool {
    [a, b]
        .iter()
        .all(|file| file.kind == FileKind::Skill && file.is_as_predicted())
        && predicted(a) == predicted(b)
}

fn predicted(file: &ProvedFile) -> String {
    let mut words = describe(file.check.predicted, file);
    if file.by_ordain && !matches!(file.check.predicted, Presence::Absent | Presence::Unknown) {
        words.push_str(", by ordain");
    }
    words
}

fn observed(file: &ProvedFile) -> Cell {
    let words = describe(file.check.observed, file);
    if !file.is_as_predicted() {
        Cell::new(BAD.bold(), format!("{words} (!)"))
    } else if file.check.observed == (Presence::Whole { times: 1 }) {
        Cell::new(GOOD, words)
    } else {
        Cell::new(if file.is_lost() { WARN } else { DIM }, words)
    }
}

fn describe(presence: Presence, file: &ProvedFile) -> String {
    let is_duplicate = matches!(file.cause, Some(MissReason::SameText(_)));
    match presence {
        Presence::Whole { times: 1 } => "once".to_owned(),
        Presence::Whole { times } => format!("{times} times"),
        Presence::Cut { line } => format!("cut at line {line}"),
        Presence::NameOnly => "name only".to_owned(),
        Presence::Absent | Presence::Unknown if is_duplicate => "by another file".to_owned(),
        Presence::Absent => "absent".to_owned(),
        Presence::Unknown => "cannot tell".to_owned(),
    }
}

fn write_remarks(out: &mut impl Write, agent: &dyn Agent, proof: &Proof) -> io::Result<()> {
    if !proof.read.is_empty() {
        terminal::styled(
            out,
            DIM,
            "  ",
            &format!("The model read {}.", proof.read.join(", ")),
        )?;
    }
    let version = proof.version.as_deref().and_then(Version::parse);
    let (style, conclusion) = conclusion(agent, version, proof);
    terminal::styled(out, style, "  ", &conclusion)?;

    let mut warnings = Vec::new();
    let lost = proof.files.iter().filter(|file| file.is_lost()).count();
    if lost > 0 {
        warnings.push(format!(
            "The model lacks all or part of {}; `ordain explain` says why.",
            pluralize(lost, "file")
        ));
    }
    if let Some(version) = version {
        for limitation in agent.releases().limitations_of(version) {
            warnings.push(format!(
                "In this version, {}: {}.",
                limitation.problem,
                limitation.remedy(agent)
            ));
        }
    }
    if let Some(remedy) = proof.connection.remedy(agent) {
        warnings.push(format!("ordain is {}: {remedy}.", proof.connection));
    }
    for warning in warnings {
        terminal::styled(out, WARN, "  ", &warning)?;
    }
    Ok(())
}

fn conclusion(agent: &dyn Agent, version: Option<Version>, proof: &Proof) -> (Style, String) {
    let title = agent.identity().title;
    let newest = agent.releases().newest();
    let is_tested = version.is_some_and(|version| agent.releases().is_tested(version));
    if proof.holds() {
        return if proof.files.is_empty() {
            (
                WARN,
                "There is no instruction file here to look for.".to_owned(),
            )
        } else if is_tested {
            (GOOD, "All as predicted.".to_owned())
        } else {
            (
                GOOD,
                "All as predicted, although ordain was not tested with this version.".to_owned(),
            )
        };
    }
    let advice = if is_tested {
        "A refused read, or a setting or plugin that ordain does not know, may be the cause."
            .to_owned()
    } else if version.is_some_and(|version| version < newest) {
        format!("ordain does not support this older version. Upgrade {title} to {newest}.")
    } else {
        format!(
            "This version of {title} does not behave as {newest} did, which ordain was tested with. Upgrade ordain."
        )
    };
    (BAD, format!("Not as predicted. {advice}"))
}
