//! Reads the tool calls that the plugin passes on, and writes the replies.

use std::path::{Path, PathBuf};

use ordain_rules::{Dialect, ToolCall};
use ordain_system::Env;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Dsh;
use crate::hook::{
    ContextLimit, EventError, HookEvent, HookEventKind, HookPayload, HookProtocol, HookReply,
    SearchDefault, ToolKind,
};

/// What the plugin sends besides the common fields.
#[derive(Deserialize)]
struct ExtraFields {
    /// The folder that the session started in. The `working_directory` tool moves `cwd` away from it.
    session_cwd: Option<PathBuf>,
}

impl HookProtocol for Dsh {
    fn event(&self, json: &str, _env: &Env) -> Result<HookEvent, EventError> {
        let payload: HookPayload<'_> = serde_json::from_str(json)?;
        let ExtraFields { session_cwd } = serde_json::from_str(json)?;
        let kind = match payload.hook_event_name.as_str() {
            "PreToolUse" => {
                let (tool, input) = payload.tool()?;
                HookEventKind::BeforeTool {
                    calls: self.call(tool, input, &payload.cwd)?,
                    can_ask: false,
                }
            }
            _ => HookEventKind::Other,
        };
        // One dsh serves sessions in many projects, so the folder of its process says nothing.
        Ok(HookEvent {
            start: Some(session_cwd.unwrap_or_else(|| payload.cwd.clone())),
            ..payload.into_event(kind, ContextLimit::UNLIMITED)
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        let kind = match tool {
            "bash" => ToolKind::Shell,
            "pwsh" => ToolKind::ShellIn(Dialect::PowerShell),
            "read" | "read_image" => ToolKind::Read,
            "grep" => ToolKind::Search(SearchDefault::ShowsLines),
            "write" => ToolKind::Write,
            "edit" => ToolKind::Edit,
            "str_replace_editor" => editor_command_kind(input)?,
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, _event: Option<&HookEvent>, reply: &HookReply) -> Value {
        json!({ "refusal": reply.decision.reason(), "context": reply.context, "notices": reply.notices })
    }
}

fn editor_command_kind(input: &str) -> Result<ToolKind, EventError> {
    let arguments: Value = serde_json::from_str(input)?;
    Ok(match arguments["command"].as_str() {
        Some("view") => ToolKind::Read,
        Some("create") => ToolKind::Write,
        _ => ToolKind::Edit,
    })
}
