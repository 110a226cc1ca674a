//! How the hooks of Gemini CLI speak.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ordain_instructions::Env;
use ordain_rules::Call;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::Gemini;
use crate::hook::{
    Done, Event, EventError, Hooks, Moment, Payload, Reply, Room, Subscription, Tool,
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

impl Hooks for Gemini {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }

    fn event(&self, json: &str, _env: &Env) -> Result<Event, EventError> {
        let payload: Payload<'_> = serde_json::from_str(json)?;
        let mut original = None;
        let (moment, room) = match payload.hook_event_name.as_str() {
            // A resume drops text given here, and the user's prompt with it. It waits for `BeforeAgent`.
            "SessionStart" => (Moment::Start(payload.origin(false)), Room::NONE),
            "BeforeAgent" => (Moment::Prompt, Room::UNLIMITED),
            "BeforeTool" => match payload.tool()? {
                (DELEGATE, input) => {
                    original = Some(input.to_owned());
                    (Moment::Delegate, Room::UNLIMITED)
                }
                // Without a terminal, `ask` ends the whole run in silence.
                (tool, input) => (
                    Moment::BeforeTool {
                        calls: self.call(tool, input, &payload.cwd)?,
                        can_ask: false,
                    },
                    Room::NONE,
                ),
            },
            "AfterTool" => after_tool(&payload)?,
            _ => (Moment::Other, Room::NONE),
        };
        // On a resume, `SessionStart` names a log that is not kept.
        let log = payload
            .transcript_path
            .clone()
            .filter(|_| matches!(moment, Moment::Prompt | Moment::AfterTools(_)));
        Ok(Event {
            log,
            original,
            ..payload.into_event(moment, room)
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<Call>, EventError> {
        let kind = match tool {
            SHELL => Tool::Shell,
            "read_file" => Tool::Read,
            "read_many_files" => return read_many(input, cwd),
            "grep_search" => Tool::Search,
            "write_file" => Tool::Write,
            "replace" => Tool::Edit,
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, event: Option<&Event>, reply: &Reply) -> Value {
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

fn after_tool(payload: &Payload<'_>) -> Result<(Moment, Room), EventError> {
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
    let room = Room {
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
        return Ok((Moment::Return, room));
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
        Moment::AfterTools(
            calls
                .map(|call| Done {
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
fn read_many(input: &str, cwd: &Path) -> Result<Vec<Call>, EventError> {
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
            Call::Read { path }
        } else {
            Call::Search { path }
        }
    };
    Ok(serde_json::from_str::<Arguments>(input)?
        .include
        .into_iter()
        .map(call)
        .collect())
}
