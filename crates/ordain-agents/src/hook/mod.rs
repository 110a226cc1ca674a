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
use std::path::Path;

pub(crate) use common::{Payload, Tool, context_and_decision};
pub use event::{Done, Event, EventError, Moment, Origin, Reply, Room, Verdict};
pub use gate::hook_files;
use ordain_instructions::Env;
use ordain_rules::Call;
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
        Self { event, matcher: None, handlers }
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

impl Handler<'_> {
    /// Answers an event, whatever goes wrong. `send` is called at most once, and not for an empty reply.
    /// Text counts as delivered only if `send` succeeds.
    pub fn answer(self, input: &[u8], send: &mut dyn FnMut(&Value) -> io::Result<()>) {
        let mut answered = false;
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            let event = self.read(input)?;
            let mut send = |reply: &Reply| {
                answered = true;
                if reply.is_empty() { Ok(()) } else { send(&self.agent.reply(Some(&event), reply)) }
            };
            let reply = match &event.moment {
                Moment::BeforeTool { calls, can_ask, .. } => gate::judge(self, &event, calls, *can_ask),
                _ => Reply::default(),
            };
            delivery::deliver(self, &event, reply, &mut send);
            Ok::<_, EventError>(())
        }));
        let failure = match attempt {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it met a bug".to_owned(),
        };
        if !answered {
            // With the agent gone there is nobody left to tell.
            let _ = send(&self.failed(input, &failure));
        }
    }

    /// The answer to an event that could not be handled. Most agents run a call when its hook fails, so
    /// where there are rules, whatever may be a tool call is refused.
    pub fn failed(self, input: &[u8], failure: &str) -> Value {
        let event = catch_unwind(AssertUnwindSafe(|| self.read(input).ok())).ok().flatten();
        let may_be_a_call =
            event.as_ref().is_none_or(|event| matches!(event.moment, Moment::BeforeTool { .. }));
        let reply = if may_be_a_call && gate::has_rules(self, event.as_ref(), input) {
            let why = format!(
                "ordain could not judge this call against the project's rules, so it is refused: {failure}."
            );
            Reply { verdict: Verdict::Deny(why), ..Reply::default() }
        } else {
            let notice = format!("ordain: instructions may be missing, because the hook failed: {failure}");
            Reply { notices: (self.part == 1).then_some(notice).into_iter().collect(), ..Reply::default() }
        };
        self.agent.reply(event.as_ref(), &reply)
    }

    fn read(self, input: &[u8]) -> Result<Event, EventError> {
        if input.len() > MAX_EVENT_BYTES {
            return Err(EventError::TooLarge);
        }
        let mut event = self.agent.event(&String::from_utf8_lossy(input), self.env)?;
        event.cwd = self.cwd.join(&event.cwd);
        Ok(event)
    }
}
