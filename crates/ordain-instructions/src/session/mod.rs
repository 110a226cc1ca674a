//! One conversation's instructions over time.

mod message;
mod plan;
mod receipt;
mod state;
mod watch;

use std::path::{Path, PathBuf};

pub use message::{Action, Change, Message, Step};
use ordain_system::fs::FileSystem;
use ordain_system::paths;
pub use receipt::{InheritedContent, InheritedFile, Receipt};
use serde::{Deserialize, Serialize};
use state::{DeliveredState, Key};
pub use state::{State, StateError};
use watch::{Settled, Watcher};

use crate::skills::Skill;
use crate::survey::Reach;
use crate::{InstructionFile, InstructionSet, Project};

/// What one model has been given, and what it still lacks.
///
/// A session does no I/O of its own accord and holds no instruction text. Call [`step`](Self::step) before
/// each model request, and [`commit`](Self::commit) once its message is in the conversation.
#[derive(Debug)]
pub struct Session {
    project: Project,
    ledger: DeliveredState,
    /// The files touched since the last step that counted.
    touched: Vec<PathBuf>,
    settled: Option<Settled>,
    draft: Option<Draft>,
}

/// What the session becomes if the last step's message is delivered.
#[derive(Debug)]
struct Draft {
    ledger: DeliveredState,
    touches: usize,
    settled: Option<Settled>,
}

/// An agent that loads some instructions by itself. A session sends only the rest.
///
/// It is asked only when the files have changed or a touch has reached new ones. `()` loads nothing.
pub trait NativeLoader {
    /// Whether the user has kept this file from the agent on purpose.
    fn excludes(&self, _fs: &dyn FileSystem, _source: &InstructionFile) -> bool {
        false
    }

    /// How many bytes from the start of this text, as it is now, the agent has given its model.
    fn holds(&self, _source: &InstructionFile) -> Option<usize> {
        None
    }

    /// Whether the agent has told its model of this skill.
    fn lists(&self, _skill: &Skill) -> bool {
        false
    }
}

impl NativeLoader for () {}

impl Session {
    /// Starts a conversation whose model has nothing yet.
    pub fn new(project: Project) -> Self {
        Self {
            project,
            ledger: DeliveredState::default(),
            touched: Vec::new(),
            settled: None,
            draft: None,
        }
    }

    /// Takes up a [saved](Self::save) conversation. The next step budgets the chain afresh and sends only
    /// what differs, or a replacing baseline if the settings have changed.
    pub fn resume(project: Project, state: State) -> Self {
        let (ledger, touched) = state.into_parts();
        Self {
            ledger: DeliveredState {
                resumed: true,
                ..ledger
            },
            touched,
            ..Self::new(project)
        }
    }

    /// The project that it runs in.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Records a successful read, write or edit. A relative path is taken from the start folder.
    pub fn touch(&mut self, path: impl AsRef<Path>) {
        self.touched
            .push(paths::absolute(self.project.start(), path));
    }

    /// Compares what the model has with the files. Until it is committed, a message is worked out afresh.
    pub fn step(&mut self, fs: &dyn FileSystem) -> Step {
        self.step_beside(fs, &())
    }

    /// Like [`step`](Self::step), for an agent with a loader of its own.
    pub fn step_beside(&mut self, fs: &dyn FileSystem, host: &dyn NativeLoader) -> Step {
        self.draft = None;
        if self.is_idle(fs) {
            self.touched.clear();
            return Step::default();
        }
        let watcher = Watcher::new(fs);
        let folders: Vec<_> = self.ledger.folders.iter().map(Key::path).collect();
        let rules: Vec<_> = self.ledger.rules.iter().map(Key::path).collect();
        let reach = Reach {
            folders: &folders,
            rules: &rules,
            touched: &self.touched,
        };
        let survey = InstructionSet::reaching(&watcher, &self.project, host, reach);
        let plan = plan::make(&self.project, host, &self.ledger, &survey);
        let dormant_rules = survey
            .dormant_rules
            .into_iter()
            .map(|(_, patterns)| patterns)
            .collect();
        let settled = watcher.settle(dormant_rules).filter(|_| plan.is_complete);
        self.draft = Some(Draft {
            ledger: plan.ledger,
            touches: self.touched.len(),
            settled,
        });
        if plan.step.message.is_none() {
            self.commit();
        }
        plan.step
    }

    /// Whether a step is sure to have nothing to say, which is known without reading any file.
    pub fn is_idle(&self, fs: &dyn FileSystem) -> bool {
        let unchanged =
            |settled: &Settled| settled.still_holds(fs, &self.project, &self.ledger, &self.touched);
        self.project.settings().max_bytes == 0 || self.settled.as_ref().is_some_and(unchanged)
    }

    /// Counts the last step's message as delivered. Without one it does nothing.
    pub fn commit(&mut self) {
        if let Some(Draft {
            ledger,
            touches,
            settled,
        }) = self.draft.take()
        {
            (self.ledger, self.settled) = (ledger, settled);
            self.touched.drain(..touches);
        }
    }

    /// Records that the conversation's history was summarised away. The baseline and the skills return at
    /// the next step, and nested files at their next touch.
    pub fn compact(&mut self) {
        self.ledger = self.ledger.after_compaction();
        (self.settled, self.draft) = (None, None);
    }

    /// What has been committed, for a later [`resume`](Self::resume).
    pub fn save(&self) -> State {
        State::new(self.ledger.clone(), &self.touched)
    }

    /// The state of a model that has only the files that its [`NativeLoader`] loaded at the start, as they were then.
    /// An agent that keeps those through a compaction, or hands them to a sub-agent, goes on from here.
    pub fn save_host_part(&self) -> State {
        let mut ledger = self.ledger.after_compaction();
        let files = self.ledger.files.iter().filter(|(_, record)| {
            record.from_host.is_some() && record.scope.is_on_chain(&self.project)
        });
        ledger.files = files
            .map(|(key, record)| (key.clone(), record.clone()))
            .collect();
        State::new(ledger, &[])
    }

    /// Puts the session aside, for a process such as a hook that lives for only one step.
    pub fn suspend(self) -> SessionCheckpoint {
        SessionCheckpoint {
            identity: state::identity(&self.project),
            state: State::new(self.ledger, &self.touched),
            settled: self.settled,
        }
    }

    /// Goes on from a [suspended](Self::suspend) session as if it had never stopped.
    pub fn wake(project: Project, checkpoint: SessionCheckpoint) -> Self {
        let settled = checkpoint
            .settled
            .filter(|_| checkpoint.identity == state::identity(&project));
        let (ledger, touched) = checkpoint.state.into_parts();
        Self {
            project,
            ledger,
            touched,
            settled,
            draft: None,
        }
    }
}

impl InstructionSet {
    /// What a model that has nothing yet would be sent, for a caller that keeps no session.
    pub fn render(&self, project: &Project) -> Step {
        if project.settings().max_bytes == 0 {
            return Step::default();
        }
        plan::make(project, &(), &DeliveredState::default(), self).step
    }
}

/// A [`State`], and a cache that lets the next step skip reading files that have not changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCheckpoint {
    identity: state::Digest,
    state: State,
    settled: Option<Settled>,
}

impl From<SessionCheckpoint> for State {
    fn from(checkpoint: SessionCheckpoint) -> Self {
        checkpoint.state
    }
}
