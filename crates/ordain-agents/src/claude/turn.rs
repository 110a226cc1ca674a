//! Reads the steps of a turn from Claude Code's events.

use ordain_rules::{CallStatus, FinishedCall, ToolName};
use ordain_system::Env;
use serde::Deserialize;

use super::{Claude, skill_commands};
use crate::hook::{EventError, HookEvent, ToolUse, TurnEvent, TurnProtocol};

/// A batch does not mark the calls that failed, so they are known by how their result starts.
const UNSUCCESSFUL_PREFIXES: &[&str] = &[
    "Exit code",
    "<tool_use_error>",
    "PreToolUse:",
    "Permission ",
    "The user doesn't want",
    "Command running in background",
    "Command did not complete",
    "Command timed out",
];

#[derive(Deserialize)]
struct Batch<'a> {
    #[serde(borrow)]
    tool_calls: Vec<ToolUse<'a>>,
}

impl TurnProtocol for Claude {
    fn turn_event(
        &self,
        json: &str,
        event: &HookEvent,
        env: &Env,
    ) -> Result<TurnEvent, EventError> {
        Ok(match event.name.as_str() {
            "PreToolUse" => {
                let call: ToolUse<'_> = serde_json::from_str(json)?;
                let mut embedded = Vec::new();
                if call.tool == "Skill" {
                    embedded = skill_commands::calls(call.input(), event, env);
                }
                call.starts(ToolName::parse(&call.tool), event, embedded)
            }
            "PostToolUse" => TurnEvent::CallsEnd(vec![finished(&serde_json::from_str(json)?)]),
            "PostToolBatch" => {
                let batch: Batch<'_> = serde_json::from_str(json)?;
                TurnEvent::CallsEnd(batch.tool_calls.iter().map(finished).collect())
            }
            "Stop" => TurnEvent::Ends { log: None },
            _ => TurnEvent::Other,
        })
    }
}

fn finished(call: &ToolUse<'_>) -> FinishedCall {
    let text = call.response.and_then(|json| json.get().strip_prefix('"'));
    let has_failed = text.is_some_and(|text| {
        UNSUCCESSFUL_PREFIXES
            .iter()
            .any(|prefix| text.starts_with(prefix))
    });
    call.finished(if has_failed {
        CallStatus::Failed
    } else {
        CallStatus::Succeeded
    })
}
