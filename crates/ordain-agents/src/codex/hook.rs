//! Reads the hook events of Codex.

use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::Env;
use serde_json::Value;

use super::versions::{
    CONTEXT_LIMIT_SETTING, FIXED_CONTEXT_BYTES, REPORTS_EVERY_COMPACTION, WORKDIR_IN_EVENTS,
};
use super::{Codex, history, transcript};
use crate::Version;
use crate::hook::dialect::{system_shell, system_shell_call};
use crate::hook::{
    self, CompletedCall, ContextLimit, EventError, HistoryEntries, HistoryPosition, HistorySource,
    HookEvent, HookEventKind, HookPayload, HookProtocol, HookReply, StartReason, Subscription,
    ToolKind,
};
use crate::loading::Access;
use crate::version::is_before;

/// Tells the hooks Codex's version when ordain itself starts a session that keeps no log.
pub(super) const VERSION_VARIABLE: &str = "ORDAIN_CODEX_VERSION";

/// One handler for each event, since the user must approve every handler.
const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::new("SessionStart", 1),
    Subscription::new("SubagentStart", 1),
    Subscription::new("UserPromptSubmit", 1),
    Subscription::new("PreToolUse", 1),
    Subscription::new("PostToolUse", 1),
    Subscription::new("Stop", 1),
];

impl HookProtocol for Codex {
    fn subscriptions(&self) -> &'static [Subscription] {
        SUBSCRIPTIONS
    }

    fn event(&self, json: &str, env: &Env) -> Result<HookEvent, EventError> {
        let payload: HookPayload<'_> = serde_json::from_str(json)?;
        let version = match &payload.transcript_path {
            Some(transcript) => transcript::version(transcript),
            None => version_from_env(env),
        };
        let kind = match payload.hook_event_name.as_str() {
            "SessionStart" => HookEventKind::Start(payload.origin(false)),
            "SubagentStart" => HookEventKind::Start(StartReason::Subagent { gets_files: true }),
            "UserPromptSubmit" => HookEventKind::Prompt,
            "PreToolUse" => before_tool(&payload, version)?,
            "PostToolUse" => after_tool(&payload, version)?,
            _ => HookEventKind::Other,
        };
        let delivers = matches!(
            kind,
            HookEventKind::Start(_) | HookEventKind::Prompt | HookEventKind::AfterTools(_)
        );
        let log = if delivers && is_before(version, REPORTS_EVERY_COMPACTION) {
            payload.transcript_path.clone()
        } else {
            None
        };
        Ok(HookEvent {
            version,
            log,
            position: position(&payload, &kind),
            mentions: hook::mentions(&payload.prompt(), &payload.cwd, Access::Unnoticed),
            ..payload.into_event(kind, context_limit(version))
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        match tool {
            "Bash" => ToolKind::ShellIn(system_shell(cwd)).calls(input, cwd),
            "apply_patch" => ToolKind::Patch.calls(input, cwd),
            "view_image" => ToolKind::Read.calls(input, cwd),
            _ => Ok(Vec::new()),
        }
    }

    fn reply(&self, event: Option<&HookEvent>, reply: &HookReply) -> Value {
        hook::context_and_decision(event, reply)
    }

    fn shows_compaction(&self, log: &[u8]) -> bool {
        // Inside a message's text the quotes would be escaped.
        memchr::memmem::find(log, br#""type":"compacted""#).is_some()
    }

    fn history(&self, log: &Path) -> Option<HistoryEntries> {
        history::read(log)
    }
}

fn position(payload: &HookPayload<'_>, kind: &HookEventKind) -> HistoryPosition {
    // A sub-agent is never rewound.
    let (Some(log), None) = (&payload.transcript_path, &payload.agent_id) else {
        return HistoryPosition::default();
    };
    let turn = match kind {
        HookEventKind::Start(_) => history::current_turn(log),
        _ => payload.turn_id.clone(),
    };
    if turn.is_none() {
        return HistoryPosition::default();
    }
    HistoryPosition {
        mark: turn.clone(),
        turn,
        source: HistorySource::Log(log.clone()),
    }
}

fn version_from_env(env: &Env) -> Option<Version> {
    Version::parse(env.get(VERSION_VARIABLE)?.to_str()?)
}

/// The handlers are installed with `additionalContextLimit: 0`, which lifts the limit where it is read.
fn context_limit(version: Option<Version>) -> ContextLimit {
    if is_before(version, CONTEXT_LIMIT_SETTING) {
        ContextLimit {
            units: FIXED_CONTEXT_BYTES,
            cost: char::len_utf8,
        }
    } else {
        ContextLimit::UNLIMITED
    }
}

fn before_tool(
    payload: &HookPayload<'_>,
    version: Option<Version>,
) -> Result<HookEventKind, EventError> {
    let (tool, input) = payload.tool()?;
    if tool.ends_with("spawn_agent") {
        let arguments: Value = serde_json::from_str(input)?;
        return Ok(HookEventKind::Spawn {
            inherits: arguments["fork_turns"] == "all",
        });
    }
    let calls = Codex.call(tool, input, &payload.cwd)?;
    Ok(HookEventKind::BeforeTool {
        calls: with_workdir(calls, payload, version),
        // Codex takes `ask` for a failed hook, and runs the call.
        can_ask: false,
    })
}

fn after_tool(
    payload: &HookPayload<'_>,
    version: Option<Version>,
) -> Result<HookEventKind, EventError> {
    let (tool, input) = payload.tool()?;
    let calls = Codex.call(tool, input, &payload.cwd).unwrap_or_default();
    let completed = with_workdir(calls, payload, version)
        .into_iter()
        .map(|call| CompletedCall {
            call,
            access: Access::Unnoticed,
            added: Vec::new(),
        });
    Ok(HookEventKind::AfterTools(completed.collect()))
}

/// Moves a command to its `workdir`, for a release whose events name only the session's folder.
fn with_workdir(
    calls: Vec<ToolCall>,
    payload: &HookPayload<'_>,
    version: Option<Version>,
) -> Vec<ToolCall> {
    if !is_before(version, WORKDIR_IN_EVENTS) {
        return calls;
    }
    let ([ToolCall::Shell { command, cwd, .. }], Some(transcript)) =
        (&calls[..], &payload.transcript_path)
    else {
        return calls;
    };
    let workdirs = transcript::workdirs(transcript, command, cwd);
    if workdirs.is_empty() {
        return calls;
    }
    workdirs
        .into_iter()
        .map(|cwd| system_shell_call(command.clone(), cwd))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::PathBuf;

    use serde_json::json;

    use super::*;

    /// The event before the command `ls`, in a session whose log holds these items, and the folders that the
    /// command is taken to run in. The session's folder has the folders `a` and `b`.
    fn before_ls(version: &str, items: &[Value]) -> (HookEvent, Vec<PathBuf>) {
        let folder = tempfile::tempdir().unwrap();
        let cwd = folder.path();
        for name in ["a", "b"] {
            fs::create_dir(cwd.join(name)).unwrap();
        }
        let mut lines = vec![json!({ "payload": { "cli_version": version } }).to_string()];
        lines.extend(
            items
                .iter()
                .map(|item| json!({ "payload": item }).to_string()),
        );
        fs::write(cwd.join("log"), lines.join("\n")).unwrap();

        let payload = json!({
            "hook_event_name": "PreToolUse", "cwd": cwd, "transcript_path": cwd.join("log"),
            "tool_name": "Bash", "tool_input": { "command": "ls" },
        });
        let event = Codex
            .event(&payload.to_string(), &Env::from_iter([("HOME", "/home")]))
            .unwrap();
        let HookEventKind::BeforeTool { calls, .. } = &event.kind else {
            panic!("{event:?}");
        };
        let folders = calls
            .iter()
            .map(|call| call.folder().strip_prefix(cwd).unwrap().to_owned())
            .collect();
        (event, folders)
    }

    fn direct_call(command: &str, workdir: &str) -> Value {
        let arguments = json!({ "cmd": command, "workdir": workdir });
        json!({ "type": "function_call", "name": "exec_command", "arguments": arguments.to_string() })
    }

    fn script(source: &str) -> Value {
        json!({ "type": "custom_tool_call", "name": "exec", "input": source })
    }

    #[test]
    fn the_version_comes_from_the_log_and_sets_the_size_limit() {
        for (version, limit) in [
            ("0.144.6", 10_000),
            ("0.145.0", usize::MAX),
            ("unknown", usize::MAX),
        ] {
            let (event, _) = before_ls(version, &[]);
            assert_eq!(
                (event.version, event.limit.units),
                (Version::parse(version), limit)
            );
        }
    }

    #[test]
    fn an_older_release_gets_the_workdir_from_the_log() {
        let calls = [direct_call("ls", "a"), direct_call("pwd", "b")];
        assert_eq!(before_ls("0.165.0", &calls).1, [Path::new("a")]);
        assert_eq!(before_ls("0.166.0", &calls).1, [Path::new("")]);

        let twice = script(
            "tools.exec_command({cmd: 'ls', workdir: 'a'}); tools.exec_command({cmd: 'ls', workdir: 'b'})",
        );
        assert_eq!(before_ls("0.165.0", &[twice]).1, ["a", "b"].map(Path::new));
    }

    #[test]
    fn an_earlier_call_or_a_missing_folder_does_not_move_a_command() {
        let earlier = [
            direct_call("ls", "a"),
            json!({ "type": "function_call_output" }),
            script("tools.exec_command({cmd: computed})"),
        ];
        assert_eq!(before_ls("0.165.0", &earlier).1, [Path::new("")]);
        assert_eq!(
            before_ls("0.165.0", &[direct_call("ls", "missing")]).1,
            [Path::new("")]
        );
    }
}
