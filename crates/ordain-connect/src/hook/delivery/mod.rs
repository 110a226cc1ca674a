//! Running the session engine from hooks, which are short processes that run side by side.
//!
//! Most events change nothing, and that is found from the stored record without a lock or a write. The rest
//! take the lock, step the session, put its message in the outbox and send as much as this reply holds.
//! The record is committed only after the reply is out, so a hook that dies sends again and never loses.

mod native;
mod outbox;
mod record;
mod store;
mod turn;

use std::io::{
    Read, Seek, SeekFrom, {self},
};
use std::path::{Path, PathBuf};

use ordain_agents::hook::{HookEvent, HookEventKind, HookReply};
use ordain_agents::loading::{NativeCoverage, Touch};
use ordain_instructions::config::ConfigError;
use ordain_instructions::{Overrides, Project, Session};
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::git;
use turn::Turn;

use self::record::Record;
use self::store::Store;
use super::HookRun;

/// How much of an agent's log may go unrecorded as searched, to spare most events a write.
const MAX_LOG_BACKLOG: u64 = 128 << 10;

type Send<'a> = dyn FnMut(&HookReply) -> io::Result<()> + 'a;

/// Adds what the model lacks to the gate's reply, and sends it.
pub(super) fn deliver(
    handler: HookRun<'_>,
    event: &HookEvent,
    mut reply: HookReply,
    send: &mut Send<'_>,
) {
    let visit = Visit { handler, event };
    let store = visit.store(event.subagent.as_deref());
    let can_send_now = reply.context.is_none() || event.room.units > 0;
    if matches!(
        event.moment,
        HookEventKind::BeforeTool { .. } | HookEventKind::Other
    ) && can_send_now
    {
        return drop(send(&reply));
    }
    if event.moment == HookEventKind::Request {
        return drop(send(&Turn::new(visit, None, &[], reply).without_memory().1));
    }

    let touches = visit.touches();
    let record = store.read();
    if let (Some(record), HookEventKind::AfterTools(done)) = (&record, &event.moment) {
        let added = done.iter().flat_map(|done| &done.added);
        reply.repeats = added
            .filter(|file| record.conversation.met.contains(file))
            .cloned()
            .collect();
    }
    let has_nothing_to_do = match record {
        Some(record) => reply.context.is_none() && visit.is_idle(record, &touches),
        None => {
            !visit.is_in_a_project()
                && Turn::new(visit, None, &touches, reply.clone()).finds_nothing()
        }
    };
    if has_nothing_to_do {
        return drop(send(&reply));
    }

    let prepared = store.lock().and_then(|lock| {
        let before = store.read();
        let (record, reply) =
            Turn::new(visit, before.clone(), &touches, reply.clone()).with_memory();
        let is_changed = before.as_ref() != Some(&record);
        if is_changed {
            lock.prepare(&record)?;
        }
        Ok((lock, reply, is_changed, before.is_none()))
    });
    match prepared {
        Ok((lock, reply, is_changed, is_new)) => {
            if send(&reply).is_ok() && is_changed && lock.commit().is_ok() && is_new {
                lock.prune();
            }
        }
        Err(error) => {
            let (_, mut reply) = Turn::new(visit, store.read(), &touches, reply).without_memory();
            if handler.part == 1
                && (reply.context.is_some() || event.moment == HookEventKind::Prompt)
            {
                let folder = handler
                    .env
                    .state_dir()
                    .unwrap_or_else(|| "its state folder".into());
                reply.notices.push(format!(
                    "ordain: cannot write to {}: {error}; instructions may repeat",
                    folder.display()
                ));
            }
            drop(send(&reply));
        }
    }
}

/// One handler's visit with one event.
#[derive(Clone, Copy)]
struct Visit<'a> {
    handler: HookRun<'a>,
    event: &'a HookEvent,
}

impl Visit<'_> {
    fn store(self, subagent: Option<&str>) -> Store {
        Store::of(
            self.handler.env,
            self.handler.agent.identity().id,
            &self.event.session,
            subagent,
        )
    }

    /// The folder that the session started in, as far as this event tells.
    fn start(self) -> PathBuf {
        let start = self.event.start.as_ref().unwrap_or(&self.event.cwd);
        Disk.resolve(start).unwrap_or_else(|_| start.clone())
    }

    fn project(self, start: &Path, root: Option<&Path>) -> (Project, Vec<ConfigError>) {
        let (project, faults) =
            Project::open_leniently(&Disk, self.handler.env, start, root, &Overrides::default());
        (NativeCoverage::project(self.handler.agent, project), faults)
    }

    fn is_in_a_project(self) -> bool {
        git::root(&Disk, &self.event.cwd).is_some()
    }

    fn touches(self) -> Vec<Touch> {
        let HookEventKind::AfterTools(done) = &self.event.moment else {
            return Vec::new();
        };
        let touched = |done: &ordain_agents::hook::CompletedCall| {
            let access = done.access;
            done.call
                .touches(&Disk, self.handler.env)
                .into_iter()
                .map(move |file| Touch { file, access })
        };
        done.iter().flat_map(touched).collect()
    }

    fn is_idle(self, record: Record, touches: &[Touch]) -> bool {
        let is_ordinary = matches!(self.event.moment, HookEventKind::AfterTools(_))
            || self.event.moment == HookEventKind::Prompt && record.parked.is_none();
        let (compacted, searched) = self.search_log(record.log_searched);
        let log_is_quiet = !compacted && searched.abs_diff(record.log_searched) < MAX_LOG_BACKLOG;
        let can_wait = record.conversation.outbox.is_empty();
        let Some(checkpoint) = record
            .conversation
            .checkpoint
            .filter(|_| is_ordinary && log_is_quiet && can_wait)
        else {
            return false;
        };
        let (project, faults) = self.project(&record.start, Some(&record.root));
        let mut session = Session::wake(project, checkpoint);
        for touch in touches {
            session.touch(where_it_lies(&record.root, &touch.file));
        }
        faults
            .iter()
            .all(|fault| record.told.contains(&fault.to_string()))
            && session.is_idle(&Disk)
    }

    /// Whether the agent's log shows a compaction after `offset`, and where its last whole line ends.
    fn search_log(self, offset: u64) -> (bool, u64) {
        let mut news = Vec::new();
        let read = |path| {
            let mut log = std::fs::File::open(path)?;
            log.seek(SeekFrom::Start(offset))?;
            log.read_to_end(&mut news)
        };
        self.event.log.as_ref().map(read);
        let whole = memchr::memrchr(b'\n', &news).map_or(0, |at| at + 1);
        (
            self.handler.protocol.shows_compaction(&news[..whole]),
            offset + whole as u64,
        )
    }
}

/// The file in the folder where it really lies, if that is in the project. Package managers link whole workspaces
/// into `node_modules`, and an agent may reach the project itself through a link.
fn where_it_lies(root: &Path, file: &Path) -> PathBuf {
    let real = || Some(Disk.resolve(file.parent()?).ok()?.join(file.file_name()?));
    real()
        .filter(|real| real.starts_with(root))
        .unwrap_or_else(|| file.to_owned())
}
