//! How the hooks of Claude Code speak.

use std::borrow::Cow;
use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::Env;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Claude;
use crate::hook::{
    self, CompletedCall, ContextLimit, EventError, HookEvent, HookEventKind, HookPayload,
    HookProtocol, HookReply, StartReason, Subscription, ToolKind,
};
use crate::loading::Access;

/// Past this, the model gets a short preview of a handler's text.
const ROOM: ContextLimit = ContextLimit::utf16(10_000);

/// Seven handlers carry one text of the default budget; a start can bring the list of skills as well.
/// `PostToolBatch` comes once for all the calls of a turn, when Claude's own loading is decided.
const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 14),
    Subscription::new("SubagentStart", 14),
    Subscription::new("UserPromptSubmit", 7),
    Subscription::new("PreToolUse", 1),
    Subscription::new("PostToolBatch", 7),
];

#[derive(Deserialize)]
struct Finished<'a> {
    #[serde(rename = "tool_name")]
    name: String,
    #[serde(borrow, rename = "tool_input")]
    input: &'a RawValue,
    #[serde(borrow, rename = "tool_response")]
    response: Option<&'a RawValue>,
}

impl HookProtocol for Claude {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }

    /// Cursor and Copilot read Claude Code's settings too.
    fn foreign_keys(&self) -> &'static [&'static str] {
        &[
            "cursor_version",
            "conversation_id",
            "sessionId",
            "timestamp",
        ]
    }

    fn event(&self, json: &str, env: &Env) -> Result<HookEvent, EventError> {
        let payload: HookPayload<'_> = serde_json::from_str(json)?;
        let start = env.path("CLAUDE_PROJECT_DIR");
        let done = |tool: &str, input, response| {
            done(tool, input, response, &payload.cwd, start.as_deref())
        };
        let moment = match payload.hook_event_name.as_str() {
            "SessionStart" => HookEventKind::Start(payload.origin(true)),
            "SubagentStart" => {
                let gets_files = !matches!(payload.agent_type.as_deref(), Some("Explore" | "Plan"));
                HookEventKind::Start(StartReason::Subagent { gets_files })
            }
            "UserPromptSubmit" => HookEventKind::Prompt,
            "PreToolUse" => {
                let (tool, input) = payload.tool()?;
                // With nobody to ask, Claude Code would refuse the call and leave no way to approve it.
                let is_unattended = matches!(
                    payload.permission_mode.as_deref(),
                    Some("bypassPermissions" | "dontAsk")
                ) || env
                    .get("CLAUDE_CODE_ENTRYPOINT")
                    .is_some_and(|entry| entry == "sdk-cli");
                HookEventKind::BeforeTool {
                    calls: self.call(tool, input, &payload.cwd)?,
                    can_ask: !is_unattended,
                }
            }
            "PostToolUse" => {
                let (tool, input) = payload.tool()?;
                HookEventKind::AfterTools(done(tool, input, None))
            }
            "PostToolBatch" => {
                let batch = payload.tool_calls.ok_or(EventError::Lacks("tool_calls"))?;
                let batch: Vec<Finished<'_>> = serde_json::from_str(batch.get())?;
                let done = batch
                    .iter()
                    .flat_map(|it| done(&it.name, it.input.get(), it.response));
                HookEventKind::AfterTools(done.collect())
            }
            _ => HookEventKind::Other,
        };
        // A start event's own folder is the truth; `cd` moves that of the others.
        let start = start.filter(|_| !matches!(moment, HookEventKind::Start(StartReason::Fresh)));
        Ok(HookEvent {
            start,
            ..payload.into_event(moment, ROOM)
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        let kind = match tool {
            "Bash" => ToolKind::Shell,
            "Monitor" if input.contains("\"command\"") => ToolKind::Shell,
            "Read" => ToolKind::Read,
            "Grep" => ToolKind::Search,
            "Write" => ToolKind::Write,
            "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, event: Option<&HookEvent>, reply: &HookReply) -> Value {
        hook::context_and_decision(event, reply)
    }
}

/// The calls that succeeded. A batch marks no failures, so they are known by how the result opens.
fn done(
    tool: &str,
    input: &str,
    response: Option<&RawValue>,
    cwd: &Path,
    start: Option<&Path>,
) -> Vec<CompletedCall> {
    let text =
        response.and_then(|response| serde_json::from_str::<Cow<'_, str>>(response.get()).ok());
    let opens = |openings: &[&str]| {
        text.as_ref()
            .is_some_and(|text| openings.iter().any(|it| text.starts_with(it)))
    };
    if opens(&[
        "<tool_use_error>",
        "PreToolUse:",
        "File does not exist",
        "Permission to use",
    ]) {
        return Vec::new();
    }
    let is_numbered = text
        .as_ref()
        .is_none_or(|text| text.trim_start().starts_with(|c: char| c.is_ascii_digit()));
    let access = |call: &ToolCall| match call {
        ToolCall::Read { .. } if is_numbered || opens(&["<system-reminder>"]) => Access::Read,
        ToolCall::Write { .. } | ToolCall::Edit { .. }
            if text.is_none() || opens(&["File created", "The file "]) =>
        {
            Access::Write
        }
        ToolCall::Shell { command, .. }
            if prints_files(command) && !opens(&["Exit code", "(Bash", "<persisted"]) =>
        {
            Access::Print
        }
        _ => Access::Unnoticed,
    };
    let mut calls = Claude.call(tool, input, cwd).unwrap_or_default();
    if let [ToolCall::Shell { command, .. }] = &*calls {
        calls.extend(other_readings(command, cwd, start));
    }
    calls
        .into_iter()
        .map(|call| CompletedCall {
            access: access(&call),
            call,
            added: Vec::new(),
        })
        .collect()
}

/// After a `cd`, the event names the folder where the command ended, not where it began. So what follows the
/// `cd` is read from there, and the whole from the start folder. A wrong guess names no file that exists.
fn other_readings(command: &str, cwd: &Path, start: Option<&Path>) -> Vec<ToolCall> {
    let opens_a_command = |at: usize| {
        command[..at]
            .trim_end_matches(' ')
            .chars()
            .next_back()
            .is_none_or(|c| "&;\n".contains(c))
    };
    let Some((at, _)) = command
        .rmatch_indices("cd ")
        .find(|&(at, _)| opens_a_command(at))
    else {
        return Vec::new();
    };
    let (target, rest) = command[at + "cd ".len()..]
        .split_once(['&', ';', '\n'])
        .unwrap_or_default();
    let has_moved = Path::new(target.trim().trim_matches(['"', '\'']))
        .file_name()
        .is_none_or(|name| cwd.ends_with(name));
    let readings = has_moved
        .then_some((rest.trim_start_matches('&'), cwd))
        .into_iter()
        .chain(start.map(|start| (command, start)));
    readings
        .map(|(command, cwd)| ToolCall::Shell {
            command: command.to_owned(),
            cwd: cwd.to_owned(),
        })
        .collect()
}

/// Whether Claude Code takes the command for reads: each part prints one file, with no pipe, redirection or pattern.
/// A search counts only alone.
fn prints_files(command: &str) -> bool {
    let is_count = |word: &str| {
        word.trim_start_matches(['-', 'n'])
            .bytes()
            .all(|byte| byte.is_ascii_digit())
    };
    let is_lines = |script: &str| {
        script
            .trim_matches(['\'', '"'])
            .strip_suffix('p')
            .is_some_and(|it| it.split(',').all(is_count))
    };
    let prints = |part: &str| match *part.split_whitespace().collect::<Vec<_>>() {
        ["echo", ..] | ["cat" | "nl", _] | ["cat", "-n", _] => true,
        ["grep" | "rg", "-n", pattern, _] | ["grep" | "rg", pattern, _] => {
            part == command && !pattern.starts_with('-')
        }
        ["head" | "tail", ref options @ .., _] => options.iter().all(|option| is_count(option)),
        ["sed", "-n", script, _] => is_lines(script),
        _ => false,
    };
    !command.contains(['|', '<', '>', '*', '?', '$', '`', '(', '{', '[', '\n'])
        && command
            .split("&&")
            .flat_map(|part| part.split(';'))
            .all(prints)
}
