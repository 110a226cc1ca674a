//! What ordain's hooks would add to an agent's own loading, found by running the engine that they run.

use std::path::PathBuf;

use ordain_instructions::{Change, Host, Notice, Problem, Project, Session, Step, Survey};

use super::{Cell, Question, Row};
use crate::Agent;
use crate::loading::{Beside, Cause, Kind, Prediction, Status};

pub(super) struct Delivered {
    /// With the touches made.
    now: Sent,
    /// What further touches would bring.
    later: Vec<(PathBuf, Cause)>,
    project: Project,
    /// Whether ordain stops the agent's loader, which then keeps only its skills.
    replaces_loader: bool,
    /// The bytes that the agent still loads by itself.
    own_bytes: usize,
}

#[derive(Default)]
struct Sent {
    changes: Vec<Change>,
    skills: Vec<(PathBuf, usize)>,
    notices: Vec<Notice>,
}

impl Delivered {
    pub fn new(question: Question<'_>, agent: &dyn Agent, own: &Prediction, everywhere: &[PathBuf]) -> Self {
        let Question { fs, project, touched, .. } = question;
        let embedded = agent.embedded().map(|embedded| embedded.project(fs, project.env(), project.start()));
        let (replaces_loader, project) = (embedded.is_some(), embedded.unwrap_or_else(|| project.clone()));
        let mut own = own.clone();
        own.files.retain(|seen| !replaces_loader || seen.kind == Kind::Skill);
        let host = Beside::new(agent, &project, &own);
        let mut session = Session::new(project.clone());
        let mut now = Sent::default();
        for touch in std::iter::once(None).chain(touched.iter().map(Some)) {
            if let Some(file) = touch {
                session.touch(file);
            }
            let Step { message, notices } = session.step_beside(fs, &host);
            session.commit();
            let message = message.unwrap_or_default();
            now.changes.extend(message.changes);
            let skills = message.skills.into_iter().flatten();
            now.skills.extend(skills.map(|skill| (skill.file, skill.name.len() + skill.description.len())));
            now.notices.extend(notices);
        }

        let survey = Survey::of(fs, &project, everywhere);
        let nested = survey.sources.into_iter().filter(|source| !source.in_baseline);
        let nested = nested.map(|source| (source.file, Cause::NeedsTouch));
        let rules =
            survey.dormant_rules.into_iter().map(|(file, patterns)| (file, Cause::NeedsMatch(patterns.0)));
        let max_bytes = project.settings().max_bytes;
        let later = nested.chain(rules).filter(|(file, _)| max_bytes > 0 && !host.excludes(file)).collect();
        Self { now, later, project, replaces_loader, own_bytes: own.bytes() }
    }

    /// The bytes of context that the agent and ordain take together.
    pub fn bytes(&self) -> usize {
        let files = self.now.changes.iter().map(|change| change.bytes);
        self.own_bytes + files.chain(self.now.skills.iter().map(|(_, bytes)| *bytes)).sum::<usize>()
    }

    /// The cell with ordain's part added, if it has a part in it.
    pub fn improve(&self, row: &Row, own: &Cell) -> Option<Cell> {
        if !self.replaces_loader || row.kind == Kind::Skill {
            return self.add_to(row, own);
        }
        let unsent = Cell::hidden(self.why_unsent(row, own));
        self.add_to(row, &unsent).or(Some(unsent))
    }

    /// Why the engine, in place of the agent's loader, would not send a file.
    fn why_unsent(&self, row: &Row, own: &Cell) -> Cause {
        let settings = self.project.settings();
        let is_global = |file: &&PathBuf| self.project.global_files().contains(file);
        let global = self.now.changes.iter().map(|change| &change.file).find(is_global);
        let names = [&settings.candidates[..], &settings.local_candidates].concat();
        match (global, &own.cause) {
            _ if settings.max_bytes == 0 => Cause::LoaderOff,
            // The engine does look beside the start folder, so the name is at fault.
            (_, Some(Cause::BesideStart)) => Cause::UnreadName(names),
            (_, Some(cause)) if own.status == Status::Hidden && *cause != Cause::LoaderOff => cause.clone(),
            (Some(global), _) if row.kind == Kind::Global => Cause::HiddenBy(global.clone()),
            _ => Cause::UnreadName(names),
        }
    }

    fn add_to(&self, row: &Row, own: &Cell) -> Option<Cell> {
        let is_it = |file: &PathBuf| row.names().any(|name| name == file);
        let problem =
            || self.now.notices.iter().filter(|notice| is_it(&notice.file)).map(|notice| &notice.problem);
        let over_budget = Cause::Budget(self.project.settings().max_bytes, Some("max_bytes in ordain.toml"));
        let cell =
            |status, cause, bytes, reach| Cell { by_ordain: true, bytes, reach, ..Cell::new(status, cause) };

        if let Some((_, bytes)) =
            self.now.skills.iter().find(|(file, _)| row.kind == Kind::Skill && is_it(file))
        {
            return Some(cell(Status::Visible, None, *bytes, row.summary_end()));
        }
        if let Some(change) = self.now.changes.iter().find(|change| is_it(&change.file)) {
            let cut = problem()
                .find_map(|problem| if let Problem::Cut { line } = problem { Some(*line) } else { None });
            let bytes = own.bytes + change.bytes;
            return Some(match cut {
                Some(line) => cell(Status::Cut, Some(over_budget), bytes, row.start_of_line(line)),
                None => cell(Status::Visible, None, bytes, row.text.len()),
            });
        }
        if own.status != Status::Hidden {
            return None;
        }
        if problem().any(|problem| *problem == Problem::Omitted) {
            return Some(Cell::hidden(over_budget));
        }
        if let Some(source) = &row.reached_by {
            return Some(Cell::hidden(Cause::Withheld(source.clone())));
        }
        let (_, cause) = self.later.iter().find(|(file, _)| is_it(file))?;
        Some(cell(Status::Later, Some(cause.clone()), 0, row.text.len()))
    }
}
