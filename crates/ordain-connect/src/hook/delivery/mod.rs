//! Delivers instructions from hooks, which are short processes that run side by side.
//!
//! The logic is pure, and reads files only through the [`EventInput`] that it is given:
//!
//! - [`EventInput::is_idle`] finds that an event changes nothing, as most do.
//! - [`transition::apply`] takes the stored [`HookState`] and an event, and returns the next state and the reply.
//!
//! This file drives that logic: it loads, locks, sends and commits. An idle event needs no lock and no write.
//! The state is committed only after the reply is out, so a hook that dies repeats text and never loses it.

mod input;
mod log_tail;
mod native;
mod other_repositories;
mod outbox;
mod read_cache;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod transition;

use std::io;

use ordain_agents::hook::{HookEvent, HookEventKind, HookReply, StartReason};
use ordain_system::fs::Disk;

use self::input::EventInput;
use self::log_tail::LogTail;
use self::read_cache::ReadCache;
use self::state::HookState;
use self::store::{StateFile, StateLock};
use self::transition::{Outcome, Persistence, Stored};
use super::HookRun;

type SendReply<'a> = dyn FnMut(&HookReply) -> io::Result<()> + 'a;

/// Adds what the model lacks to the reply of the rules, and sends it.
pub(super) fn deliver(
    run: HookRun<'_>,
    event: &HookEvent,
    mut reply: HookReply,
    send: &mut SendReply<'_>,
) {
    // Where the result of `send` is ignored, no state depends on it and nobody is left to tell.
    if passes_through(event, &reply) {
        let _ = send(&reply);
        return;
    }

    let touches = input::touches(&Disk, run.env, event);
    let input = EventInput {
        fs: &Disk,
        env: run.env,
        agent: run.agent,
        event,
        part: run.part,
        touches: &touches,
    };
    let files = ReadCache::new(&Disk);
    let driver = Driver {
        run,
        input: EventInput {
            fs: &files,
            ..input
        },
    };
    if event.kind == HookEventKind::Request {
        let (outcome, _) = driver.apply(None, reply, Persistence::Discarded);
        let _ = send(&outcome.reply);
        return;
    }

    let needs_update = match driver.state_file().read() {
        Some(state) => {
            reply.repeats = input.repeated_files(&state);
            let log = driver.read_log(state.log_offset);
            reply.context.is_some() || !input.is_idle(state, log)
        }
        None => input.is_in_repository() || driver.needs_state(&reply),
    };
    if !needs_update {
        let _ = send(&reply);
    } else if let Err(error) = driver.send_and_commit(&reply, send) {
        let _ = send(&driver.reply_without_state(reply, &error));
    }
}

/// Whether the event has no bearing on instructions, and its reply has no warning that must wait for a later one.
fn passes_through(event: &HookEvent, reply: &HookReply) -> bool {
    let is_unrelated = matches!(
        event.kind,
        HookEventKind::BeforeTool { .. } | HookEventKind::Other
    );
    is_unrelated && (reply.context.is_none() || event.limit.units > 0)
}

/// Connects the logic for one event to the files in the state folder.
struct Driver<'a> {
    run: HookRun<'a>,
    input: EventInput<'a>,
}

impl Driver<'_> {
    /// Updates the state under its lock. An error means that the state cannot be written, and nothing was sent.
    fn send_and_commit(&self, reply: &HookReply, send: &mut SendReply<'_>) -> io::Result<()> {
        let file = self.state_file();
        let lock = file.lock()?;
        // Another handler may have changed the state while this one waited.
        let before = file.read();
        let (outcome, parent_lock) = self.apply(before.clone(), reply.clone(), Persistence::Saved);
        let is_changed = before.as_ref() != Some(&outcome.state);
        if is_changed {
            lock.prepare(&outcome.state)?;
        }
        save_parent(&outcome, parent_lock);

        if send(&outcome.reply).is_err() || !is_changed {
            return Ok(());
        }
        // If the commit fails, the next event sends the text again.
        let committed = lock.commit();
        if committed.is_ok() && before.is_none() {
            lock.remove_expired_files();
        }
        Ok(())
    }

    /// Outside a repository, no state file is made until there is something to send or to remember.
    fn needs_state(&self, reply: &HookReply) -> bool {
        let (outcome, parent_lock) = self.apply(None, reply.clone(), Persistence::Saved);
        if !outcome.is_empty() {
            return true;
        }
        save_parent(&outcome, parent_lock);
        false
    }

    fn reply_without_state(&self, reply: HookReply, error: &io::Error) -> HookReply {
        let (outcome, parent_lock) =
            self.apply(self.state_file().read(), reply, Persistence::Discarded);
        save_parent(&outcome, parent_lock);

        let mut reply = outcome.reply;
        let is_prompt = self.input.event.kind == HookEventKind::Prompt;
        if self.run.part == 1 && (reply.context.is_some() || is_prompt) {
            let folder = self.run.env.state_dir();
            let folder = folder.unwrap_or_else(|| "its state folder".into());
            reply.notices.push(format!(
                "ordain: cannot write to {}: {error}; instructions may repeat",
                folder.display()
            ));
        }
        reply
    }

    /// Loads what else the event needs, and applies it. The start of a sub-agent may change its parent's state,
    /// so the lock on that is returned as well.
    fn apply(
        &self,
        state: Option<HookState>,
        reply: HookReply,
        persistence: Persistence,
    ) -> (Outcome, Option<StateLock>) {
        let event = self.input.event;
        let mut parent = None;
        let mut parent_lock = None;
        if event.subagent.is_some() {
            let file = self.state_file_of(None);
            if let HookEventKind::Start(StartReason::Subagent { .. }) = event.kind {
                parent_lock = file.lock().ok();
                parent = file.read();
            } else if state.is_none() {
                parent = file.read();
            }
        }
        let log = self.read_log(state.as_ref().map_or(0, |state| state.log_offset));
        let stored = Stored { state, parent, log };
        let outcome = transition::apply(self.input, stored, reply, persistence);
        (outcome, parent_lock)
    }

    fn read_log(&self, offset: u64) -> LogTail {
        LogTail::read(self.run.protocol, self.input.event.log.as_deref(), offset)
    }

    fn state_file(&self) -> StateFile {
        self.state_file_of(self.input.event.subagent.as_deref())
    }

    fn state_file_of(&self, subagent: Option<&str>) -> StateFile {
        let agent = self.run.agent.identity().id;
        StateFile::new(self.run.env, agent, &self.input.event.session, subagent)
    }
}

fn save_parent(outcome: &Outcome, lock: Option<StateLock>) {
    if let Some(parent) = &outcome.parent
        && let Some(lock) = lock
    {
        // If this fails, a later sub-agent is at worst sent what it already has.
        let _ = lock.prepare(parent).and_then(|()| lock.commit());
    }
}
