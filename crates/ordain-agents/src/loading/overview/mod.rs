//! Files against agents: what each model gets, by the agent's own loader and through ordain.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_instructions::fs::FileSystem;
use ordain_instructions::{Project, text};

use super::{Cause, Kind, Prediction, Sighting, Situation, Status, Touch};
use crate::Agent;

mod delivered;
mod relations;
mod rows;

use delivered::Delivered;
use relations::Relations;
pub use rows::Row;

/// What an [`Overview`] is asked about.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The files.
    pub fs: &'a dyn FileSystem,
    /// The project, whose start folder is where the agents start.
    pub project: &'a Project,
    /// The files that the agents have read.
    pub touched: &'a [PathBuf],
    /// Instruction files elsewhere in the project to show as well.
    pub nested: &'a [PathBuf],
    /// The agents, each with whether ordain's hooks are working in it.
    pub agents: &'a [(&'static dyn Agent, bool)],
}

/// One table of files against agents.
pub struct Overview {
    /// The files, broadest first and skills last.
    pub rows: Vec<Row>,
    /// The agents.
    pub columns: Vec<Column>,
}

/// What one agent's model gets.
pub struct Column {
    /// The agent.
    pub agent: &'static dyn Agent,
    /// Whether ordain's hooks are working in it.
    pub connected: bool,
    /// One cell for each row.
    pub cells: Vec<Cell>,
    /// The bytes of context that it all takes, without the agent's own wrapping.
    pub bytes: usize,
    /// The agent's settings files that it cannot read.
    pub faults: Vec<ConfigError>,
    /// What the prediction had to assume.
    pub caveats: Vec<String>,
}

/// What one agent's model gets of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// How much.
    pub status: Status,
    /// Why not all of it, now.
    pub cause: Option<Cause>,
    /// Whether ordain brings some or all of it.
    pub by_ordain: bool,
    /// Whether connecting ordain would improve on this.
    pub ordain_would_help: bool,
    /// The bytes of context that it takes.
    pub bytes: usize,
    /// How far into the row's text the model's copy reaches, or will.
    pub reach: usize,
    stripped: Vec<Range<usize>>,
}

impl Cell {
    fn new(status: Status, cause: Option<Cause>) -> Self {
        Self {
            status,
            cause,
            by_ordain: false,
            ordain_would_help: false,
            bytes: 0,
            reach: 0,
            stripped: Vec::new(),
        }
    }

    fn hidden(cause: Cause) -> Self {
        Self::new(Status::Hidden, Some(cause))
    }

    /// The same cell for a file that comes only with a touch not yet made.
    fn postponed(self) -> Self {
        if !self.status.arrived() {
            return self;
        }
        Self {
            status: Status::Later,
            cause: Some(Cause::NeedsTouch),
            bytes: 0,
            ..self
        }
    }

    /// The first line that the model does not get whole, if the file is cut.
    pub fn cut_line(&self, row: &Row) -> Option<usize> {
        (self.status == Status::Cut && row.kind != Kind::Skill)
            .then(|| text::line_at(&row.text, self.reach))
    }

    /// The cell for only these bytes of the row's text.
    #[must_use]
    pub fn narrowed(&self, part: &Range<usize>) -> Self {
        let is_stripped = self
            .stripped
            .iter()
            .any(|gone| gone.start < part.end && part.start < gone.end);
        let (status, cause) = match self.status {
            Status::Visible | Status::Cut | Status::Later if is_stripped => {
                (Status::Hidden, Some(Cause::Stripped))
            }
            Status::Cut if part.end <= self.reach => (Status::Visible, None),
            Status::Cut if part.start >= self.reach => (Status::Hidden, self.cause.clone()),
            // The body of a skill is there for the model to read when it wants to.
            Status::Visible if part.start >= self.reach => (Status::Later, Some(Cause::OnDemand)),
            status => (status, self.cause.clone()),
        };
        Self {
            status,
            cause,
            ..self.clone()
        }
    }
}

impl From<&Sighting> for Cell {
    fn from(seen: &Sighting) -> Self {
        let Sighting { bytes, reach, .. } = *seen;
        Self {
            bytes,
            reach,
            stripped: seen.stripped.clone(),
            ..Self::new(seen.status, seen.cause.clone())
        }
    }
}

/// One agent's loading with the touches made, and with one more in each nested folder.
struct Forecast {
    now: Prediction,
    eventually: Option<Prediction>,
}

impl Overview {
    /// Predicts the table.
    pub fn new(question: Question<'_>) -> Self {
        let Question {
            fs,
            project,
            touched,
            nested,
            agents,
        } = question;
        let everywhere: Vec<_> = touched.iter().chain(nested).cloned().collect();
        let predict = |agent: &dyn Agent, files: &[PathBuf]| {
            let touches: Vec<_> = files.iter().map(Touch::read).collect();
            Situation {
                fs,
                env: project.env(),
                start: project.start(),
                touches: &touches,
            }
            .predict(agent)
        };
        let forecasts: Vec<_> = (agents.iter())
            .map(|&(agent, _)| Forecast {
                now: predict(agent, touched),
                eventually: (!nested.is_empty()).then(|| predict(agent, &everywhere)),
            })
            .collect();
        let sighted = forecasts
            .iter()
            .flat_map(|forecast| &forecast.eventually.as_ref().unwrap_or(&forecast.now).files);
        let embedded = agents.iter().filter_map(|(agent, _)| agent.embedded());
        let embedded = embedded.map(|agent| agent.project(fs, project.env(), project.start()));
        let rows = rows::gather(fs, project, embedded, &everywhere, sighted);

        let relations = Relations::among(&rows);

        let columns = agents
            .iter()
            .zip(forecasts)
            .map(|(&(agent, connected), forecast)| {
                let delivered = Delivered::new(question, agent, &forecast.now, &everywhere);
                let (now, eventually) = (
                    forecast.now.by_real_path(),
                    forecast.eventually.as_ref().map(Prediction::by_real_path),
                );
                let cell = |row: &Row| {
                    let present = now.get(&*row.real).map(|&seen| Cell::from(seen));
                    let future = eventually.as_ref().and_then(|later| later.get(&*row.real));
                    let known = present
                        .into_iter()
                        .chain(future.map(|&seen| Cell::from(seen).postponed()));
                    let own = (known.min_by_key(|cell| cell.status)).unwrap_or_else(|| {
                        Cell::hidden(why_unseen(row, agent, project, &forecast.now))
                    });
                    match delivered.improve(row, &own) {
                        Some(better) if connected => better,
                        better => Cell {
                            ordain_would_help: better.is_some_and(|cell| cell.status < own.status),
                            ..own
                        },
                    }
                };
                let mut cells: Vec<_> = rows.iter().map(cell).collect();
                relations.settle(&mut cells);
                let bytes = if connected {
                    delivered.bytes()
                } else {
                    forecast.now.bytes()
                };
                Column {
                    agent,
                    connected,
                    cells,
                    bytes,
                    faults: forecast.now.faults,
                    caveats: forecast.now.caveats,
                }
            });
        Self {
            columns: columns.collect(),
            rows,
        }
    }
}

/// Why the agent never so much as opens a file.
fn why_unseen(row: &Row, agent: &dyn Agent, project: &Project, prediction: &Prediction) -> Cause {
    let habits = agent.habits();
    let names: Vec<_> = habits
        .names
        .iter()
        .map(|&name| name.to_owned())
        .chain(prediction.extra_names.clone())
        .collect();
    let own_name = row.file.file_name().unwrap_or_default();
    let folder = row.folder();
    let is_read = |file: &Path| names.iter().any(|name| file == folder.join(name));
    let holds_skills = |folder: &Path| {
        habits
            .skill_folders
            .iter()
            .any(|name| folder.ends_with(name))
    };
    match (row.kind, &row.importer) {
        _ if let Some(cause) = prediction.barring(&row.file) => cause.clone(),
        _ if let Some(fault) = &row.fault => Cause::Unreadable(fault.clone()),
        (Kind::Global, _) => Cause::ForeignGlobal,
        (Kind::Skill, _) if row.file.ancestors().any(holds_skills) => Cause::SkillOutOfReach,
        (Kind::Skill, _) => Cause::SkillFolder(habits.skill_folders),
        (Kind::Import, Some(importer)) if habits.imports => {
            Cause::ImportNotFollowed(importer.clone())
        }
        (Kind::Import, _) => Cause::NoImports,
        (Kind::Rule, _) => Cause::NoRuleFiles,
        _ if !row.names().any(is_read) => match names
            .iter()
            .find(|name| own_name.eq_ignore_ascii_case(name))
        {
            Some(proper) if own_name != proper.as_str() => Cause::WrongCase(proper.clone()),
            _ if project
                .settings()
                .local_candidates
                .iter()
                .any(|name| own_name == name.as_str()) =>
            {
                Cause::NoPersonalFile
            }
            _ => Cause::UnreadName(names),
        },
        _ if project.start().starts_with(folder) => Cause::AboveRoot,
        _ if habits.nests => Cause::BesideStart,
        _ => Cause::NeverNested,
    }
}
