//! The table of files against agents.

use std::io::{
    Write, {self},
};
use std::path::Path;

use anstyle::Style;
use ordain_agents::loading::{FileKind, FileRow, MissReason, OverviewCell, Visibility};
use ordain_system::text::{counted, grouped, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Report, tokens};
use crate::terminal::{
    ACCENT, BAD, BOLD, DIM, GOOD, WARN, paint, {self},
};

const SIZE_WIDTH: usize = 9;
const MIN_NAME_WIDTH: usize = 20;

type Mark = (Style, String);

struct Line {
    name: String,
    size: Option<usize>,
    marks: Vec<Mark>,
}

pub fn write(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    let (project, columns) = (report.project, &report.overview.columns);
    let start = project
        .env()
        .abbreviate(project.start(), Path::new("/nowhere"));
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

    let totals = |name: &str, amount: fn(usize) -> usize| Line {
        name: name.to_owned(),
        size: None,
        marks: columns
            .iter()
            .map(|column| (DIM, grouped(amount(column.bytes))))
            .collect(),
    };
    let agents = columns
        .iter()
        .map(|column| (BOLD, column.agent.identity().id.to_owned()));
    let mut lines = vec![Line {
        name: String::new(),
        size: None,
        marks: agents.collect(),
    }];
    lines.extend(file_lines(report));
    lines.extend([
        totals("bytes of context", |bytes| bytes),
        totals("tokens, estimated", tokens),
    ]);

    let widest = |column: usize| {
        lines
            .iter()
            .map(|line| line.marks[column].1.width())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..columns.len())
        .map(|column| 2 + widest(column))
        .collect();
    let room = terminal::width().saturating_sub(widths.iter().sum());
    let with_sizes = room >= MIN_NAME_WIDTH + SIZE_WIDTH;
    let longest = lines
        .iter()
        .map(|line| line.name.width())
        .max()
        .unwrap_or(0);
    let name_width = longest.min(if with_sizes { room - SIZE_WIDTH } else { room });

    for (number, line) in lines.iter().enumerate() {
        let style = if line.size.is_some() {
            Style::new()
        } else {
            DIM
        };
        if room < MIN_NAME_WIDTH {
            writeln!(
                out,
                "{}",
                paint(style, shortened(&line.name, terminal::width()))
            )?;
        } else {
            let name = shortened(&line.name, name_width);
            write!(
                out,
                "{}{}",
                paint(style, &name),
                " ".repeat(name_width - name.width())
            )?;
        }
        if with_sizes {
            let size = if number == 0 {
                "bytes".to_owned()
            } else {
                line.size.map(grouped).unwrap_or_default()
            };
            write!(out, "{}", paint(DIM, format_args!("{size:>SIZE_WIDTH$}")))?;
        }
        for ((style, text), width) in line.marks.iter().zip(&widths) {
            write!(out, "{}", paint(*style, format_args!("{text:>width$}")))?;
        }
        writeln!(out)?;
    }
    legend(out, &lines)
}

/// One line a file, but one line for all the skills of a folder that fare alike.
fn file_lines(report: &Report<'_>) -> Vec<Line> {
    let overview = &report.overview;
    let marks = |index: usize| -> Vec<_> {
        overview
            .columns
            .iter()
            .map(|column| mark(&column.cells[index], &overview.rows[index]))
            .collect()
    };
    let shelf = |row: &FileRow| {
        row.file
            .ancestors()
            .find(|folder| folder.ends_with("skills"))
            .map(Path::to_owned)
    };
    let mut groups: Vec<(Vec<&FileRow>, Vec<Mark>)> = Vec::new();
    for (index, row) in overview.rows.iter().enumerate() {
        let marks = marks(index);
        let is_alike = |(rows, theirs): &&mut (Vec<&FileRow>, Vec<Mark>)| {
            *theirs == marks && shelf(rows[0]) == shelf(row)
        };
        match groups
            .iter_mut()
            .rev()
            .take_while(|(rows, _)| rows[0].kind == FileKind::Skill)
            .find(is_alike)
        {
            Some((rows, _)) => rows.push(row),
            None => groups.push((vec![row], marks)),
        }
    }
    let line = |(rows, marks): (Vec<&FileRow>, _)| {
        let name = match (&*rows, shelf(rows[0])) {
            ([_, _, ..], Some(shelf)) => {
                format!("{} ({})", report.name(&shelf), counted(rows.len(), "skill"))
            }
            _ if rows[0].kind == FileKind::Import => format!("  @{}", report.name(&rows[0].file)),
            _ => label(report, rows[0]),
        };
        let size = rows
            .iter()
            .map(|row| usize::try_from(row.len).unwrap_or(usize::MAX))
            .fold(0, usize::saturating_add);
        Line {
            name: printable(&name).into_owned(),
            size: Some(size),
            marks,
        }
    };
    groups.into_iter().map(line).collect()
}

/// What a file is called in running text: a skill goes by its folder.
pub fn label(report: &Report<'_>, row: &FileRow) -> String {
    report.name(
        row.file
            .parent()
            .filter(|_| row.file.ends_with("SKILL.md"))
            .unwrap_or(&row.file),
    )
}

pub fn mark(cell: &OverviewCell, row: &FileRow) -> Mark {
    let (style, word) = match (cell.status, &cell.cause) {
        (Visibility::Visible, _) if cell.by_ordain => (GOOD, "ordain"),
        (Visibility::Visible, _) => (GOOD, "yes"),
        (Visibility::Cut, _) => {
            return (
                WARN,
                cell.cut_line(row)
                    .map_or("name".into(), |line| format!("cut:{line}")),
            );
        }
        (Visibility::Later, _) => (ACCENT, "later"),
        (Visibility::Hidden, Some(MissReason::SameText(_))) => (DIM, "same"),
        (Visibility::Hidden, Some(MissReason::Empty)) => (DIM, "empty"),
        (Visibility::Hidden, Some(cause)) if !cause.is_loss() => (DIM, "off"),
        (Visibility::Hidden, _) => (BAD.bold(), "NO"),
    };
    (style, word.to_owned())
}

fn legend(out: &mut impl Write, lines: &[Line]) -> io::Result<()> {
    const MEANINGS: [(&str, &str); 6] = [
        ("ordain", "ordain = delivered by its hooks"),
        ("cut:", "cut:N = lost from line N"),
        ("name", "name = without the description"),
        ("later", "later = once the agent works there"),
        ("same", "same = arrives from another file"),
        ("off", "off = kept out on purpose"),
    ];
    let is_used = |word: &str| {
        lines
            .iter()
            .flat_map(|line| &line.marks)
            .any(|(_, text)| text.starts_with(word))
    };
    let meanings: Vec<_> = MEANINGS
        .into_iter()
        .filter(|(word, _)| is_used(word))
        .map(|(_, meaning)| meaning)
        .collect();
    if meanings.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    terminal::styled(out, DIM, "", &meanings.join(", "))
}

/// Keeps the end of a name, which is what tells one file from the next.
fn shortened(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let mut used = 1;
    let fits = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    let start = name
        .char_indices()
        .rev()
        .take_while(fits)
        .last()
        .map_or(name.len(), |(at, _)| at);
    format!("…{}", &name[start..])
}
