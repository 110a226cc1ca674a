//! How the hooks of Gemini CLI speak.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ordain_rules::ToolCall;
use ordain_system::Env;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::Gemini;
use crate::hook::{
    CompletedCall, ContextLimit, EventError, HookEvent, HookEventKind, HookPayload, HookProtocol,
    HookReply, Subscription, ToolKind,
};
use crate::loading::Access;

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 1),
    Subscription::new("BeforeAgent", 1),
    Subscription::new("BeforeTool", 1),
    Subscription::new("AfterTool", 1),
];

const SHELL: &str = "run_shell_command";
const DELEGATE: &str = "invoke_agent";

/// The characters that a tool's result and the text added to it share, less Gemini's own wrapping.
const MAX_SHELL_RESULT: usize = 40_000 - 500;
const MAX_RESULT: usize = 65_536 - 500;
/// Of a longer shell result the last 32,000 characters are kept, and the end of the output deserves some.
const ROOM_AFTER_LONG_OUTPUT: usize = 24_000;

#[derive(Default, Deserialize)]
struct Response<'a> {
    #[serde(borrow, rename = "llmContent")]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl HookProtocol for Gemini {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }

    fn event(&self, json: &str, _env: &Env) -> Result<HookEvent, EventError> {
        let payload: HookPayload<'_> = serde_json::from_str(json)?;
        let mut original = None;
        let (moment, room) = match payload.hook_event_name.as_str() {
            // A resume drops text given here, and the user's prompt with it. It waits for `BeforeAgent`.
            "SessionStart" => (
                HookEventKind::Start(payload.origin(false)),
                ContextLimit::NONE,
            ),
            "BeforeAgent" => (HookEventKind::Prompt, ContextLimit::UNLIMITED),
            "BeforeTool" => match payload.tool()? {
                (DELEGATE, input) => {
                    original = Some(input.to_owned());
                    (HookEventKind::Delegate, ContextLimit::UNLIMITED)
                }
                // Without a terminal, `ask` ends the whole run in silence.
                (tool, input) => (
                    HookEventKind::BeforeTool {
                        calls: self.call(tool, input, &payload.cwd)?,
                        can_ask: false,
                    },
                    ContextLimit::NONE,
                ),
            },
            "AfterTool" => after_tool(&payload)?,
            _ => (HookEventKind::Other, ContextLimit::NONE),
        };
        // On a resume, `SessionStart` names a log that is not kept.
        let log = payload
            .transcript_path
            .clone()
            .filter(|_| matches!(moment, HookEventKind::Prompt | HookEventKind::AfterTools(_)));
        Ok(HookEvent {
            log,
            original,
            ..payload.into_event(moment, room)
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        let kind = match tool {
            SHELL => ToolKind::Shell,
            "read_file" => ToolKind::Read,
            "read_many_files" => return read_many(input, cwd),
            "grep_search" => ToolKind::Search,
            "write_file" => ToolKind::Write,
            "replace" => ToolKind::Edit,
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, event: Option<&HookEvent>, reply: &HookReply) -> Value {
        let mut answer = json!({});
        if let Some(reason) = reply.verdict.reason() {
            answer = json!({ "decision": "deny", "reason": reason });
        }
        if let (Some(event), Some(context)) = (event, &reply.context) {
            answer["hookSpecificOutput"] = match &event.original {
                // A sub-agent has no start event, so its instructions go in front of its task.
                Some(input) => {
                    // Gemini takes these in place of all the arguments, so the others are passed back too.
                    let mut input: Map<String, Value> =
                        serde_json::from_str(input).unwrap_or_default();
                    let task = input
                        .get("prompt")
                        .and_then(Value::as_str)
                        .unwrap_or_default();
                    input.insert("prompt".to_owned(), format!("{context}\n\n{task}").into());
                    json!({ "hookEventName": event.name, "tool_input": input })
                }
                None => json!({ "hookEventName": event.name, "additionalContext": context }),
            };
        }
        if let Some(notice) = reply.notice() {
            answer["systemMessage"] = json!(notice);
        }
        answer
    }

    fn shows_compaction(&self, log: &[u8]) -> bool {
        // Inside a message's text the quotes would be escaped.
        memchr::memmem::find(log, br#""removeIds":"#).is_some()
    }
}

fn after_tool(payload: &HookPayload<'_>) -> Result<(HookEventKind, ContextLimit), EventError> {
    let (tool, input) = payload.tool()?;
    let response: Response<'_> = payload
        .tool_response
        .map_or(Ok(Response::default()), |it| serde_json::from_str(it.get()))?;
    // Output that was cut inside a character is no valid string. Its JSON then stands in, and is no shorter.
    let json = response.content.map_or("", RawValue::get);
    let output: Cow<'_, str> = serde_json::from_str(json).unwrap_or(json.into());
    let used = output.encode_utf16().count();
    let units = match tool {
        // Gemini drops the text that a hook adds to an error.
        _ if response.error.is_some() => 0,
        SHELL if used > MAX_SHELL_RESULT => ROOM_AFTER_LONG_OUTPUT,
        SHELL => MAX_SHELL_RESULT - used,
        _ => MAX_RESULT.saturating_sub(used),
    };
    let room = ContextLimit {
        units,
        cost: |c| {
            if matches!(c, '<' | '>') {
                "&lt;".len()
            } else {
                c.len_utf16()
            }
        },
    };
    if tool == DELEGATE {
        return Ok((HookEventKind::Return, room));
    }
    let access = if output.contains("--- Newly Discovered Project Context ---") {
        Access::Read
    } else {
        Access::Unnoticed
    };
    let calls = Gemini
        .call(tool, input, &payload.cwd)
        .ok()
        .filter(|_| response.error.is_none())
        .into_iter()
        .flatten();
    Ok((
        HookEventKind::AfterTools(
            calls
                .map(|call| CompletedCall {
                    call,
                    access,
                    added: Vec::new(),
                })
                .collect(),
        ),
        room,
    ))
}

/// Each entry is a file, a folder or a glob. A glob is a search of the folder that it starts in.
fn read_many(input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
    #[derive(Deserialize)]
    struct Arguments {
        include: Vec<PathBuf>,
    }
    let call = |entry: PathBuf| {
        let plain: PathBuf = entry
            .iter()
            .take_while(|name| !name.to_string_lossy().contains(['*', '?', '[', '{']))
            .collect();
        let path = cwd.join(&plain);
        if plain == entry && entry.extension().is_some() {
            ToolCall::Read { path }
        } else {
            ToolCall::Search { path }
        }
    };
    Ok(serde_json::from_str::<Arguments>(input)?
        .include
        .into_iter()
        .map(call)
        .collect())
}
