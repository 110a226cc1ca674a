//! The log that `ORDAIN_LOG=debug` turns on: one line of JSON for each hook run.
//!
//! It holds names, counts and rule ids. Commands, file contents, instructions and the sentences of rules stay out,
//! so that it can be attached to a bug report.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use ordain_agents::hook::{CallDecision, HookEvent, HookEventKind, HookReply};
use ordain_rules::ToolCall;
use ordain_system::store;
use serde_json::{Value, json};

use super::HookRun;

const FILE: &str = "hooks.log";
/// A larger log is renamed, and replaces the one that was renamed before it.
const MAX_BYTES: u64 = 4 << 20;

pub(super) fn write_reply(run: HookRun<'_>, event: &HookEvent, reply: &HookReply) {
    if !is_on(run) {
        return;
    }
    let mut entry = describe_event(event);
    if let HookEventKind::BeforeTool { calls, .. } = &event.kind {
        entry["calls"] = calls.iter().map(kind_of_call).collect();
        entry["decision"] = decision(reply).into();
        entry["rules"] = json!(reply.rules);
    } else if !reply.rules.is_empty() {
        entry["rules"] = json!(reply.rules);
    }
    entry["files"] = json!(reply.files);
    entry["bytes_sent"] = reply.context.as_ref().map_or(0, String::len).into();
    entry["notices"] = reply.notices.len().into();
    write(run, entry);
}

/// The cause itself is left out, since a parser's message can quote its input.
pub(super) fn write_failure(run: HookRun<'_>, event: Option<&HookEvent>, is_a_bug: bool) {
    if is_on(run) {
        let mut entry = event.map_or_else(|| json!({}), describe_event);
        entry["error"] = if is_a_bug { "bug" } else { "malformed event" }.into();
        write(run, entry);
    }
}

pub(super) fn write_foreign(run: HookRun<'_>) {
    if is_on(run) {
        write(run, json!({ "ignored": "an event of another program" }));
    }
}

fn is_on(run: HookRun<'_>) -> bool {
    run.env
        .get("ORDAIN_LOG")
        .is_some_and(|level| level.eq_ignore_ascii_case("debug"))
}

fn describe_event(event: &HookEvent) -> Value {
    json!({
        "event": event.name,
        "session": event.session,
        "cwd": event.cwd.to_string_lossy(),
        "predicted_for": event.version.map(|version| version.to_string()),
    })
}

fn kind_of_call(call: &ToolCall) -> &'static str {
    match call {
        ToolCall::Shell { .. } => "shell",
        ToolCall::Read { .. } => "read",
        ToolCall::Search { .. } | ToolCall::SearchLines { .. } => "search",
        ToolCall::Write { .. } => "write",
        ToolCall::Edit { .. } => "edit",
        ToolCall::Patch { .. } => "patch",
        ToolCall::Tool { .. } => "tool",
    }
}

fn decision(reply: &HookReply) -> &'static str {
    match reply.decision {
        CallDecision::Deny(_) => "deny",
        CallDecision::Ask(_) => "ask",
        CallDecision::Allow if reply.rules.is_empty() => "allow",
        CallDecision::Allow if reply.notices.is_empty() => "approved",
        CallDecision::Allow => "warn",
    }
}

fn write(run: HookRun<'_>, mut entry: Value) {
    entry["time"] = Timestamp::now().to_string().into();
    entry["agent"] = run.agent.identity().id.into();
    entry["part"] = run.part.into();
    if let Some(folder) = run.env.state_dir() {
        // A hook must not fail over its log.
        let _ = append(&folder, &format!("{entry}\n"));
    }
}

fn append(folder: &Path, line: &str) -> io::Result<()> {
    store::create_private_folder(folder)?;
    let path = folder.join(FILE);
    if fs::metadata(&path).is_ok_and(|log| log.len() > MAX_BYTES) {
        fs::rename(&path, path.with_extension("log.old"))?;
    }
    // One write keeps the lines of parallel hooks apart.
    File::options()
        .create(true)
        .append(true)
        .open(path)?
        .write_all(line.as_bytes())
}
