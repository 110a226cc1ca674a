//! What one file's fate means for another's: imports follow their importers, and copies stand in for each other.

use std::collections::HashMap;
use std::path::Path;

use ordain_system::paths;

use super::{FileRow, OverviewCell};
use crate::loading::{FileKind, MissReason, Visibility};

pub(super) struct Relations<'a> {
    rows: &'a [FileRow],
    by_name: HashMap<&'a Path, usize>,
    copies: HashMap<Content<'a>, Vec<usize>>,
}

/// A trimmed text, and the folder that it governs if that matters.
type Content<'a> = (&'a str, Option<&'a Path>);

fn content(row: &FileRow) -> Content<'_> {
    (
        row.text.trim(),
        Some(row.folder()).filter(|_| !matches!(row.kind, FileKind::Skill | FileKind::Global)),
    )
}

impl<'a> Relations<'a> {
    pub fn among(rows: &'a [FileRow]) -> Self {
        let mut relations = Self {
            rows,
            by_name: HashMap::new(),
            copies: HashMap::new(),
        };
        for (index, row) in rows.iter().enumerate() {
            relations
                .by_name
                .extend(row.names().map(|name| (name, index)));
            relations
                .copies
                .entry(content(row))
                .or_default()
                .push(index);
        }
        relations
    }

    /// Gives each loss in one agent's column its true cause, or shows it to be none.
    pub fn settle(&self, cells: &mut [OverviewCell]) {
        let arrives = |index: &usize| cells[*index].status != Visibility::Hidden;
        let stand_ins: HashMap<_, _> = self
            .copies
            .iter()
            .filter_map(|(content, rows)| Some((content, rows.iter().copied().find(arrives)?)))
            .collect();
        for (index, row) in self.rows.iter().enumerate() {
            let is_lost =
                |cause: &&MissReason| cells[index].status == Visibility::Hidden && cause.is_loss();
            let Some(cause) = cells[index].cause.as_ref().filter(is_lost) else {
                continue;
            };
            let content @ (text, _) = content(row);
            let only_import = text
                .strip_prefix('@')
                .and_then(|path| self.row_of(&paths::absolute(row.folder(), path)));
            let bridged = only_import.filter(|&other| cells[other].status != Visibility::Hidden);

            cells[index] = match (cause, stand_ins.get(&content).copied().or(bridged)) {
                (MissReason::Unreadable(_), _) => continue,
                _ if text.is_empty() => OverviewCell::hidden(MissReason::Empty),
                (_, Some(other)) => {
                    OverviewCell::hidden(MissReason::SameText(self.rows[other].file.clone()))
                }
                // An import that is missed along with its importer needs no remedy of its own.
                (MissReason::ImportNotFollowed(importer), None) => {
                    match self.row_of(importer).map(|other| &cells[other]) {
                        Some(missed) if missed.status == Visibility::Hidden => OverviewCell {
                            cause: missed.cause.clone(),
                            ..cells[index].clone()
                        },
                        _ => continue,
                    }
                }
                _ => continue,
            };
        }
    }

    fn row_of(&self, file: &Path) -> Option<usize> {
        self.by_name.get(file).copied()
    }
}
