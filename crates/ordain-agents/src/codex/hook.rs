//! How the hooks of Codex speak.

use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::Env;
use serde_json::Value;

use super::Codex;
use crate::hook::{
    CompletedCall, ContextLimit, EventError, HookEvent, HookEventKind, HookPayload, HookProtocol,
    HookReply, StartReason, Subscription, ToolKind, {self},
};
use crate::loading::Access;

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 1),
    Subscription::new("SubagentStart", 1),
    Subscription::new("UserPromptSubmit", 1),
    Subscription::new("PreToolUse", 1),
    Subscription::new("PostToolUse", 1),
];

impl HookProtocol for Codex {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }

    fn event(&self, json: &str, _env: &Env) -> Result<HookEvent, EventError> {
        let payload: HookPayload<'_> = serde_json::from_str(json)?;
        let moment = match payload.hook_event_name.as_str() {
            "SessionStart" => HookEventKind::Start(payload.origin(false)),
            "SubagentStart" => HookEventKind::Start(StartReason::Subagent { gets_files: true }),
            "UserPromptSubmit" => HookEventKind::Prompt,
            "PreToolUse" => match payload.tool()? {
                (tool, input) if tool.ends_with("spawn_agent") => HookEventKind::Spawn {
                    inherits: serde_json::from_str::<Value>(input)?["fork_turns"] == "all",
                },
                // Codex takes `ask` for a failed hook, and runs the call.
                (tool, input) => HookEventKind::BeforeTool {
                    calls: self.call(tool, input, &payload.cwd)?,
                    can_ask: false,
                },
            },
            "PostToolUse" => {
                let (tool, input) = payload.tool()?;
                let calls = self
                    .call(tool, input, &payload.cwd)
                    .unwrap_or_default()
                    .into_iter();
                HookEventKind::AfterTools(
                    calls
                        .map(|call| CompletedCall {
                            call,
                            access: Access::Unnoticed,
                            added: Vec::new(),
                        })
                        .collect(),
                )
            }
            _ => HookEventKind::Other,
        };
        // The handler is installed with `additionalContextLimit: 0`.
        Ok(payload.into_event(moment, ContextLimit::UNLIMITED))
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        match tool {
            "Bash" => ToolKind::Shell.calls(input, cwd),
            "apply_patch" => ToolKind::Patch.calls(input, cwd),
            "view_image" => ToolKind::Read.calls(input, cwd),
            _ => Ok(Vec::new()),
        }
    }

    fn reply(&self, event: Option<&HookEvent>, reply: &HookReply) -> Value {
        hook::context_and_decision(event, reply)
    }
}
