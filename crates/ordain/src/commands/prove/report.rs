//! One agent's table of what was observed against what was predicted.

use std::io::{
    Write, {self},
};

use anstyle::Style;
use ordain_agents::Agent;
use ordain_agents::loading::{FileKind, MissReason};
use ordain_connect::prove::evidence::Presence;
use ordain_system::text::{counted, printable};
use unicode_width::UnicodeWidthStr;

use super::trial::{Checked, Failure, Proof};
use crate::terminal::{
    BAD, BOLD, DIM, GOOD, WARN, paint, {self},
};

/// A name, what was predicted and what was observed.
type Line = (String, String, (Style, String));

pub fn write(out: &mut impl Write, agent: &dyn Agent, proof: &Proof) -> io::Result<()> {
    let version = proof.version.as_deref().unwrap_or("of an unknown version");
    writeln!(
        out,
        "{}",
        paint(BOLD, format_args!("{} {version}", agent.identity().title))
    )?;
    let mut lines = vec![(
        String::new(),
        "predicted".to_owned(),
        (DIM, "observed".to_owned()),
    )];
    lines.extend(file_lines(&proof.files));
    lines.extend(proof.refused_probe.map(|refused| {
        let observed = if refused {
            (GOOD, "refused")
        } else {
            (BAD.bold(), "NOT REFUSED")
        };
        (
            "a forbidden call".to_owned(),
            "refused".to_owned(),
            (observed.0, observed.1.to_owned()),
        )
    }));
    if lines.len() > 1 {
        table(out, &lines)?;
    }
    for (style, remark) in remarks(agent, proof) {
        terminal::styled(out, style, "  ", &remark)?;
    }
    writeln!(out)
}

pub fn write_failure(out: &mut impl Write, agent: &dyn Agent, failure: &Failure) -> io::Result<()> {
    writeln!(out, "{}", paint(BOLD, agent.identity().title))?;
    terminal::paragraph(
        out,
        format_args!("  {} ", paint(BAD.bold(), "failed")),
        &failure.reason,
    )?;
    for line in &failure.output {
        terminal::paragraph(out, "  | ", line)?;
    }
    writeln!(out)
}

/// One line a file, but one line for all the skills that fared alike and as predicted.
fn file_lines(files: &[Checked]) -> Vec<Line> {
    let mut groups: Vec<(&Checked, usize)> = Vec::new();
    for file in files {
        let is_alike = |(first, _): &&mut (&Checked, usize)| {
            let is_plain_skill = |file: &Checked| {
                file.kind == FileKind::Skill && file.finding.observed == file.finding.predicted
            };
            is_plain_skill(first) && is_plain_skill(file) && line(first).1 == line(file).1
        };
        match groups.iter_mut().find(is_alike) {
            Some((_, count)) => *count += 1,
            None => groups.push((file, 1)),
        }
    }
    let named = |(file, count)| match (line(file), count) {
        (line, 1) => line,
        ((_, predicted, observed), _) => (counted(count, "skill"), predicted, observed),
    };
    groups.into_iter().map(named).collect()
}

fn line(file: &Checked) -> Line {
    let (predicted, observed) = (file.finding.predicted, file.finding.observed);
    let is_copy = matches!(file.cause, Some(MissReason::SameText(_)));
    let words = |presence| match presence {
        Presence::Whole { times: 1 } => "once".to_owned(),
        Presence::Whole { times } => format!("{times} times"),
        Presence::Cut { line } => format!("cut at line {line}"),
        Presence::NameOnly => "name only".to_owned(),
        Presence::Absent | Presence::Unknown if is_copy => "by another file".to_owned(),
        Presence::Absent => "absent".to_owned(),
        Presence::Unknown => "cannot tell".to_owned(),
    };
    let observed = match observed {
        _ if observed != predicted => (BAD.bold(), format!("{} (!)", words(observed))),
        Presence::Whole { times: 1 } => (GOOD, words(observed)),
        _ => (if is_lost(file) { WARN } else { DIM }, words(observed)),
    };
    let by = if file.by_ordain && !matches!(predicted, Presence::Absent | Presence::Unknown) {
        ", by ordain"
    } else {
        ""
    };
    (
        printable(&file.name).into_owned(),
        words(predicted) + by,
        observed,
    )
}

fn is_lost(file: &Checked) -> bool {
    !matches!(
        file.finding.observed,
        Presence::Whole { .. } | Presence::Unknown
    ) && file.cause.as_ref().is_some_and(MissReason::is_loss)
}

fn table(out: &mut impl Write, lines: &[Line]) -> io::Result<()> {
    let widest = |column: fn(&Line) -> &str| {
        lines
            .iter()
            .map(|line| column(line).width())
            .max()
            .unwrap_or(0)
    };
    let predicted_width = widest(|line| &line.1);
    let room = terminal::width().saturating_sub(6 + predicted_width + widest(|line| &line.2.1));
    let name_width = widest(|line| &line.0).min(room);
    for (name, predicted, (style, observed)) in lines {
        // A name that is too long for its column gets a line to itself.
        let gap = match name_width.checked_sub(name.width()) {
            Some(gap) => " ".repeat(gap),
            None => format!("\n  {}", " ".repeat(name_width)),
        };
        let predicted = format!("{predicted:predicted_width$}");
        writeln!(
            out,
            "  {name}{gap}  {}  {}",
            paint(DIM, predicted),
            paint(*style, observed)
        )?;
    }
    Ok(())
}

fn remarks(agent: &dyn Agent, proof: &Proof) -> Vec<(Style, String)> {
    let (title, measured) = (agent.identity().title, &*proof.measured_version);
    let is_measured = proof.version.as_deref() == Some(measured);
    let mut remarks = Vec::new();
    if !proof.read.is_empty() {
        remarks.push((DIM, format!("The model read {}.", proof.read.join(", "))));
    }
    remarks.push(match (proof.holds(), is_measured) {
        (true, _) if proof.files.is_empty() => (WARN, "There is no instruction file here to look for.".to_owned()),
        (true, true) => (GOOD, "All as predicted.".to_owned()),
        (true, false) => (GOOD, format!("All as predicted, although ordain was measured on version {measured}.")),
        (false, true) => (BAD, "Not as predicted. A refused read, or a setting or plugin that ordain does not know, may be the cause.".to_owned()),
        (false, false) => (BAD, format!("This version of {title} does not behave as {measured} did, which ordain was measured on. Upgrade ordain.")),
    });
    let lost = proof.files.iter().filter(|file| is_lost(file)).count();
    if lost > 0 {
        remarks.push((
            WARN,
            format!(
                "The model lacks all or part of {}; `ordain explain` says why.",
                counted(lost, "file")
            ),
        ));
    }
    if let Some(remedy) = proof.connection.remedy(agent) {
        remarks.push((WARN, format!("ordain is {}: {remedy}.", proof.connection)));
    }
    remarks
}
