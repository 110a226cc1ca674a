//! How dsh's tool calls reach the gate.

use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::Env;
use serde_json::{Value, json};

use super::Dsh;
use crate::hook::{
    ContextLimit, EventError, HookEvent, HookEventKind, HookPayload, HookProtocol, HookReply,
    ToolKind,
};

impl HookProtocol for Dsh {
    fn event(&self, json: &str, _env: &Env) -> Result<HookEvent, EventError> {
        let payload: HookPayload<'_> = serde_json::from_str(json)?;
        let moment = match payload.hook_event_name.as_str() {
            "PreToolUse" => {
                let (tool, input) = payload.tool()?;
                HookEventKind::BeforeTool {
                    calls: self.call(tool, input, &payload.cwd)?,
                    can_ask: false,
                }
            }
            _ => HookEventKind::Other,
        };
        // One dsh serves sessions in many projects, so the folder that it runs in says nothing.
        Ok(HookEvent {
            start: Some(payload.cwd.clone()),
            ..payload.into_event(moment, ContextLimit::UNLIMITED)
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        let kind = match tool {
            "bash" => ToolKind::Shell,
            "read" | "read_image" => ToolKind::Read,
            "grep" => ToolKind::Search,
            "write" => ToolKind::Write,
            "edit" => ToolKind::Edit,
            "str_replace_editor" => match serde_json::from_str::<Value>(input)?["command"].as_str()
            {
                Some("view") => ToolKind::Read,
                Some("create") => ToolKind::Write,
                _ => ToolKind::Edit,
            },
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, _event: Option<&HookEvent>, reply: &HookReply) -> Value {
        json!({ "refusal": reply.verdict.reason(), "context": reply.context, "notices": reply.notices })
    }
}
