//! The table of files against agents.

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use ordain_agents::loading::{FileKind, FileRow, MissReason, OverviewCell, Visibility};
use ordain_system::text::{pluralize, with_thousands_separators};

use super::{Explanation, tokens};
use crate::table::{Align, Cell, Table};
use crate::terminal::{self, ACCENT, BAD, BOLD, DIM, GOOD, WARN};

/// Each mark that needs explaining, by how it starts.
const LEGEND: [(&str, &str); 6] = [
    ("ordain", "ordain = delivered by its hooks"),
    ("cut:", "cut:N = lost from line N"),
    ("name", "name = without the description"),
    ("later", "later = once the agent works there"),
    ("same", "same = arrives from another file"),
    ("off", "off = kept out on purpose"),
];

/// One file, or all the skills of a folder that have the same marks.
struct FileGroup<'a> {
    files: Vec<&'a FileRow>,
    marks: Vec<Cell>,
}

pub fn write(out: &mut impl Write, report: &Explanation<'_>) -> io::Result<()> {
    let start = report.project.env().with_tilde(report.project.start());
    terminal::paragraph(
        out,
        "",
        format_args!("What each model gets when its agent starts in {start}"),
    )?;
    writeln!(out)?;
    if report.overview.rows.is_empty() {
        return terminal::paragraph(
            out,
            "",
            "Nothing: there is no instruction file here. Write AGENTS.md at the project's root.",
        );
    }

    let columns = &report.overview.columns;
    let groups = file_groups(report);
    let mut rows = vec![row(
        Cell::new(DIM, ""),
        "bytes",
        columns
            .iter()
            .map(|column| Cell::new(BOLD, column.agent.identity().id)),
    )];
    for group in &groups {
        let size: u64 = group.files.iter().map(|file| file.len).sum();
        let size = with_thousands_separators(usize::try_from(size).unwrap_or(usize::MAX));
        rows.push(row(
            Cell::new(Style::new(), group.name(report)),
            &size,
            group.marks.iter().cloned(),
        ));
    }
    let bytes = columns.iter().map(|column| column.bytes);
    rows.push(totals("bytes of context", bytes.clone()));
    rows.push(totals("tokens, estimated", bytes.map(tokens)));

    let mut table = Table {
        indent: 0,
        align: Align::Right,
        rows,
    };
    // On a narrow terminal the sizes go first.
    if !table.fits() {
        for row in &mut table.rows {
            row.remove(1);
        }
    }
    table.write(out)?;
    write_legend(out, &groups)
}

fn row(name: Cell, size: &str, marks: impl Iterator<Item = Cell>) -> Vec<Cell> {
    let mut row = vec![name, Cell::new(DIM, format!("{size:>7}"))];
    row.extend(marks);
    row
}

fn totals(name: &str, amounts: impl Iterator<Item = usize>) -> Vec<Cell> {
    row(
        Cell::new(DIM, name),
        "",
        amounts.map(|amount| Cell::new(DIM, with_thousands_separators(amount))),
    )
}

fn file_groups<'a>(report: &'a Explanation<'_>) -> Vec<FileGroup<'a>> {
    let mut groups: Vec<FileGroup<'_>> = Vec::new();
    for (index, file) in report.overview.rows.iter().enumerate() {
        let marks: Vec<_> = report
            .overview
            .columns
            .iter()
            .map(|column| mark(&column.cells[index], file))
            .collect();
        // Skills are the last rows.
        let mut skill_groups = groups
            .iter_mut()
            .rev()
            .take_while(|group| group.files[0].kind == FileKind::Skill);
        match skill_groups.find(|group| {
            group.marks == marks && skills_folder(group.files[0]) == skills_folder(file)
        }) {
            Some(group) => group.files.push(file),
            None => groups.push(FileGroup {
                files: vec![file],
                marks,
            }),
        }
    }
    groups
}

fn skills_folder(skill: &FileRow) -> Option<&Path> {
    skill
        .file
        .ancestors()
        .find(|folder| folder.ends_with("skills"))
}

impl FileGroup<'_> {
    fn name(&self, report: &Explanation<'_>) -> String {
        let first = self.files[0];
        if self.files.len() > 1
            && let Some(folder) = skills_folder(first)
        {
            format!(
                "{} ({})",
                report.name(folder),
                pluralize(self.files.len(), "skill")
            )
        } else if first.kind == FileKind::Import {
            format!("  @{}", report.name(&first.file))
        } else {
            label(report, first)
        }
    }
}

/// What a file is called in running text: a skill goes by its folder.
pub fn label(report: &Explanation<'_>, row: &FileRow) -> String {
    match row.file.parent() {
        Some(folder) if row.file.ends_with(ordain_instructions::skills::FILE) => {
            report.name(folder)
        }
        _ => report.name(&row.file),
    }
}

pub fn mark(cell: &OverviewCell, row: &FileRow) -> Cell {
    match (cell.status, &cell.cause) {
        (Visibility::Visible, _) if cell.by_ordain => Cell::new(GOOD, "ordain"),
        (Visibility::Visible, _) => Cell::new(GOOD, "yes"),
        (Visibility::Cut, _) => match cell.cut_line(row) {
            Some(line) => Cell::new(WARN, format!("cut:{line}")),
            None => Cell::new(WARN, "name"),
        },
        (Visibility::Later, _) => Cell::new(ACCENT, "later"),
        (Visibility::Hidden, Some(MissReason::SameText(_))) => Cell::new(DIM, "same"),
        (Visibility::Hidden, Some(MissReason::Empty)) => Cell::new(DIM, "empty"),
        (Visibility::Hidden, Some(cause)) if !cause.is_loss() => Cell::new(DIM, "off"),
        (Visibility::Hidden, _) => Cell::new(BAD.bold(), "NO"),
    }
}

fn write_legend(out: &mut impl Write, groups: &[FileGroup<'_>]) -> io::Result<()> {
    let mut meanings = Vec::new();
    for (start, meaning) in LEGEND {
        if groups
            .iter()
            .flat_map(|group| &group.marks)
            .any(|mark| mark.text.starts_with(start))
        {
            meanings.push(meaning);
        }
    }
    if meanings.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    terminal::styled(out, DIM, "", &meanings.join(", "))
}
