//! The text under the table: the cause of each miss, and its fix.

use std::io::{self, Write};

use anstyle::Style;
use ordain_agents::loading::{AgentColumn, FileKind, FileRow, MissReason, OverviewCell};
use ordain_connect::status::{AgentStatus, HookStatus};
use ordain_system::text::{listed, pluralize};

use super::{Explanation, Unlisted, limitations, remedy_by_hooks, table};
use crate::terminal::{self, ACCENT, BOLD, DIM, WARN, paint, styled};

/// The files that one agent misses in the same way.
struct MissGroup<'a> {
    /// That of the first file.
    cell: &'a OverviewCell,
    files: Vec<&'a FileRow>,
}

pub fn write(out: &mut impl Write, report: &Explanation<'_>) -> io::Result<()> {
    for (column, status) in report.columns() {
        write_agent(out, report, column, status)?;
    }
    for index in 0..report.overview.rows.len() {
        write_closing(out, WARN, privacy_warning(report, index))?;
    }
    write_closing(out, DIM, describe_unlisted(report.unlisted))?;
    write_closing(out, BOLD, next_step(report))
}

fn write_closing(out: &mut impl Write, style: Style, text: Option<String>) -> io::Result<()> {
    let Some(text) = text else { return Ok(()) };
    writeln!(out)?;
    styled(out, style, "", &text)
}

fn write_agent(
    out: &mut impl Write,
    report: &Explanation<'_>,
    column: &AgentColumn,
    status: &AgentStatus,
) -> io::Result<()> {
    let warnings = warnings(column, status);
    let groups = miss_groups(report, column);
    if warnings.is_empty() && groups.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{}", paint(BOLD, column.agent.identity().title))?;
    for (style, warning) in warnings {
        styled(out, style, "  ! ", &format!("{warning}."))?;
    }
    for MissGroup { cell, files } in groups {
        let mut subject = listed(files.iter().map(|file| short_name(report, file)));
        if let [file] = files[..]
            && let Some(line) = cell.cut_line(file)
        {
            subject = format!("{subject} from line {line}");
        }
        terminal::paragraph(
            out,
            "  - ",
            format_args!("{subject}: {}.", report.reason(column.agent, cell)),
        )?;
        if let Some(remedy) = report
            .remedy_by_hand(cell)
            .or_else(|| remedy_by_hooks(status, cell))
        {
            styled(out, ACCENT, "    fix: ", &remedy)?;
        }
    }
    Ok(())
}

fn warnings(column: &AgentColumn, status: &AgentStatus) -> Vec<(Style, String)> {
    let mut warnings = Vec::new();
    if status.hooks != HookStatus::NotInstalled
        && let Some(remedy) = status.hooks.remedy(column.agent)
    {
        warnings.push((WARN, format!("ordain is {}: {remedy}", status.hooks)));
    } else if let Some(version) = status.unverified_version() {
        warnings.push((
            WARN,
            format!("Version {version} is unverified, so this prediction may be wrong"),
        ));
    }
    for limitation in limitations(status) {
        warnings.push((WARN, limitation));
    }
    for error in &column.errors {
        warnings.push((
            WARN,
            format!("{error}. The prediction goes without this file"),
        ));
    }
    for caveat in &column.caveats {
        warnings.push((DIM, caveat.clone()));
    }
    warnings
}

fn miss_groups<'a>(report: &'a Explanation<'_>, column: &'a AgentColumn) -> Vec<MissGroup<'a>> {
    let mut groups: Vec<MissGroup<'_>> = Vec::new();
    for (file, cell) in report.overview.rows.iter().zip(&column.cells) {
        if !is_loss(cell)
            && !matches!(
                cell.cause,
                Some(MissReason::Excluded(_) | MissReason::Overridden(_))
            )
        {
            continue;
        }
        match groups
            .iter_mut()
            .find(|group| group.cell.cause == cell.cause && group.cell.status == cell.status)
        {
            Some(group) => group.files.push(file),
            None => groups.push(MissGroup {
                cell,
                files: vec![file],
            }),
        }
    }
    groups
}

fn is_loss(cell: &OverviewCell) -> bool {
    cell.cause.as_ref().is_some_and(MissReason::is_loss)
}

fn short_name(report: &Explanation<'_>, row: &FileRow) -> String {
    let label = table::label(report, row);
    match label.rsplit_once('/') {
        Some((_, name)) if row.kind == FileKind::Skill => format!("skill {name}"),
        _ => label,
    }
}

/// For a file outside the project that ordain withholds, and some agent sends all the same.
fn privacy_warning(report: &Explanation<'_>, index: usize) -> Option<String> {
    let row = &report.overview.rows[index];
    let source = report.name(row.reached_by.as_ref()?);
    let mut senders = Vec::new();
    for column in &report.overview.columns {
        let cell = &column.cells[index];
        if cell.status.arrived() && !cell.by_ordain {
            senders.push(column.agent.identity().title);
        }
    }
    if senders.is_empty() {
        return None;
    }
    Some(format!(
        "{source} leads to {}, which may be private. It is sent unasked by {}.",
        report.name(&row.real),
        listed(senders)
    ))
}

fn describe_unlisted(unlisted: Unlisted) -> Option<String> {
    let folders = pluralize(unlisted.folders, "more folder");
    let extent = match (unlisted.folders, unlisted.unsearched) {
        (0, false) => return None,
        (0, true) => "Deeper folders were not searched".to_owned(),
        (_, false) => format!("Not shown: the files of {folders}"),
        (_, true) => format!("Not shown: the files of at least {folders}"),
    };
    Some(format!(
        "{extent}. Ask about one with --touch PATH or --find TEXT."
    ))
}

fn next_step(report: &Explanation<'_>) -> Option<String> {
    let mut lost = 0;
    let mut fixed_by_install = 0;
    for (column, status) in report.columns() {
        for cell in column.cells.iter().filter(|cell| is_loss(cell)) {
            lost += 1;
            // Where ordain is installed and something else is in its way, that has been said above.
            if cell.ordain_would_help && status.hooks == HookStatus::NotInstalled {
                fixed_by_install += 1;
            }
        }
    }
    if lost == 0 && !report.overview.rows.is_empty() {
        let is_in_doubt = report.statuses.iter().any(|status| {
            status.unverified_version().is_some()
                || status.has_failed_proof
                || !status.limitations().is_empty()
        });
        return Some(if is_in_doubt {
            "No loss is predicted, but see the warnings above. `ordain prove` observes the real agents.".to_owned()
        } else {
            "Nothing is lost. This is a prediction; `ordain prove` observes the real agents."
                .to_owned()
        });
    }
    let share = match (lost, fixed_by_install) {
        (_, 0) => return None,
        (1, _) => "this miss".to_owned(),
        (lost, fixed) if lost == fixed => format!("all {lost} misses"),
        (lost, fixed) => format!("{fixed} of these {lost} misses"),
    };
    Some(format!(
        "`ordain install` would fix {share}, with no file changed here."
    ))
}
