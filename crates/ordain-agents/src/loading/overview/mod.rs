//! Files against agents: what each model gets, by the agent's own loader and through ordain.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_instructions::Project;
use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;
use ordain_system::text;

use super::{FileKind, LoadContext, MissReason, PredictedFile, Prediction, Touch, Visibility};
use crate::{Agent, AgentSetup};

mod delivered;
mod relations;
mod rows;

use delivered::Delivered;
use relations::Relations;
pub use rows::FileRow;

/// What an [`Overview`] is asked about.
#[derive(Clone, Copy)]
pub struct OverviewRequest<'a> {
    /// The files.
    pub fs: &'a dyn FileSystem,
    /// The project, whose start folder is where the agents start.
    pub project: &'a Project,
    /// The files that the agents have read.
    pub touched: &'a [PathBuf],
    /// Instruction files elsewhere in the project to show as well.
    pub nested: &'a [PathBuf],
    /// The agents.
    pub agents: &'a [AgentSetup],
}

/// One table of files against agents.
pub struct Overview {
    /// The files, broadest first and skills last.
    pub rows: Vec<FileRow>,
    /// The agents.
    pub columns: Vec<AgentColumn>,
}

/// What one agent's model gets.
pub struct AgentColumn {
    /// The agent.
    pub agent: &'static dyn Agent,
    /// Whether ordain's hooks are working in it.
    pub connected: bool,
    /// One cell for each row.
    pub cells: Vec<OverviewCell>,
    /// The bytes of context that it all takes, without the agent's own wrapping.
    pub bytes: usize,
    /// The agent's settings files that it cannot read.
    pub faults: Vec<ConfigError>,
    /// What the prediction had to assume.
    pub caveats: Vec<String>,
}

/// What one agent's model gets of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OverviewCell {
    /// How much.
    pub status: Visibility,
    /// Why not all of it, now.
    pub cause: Option<MissReason>,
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

impl OverviewCell {
    fn new(status: Visibility, cause: Option<MissReason>) -> Self {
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

    fn hidden(cause: MissReason) -> Self {
        Self::new(Visibility::Hidden, Some(cause))
    }

    /// The same cell for a file that comes only with a touch not yet made.
    fn postponed(self) -> Self {
        if !self.status.arrived() {
            return self;
        }
        Self {
            status: Visibility::Later,
            cause: Some(MissReason::NeedsTouch),
            bytes: 0,
            ..self
        }
    }

    /// The first line that the model does not get whole, if the file is cut.
    pub fn cut_line(&self, row: &FileRow) -> Option<usize> {
        (self.status == Visibility::Cut && row.kind != FileKind::Skill)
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
            Visibility::Visible | Visibility::Cut | Visibility::Later if is_stripped => {
                (Visibility::Hidden, Some(MissReason::Stripped))
            }
            Visibility::Cut if part.end <= self.reach => (Visibility::Visible, None),
            Visibility::Cut if part.start >= self.reach => (Visibility::Hidden, self.cause.clone()),
            // The body of a skill is there for the model to read when it wants to.
            Visibility::Visible if part.start >= self.reach => {
                (Visibility::Later, Some(MissReason::OnDemand))
            }
            status => (status, self.cause.clone()),
        };
        Self {
            status,
            cause,
            ..self.clone()
        }
    }
}

impl From<&PredictedFile> for OverviewCell {
    fn from(seen: &PredictedFile) -> Self {
        let PredictedFile { bytes, reach, .. } = *seen;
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
    pub fn new(question: OverviewRequest<'_>) -> Self {
        let OverviewRequest {
            fs,
            project,
            touched,
            nested,
            agents,
        } = question;
        let everywhere: Vec<_> = touched.iter().chain(nested).cloned().collect();
        let predict = |&AgentSetup { agent, version, .. }: &AgentSetup, files: &[PathBuf]| {
            let touches: Vec<_> = files.iter().map(Touch::read).collect();
            LoadContext {
                fs,
                env: project.env(),
                start: project.start(),
                version,
                touches: &touches,
            }
            .predict(agent)
        };
        let forecasts: Vec<_> = (agents.iter())
            .map(|agent| Forecast {
                now: predict(agent, touched),
                eventually: (!nested.is_empty()).then(|| predict(agent, &everywhere)),
            })
            .collect();
        let sighted = forecasts
            .iter()
            .flat_map(|forecast| &forecast.eventually.as_ref().unwrap_or(&forecast.now).files);
        let embedded = agents.iter().filter_map(|setup| setup.agent.embedded());
        let embedded = embedded.map(|agent| agent.project(fs, project.env(), project.start()));
        let rows = rows::gather(fs, project, embedded, &everywhere, sighted);

        let relations = Relations::among(&rows);

        let columns = agents.iter().zip(forecasts).map(
            |(
                &AgentSetup {
                    agent, connected, ..
                },
                forecast,
            )| {
                let delivered = Delivered::new(question, agent, &forecast.now, &everywhere);
                let (now, eventually) = (
                    forecast.now.by_real_path(),
                    forecast.eventually.as_ref().map(Prediction::by_real_path),
                );
                let cell = |row: &FileRow| {
                    let present = now.get(&*row.real).map(|&seen| OverviewCell::from(seen));
                    let future = eventually.as_ref().and_then(|later| later.get(&*row.real));
                    let known = present
                        .into_iter()
                        .chain(future.map(|&seen| OverviewCell::from(seen).postponed()));
                    let own = (known.min_by_key(|cell| cell.status)).unwrap_or_else(|| {
                        OverviewCell::hidden(why_unseen(row, agent, project, &forecast.now))
                    });
                    match delivered.improve(row, &own) {
                        Some(better) if connected => better,
                        better => OverviewCell {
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
                AgentColumn {
                    agent,
                    connected,
                    cells,
                    bytes,
                    faults: forecast.now.faults,
                    caveats: forecast.now.caveats,
                }
            },
        );
        Self {
            columns: columns.collect(),
            rows,
        }
    }
}

/// Why the agent never so much as opens a file.
fn why_unseen(
    row: &FileRow,
    agent: &dyn Agent,
    project: &Project,
    prediction: &Prediction,
) -> MissReason {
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
        _ if let Some(fault) = &row.fault => MissReason::Unreadable(fault.clone()),
        (FileKind::Global, _) => MissReason::ForeignGlobal,
        (FileKind::Skill, _) if row.file.ancestors().any(holds_skills) => {
            MissReason::SkillOutOfReach
        }
        (FileKind::Skill, _) => MissReason::SkillFolder(habits.skill_folders),
        (FileKind::Import, Some(importer)) if habits.imports => {
            MissReason::ImportNotFollowed(importer.clone())
        }
        (FileKind::Import, _) => MissReason::NoImports,
        (FileKind::Rule, _) => MissReason::NoRuleFiles,
        _ if !row.names().any(is_read) => match names
            .iter()
            .find(|name| own_name.eq_ignore_ascii_case(name))
        {
            Some(proper) if own_name != proper.as_str() => MissReason::WrongCase(proper.clone()),
            _ if project
                .settings()
                .local_candidates
                .iter()
                .any(|name| own_name == name.as_str()) =>
            {
                MissReason::NoPersonalFile
            }
            _ => MissReason::UnreadName(names),
        },
        _ if project.start().starts_with(folder) => MissReason::AboveRoot,
        _ if habits.nests => MissReason::BesideStart,
        _ => MissReason::NeverNested,
    }
}
