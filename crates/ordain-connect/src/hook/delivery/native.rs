//! What the agent has loaded by itself at this event.
//!
//! When that is uncertain, it is taken not to have the file: a repeat does less harm than a gap.

use ordain_agents::loading::{
    Access, FileKind, LoadContext, LoadTime, NativeCoverage, PredictedFile, Prediction, Touch,
};
use ordain_instructions::skills::Skill;
use ordain_instructions::{InstructionFile, NativeFile, NativeLoader, Project};
use ordain_system::fs::FileSystem;

use super::input::EventInput;
use super::state::{FileSet, HookState};

/// An agent that follows edits (Claude Code) shows the changed lines, and cuts them off at about this many bytes.
const MAX_SHOWN_EDIT_BYTES: usize = 8000;
/// The bytes allowed for the number that it puts in front of each of those lines.
const LINE_NUMBER_BYTES: usize = 6;

/// What an event did to the files that the agent loads at its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StartFiles {
    /// The agent has just read them.
    Reread,
    /// Nothing, but no state was kept, as happens outside a repository. The agent is taken to have the user's
    /// own files.
    Unrecorded,
    /// Nothing.
    Unchanged,
}

/// Predicts the files that the agent can be counted on to have, as they are now, after this event.
pub(super) fn predict(
    input: EventInput<'_>,
    project: &Project,
    state: &HookState,
    start_files: StartFiles,
) -> Prediction {
    let context = LoadContext {
        fs: input.fs,
        env: input.env,
        start: project.start(),
        version: input.event.version,
        touches: input.touches,
    };
    let mut prediction = context.predict_for_model(input.agent, input.event.model.as_deref());

    // An agent decides at its start which names it reads, and does not reconsider when those files go.
    let has_same_start_files = match &state.startup.files {
        Some(files) => *files == files_loaded_at_start(&prediction),
        None => true,
    };
    prediction.files.retain(|file| match file.arrival {
        LoadTime::Start => is_current(file, state, start_files),
        LoadTime::Touch => {
            (has_same_start_files || file.follows_edits)
                && !state.conversation.seen_files.contains(&file.file)
                && !was_read_directly(file, input.touches)
        }
    });
    prediction
}

/// Whether the agent's copy of a file that it loads at its start is known to match the disk.
fn is_current(file: &PredictedFile, state: &HookState, start_files: StartFiles) -> bool {
    match start_files {
        StartFiles::Reread => true,
        StartFiles::Unrecorded => {
            file.follows_edits || matches!(file.kind, FileKind::Global | FileKind::Skill)
        }
        StartFiles::Unchanged => file.follows_edits || state.startup.skills.contains(&file.digest),
    }
}

/// An agent may skip an instruction file that its model has opened, even if only for a few lines.
fn was_read_directly(file: &PredictedFile, touches: &[Touch]) -> bool {
    touches.iter().any(|touch| {
        touch.access != Access::Write && (touch.file == file.file || touch.file == file.real)
    })
}

/// The instruction files that the agent loads at its start.
pub(super) fn files_loaded_at_start(prediction: &Prediction) -> FileSet {
    let mut files = FileSet::default();
    for file in &prediction.files {
        if file.arrival == LoadTime::Start
            && file.kind == FileKind::Instructions
            && file.status.arrived()
        {
            files.insert(&file.file);
        }
    }
    files
}

/// The predicted coverage, and what the event and the state add to it. It is complete before the session steps.
pub(super) struct EventCoverage<'a> {
    pub predicted: NativeCoverage,
    /// The files whose edits the agent passes on by itself.
    pub followed_files: &'a FileSet,
    /// The names of the skills that the agent lists, if the event shows them.
    pub listed_skills: Option<&'a [String]>,
    /// Whether the baseline and the skills reach the model by another way.
    pub has_baseline: bool,
}

impl EventCoverage<'_> {
    fn shows_edits_of(&self, file: &InstructionFile) -> bool {
        self.followed_files.contains(&file.real)
            && file.text.len() + LINE_NUMBER_BYTES * file.text.lines().count()
                <= MAX_SHOWN_EDIT_BYTES
    }
}

impl NativeLoader for EventCoverage<'_> {
    fn excludes(&self, fs: &dyn FileSystem, file: &InstructionFile) -> bool {
        self.predicted.excludes(fs, file)
    }

    fn holds(&self, file: &InstructionFile) -> Option<usize> {
        if (self.has_baseline && file.in_baseline) || self.shows_edits_of(file) {
            return Some(file.text.len());
        }
        self.predicted.holds(file)
    }

    fn skips_repeats(&self) -> bool {
        true
    }

    fn loaded_files(&self) -> &[NativeFile] {
        self.predicted.loaded_files()
    }

    fn lists(&self, skill: &Skill) -> bool {
        if self.has_baseline {
            return true;
        }
        match self.listed_skills {
            Some(names) => names.contains(&skill.name) || self.predicted.withholds(skill),
            None => self.predicted.lists(skill),
        }
    }
}
