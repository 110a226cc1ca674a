//! What ordain's hooks would add to an agent's own loading, found by running the engine that they run.

use std::collections::HashMap;
use std::path::PathBuf;

use ordain_instructions::{InstructionSet, NativeLoader, NoticeKind, Project, Session, Step};
use ordain_system::text;

use super::{FileRow, OverviewCell, OverviewRequest};
use crate::Agent;
use crate::loading::{FileKind, MissReason, NativeCoverage, Prediction, Visibility};

pub(super) struct Delivered {
    /// With the touches made.
    now: Sent,
    /// What further touches would bring.
    later: HashMap<PathBuf, MissReason>,
    project: Project,
    /// Whether ordain stops the agent's loader, which then keeps only its skills.
    replaces_loader: bool,
    /// The bytes that the agent still loads by itself.
    own_bytes: usize,
}

#[derive(Default)]
struct Sent {
    /// The bytes of each file, and of each skill's summary.
    files: HashMap<PathBuf, usize>,
    skills: HashMap<PathBuf, usize>,
    /// What the budget did to a file.
    losses: HashMap<PathBuf, NoticeKind>,
}

impl Delivered {
    pub fn new(
        question: OverviewRequest<'_>,
        agent: &dyn Agent,
        own: &Prediction,
        everywhere: &[PathBuf],
    ) -> Self {
        let OverviewRequest {
            fs,
            project,
            touched,
            ..
        } = question;
        let embedded = agent
            .embedded()
            .map(|embedded| embedded.project(fs, project.env(), project.start()));
        let (replaces_loader, project) = (
            embedded.is_some(),
            embedded.unwrap_or_else(|| NativeCoverage::project(agent, project.clone())),
        );
        let mut own = own.clone();
        own.files
            .retain(|seen| !replaces_loader || seen.kind == FileKind::Skill);
        let host = NativeCoverage::new(agent, &project, &own);
        let mut session = Session::new(project.clone());
        let mut now = Sent::default();
        for touch in std::iter::once(None).chain(touched.iter().map(Some)) {
            if let Some(file) = touch {
                session.touch(file);
            }
            let Step { message, notices } = session.step_beside(fs, &host);
            session.commit();
            let message = message.unwrap_or_default();
            now.files.extend(
                message
                    .changes
                    .into_iter()
                    .map(|change| (change.file, change.bytes)),
            );
            let skills = message.skills.into_iter().flatten();
            now.skills.extend(
                skills.map(|skill| (skill.file, skill.name.len() + skill.description.len())),
            );
            let losses = notices
                .into_iter()
                .filter(|it| matches!(it.problem, NoticeKind::Cut { .. } | NoticeKind::Omitted));
            now.losses
                .extend(losses.map(|notice| (notice.file, notice.problem)));
        }

        let survey = InstructionSet::of(fs, &project, everywhere);
        let nested = survey
            .sources
            .into_iter()
            .filter(|source| !source.in_baseline && !host.excludes(fs, source));
        let nested = nested.map(|source| (source.file, MissReason::NeedsTouch));
        let rules = survey
            .dormant_rules
            .into_iter()
            .map(|(file, patterns)| (file, MissReason::NeedsMatch(patterns.0)));
        let max_bytes = project.settings().max_bytes;
        let later = nested
            .chain(rules)
            .filter(|(file, _)| max_bytes > 0 && !host.bars(file))
            .collect();
        Self {
            now,
            later,
            project,
            replaces_loader,
            own_bytes: own.bytes(),
        }
    }

    /// The bytes of context that the agent and ordain take together.
    pub fn bytes(&self) -> usize {
        self.own_bytes
            + self
                .now
                .files
                .values()
                .chain(self.now.skills.values())
                .sum::<usize>()
    }

    /// The cell with ordain's part added, if it has a part in it.
    pub fn improve(&self, row: &FileRow, own: &OverviewCell) -> Option<OverviewCell> {
        if !self.replaces_loader || row.kind == FileKind::Skill {
            return self.add_to(row, own);
        }
        let unsent = OverviewCell::hidden(self.why_unsent(row, own));
        self.add_to(row, &unsent).or(Some(unsent))
    }

    /// Why the engine, in place of the agent's loader, would not send a file.
    fn why_unsent(&self, row: &FileRow, own: &OverviewCell) -> MissReason {
        let settings = self.project.settings();
        let global = self
            .project
            .global_files()
            .into_iter()
            .find(|file| self.now.files.contains_key(file));
        let names = [&settings.candidates[..], &settings.local_candidates].concat();
        match (global, &own.cause) {
            _ if settings.max_bytes == 0 => MissReason::LoaderOff,
            // The engine does look beside the start folder, so the name is at fault.
            (_, Some(MissReason::BesideStart)) => MissReason::UnreadName(names),
            (_, Some(cause))
                if own.status == Visibility::Hidden && *cause != MissReason::LoaderOff =>
            {
                cause.clone()
            }
            (Some(global), _) if row.kind == FileKind::Global => MissReason::HiddenBy(global),
            _ => MissReason::UnreadName(names),
        }
    }

    fn add_to(&self, row: &FileRow, own: &OverviewCell) -> Option<OverviewCell> {
        let loss = of_row(&self.now.losses, row);
        let over_budget = MissReason::Budget(
            self.project.settings().max_bytes,
            Some("max_bytes in ordain.toml"),
        );
        let cell = |status, cause, bytes, reach| OverviewCell {
            by_ordain: true,
            bytes,
            reach,
            ..OverviewCell::new(status, cause)
        };

        if let Some(bytes) = of_row(&self.now.skills, row).filter(|_| row.kind == FileKind::Skill) {
            return Some(cell(Visibility::Visible, None, *bytes, row.summary_end()));
        }
        if let Some(sent) = of_row(&self.now.files, row) {
            let bytes = own.bytes + sent;
            return Some(match loss {
                Some(&NoticeKind::Cut { line }) => cell(
                    Visibility::Cut,
                    Some(over_budget),
                    bytes,
                    text::line_start(&row.text, line),
                ),
                _ => cell(Visibility::Visible, None, bytes, row.text.len()),
            });
        }
        if own.status != Visibility::Hidden {
            return None;
        }
        if loss == Some(&NoticeKind::Omitted) {
            return Some(OverviewCell::hidden(over_budget));
        }
        if let Some(source) = &row.reached_by {
            return Some(OverviewCell::hidden(MissReason::Withheld(source.clone())));
        }
        let cause = of_row(&self.later, row)?;
        Some(cell(
            Visibility::Later,
            Some(cause.clone()),
            0,
            row.text.len(),
        ))
    }
}

fn of_row<'a, T>(by_file: &'a HashMap<PathBuf, T>, row: &FileRow) -> Option<&'a T> {
    row.names().find_map(|name| by_file.get(name))
}
