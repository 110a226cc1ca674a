//! What the agent has loaded by itself at this event. In doubt it has not, since a repeat does less harm than a gap.

use std::cell::OnceCell;

use ordain_agents::loading::{
    Access, Arrival, FileKind, LoadContext, NativeCoverage, PredictedFile, Prediction, Touch,
};
use ordain_instructions::skills::Skill;
use ordain_instructions::{InstructionFile, NativeLoader, Project};
use ordain_system::fs::{Disk, FileSystem};

use super::Visit;
use super::record::{FileSet, Record};
use crate::hook::HookRun;

/// An agent that follows edits shows the changed lines, numbered, and cuts them off at about this size.
const MAX_SHOWN_EDIT: usize = 8000;
const LINE_NUMBER: usize = 6;

/// What an event did to the files that the agent loads at its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StartFiles {
    /// It has just read them.
    Reread,
    /// Nothing, and outside a project no record is kept of the user's own files, so it is taken to have those.
    Unrecorded,
    /// Nothing.
    Unchanged,
}

pub(super) struct Native<'a> {
    pub visit: Visit<'a>,
    pub project: &'a Project,
    pub touches: &'a [Touch],
    pub record: &'a Record,
    pub start_files: StartFiles,
    /// Whether the baseline and the skills reach the model by another way.
    pub has_baseline: bool,
    /// Made only if the session asks.
    pub prediction: OnceCell<(Prediction, NativeCoverage)>,
}

impl Native<'_> {
    /// The files that the agent loaded at this event, if the session had cause to ask.
    pub fn into_prediction(self) -> Prediction {
        self.prediction
            .into_inner()
            .map(|(prediction, _)| prediction)
            .unwrap_or_default()
    }

    fn beside(&self) -> &NativeCoverage {
        let HookRun { agent, env, .. } = self.visit.handler;
        let (_, beside) = self.prediction.get_or_init(|| {
            let situation = LoadContext {
                fs: &Disk,
                env,
                start: self.project.start(),
                version: self.visit.event.version,
                touches: self.touches,
            };
            let mut prediction = situation.predict(agent);
            // An agent settles at its start which names it reads, and does not reconsider when those files go.
            let starts_alike = self
                .record
                .loaded
                .files
                .as_ref()
                .is_none_or(|files| *files == start_files(&prediction));
            prediction
                .files
                .retain(|seen| self.is_loaded_now(seen, starts_alike));
            let beside = NativeCoverage::new(agent, self.project, &prediction);
            (prediction, beside)
        });
        beside
    }

    fn is_loaded_now(&self, seen: &PredictedFile, starts_alike: bool) -> bool {
        // A look at a few of its lines can pass, with the agent, for having read an instruction file.
        let was_peeked_at = || {
            self.touches.iter().any(|touch| {
                touch.access != Access::Write && [&seen.file, &seen.real].contains(&&touch.file)
            })
        };
        match (seen.arrival, self.start_files) {
            (Arrival::Touch, _) => {
                (starts_alike || seen.follows_edits)
                    && !self.record.conversation.met.contains(&seen.file)
                    && !was_peeked_at()
            }
            (Arrival::Start, StartFiles::Reread) => true,
            (Arrival::Start, StartFiles::Unrecorded) => {
                seen.follows_edits || matches!(seen.kind, FileKind::Global | FileKind::Skill)
            }
            (Arrival::Start, StartFiles::Unchanged) => {
                seen.follows_edits || self.record.loaded.skills.contains(&seen.digest)
            }
        }
    }
}

/// The instruction files that an agent takes at its start.
pub(super) fn start_files(prediction: &Prediction) -> FileSet {
    let is_taken = |seen: &&PredictedFile| {
        seen.arrival == Arrival::Start
            && seen.kind == FileKind::Instructions
            && seen.status.arrived()
    };
    prediction
        .files
        .iter()
        .filter(is_taken)
        .map(|seen| seen.file.as_path())
        .collect()
}

impl NativeLoader for Native<'_> {
    fn excludes(&self, fs: &dyn FileSystem, source: &InstructionFile) -> bool {
        self.beside().excludes(fs, source)
    }

    fn holds(&self, source: &InstructionFile) -> Option<usize> {
        let shown = source.text.len() + LINE_NUMBER * source.text.lines().count();
        let is_followed =
            shown <= MAX_SHOWN_EDIT && self.record.conversation.followed.contains(&source.real);
        let is_covered = is_followed || self.has_baseline && source.in_baseline;
        is_covered
            .then_some(source.text.len())
            .or_else(|| self.beside().holds(source))
    }

    fn lists(&self, skill: &Skill) -> bool {
        match &self.visit.event.skills {
            _ if self.has_baseline => true,
            Some(listed) => listed.contains(&skill.name) || self.beside().bars(&skill.file),
            None => self.beside().lists(skill),
        }
    }
}
