//! What one event does to a conversation.

use std::cell::OnceCell;

use ordain_agents::hook::{HookEventKind, HookReply, StartReason};
use ordain_agents::loading::{Arrival, FileKind, PredictedFile, Prediction, Touch};
use ordain_instructions::{Notice, NoticeKind, Project, Session, Step};
use ordain_system::fs::Disk;
use ordain_system::text;

use super::native::{
    Native, StartFiles, {self},
};
use super::record::{Conversation, FileSet, Loaded, Record};
use super::{Visit, where_it_lies};

/// The most notices that one event shows the user.
const MAX_NOTICES: usize = 8;

pub(super) struct Turn<'a> {
    visit: Visit<'a>,
    project: Project,
    record: Record,
    /// Whether there was no record to go on.
    is_new: bool,
    touches: &'a [Touch],
    reply: HookReply,
}

impl<'a> Turn<'a> {
    pub fn new(
        visit: Visit<'a>,
        record: Option<Record>,
        touches: &'a [Touch],
        mut reply: HookReply,
    ) -> Self {
        let is_new = record.is_none();
        let parent = || {
            visit
                .event
                .subagent
                .as_ref()
                .and_then(|_| visit.store(None).read())
        };
        let mut record =
            record.or_else(|| parent().map(|parent| Record::new(&parent.start, &parent.root)));
        // The root is fixed until a resume, and a session may be resumed in another folder.
        let kept = record.as_ref().filter(|_| {
            !matches!(
                visit.event.moment,
                HookEventKind::Start(StartReason::Fresh | StartReason::Resume)
            )
        });
        let (project, faults) = match kept {
            Some(record) => visit.project(&record.start, Some(&record.root)),
            None => visit.project(&visit.start(), None),
        };
        let mut record = record
            .take()
            .unwrap_or_else(|| Record::new(project.start(), project.root()));
        (record.start, record.root) = (project.start().to_owned(), project.root().to_owned());

        let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
        let untold = faults.iter().filter(|&fault| !record.told.contains(fault));
        reply.notices.extend(
            untold.map(|fault| notice(&format!("{fault}; going on without this file's settings"))),
        );
        record.told = faults;
        if let Some(warning) = reply.context.take() {
            record.conversation.outbox.push(&warning);
        }
        Self {
            visit,
            project,
            record,
            is_new,
            touches,
            reply,
        }
    }

    /// Takes the turn for a record that will be kept.
    pub fn with_memory(mut self) -> (Record, HookReply) {
        self.advance(self.visit.event.baseline_per_request);
        self.reply.context = self.record.conversation.outbox.take(self.visit.event.room);
        (self.record, self.reply)
    }

    /// Takes the turn when nothing can be kept. Each handler works out the whole message and sends its own part.
    pub fn without_memory(mut self) -> (Record, HookReply) {
        let Visit { handler, event } = self.visit;
        // With no record, the baseline would otherwise go out again with every tool call.
        self.advance(self.is_new && matches!(event.moment, HookEventKind::AfterTools(_)));
        let outbox = &mut self.record.conversation.outbox;
        self.reply.context = std::iter::from_fn(|| outbox.take(event.room))
            .nth(usize::from(handler.part).saturating_sub(1));
        self.reply.notices.retain(|_| handler.part == 1);
        (self.record, self.reply)
    }

    /// Whether there is nothing to send and nothing to remember.
    pub fn finds_nothing(mut self) -> bool {
        self.advance(self.visit.event.baseline_per_request);
        let Conversation { outbox, met, .. } = &self.record.conversation;
        outbox.is_empty() && met.is_empty() && self.reply.notices.is_empty()
    }

    fn advance(&mut self, has_baseline: bool) {
        let Some((mut session, start_files)) = self.begin() else {
            return;
        };
        for touch in self.touches {
            session.touch(where_it_lies(self.project.root(), &touch.file));
        }
        let Self {
            visit,
            ref project,
            touches,
            ref record,
            ..
        } = *self;
        let native = Native {
            visit,
            project,
            touches,
            record,
            start_files,
            has_baseline,
            prediction: OnceCell::new(),
        };
        let Step { message, notices } = session.step_beside(&Disk, &native);
        session.commit();

        let prediction = native.into_prediction();
        self.remember(&prediction, &session, start_files);
        let conversation = &mut self.record.conversation;
        if let Some(message) = message {
            message
                .changes
                .iter()
                .for_each(|change| conversation.met.insert(&change.file));
            conversation.outbox.push(&message.text);
        }
        conversation.checkpoint = Some(session.suspend());
        let agent = visit.handler.agent.identity().title;
        let told = notices
            .iter()
            .take(MAX_NOTICES)
            .map(|found| retold(found, &prediction, agent));
        let untold = notices.get(MAX_NOTICES).map(|_| {
            format!(
                "{} more notices; `ordain context` shows them",
                notices.len() - MAX_NOTICES
            )
        });
        self.reply
            .notices
            .extend(told.chain(untold).map(|words| notice(&words)));
    }

    /// Notes what the agent has just loaded by itself.
    fn remember(&mut self, prediction: &Prediction, session: &Session, start_files: StartFiles) {
        let loaded = || prediction.files.iter().filter(|seen| seen.status.arrived());
        if matches!(start_files, StartFiles::Reread | StartFiles::Unrecorded) {
            self.record.loaded = Loaded {
                state: Some(session.save_host_part()),
                skills: loaded()
                    .filter(|seen| seen.kind == FileKind::Skill)
                    .map(|seen| seen.digest)
                    .collect(),
                files: (start_files == StartFiles::Reread).then(|| native::start_files(prediction)),
            };
        }
        let is_the_project_s = |seen: &&PredictedFile| {
            !matches!(seen.kind, FileKind::Global | FileKind::Skill)
                && seen.file.starts_with(self.project.root())
        };
        for seen in loaded().filter(is_the_project_s) {
            self.record.conversation.met.insert(&seen.file);
            if seen.arrival == Arrival::Touch && seen.follows_edits {
                self.record.conversation.followed.insert(&seen.real);
            }
        }
    }

    /// Applies what the event means for the conversation as a whole, and gives the session to step, if any.
    fn begin(&mut self) -> Option<(Session, StartFiles)> {
        let (compacted, searched) = self.visit.search_log(self.record.log_searched);
        self.record.log_searched = searched;
        let is_unrecorded = self.is_new && !self.visit.is_in_a_project();
        let mut start_files = if is_unrecorded {
            StartFiles::Unrecorded
        } else {
            StartFiles::Unchanged
        };
        match self.visit.event.moment {
            HookEventKind::Start(origin) if self.record.opens_a_round(self.visit.handler.part) => {
                return Some(self.start(origin));
            }
            HookEventKind::Request => start_files = StartFiles::Reread,
            HookEventKind::Spawn { inherits } => {
                self.record.spawning.push(inherits);
                return None;
            }
            HookEventKind::Delegate => {
                let own = std::mem::take(&mut self.record.conversation);
                let (parent, at_work) = self.record.parked.take().unwrap_or((own, 0));
                self.record.parked = Some((parent, at_work + 1));
                return Some((self.with_start_files(), StartFiles::Unchanged));
            }
            HookEventKind::Return | HookEventKind::Prompt => match self.record.parked.take() {
                Some((parent, at_work @ 2..))
                    if self.visit.event.moment == HookEventKind::Return =>
                {
                    self.record.parked = Some((parent, at_work - 1));
                    return None;
                }
                Some((parent, _)) => self.record.conversation = parent,
                None => {}
            },
            HookEventKind::BeforeTool { .. } | HookEventKind::Other => return None,
            HookEventKind::Start(_) | HookEventKind::AfterTools(_) => {}
        }
        if compacted && !self.is_new {
            return Some(self.start(StartReason::Compact { rereads: false }));
        }
        Some((self.wake(), start_files))
    }

    fn start(&mut self, origin: StartReason) -> (Session, StartFiles) {
        match origin {
            StartReason::Resume => {
                if let Some((parent, _)) = self.record.parked.take() {
                    self.record.conversation = parent;
                }
                // A new process knows nothing of the nested files that the last one was following.
                self.record.conversation.followed = FileSet::default();
                (
                    Session::resume(self.project.clone(), self.wake().save()),
                    StartFiles::Reread,
                )
            }
            StartReason::Fresh | StartReason::Compact { rereads: true } => {
                let mut session = if origin == StartReason::Fresh {
                    Session::new(self.project.clone())
                } else {
                    self.wake()
                };
                session.compact();
                self.record.conversation = Conversation::default();
                (session, StartFiles::Reread)
            }
            StartReason::Compact { rereads: false } => {
                self.record.conversation = Conversation::default();
                (self.with_start_files(), StartFiles::Unchanged)
            }
            StartReason::Subagent { gets_files } => {
                self.take_after_parent(gets_files);
                let inherits = self.record.conversation.checkpoint.is_some();
                (
                    if inherits {
                        self.wake()
                    } else {
                        self.with_start_files()
                    },
                    StartFiles::Unchanged,
                )
            }
        }
    }

    /// The session of a new conversation into which the agent has put the files that it read at its start.
    fn with_start_files(&self) -> Session {
        match self.record.loaded.state.clone() {
            Some(state) => Session::resume(self.project.clone(), state),
            None => Session::new(self.project.clone()),
        }
    }

    fn take_after_parent(&mut self, gets_files: bool) {
        let store = self.visit.store(None);
        let (lock, Some(mut parent)) = (store.lock(), store.read()) else {
            return;
        };
        // Of several that start at once, none can be told from the others, so one that inherits nothing decides.
        let inherits =
            !parent.spawning.is_empty() && parent.spawning.iter().all(|&inherits| inherits);
        if parent.spawning.pop().is_some() {
            parent.spawning.fill(inherits);
            // If this fails, a later sub-agent is at worst sent what it already has.
            let _ = lock.and_then(|lock| lock.prepare(&parent).and_then(|()| lock.commit()));
        }
        self.record.loaded = if gets_files {
            parent.loaded
        } else {
            Loaded {
                files: parent.loaded.files,
                ..Loaded::default()
            }
        };
        if inherits {
            self.record.conversation = parent.conversation;
        }
    }

    fn wake(&mut self) -> Session {
        match self.record.conversation.checkpoint.take() {
            Some(checkpoint) => Session::wake(self.project.clone(), checkpoint),
            None => Session::new(self.project.clone()),
        }
    }
}

/// A notice in words. It is no comfort that ordain withheld a file if the agent has sent it.
fn retold(found: &Notice, prediction: &Prediction, agent: &str) -> String {
    match &found.problem {
        NoticeKind::Withheld { link, refusal }
            if prediction
                .of(&link.target)
                .is_some_and(|seen| seen.status.arrived()) =>
        {
            let (source, target) = (&found.path, link.target.display());
            format!(
                "{source} leads to {target}, which {refusal}, and {agent} has sent that to its model by itself"
            )
        }
        _ => found.to_string(),
    }
}

fn notice(words: &str) -> String {
    format!("ordain: {}", text::printable(words))
}
