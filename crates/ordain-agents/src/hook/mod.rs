//! Answering an agent's hooks: delivering instructions, and putting tool calls to the gate.
//!
//! Each agent's [`Hooks`] turn its JSON into an [`Event`] and a [`Reply`] back into its JSON. Everything
//! between the two is the same for all.

mod common;
mod delivery;
mod event;
mod gate;
mod outbox;
mod record;
mod store;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub(crate) use common::{Payload, Tool, context_and_decision};
pub use event::{Done, Event, EventError, Moment, Origin, Reply, Room, Verdict};
pub use gate::hook_files;
use ordain_instructions::Env;
use ordain_rules::{Call, rules_exist};
use serde::Deserialize;
use serde_json::Value;

use crate::Agent;

/// The largest event that is read.
pub const MAX_EVENT_BYTES: usize = 128 << 20;

/// How an agent calls ordain, and how ordain answers.
pub trait Hooks {
    /// The events that `ordain install` registers in the agent's settings; none for an agent that takes a plugin.
    fn subscriptions(&self) -> &'static [Subscription] {
        &[]
    }

    /// Reads an event.
    fn event(&self, json: &str, env: &Env) -> Result<Event, EventError>;

    /// What one of the agent's tools is asked to do, given its name and its arguments as JSON.
    /// A tool that ordain knows nothing about does nothing.
    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<Call>, EventError>;

    /// Words a reply. Without an event, which could not be read, it is worded for a tool call.
    fn reply(&self, event: Option<&Event>, reply: &Reply) -> Value;

    /// For an agent that has no event for a compaction: whether these new bytes of its log show one.
    fn shows_compaction(&self, _log: &[u8]) -> bool {
        false
    }
}

/// One event of an agent that ordain listens to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscription {
    /// The agent's name for the event.
    pub event: &'static str,
    /// The agent's pattern for the tools that it concerns; `None` for all.
    pub matcher: Option<&'static str>,
    /// How many handlers share the event. The first is `ordain hook AGENT`; the others add `--part N`, from 2.
    pub handlers: u8,
}

impl Subscription {
    pub(crate) const fn new(event: &'static str, handlers: u8) -> Self {
        Self {
            event,
            matcher: None,
            handlers,
        }
    }
}

/// One run of one handler.
#[derive(Clone, Copy)]
pub struct Handler<'a> {
    /// The agent that runs it.
    pub agent: &'static dyn Agent,
    /// The environment that it runs in.
    pub env: &'a Env,
    /// The folder that it runs in, which stands in when an event names none.
    pub cwd: &'a Path,
    /// Which of the event's handlers it is, from 1.
    pub part: u8,
}

/// An event that could not be read.
#[derive(Debug)]
pub struct Unreadable {
    cause: String,
    /// The folder that it names, if that much can be made out.
    cwd: Option<PathBuf>,
}

const BUG: &str = "it met a bug";

impl Handler<'_> {
    /// Reads an event.
    pub fn read(self, input: &[u8]) -> Result<Event, Unreadable> {
        #[derive(Deserialize)]
        struct Located {
            #[serde(alias = "directory")]
            cwd: PathBuf,
        }
        let read = || match input.len() {
            0..=MAX_EVENT_BYTES => self.agent.event(&String::from_utf8_lossy(input), self.env),
            _ => Err(EventError::TooLarge),
        };
        let cause = match catch_unwind(AssertUnwindSafe(read)) {
            Ok(Ok(event)) => {
                return Ok(Event {
                    cwd: self.cwd.join(&event.cwd),
                    ..event
                });
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => BUG.to_owned(),
        };
        Err(Unreadable {
            cause,
            cwd: serde_json::from_slice(input)
                .ok()
                .map(|Located { cwd }| self.cwd.join(cwd)),
        })
    }

    /// Answers an event, whatever goes wrong. `send` is called at most once, and not for an empty reply.
    /// Text counts as delivered only if `send` succeeds.
    pub fn answer(
        self,
        event: &Result<Event, Unreadable>,
        send: &mut dyn FnMut(&Value) -> io::Result<()>,
    ) {
        let (cause, folders) = match event {
            Ok(event) if self.handle(event, send) => return,
            Ok(event) => (BUG, event.folders().collect()),
            Err(Unreadable { cause, cwd }) => (cause.as_str(), Vec::from_iter(cwd.as_deref())),
        };
        let has_rules = || {
            folders
                .into_iter()
                .chain([self.cwd])
                .any(|folder| rules_exist(folder, self.env))
        };
        let may_have_rules = catch_unwind(AssertUnwindSafe(has_rules)).unwrap_or(true);
        // With the agent gone there is nobody left to tell.
        let _ = send(&self.failure(event.as_ref().ok(), cause, may_have_rules));
    }

    /// The answer for when time runs out, at which point it is not known whether there are rules.
    pub fn overdue(self, event: Option<&Event>) -> Value {
        self.failure(event, "it ran out of time", true)
    }

    /// Returns false if a panic left the event unanswered.
    fn handle(self, event: &Event, send: &mut dyn FnMut(&Value) -> io::Result<()>) -> bool {
        let mut answered = false;
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            let reply = match &event.moment {
                Moment::BeforeTool { calls, can_ask } => gate::judge(self, event, calls, *can_ask),
                _ => Reply::default(),
            };
            delivery::deliver(self, event, reply, &mut |reply| {
                answered = true;
                if reply.is_empty() {
                    Ok(())
                } else {
                    send(&self.agent.reply(Some(event), reply))
                }
            });
        }));
        attempt.is_ok() || answered
    }

    /// Most agents run a call when its hook fails, so under rules, whatever may be a call is refused.
    fn failure(self, event: Option<&Event>, cause: &str, may_have_rules: bool) -> Value {
        let mut reply = Reply::default();
        if may_have_rules
            && event.is_none_or(|event| matches!(event.moment, Moment::BeforeTool { .. }))
        {
            reply.verdict = Verdict::Deny(format!(
                "ordain could not judge this call, so it is refused: {cause}."
            ));
        } else if self.part == 1 {
            reply.notices.push(format!(
                "ordain: instructions may be missing, because the hook failed: {cause}"
            ));
        }
        self.agent.reply(event, &reply)
    }
}
