//! What ordain would add to an agent's own loading, found by running the same session that its hooks run.

use std::collections::HashMap;
use std::path::PathBuf;

use ordain_instructions::{InstructionSet, NativeLoader, NoticeKind, Project, Session, Step};
use ordain_system::fs::FileSystem;
use ordain_system::text;

use super::{FileRow, OverviewCell, OverviewRequest};
use crate::Agent;
use crate::loading::{FileKind, MissReason, NativeCoverage, Prediction, Visibility};

/// What ordain would send to one agent.
pub(super) struct PredictedDelivery {
    /// With the touches made so far.
    sent: SentFiles,
    /// What further touches would bring.
    later: HashMap<PathBuf, MissReason>,
    project: Project,
    /// Whether ordain stops the agent's loader, which then keeps only its skills.
    replaces_loader: bool,
    /// The bytes that the agent still loads by itself.
    native_bytes: usize,
}

#[derive(Default)]
struct SentFiles {
    /// The bytes of each file.
    files: HashMap<PathBuf, usize>,
    /// The bytes of each skill's name and description.
    skills: HashMap<PathBuf, usize>,
    /// The files that the budget cut or left out.
    losses: HashMap<PathBuf, NoticeKind>,
}

impl SentFiles {
    fn add(&mut self, step: Step) {
        let message = step.message.unwrap_or_default();
        for change in message.changes {
            self.files.insert(change.file, change.bytes);
        }
        for skill in message.skills.unwrap_or_default() {
            let bytes = skill.name.len() + skill.description.len();
            self.skills.insert(skill.file, bytes);
        }
        for notice in step.notices {
            if matches!(notice.problem, NoticeKind::Cut { .. } | NoticeKind::Omitted) {
                self.losses.insert(notice.file, notice.problem);
            }
        }
    }
}

impl PredictedDelivery {
    /// `native` is what the agent loads by itself, and `all_touched` has a file in every folder that is shown.
    pub fn new(
        request: OverviewRequest<'_>,
        agent: &dyn Agent,
        native: &Prediction,
        all_touched: &[PathBuf],
    ) -> Self {
        let fs = request.fs;
        let mut native = native.clone();
        let project = match agent.embedded() {
            Some(embedded) => {
                native.files.retain(|file| file.kind == FileKind::Skill);
                embedded.project(fs, request.project.env(), request.project.start())
            }
            None => NativeCoverage::project(agent, request.project.clone()),
        };
        let coverage = NativeCoverage::new(agent, &project, &native);

        let mut session = Session::new(project.clone());
        let mut sent = SentFiles::default();
        sent.add(session.step_with(fs, &coverage));
        for file in request.touched {
            session.commit();
            session.touch(file);
            sent.add(session.step_with(fs, &coverage));
        }
        Self {
            sent,
            later: files_sent_later(fs, &project, &coverage, all_touched),
            project,
            replaces_loader: agent.embedded().is_some(),
            native_bytes: native.bytes(),
        }
    }

    /// The bytes of context that the agent and ordain take together.
    pub fn bytes(&self) -> usize {
        let sent = self.sent.files.values().chain(self.sent.skills.values());
        self.native_bytes + sent.sum::<usize>()
    }

    /// The row's cell when ordain is connected; `None` if that makes no difference to it.
    pub fn cell(&self, row: &FileRow, native: &OverviewCell) -> Option<OverviewCell> {
        if !self.replaces_loader || row.kind == FileKind::Skill {
            return self.add_to(row, native);
        }
        let unsent = OverviewCell::hidden(self.why_not_sent(row, native));
        Some(self.add_to(row, &unsent).unwrap_or(unsent))
    }

    /// Why ordain, in place of the agent's loader, would not send a file.
    fn why_not_sent(&self, row: &FileRow, native: &OverviewCell) -> MissReason {
        let settings = self.project.settings();
        if settings.max_bytes == 0 {
            return MissReason::LoaderOff;
        }
        let names = [&settings.candidates[..], &settings.local_candidates].concat();
        match &native.cause {
            // ordain does look beside the start folder, so the name must be the problem.
            Some(MissReason::BesideStart) => return MissReason::UnreadName(names),
            Some(MissReason::LoaderOff) | None => {}
            Some(cause) => {
                if native.status == Visibility::Hidden {
                    return cause.clone();
                }
            }
        }
        if row.kind == FileKind::Global {
            for file in self.project.global_files() {
                if self.sent.files.contains_key(&file) {
                    return MissReason::HiddenBy(file);
                }
            }
        }
        MissReason::UnreadName(names)
    }

    fn add_to(&self, row: &FileRow, native: &OverviewCell) -> Option<OverviewCell> {
        if row.kind == FileKind::Skill
            && let Some(&bytes) = row.look_up(&self.sent.skills)
        {
            return Some(OverviewCell {
                bytes,
                ..OverviewCell::from_ordain(Visibility::Visible, None, row.summary_end())
            });
        }

        let loss = row.look_up(&self.sent.losses);
        let max_bytes = self.project.settings().max_bytes;
        let over_budget = MissReason::Budget(max_bytes, Some("max_bytes in ordain.toml"));
        if let Some(sent) = row.look_up(&self.sent.files) {
            let mut cell = match loss {
                Some(&NoticeKind::Cut { line }) => {
                    let visible_len = text::line_start(&row.text, line);
                    OverviewCell::from_ordain(Visibility::Cut, Some(over_budget), visible_len)
                }
                _ => OverviewCell::from_ordain(Visibility::Visible, None, row.text.len()),
            };
            cell.bytes = native.bytes + sent;
            return Some(cell);
        }

        if native.status != Visibility::Hidden {
            return None;
        }
        if loss == Some(&NoticeKind::Omitted) {
            return Some(OverviewCell::hidden(over_budget));
        }
        if let Some(source) = &row.reached_by {
            return Some(OverviewCell::hidden(MissReason::Withheld(source.clone())));
        }
        let cause = row.look_up(&self.later)?.clone();
        Some(OverviewCell::from_ordain(
            Visibility::Later,
            Some(cause),
            row.text.len(),
        ))
    }
}

/// The files outside the baseline that a touch would bring, and what each waits for.
fn files_sent_later(
    fs: &dyn FileSystem,
    project: &Project,
    coverage: &NativeCoverage,
    all_touched: &[PathBuf],
) -> HashMap<PathBuf, MissReason> {
    let mut later = HashMap::new();
    if project.settings().max_bytes == 0 {
        return later;
    }
    let instructions = InstructionSet::of(fs, project, all_touched);
    for source in instructions.sources {
        if !source.in_baseline && !coverage.excludes(fs, &source) {
            later.insert(source.file, MissReason::NeedsTouch);
        }
    }
    for (file, patterns) in instructions.unmatched_rules {
        later.insert(file, MissReason::NeedsMatch(patterns.0));
    }
    later.retain(|file, _| !coverage.is_excluded(file));
    later
}
