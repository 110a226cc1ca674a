//! How dsh's tool calls reach the gate.

use std::path::Path;

use ordain_instructions::Env;
use ordain_rules::Call;
use serde_json::{Value, json};

use super::Dsh;
use crate::hook::{Event, EventError, Hooks, Moment, Payload, Reply, Room, Tool};

impl Hooks for Dsh {
    fn event(&self, json: &str, _env: &Env) -> Result<Event, EventError> {
        let payload: Payload<'_> = serde_json::from_str(json)?;
        let moment = match payload.hook_event_name.as_str() {
            "PreToolUse" => {
                let (tool, input) = payload.tool()?;
                Moment::BeforeTool {
                    calls: self.call(tool, input, &payload.cwd)?,
                    can_ask: false,
                }
            }
            _ => Moment::Other,
        };
        // One dsh serves sessions in many projects, so the folder that it runs in says nothing.
        Ok(Event {
            start: Some(payload.cwd.clone()),
            ..payload.into_event(moment, Room::UNLIMITED)
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<Call>, EventError> {
        let kind = match tool {
            "bash" => Tool::Shell,
            "read" | "read_image" => Tool::Read,
            "grep" => Tool::Search,
            "write" => Tool::Write,
            "edit" => Tool::Edit,
            "str_replace_editor" => match serde_json::from_str::<Value>(input)?["command"].as_str()
            {
                Some("view") => Tool::Read,
                Some("create") => Tool::Write,
                _ => Tool::Edit,
            },
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, _event: Option<&Event>, reply: &Reply) -> Value {
        json!({ "refusal": reply.verdict.reason(), "context": reply.context, "notices": reply.notices })
    }
}
