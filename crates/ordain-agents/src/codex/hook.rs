//! How the hooks of Codex speak.

use std::path::Path;

use ordain_instructions::Env;
use ordain_rules::Call;
use serde_json::Value;

use super::Codex;
use crate::hook::{
    self, Done, Event, EventError, Hooks, Moment, Origin, Payload, Reply, Room, Subscription, Tool,
};
use crate::loading::Access;

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 1),
    Subscription::new("SubagentStart", 1),
    Subscription::new("UserPromptSubmit", 1),
    Subscription::new("PreToolUse", 1),
    Subscription::new("PostToolUse", 1),
];

impl Hooks for Codex {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }

    fn event(&self, json: &str, _env: &Env) -> Result<Event, EventError> {
        let payload: Payload<'_> = serde_json::from_str(json)?;
        let moment = match payload.hook_event_name.as_str() {
            "SessionStart" => Moment::Start(payload.origin(false)),
            "SubagentStart" => Moment::Start(Origin::Subagent { gets_files: true }),
            "UserPromptSubmit" => Moment::Prompt,
            "PreToolUse" => match payload.tool()? {
                (tool, input) if tool.ends_with("spawn_agent") => Moment::Spawn {
                    inherits: serde_json::from_str::<Value>(input)?["fork_turns"] == "all",
                },
                // Codex takes `ask` for a failed hook, and runs the call.
                (tool, input) => Moment::BeforeTool {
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
                Moment::AfterTools(
                    calls
                        .map(|call| Done {
                            call,
                            access: Access::Unnoticed,
                            added: Vec::new(),
                        })
                        .collect(),
                )
            }
            _ => Moment::Other,
        };
        // The handler is installed with `additionalContextLimit: 0`.
        Ok(payload.into_event(moment, Room::UNLIMITED))
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<Call>, EventError> {
        match tool {
            "Bash" => Tool::Shell.calls(input, cwd),
            "apply_patch" => Tool::Patch.calls(input, cwd),
            "view_image" => Tool::Read.calls(input, cwd),
            _ => Ok(Vec::new()),
        }
    }

    fn reply(&self, event: Option<&Event>, reply: &Reply) -> Value {
        hook::context_and_decision(event, reply)
    }
}
