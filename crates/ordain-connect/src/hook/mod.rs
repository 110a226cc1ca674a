//! Answering an agent's hooks: delivering instructions, and putting tool calls to the rules.

mod delivery;
mod gate;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub use gate::hook_files;
use ordain_agents::Agent;
use ordain_agents::hook::{
    CallDecision, EventError, HookEvent, HookEventKind, HookProtocol, HookReply, MAX_EVENT_BYTES,
};
use ordain_rules::rules_exist;
use ordain_system::Env;
use serde::Deserialize;
use serde_json::Value;

/// One run of one handler.
#[derive(Clone, Copy)]
pub struct HookRun<'a> {
    /// The agent that runs it.
    pub agent: &'static dyn Agent,
    /// How that agent's hooks speak.
    pub protocol: &'static dyn HookProtocol,
    /// The environment that it runs in.
    pub env: &'a Env,
    /// The folder that it runs in, which stands in when an event names none.
    pub cwd: &'a Path,
    /// Which of the event's handlers it is, from 1.
    pub part: u8,
}

/// An event that could not be read.
#[derive(Debug)]
pub struct UnreadableEvent {
    cause: String,
    /// The folder that it names, if that much can be made out.
    cwd: Option<PathBuf>,
}

const BUG: &str = "it met a bug";

impl HookRun<'_> {
    /// Reads an event.
    pub fn read(self, input: &[u8]) -> Result<HookEvent, UnreadableEvent> {
        #[derive(Deserialize)]
        struct Located {
            #[serde(alias = "directory")]
            cwd: PathBuf,
        }
        let read = || match input.len() {
            0..=MAX_EVENT_BYTES => self
                .protocol
                .event(&String::from_utf8_lossy(input), self.env),
            _ => Err(EventError::TooLarge),
        };
        let cause = match catch_unwind(AssertUnwindSafe(read)) {
            Ok(Ok(event)) => {
                return Ok(HookEvent {
                    cwd: self.cwd.join(&event.cwd),
                    ..event
                });
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => BUG.to_owned(),
        };
        Err(UnreadableEvent {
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
        event: &Result<HookEvent, UnreadableEvent>,
        send: &mut dyn FnMut(&Value) -> io::Result<()>,
    ) {
        let (cause, folders) = match event {
            Ok(event) if self.handle(event, send) => return,
            Ok(event) => (BUG, event.folders().collect()),
            Err(UnreadableEvent { cause, cwd }) => (cause.as_str(), Vec::from_iter(cwd.as_deref())),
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
    pub fn overdue(self, event: Option<&HookEvent>) -> Value {
        self.failure(event, "it ran out of time", true)
    }

    /// Returns false if a panic left the event unanswered.
    fn handle(self, event: &HookEvent, send: &mut dyn FnMut(&Value) -> io::Result<()>) -> bool {
        let mut answered = false;
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            let reply = match &event.moment {
                HookEventKind::BeforeTool { calls, can_ask } => {
                    gate::judge(self, event, calls, *can_ask)
                }
                _ => HookReply::default(),
            };
            delivery::deliver(self, event, reply, &mut |reply| {
                answered = true;
                if reply.is_empty() {
                    Ok(())
                } else {
                    send(&self.protocol.reply(Some(event), reply))
                }
            });
        }));
        attempt.is_ok() || answered
    }

    /// Most agents run a call when its hook fails, so under rules, whatever may be a call is refused.
    fn failure(self, event: Option<&HookEvent>, cause: &str, may_have_rules: bool) -> Value {
        let mut reply = HookReply::default();
        if may_have_rules
            && event.is_none_or(|event| matches!(event.moment, HookEventKind::BeforeTool { .. }))
        {
            reply.verdict = CallDecision::Deny(format!(
                "ordain could not judge this call, so it is refused: {cause}."
            ));
        } else if self.part == 1 {
            reply.notices.push(format!(
                "ordain: instructions may be missing, because the hook failed: {cause}"
            ));
        }
        self.protocol.reply(event, &reply)
    }
}
