//! What the agent has loaded by itself at this event. In doubt it has not, since a repeat does less harm than a gap.

use std::cell::OnceCell;
use std::path::Path;

use ordain_instructions::skills::Skill;
use ordain_instructions::{Host, Project, Source};

use crate::Agent;
use crate::hook::record::Record;
use crate::loading::{Arrival, Beside, Kind, Prediction, Sighting, Situation};

/// What an event did to the files that the agent loads at its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StartFiles {
    /// It has just read them.
    Reread,
    /// It has put them in a new conversation, as they were when it read them.
    AsLoaded,
    /// Nothing.
    Unchanged,
}

pub(super) struct Native<'a> {
    agent: &'a dyn Agent,
    project: &'a Project,
    situation: Situation<'a>,
    record: &'a Record,
    start_files: StartFiles,
    /// Whether the baseline and the skills reach the model by another way.
    has_baseline: bool,
    prediction: OnceCell<Prediction>,
}

impl<'a> Native<'a> {
    pub fn new(
        agent: &'a dyn Agent,
        project: &'a Project,
        situation: Situation<'a>,
        record: &'a Record,
        start_files: StartFiles,
        has_baseline: bool,
    ) -> Self {
        Self { agent, project, situation, record, start_files, has_baseline, prediction: OnceCell::new() }
    }

    /// The files that the agent loaded at this event, if the session had cause to ask.
    pub fn into_prediction(self) -> Prediction {
        self.prediction.into_inner().unwrap_or_default()
    }

    fn beside(&self) -> Beside<'_> {
        let prediction = self.prediction.get_or_init(|| {
            let mut prediction = self.situation.predict(self.agent);
            prediction.files.retain(|seen| self.is_loaded_now(seen));
            prediction
        });
        Beside::new(self.agent, self.project, prediction)
    }

    fn is_loaded_now(&self, seen: &Sighting) -> bool {
        let is_as_loaded = || self.record.loaded.contains(&seen.digest);
        match (seen.arrival, self.start_files) {
            (Arrival::Touch, _) => !self.record.conversation.met.contains(&seen.file),
            (Arrival::Start, StartFiles::Reread) => true,
            (Arrival::Start, StartFiles::AsLoaded) => seen.follows_edits || is_as_loaded(),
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
        let is_covered = self.has_baseline && source.in_baseline
            || self.record.conversation.followed.contains(&source.real);
        is_covered.then_some(source.text.len()).or_else(|| self.beside().holds(source))
    }

    fn lists(&self, skill: &Skill) -> bool {
        self.has_baseline || self.beside().lists(skill)
    }
}
