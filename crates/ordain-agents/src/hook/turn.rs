//! What the rules need of an event, beyond the calls that delivery also sees: which tool is used, when and how each
//! call ends, and when the agent wants to end its turn.

use std::path::{Path, PathBuf};

use ordain_rules::{CallStatus, FinishedCall, ToolCall, ToolName};
use ordain_system::Env;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{EventError, HookEvent, HookEventKind, HookReply};

/// An event, as a step in an agent's turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TurnEvent {
    /// A tool is about to run.
    CallStarts {
        /// What identifies the call when it ends.
        id: String,
        /// What it does besides the calls of [`HookEventKind::BeforeTool`], the use of the tool itself included.
        calls: Vec<ToolCall>,
    },
    /// Tools have run, with or without success.
    CallsEnd(Vec<FinishedCall>),
    /// The agent wants to end its turn, and can be sent back.
    Ends {
        /// The session's log, where that is needed to learn how a command ended.
        log: Option<PathBuf>,
    },
    /// None of these.
    Other,
}

/// How an agent reports the steps of a turn.
pub trait TurnProtocol {
    /// Reads the JSON that `event` was read from.
    fn turn_event(&self, json: &str, event: &HookEvent, env: &Env)
    -> Result<TurnEvent, EventError>;

    /// Words the reply to [`TurnEvent::Ends`]. Its context, if it has any, sends the agent back.
    fn end_of_turn_reply(&self, reply: &HookReply) -> Value {
        let mut answer = json!({});
        if let Some(reason) = &reply.context {
            answer = json!({ "decision": "block", "reason": reason });
        }
        if let Some(notice) = reply.notice() {
            answer["systemMessage"] = json!(notice);
        }
        answer
    }

    /// For an agent whose events do not say how a command ended: whether its log shows that this call failed.
    fn has_failed(&self, _log: &Path, _call: &str) -> bool {
        false
    }
}

/// One use of a tool, under the names that the agents give its fields.
#[derive(Deserialize)]
pub(crate) struct ToolUse<'a> {
    #[serde(default, rename = "tool_name")]
    pub tool: String,
    #[serde(borrow, rename = "tool_input")]
    pub input: Option<&'a RawValue>,
    #[serde(borrow, rename = "tool_response")]
    pub response: Option<&'a RawValue>,
    #[serde(rename = "tool_use_id")]
    pub id: Option<String>,
}

/// The arguments of a shell tool.
#[derive(Default, Deserialize)]
struct ShellArguments {
    #[serde(default)]
    command: Value,
    #[serde(default, alias = "is_background")]
    run_in_background: Value,
}

impl ToolUse<'_> {
    /// The arguments as JSON.
    pub fn input(&self) -> &str {
        self.input.map_or("null", RawValue::get)
    }

    /// The start of this call, which the agent's own `event` has been read from already.
    pub fn starts(&self, name: ToolName, event: &HookEvent, mut calls: Vec<ToolCall>) -> TurnEvent {
        let is_understood =
            matches!(&event.kind, HookEventKind::BeforeTool { calls, .. } if !calls.is_empty());
        // An approval is for one set of arguments, and those of a shell tool hold a description that may change.
        let arguments = if is_understood { "" } else { self.input() };
        calls.push(ToolCall::Tool {
            name,
            arguments: arguments.to_owned(),
            cwd: event.cwd.clone(),
        });
        TurnEvent::CallStarts {
            id: self.id(),
            calls,
        }
    }

    pub fn finished(&self, mut status: CallStatus) -> FinishedCall {
        if self.shell_arguments().run_in_background == true {
            status = CallStatus::Failed;
        }
        FinishedCall {
            id: self.id(),
            status,
        }
    }

    /// Where an agent gives no id, the tool and its command serve. Other arguments may be corrected on the way.
    fn id(&self) -> String {
        if let Some(id) = &self.id {
            return id.clone();
        }
        let command = self.shell_arguments().command.to_string();
        format!("{} {:x}", self.tool, xxh3_64(command.as_bytes()))
    }

    fn shell_arguments(&self) -> ShellArguments {
        serde_json::from_str(self.input()).unwrap_or_default()
    }
}
