//! Reads the steps of a turn from Codex's events.

use std::path::Path;

use ordain_rules::{CallStatus, ToolName};
use ordain_system::Env;
use serde_json::Value;

use super::{Codex, transcript};
use crate::hook::{EventError, HookEvent, HookPayload, ToolUse, TurnEvent, TurnProtocol};

/// What comes before the exit status in the output of the shell tools of older releases.
const EXIT_STATUS_LABELS: &[&str] = &["Process exited with code ", "Exit code: "];

impl TurnProtocol for Codex {
    fn turn_event(
        &self,
        json: &str,
        event: &HookEvent,
        _env: &Env,
    ) -> Result<TurnEvent, EventError> {
        Ok(match event.name.as_str() {
            "PreToolUse" => {
                let call: ToolUse<'_> = serde_json::from_str(json)?;
                call.starts(ToolName::parse(&call.tool), event, Vec::new())
            }
            // The event comes for a failing command too, without its status.
            "PostToolUse" => {
                let call: ToolUse<'_> = serde_json::from_str(json)?;
                TurnEvent::CallsEnd(vec![call.finished(CallStatus::Unknown)])
            }
            "Stop" => {
                let payload: HookPayload<'_> = serde_json::from_str(json)?;
                TurnEvent::Ends {
                    log: payload.transcript_path,
                }
            }
            _ => TurnEvent::Other,
        })
    }

    fn has_failed(&self, log: &Path, call: &str) -> bool {
        let tail = transcript::read_tail(log).unwrap_or_default();
        String::from_utf8_lossy(&tail)
            .lines()
            .filter(|line| line.contains(call))
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .any(|record| exit_status(&record["payload"], call).is_some_and(|status| status != 0))
    }
}

/// The status of the call, if this record of the log gives it.
fn exit_status(payload: &Value, call: &str) -> Option<i64> {
    if payload["item"]["id"] == call {
        return payload["item"]["exit_code"].as_i64();
    }
    if payload["call_id"] != call {
        return None;
    }
    payload["output"].as_str()?.lines().find_map(|line| {
        let mut labels = EXIT_STATUS_LABELS.iter();
        labels.find_map(|label| line.strip_prefix(label)?.parse().ok())
    })
}
