//! Following one sentence.

use std::io::{
    Write, {self},
};
use std::ops::Range;
use std::path::PathBuf;

use ordain_agents::loading::Overview;
use ordain_instructions::Project;
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::text;

use super::{Report, table};
use crate::terminal::{
    ACCENT, BOLD, DIM, paint, {self},
};

/// How far the search for nested files goes, in names read.
const SEARCH: usize = 5_000_000;
/// The most nested files that are predicted, which is also the most whose imports are searched.
const MAX_NESTED: usize = 100;

/// Where the sentence stands in one row of an overview.
pub struct Place {
    pub row: usize,
    pub line: usize,
    pub bytes: Range<usize>,
}

/// An overview that takes in the files that hold the sentence, and its place in each.
pub fn locate(
    project: &Project,
    sentence: &str,
    overview: impl Fn(&[PathBuf]) -> Overview,
) -> (Overview, Vec<Place>) {
    let position = |text: &str| ordain_rules::sentence::find(text, sentence);
    let holds_it = |file: &PathBuf| {
        let bytes = Disk
            .read(file, project.settings().max_source_bytes)
            .unwrap_or_default();
        position(&text::decode(&bytes).text).is_some()
    };
    let (holding, others): (Vec<_>, Vec<_>) =
        ordain_agents::loading::nearby(project, project.root(), SEARCH)
            .files
            .into_iter()
            .partition(holds_it);
    let nested = if holding.is_empty() { others } else { holding };
    let overview = overview(&nested[..nested.len().min(MAX_NESTED)]);
    let places = overview.rows.iter().enumerate().filter_map(|(index, row)| {
        let bytes = position(&row.text)?;
        Some(Place {
            row: index,
            line: text::line_at(&row.text, bytes.start),
            bytes,
        })
    });
    let places = places.collect();
    (overview, places)
}

pub fn write(out: &mut impl Write, report: &Report<'_>, places: &[Place]) -> io::Result<()> {
    if places.is_empty() {
        let advice =
            "Try fewer words. If it is in another file, import that from AGENTS.md with @path.";
        return terminal::paragraph(
            out,
            "",
            format_args!("No instruction file or skill here holds that text. {advice}"),
        );
    }
    for (number, place) in places.iter().enumerate() {
        let row = &report.overview.rows[place.row];
        let gap = if number == 0 { "" } else { "\n" };
        writeln!(
            out,
            "{gap}{}",
            paint(
                BOLD,
                format_args!("{}:{}", report.name(&row.file), place.line)
            )
        )?;
        let excerpt = text::squeezed(text::prefix(&row.text[place.bytes.clone()], 400));
        terminal::styled(out, DIM, "  > ", &excerpt)?;
        for (column, connection) in report.columns() {
            let whole = &column.cells[place.row];
            let cell = whole.narrowed(&place.bytes);
            let (style, word) = table::mark(&cell, row);
            let lead = format!(
                "  {:<10}{}",
                column.agent.identity().id,
                paint(style, format_args!("{word:<8}"))
            );
            let side = if cell.status.arrived() {
                "before"
            } else {
                "after"
            };
            let cut = whole
                .cut_line(row)
                .map(|line| format!("; it lies {side} the cut at line {line}"));
            let reason = report.reason(column.agent, &cell) + &cut.unwrap_or_default();
            terminal::paragraph(out, lead, reason)?;
            if let Some(remedy) = report.remedy(column.agent, connection, &cell) {
                terminal::styled(out, ACCENT, &format!("{:>25}", "fix: "), &remedy)?;
            }
        }
    }
    Ok(())
}
