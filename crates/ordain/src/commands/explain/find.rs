//! `explain --find`: following one sentence.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_agents::loading::{Overview, find_nested_files};
use ordain_instructions::Project;
use ordain_rules::sentence;
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::text;

use super::{Explanation, table};
use crate::table::Cell;
use crate::terminal::{self, ACCENT, BOLD, DIM, paint};

/// How far the search for nested files goes, in names read.
const MAX_ENTRIES: usize = 5_000_000;
/// The most nested files that are predicted, which is also the most whose imports are searched.
const MAX_NESTED: usize = 100;
const MAX_EXCERPT_BYTES: usize = 400;

/// Where the sentence is in one row of an overview.
pub struct SentenceMatch {
    pub row: usize,
    pub line: usize,
    pub bytes: Range<usize>,
}

/// The nested files that hold the sentence. If none does, it may be in one of their imports, so then all of them.
pub fn nested_files(project: &Project, sentence: &str) -> Vec<PathBuf> {
    let mut files = find_nested_files(project, project.root(), MAX_ENTRIES).files;
    let holding: Vec<_> = files
        .iter()
        .filter(|file| holds(project, file, sentence))
        .cloned()
        .collect();
    if !holding.is_empty() {
        files = holding;
    }
    files.truncate(MAX_NESTED);
    files
}

fn holds(project: &Project, file: &Path, sentence: &str) -> bool {
    let bytes = Disk
        .read(file, project.settings().max_source_bytes)
        .unwrap_or_default();
    sentence::find(&text::decode(&bytes).text, sentence).is_some()
}

pub fn matches(overview: &Overview, sentence: &str) -> Vec<SentenceMatch> {
    let mut matches = Vec::new();
    for (index, row) in overview.rows.iter().enumerate() {
        if let Some(bytes) = sentence::find(&row.text, sentence) {
            matches.push(SentenceMatch {
                row: index,
                line: text::line_at(&row.text, bytes.start),
                bytes,
            });
        }
    }
    matches
}

pub fn write(
    out: &mut impl Write,
    report: &Explanation<'_>,
    matches: &[SentenceMatch],
) -> io::Result<()> {
    if matches.is_empty() {
        return terminal::paragraph(
            out,
            "",
            "No instruction file or skill here holds that text. Try fewer words. \
             If it is in another file, import that from AGENTS.md with @path.",
        );
    }
    for (index, found) in matches.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_match(out, report, found)?;
    }
    Ok(())
}

fn write_match(
    out: &mut impl Write,
    report: &Explanation<'_>,
    found: &SentenceMatch,
) -> io::Result<()> {
    let row = &report.overview.rows[found.row];
    let location = format!("{}:{}", report.name(&row.file), found.line);
    writeln!(out, "{}", paint(BOLD, location))?;
    let excerpt = text::prefix(&row.text[found.bytes.clone()], MAX_EXCERPT_BYTES);
    terminal::styled(out, DIM, "  > ", &text::collapse_whitespace(excerpt))?;

    for (column, status) in report.columns() {
        let whole = &column.cells[found.row];
        let cell = whole.narrowed(&found.bytes);
        let Cell { style, text: word } = table::mark(&cell, row);
        let lead = format!(
            "  {:<10}{}",
            column.agent.identity().id,
            paint(style, format_args!("{word:<8}"))
        );
        let mut reason = report.reason(column.agent, &cell);
        if let Some(line) = whole.cut_line(row) {
            let side = if cell.status.arrived() {
                "before"
            } else {
                "after"
            };
            reason = format!("{reason}; it lies {side} the cut at line {line}");
        }
        terminal::paragraph(out, lead, reason)?;
        if let Some(remedy) = report.remedy(status, &cell) {
            terminal::styled(out, ACCENT, &format!("{:>25}", "fix: "), &remedy)?;
        }
    }
    Ok(())
}
