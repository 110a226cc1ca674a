//! Reads the steps of a turn from the events that the plugin passes on.

use ordain_rules::{CallStatus, ToolName};
use ordain_system::Env;
use serde::Deserialize;
use serde_json::Value;

use super::Dsh;
use crate::hook::{
    EventError, HookEvent, HookProtocol, HookReply, ToolUse, TurnEvent, TurnProtocol,
};

#[derive(Deserialize)]
struct ResultFields {
    #[serde(default)]
    failed: bool,
}

impl TurnProtocol for Dsh {
    fn turn_event(
        &self,
        json: &str,
        event: &HookEvent,
        _env: &Env,
    ) -> Result<TurnEvent, EventError> {
        let call: ToolUse<'_> = serde_json::from_str(json)?;
        Ok(match event.name.as_str() {
            "PreToolUse" => call.starts(ToolName::parse(&call.tool), event, Vec::new()),
            "PostToolUse" => {
                let ResultFields { failed } = serde_json::from_str(json)?;
                TurnEvent::CallsEnd(vec![call.finished(if failed {
                    CallStatus::Failed
                } else {
                    CallStatus::Succeeded
                })])
            }
            "Stop" => TurnEvent::Ends { log: None },
            _ => TurnEvent::Other,
        })
    }

    fn end_of_turn_reply(&self, reply: &HookReply) -> Value {
        self.reply(None, reply)
    }
}
