//! The report as JSON.

use std::borrow::Cow;
use std::path::Path;

use ordain_agents::loading::{AgentColumn, FileKind, FileRow, OverviewCell, Visibility};
use ordain_connect::install;
use serde::Serialize;

use super::find::Place;
use super::{Report, Unlisted, tokens};

#[derive(Serialize)]
pub struct Json<'a> {
    root: Cow<'a, str>,
    start: Cow<'a, str>,
    agents: Vec<Agent<'a>>,
    unlisted: Unlisted,
}

#[derive(Serialize)]
struct Agent<'a> {
    #[serde(rename = "agent")]
    id: &'static str,
    measured_version: String,
    hooks: &'static str,
    hooks_remedy: Option<String>,
    bytes: usize,
    tokens: usize,
    files: Vec<File<'a>>,
    notices: Vec<String>,
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(rename = "file")]
    location: Cow<'a, str>,
    path: String,
    kind: FileKind,
    status: Visibility,
    reason: String,
    remedy: Option<String>,
    by_ordain: bool,
    bytes: usize,
    cut_line: Option<usize>,
    /// With `--find`, where the sentence starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    /// The file that this one is a link to, whose entry counts the bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    same_as: Option<Cow<'a, str>>,
    /// The project's file that reaches for this one, which may be private.
    #[serde(skip_serializing_if = "Option::is_none")]
    reached_by: Option<Cow<'a, str>>,
}

/// Every file, or with `places` only those that hold the sentence, judged for the sentence alone.
pub fn report<'a>(report: &'a Report<'_>, places: Option<&[Place]>) -> Json<'a> {
    let rows = &report.overview.rows;
    let agents = report.columns().map(|(column, connection)| {
        let entries = |index: usize, place| {
            entries(
                report,
                column,
                connection,
                &rows[index],
                &column.cells[index],
                place,
            )
        };
        let identity = column.agent.identity();
        Agent {
            id: identity.id,
            measured_version: column.agent.releases().newest().to_string(),
            hooks: connection.code(),
            hooks_remedy: connection.remedy(column.agent),
            bytes: column.bytes,
            tokens: tokens(column.bytes),
            files: match places {
                Some(places) => places
                    .iter()
                    .flat_map(|place| entries(place.row, Some(place)))
                    .collect(),
                None => (0..rows.len())
                    .flat_map(|index| entries(index, None))
                    .collect(),
            },
            notices: column
                .faults
                .iter()
                .map(ToString::to_string)
                .chain(column.caveats.iter().cloned())
                .collect(),
        }
    });
    let (root, start) = (
        report.project.root().to_string_lossy(),
        report.project.start().to_string_lossy(),
    );
    Json {
        root,
        start,
        agents: agents.collect(),
        unlisted: report.unlisted,
    }
}

/// One entry for each name of the row's file.
fn entries<'a>(
    report: &Report<'_>,
    column: &AgentColumn,
    connection: &install::HookStatus,
    row: &'a FileRow,
    whole: &OverviewCell,
    place: Option<&Place>,
) -> Vec<File<'a>> {
    let cell = place.map_or_else(|| whole.clone(), |place| whole.narrowed(&place.bytes));
    let entry = |name: &'a Path| File {
        location: name.to_string_lossy(),
        path: report.name(name),
        kind: row.kind,
        status: cell.status,
        reason: report.reason(column.agent, &cell),
        remedy: report.remedy(column.agent, connection, &cell),
        by_ordain: cell.by_ordain,
        bytes: if name == row.file { cell.bytes } else { 0 },
        cut_line: whole.cut_line(row),
        line: place.map(|place| place.line),
        same_as: (name != row.file).then(|| row.file.to_string_lossy()),
        reached_by: row.reached_by.as_deref().map(Path::to_string_lossy),
    };
    row.names().map(entry).collect()
}
