//! The audit in a terminal.

use std::io::{
    Write, {self},
};
use std::path::Path;

use anstyle::Style;
use ordain_system::text::{grouped, printable, squeezed};
use unicode_width::UnicodeWidthStr;

use super::report::{Report, RuleReport};
use super::wording::{Claim, Tone, moment, title};
use crate::terminal::{
    BAD, BOLD, DIM, GOOD, WARN, paint, {self},
};

/// How many entries of a list are shown. The page and the JSON have the rest.
const MAX_VIOLATIONS: usize = 5;
const MAX_ENTRIES: usize = 12;

pub fn write(
    out: &mut impl Write,
    report: &Report,
    name: &dyn Fn(&Path) -> String,
) -> io::Result<()> {
    terminal::paragraph(out, "", report.scope())?;
    for rule in report.rules.iter().filter(|_| !report.sessions.is_empty()) {
        write_rule(out, report, rule)?;
    }
    if !report.files.is_empty() {
        heading(out, "Instruction files, and how many sessions got them")?;
        write_files(out, report)?;
    }
    if !report.unguided.is_empty() {
        heading(out, "Folders edited without their instructions")?;
        for entry in report.unguided.iter().take(MAX_ENTRIES) {
            terminal::paragraph(
                out,
                "  ",
                format_args!("{}  {}", entry.place(), entry.extent()),
            )?;
        }
        more(out, report.unguided.len(), MAX_ENTRIES)?;
    }
    if !report.faults.is_empty() {
        heading(out, "Not read")?;
        for fault in report.faults.iter().take(MAX_ENTRIES) {
            terminal::paragraph(
                out,
                "  - ",
                format_args!("{} {}", name(&fault.log), fault.predicate()),
            )?;
        }
        more(out, report.faults.len(), MAX_ENTRIES)?;
    }
    heading(out, "What to do next")?;
    report
        .next
        .iter()
        .try_for_each(|step| terminal::paragraph(out, "  - ", step))
}

fn write_rule(out: &mut impl Write, report: &Report, rule: &RuleReport) -> io::Result<()> {
    writeln!(out)?;
    terminal::paragraph(
        out,
        format_args!("{}  ", paint(BOLD, &rule.id)),
        squeezed(&rule.says),
    )?;
    for (
        claim,
        Claim {
            tone,
            answer,
            detail,
        },
    ) in rule.claims(report)
    {
        let lead = format!("  {claim:<12}{}", paint(style(tone), answer));
        if detail.is_empty() {
            writeln!(out, "{lead}")?;
        } else {
            terminal::paragraph(out, lead + " ", format_args!("({detail})"))?;
        }
    }
    for violation in rule.violations.iter().rev().take(MAX_VIOLATIONS) {
        let who = format!(
            "{}{}",
            title(violation.agent),
            if violation.subagent.is_some() {
                " sub-agent"
            } else {
                ""
            }
        );
        let verdict = paint(style(violation.tone()), violation.verdict());
        writeln!(
            out,
            "    {}  {who}: {verdict}",
            paint(DIM, moment(violation.time))
        )?;
        terminal::paragraph(out, "      ", &violation.action)?;
    }
    more(out, rule.violations.len(), MAX_VIOLATIONS)
}

fn write_files(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let files = &report.files[..report.files.len().min(MAX_ENTRIES)];
    let cell = |claim: Option<Claim>| {
        claim.map_or((DIM, "-".to_owned()), |claim| {
            (style(claim.tone), claim.answer)
        })
    };
    let header = (
        "".into(),
        report
            .agents
            .iter()
            .map(|agent| (DIM, (*agent).to_owned()))
            .collect(),
    );
    let rows = files.iter().map(|file| {
        (
            printable(&file.file),
            file.agents
                .iter()
                .map(|to| cell(to.observation()))
                .collect(),
        )
    });
    let rows: Vec<(_, Vec<_>)> = [header].into_iter().chain(rows).collect();
    let column = 2 + rows
        .iter()
        .flat_map(|(_, cells)| cells)
        .map(|(_, text)| text.len())
        .max()
        .unwrap_or_default();
    let room = terminal::width().saturating_sub(column * report.agents.len() + 2);
    let first = rows
        .iter()
        .map(|(name, _)| name.width())
        .max()
        .unwrap_or_default()
        .min(room);
    for (name, cells) in rows {
        // A name that is too long for its column gets a line of its own.
        match first.checked_sub(name.width()) {
            Some(gap) => write!(out, "  {name}{:gap$}", "")?,
            None => write!(out, "  {name}\n  {:first$}", "")?,
        }
        for (style, text) in cells {
            write!(out, "{}", paint(style, format_args!("{text:>column$}")))?;
        }
        writeln!(out)?;
    }
    more(out, report.files.len(), MAX_ENTRIES)
}

fn heading(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "\n{}", paint(BOLD, text))
}

fn more(out: &mut impl Write, count: usize, shown: usize) -> io::Result<()> {
    match count.saturating_sub(shown) {
        0 => Ok(()),
        more => writeln!(
            out,
            "    {}",
            paint(
                DIM,
                format_args!("and {} more: see --html or --json", grouped(more))
            )
        ),
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Plain => Style::new(),
        Tone::Warn => WARN,
        Tone::Bad => BAD,
    }
}
