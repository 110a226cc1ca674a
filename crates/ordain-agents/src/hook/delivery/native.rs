//! What the agent has loaded by itself at this event. In doubt it has not, since a repeat does less harm than a gap.

use std::cell::OnceCell;
use std::path::Path;

use ordain_instructions::fs::Disk;
use ordain_instructions::skills::Skill;
use ordain_instructions::{Host, Project, Source};

use super::Visit;
use crate::hook::Handler;
use crate::hook::record::Record;
use crate::loading::{Arrival, Beside, Kind, Prediction, Sighting, Situation, Touch};

/// An agent that follows edits shows the changed lines, numbered, and cuts them off at about this size.
const MAX_SHOWN_EDIT: usize = 8000;
const LINE_NUMBER: usize = 6;

/// What an event did to the files that the agent loads at its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StartFiles {
    /// It has just read them.
    Reread,
    /// It has put them in a new conversation, as they were when it read them.
    AsLoaded,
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
    pub prediction: OnceCell<Prediction>,
}

impl Native<'_> {
    /// The files that the agent loaded at this event, if the session had cause to ask.
    pub fn into_prediction(self) -> Prediction {
        self.prediction.into_inner().unwrap_or_default()
    }

    fn beside(&self) -> Beside<'_> {
        let Handler { agent, env, .. } = self.visit.handler;
        let prediction = self.prediction.get_or_init(|| {
            let situation = Situation { fs: &Disk, env, start: self.project.start(), touches: self.touches };
            let mut prediction = situation.predict(agent);
            prediction.files.retain(|seen| self.is_loaded_now(seen));
            prediction
        });
        Beside::new(agent, self.project, prediction)
    }

    fn is_loaded_now(&self, seen: &Sighting) -> bool {
        let is_as_loaded = || self.record.loaded.contains(&seen.digest);
        match (seen.arrival, self.start_files) {
            (Arrival::Touch, _) => !self.record.conversation.met.contains(&seen.file),
            (Arrival::Start, StartFiles::Reread) => true,
            (Arrival::Start, StartFiles::AsLoaded) => seen.follows_edits || is_as_loaded(),
            (Arrival::Start, StartFiles::Unrecorded) => {
                seen.follows_edits || matches!(seen.kind, Kind::Global | Kind::Skill)
            }
            (Arrival::Start, StartFiles::Unchanged) => {
                seen.follows_edits || seen.kind == Kind::Skill && is_as_loaded()
            }
        }
    }
}

impl Host for Native<'_> {
    fn excludes(&self, file: &Path) -> bool {
        self.beside().excludes(file)
    }

    fn holds(&self, source: &Source) -> Option<usize> {
        let shown = source.text.len() + LINE_NUMBER * source.text.lines().count();
        let is_followed = shown <= MAX_SHOWN_EDIT && self.record.conversation.followed.contains(&source.real);
        let is_covered = is_followed || self.has_baseline && source.in_baseline;
        is_covered.then_some(source.text.len()).or_else(|| self.beside().holds(source))
    }

    fn lists(&self, skill: &Skill) -> bool {
        match &self.visit.event.skills {
            _ if self.has_baseline => true,
            Some(listed) => listed.contains(&skill.name) || self.excludes(&skill.file),
            None => self.beside().lists(skill),
        }
    }
}
