//! What stands under the table: the cause of each miss, and its remedy.

use std::io::{
    Write, {self},
};

use ordain_agents::loading::{AgentColumn, FileKind, FileRow, MissReason, OverviewCell};
use ordain_connect::install;
use ordain_system::text::{counted, listed};

use super::{Report, Unlisted, table};
use crate::terminal::{
    ACCENT, BOLD, DIM, WARN, paint, styled, {self},
};

pub fn write(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    for (column, connection) in report.columns() {
        agent(out, report, column, connection)?;
    }
    let mut closing = Vec::new();
    for (index, row) in report.overview.rows.iter().enumerate() {
        let follows = |column: &&AgentColumn| {
            column.cells[index].status.arrived() && !column.cells[index].by_ordain
        };
        let takers: Vec<_> = report
            .overview
            .columns
            .iter()
            .filter(follows)
            .map(|c| c.agent.identity().title)
            .collect();
        if let Some(source) = row.reached_by.as_ref().filter(|_| !takers.is_empty()) {
            let (source, target, takers) =
                (report.name(source), report.name(&row.real), listed(takers));
            closing.push((WARN, format!("{source} leads to {target}, which may be private. It is sent unasked by {takers}.")));
        }
    }
    closing.extend(unlisted(report.unlisted).map(|text| (DIM, text)));
    closing.extend(next_step(report).map(|text| (BOLD, text)));
    for (style, text) in closing {
        writeln!(out)?;
        styled(out, style, "", &text)?;
    }
    Ok(())
}

fn agent(
    out: &mut impl Write,
    report: &Report<'_>,
    column: &AgentColumn,
    connection: &install::HookStatus,
) -> io::Result<()> {
    let mut groups: Vec<(&MissReason, &OverviewCell, Vec<&FileRow>)> = Vec::new();
    for (row, cell) in report.overview.rows.iter().zip(&column.cells) {
        let is_worth_saying = |cause: &&MissReason| {
            cause.is_loss() || matches!(cause, MissReason::Excluded(_) | MissReason::Overridden(_))
        };
        let Some(cause) = cell.cause.as_ref().filter(is_worth_saying) else {
            continue;
        };
        match groups
            .iter_mut()
            .find(|(known, like, _)| *known == cause && like.status == cell.status)
        {
            Some((_, _, rows)) => rows.push(row),
            None => groups.push((cause, cell, vec![row])),
        }
    }
    let trouble = connection
        .remedy(column.agent)
        .filter(|_| *connection != install::HookStatus::NotInstalled);
    if groups.is_empty()
        && trouble.is_none()
        && column.faults.is_empty()
        && column.caveats.is_empty()
    {
        return Ok(());
    }

    writeln!(out, "\n{}", paint(BOLD, column.agent.identity().title))?;
    if let Some(remedy) = trouble {
        styled(
            out,
            WARN,
            "  ! ",
            &format!("ordain is {connection}: {remedy}."),
        )?;
    }
    for fault in &column.faults {
        styled(
            out,
            WARN,
            "  ! ",
            &format!("{fault}. The prediction goes without this file."),
        )?;
    }
    for caveat in &column.caveats {
        styled(out, DIM, "  ! ", &format!("{caveat}."))?;
    }
    for (cause, cell, rows) in groups {
        let names = listed(rows.iter().map(|row| short_name(report, row)));
        let place = cell
            .cut_line(rows[0])
            .filter(|_| rows.len() == 1)
            .map(|line| format!(" from line {line}"));
        let place = place.unwrap_or_default();
        terminal::paragraph(
            out,
            "  - ",
            format_args!("{names}{place}: {}.", report.reason(column.agent, cell)),
        )?;
        let connect = || {
            connection
                .remedy(column.agent)
                .filter(|_| cell.ordain_would_help)
        };
        if let Some(remedy) = cause.remedy(&|file| report.name(file)).or_else(connect) {
            styled(out, ACCENT, "    fix: ", &remedy)?;
        }
    }
    Ok(())
}

fn short_name(report: &Report<'_>, row: &FileRow) -> String {
    let label = table::label(report, row);
    match label.rsplit_once('/') {
        Some((_, name)) if row.kind == FileKind::Skill => format!("skill {name}"),
        _ => label,
    }
}

fn unlisted(
    Unlisted {
        folders,
        unsearched,
    }: Unlisted,
) -> Option<String> {
    let extent = match (folders, unsearched) {
        (0, false) => return None,
        (0, true) => "Deeper folders were not searched".to_owned(),
        (_, false) => format!(
            "Not shown: the files of {}",
            counted(folders, "more folder")
        ),
        (_, true) => format!(
            "Not shown: the files of at least {}",
            counted(folders, "more folder")
        ),
    };
    Some(format!(
        "{extent}. Ask about one with --touch PATH or --find TEXT."
    ))
}

fn next_step(report: &Report<'_>) -> Option<String> {
    let (mut lost, mut mendable) = (0, 0);
    for (column, connection) in report.columns() {
        for cell in column
            .cells
            .iter()
            .filter(|cell| cell.cause.as_ref().is_some_and(MissReason::is_loss))
        {
            lost += 1;
            // Where ordain is installed and something else is in its way, that has been said above.
            mendable += usize::from(
                cell.ordain_would_help && *connection == install::HookStatus::NotInstalled,
            );
        }
    }
    let share = match (lost, mendable) {
        (0, _) if !report.overview.rows.is_empty() => {
            return Some(
                "Nothing is lost. This is a prediction; `ordain prove` observes the real agents."
                    .into(),
            );
        }
        (_, 0) => return None,
        (1, _) => "this miss".to_owned(),
        _ if lost == mendable => format!("all {lost} misses"),
        _ => format!("{mendable} of these {lost} misses"),
    };
    Some(format!(
        "`ordain install` would mend {share}, with no file changed here."
    ))
}
