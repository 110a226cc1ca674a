//! Codex's logs: a JSON Lines file, the "rollout", for each session and for each of its sub-agents.
//!
//! A call is logged as the model wrote it and, if it ran to its end, again as an item. The item is exact, so
//! it stands for the call; what has none by the time of its output is judged as it was written.

mod item;
mod script;

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

use item::Item;
use jiff::Timestamp;
use ordain_rules::ToolCall;
use ordain_system::{Env, paths};
use serde::Deserialize;

use super::Codex;
use crate::Agent;
use crate::log::{
    CallOutcome, Json, LineNumber, LogErrorKind, LogEvent, LogFormat, LogGap, LogReader,
    LogRecorder, LoggedSession, Name, SessionHeader, Str, TextChannel, ToolUse, {self},
};

const INSTRUCTIONS: &str = "# AGENTS.md instructions";
/// The most calls that wait for their output, and the most commands that wait for their item.
const MAX_OPEN: usize = 256;

impl LogReader for Codex {
    fn log_places(&self, env: &Env, _: &[PathBuf]) -> Vec<PathBuf> {
        let places = |home: PathBuf| vec![home.join("sessions"), home.join("archived_sessions")];
        self.home(env).map(places).unwrap_or_default()
    }

    fn recognise(&self, file: &Path, line: &[u8]) -> io::Result<Option<Vec<SessionHeader>>> {
        let Ok(Some(Record {
            r#type, payload, ..
        })) = log::parse(line)
        else {
            return Ok(None);
        };
        let id = match &*r#type {
            "session_meta" => payload.id.to_string(),
            // The first line is lost.
            "turn_context" => file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            _ => return Ok(None),
        };
        let parent = Some(payload.parent_thread_id.to_string()).filter(|parent| !parent.is_empty());
        Ok(Some(vec![SessionHeader {
            id,
            parent,
            folder: PathBuf::from(&*payload.cwd),
        }]))
    }

    fn read_log(&self, session: &LoggedSession, recorder: &mut LogRecorder<'_>) -> io::Result<()> {
        let mut rollout = Rollout {
            cwd: session.header.folder.clone(),
            ..Rollout::default()
        };
        recorder.read_lines(&mut rollout)?;
        for open in rollout.open {
            tell_each(open, Json::default(), recorder);
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: Name<'a>,
    timestamp: Json<'a>,
    ordinal: Option<u64>,
    payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    r#type: Name<'a>,
    id: Str<'a>,
    cwd: Str<'a>,
    parent_thread_id: Str<'a>,
    subagent_history_start_ordinal: Option<u64>,
    history_base: Json<'a>,
    role: Name<'a>,
    content: Json<'a>,
    internal_chat_message_metadata_passthrough: Json<'a>,
    call_id: Name<'a>,
    name: Name<'a>,
    #[serde(alias = "arguments")]
    input: Json<'a>,
    output: Json<'a>,
    item: Option<Box<Item<'a>>>,
    started_at_ms: Json<'a>,
    message: Json<'a>,
    replacement_history: Json<'a>,
}

#[derive(Default)]
struct Rollout {
    cwd: PathBuf,
    /// The records before this ordinal are a copy of the parent's history, whose calls are not this session's.
    own_from: u64,
    /// When and where each call was asked for.
    asked: Vec<(Option<Timestamp>, LineNumber)>,
    /// The calls that have no output yet, with those of their parts that have no item yet.
    open: VecDeque<ToolUse>,
    /// The commands that were judged as written, and may still end in an item.
    judged: VecDeque<ToolCall>,
}

impl LogFormat for Rollout {
    type Record<'a> = Record<'a>;

    fn take(&mut self, record: &Record<'_>, log: &mut LogRecorder<'_>) {
        let payload = &record.payload;
        let is_own = record
            .ordinal
            .is_none_or(|ordinal| ordinal >= self.own_from);
        match &*record.r#type {
            "response_item" => self.response(payload, record.timestamp, is_own, log),
            "event_msg" if is_own && &*payload.r#type == "item_completed" => {
                self.item(payload, log)
            }
            "session_meta" if log.line == 1 => {
                self.own_from = payload.subagent_history_start_ordinal.unwrap_or_default();
                if payload.history_base.is_set() {
                    log.tell(LogEvent::Unlogged(LogGap::History));
                }
            }
            "turn_context" => self.cwd = paths::absolute(&self.cwd, &*payload.cwd),
            "compacted" => {
                log.tell(LogEvent::Dropped(&|_| true));
                log.shown(TextChannel::Conversation, payload.message);
                for kept in payload
                    .replacement_history
                    .parse::<Vec<Payload<'_>>>()
                    .unwrap_or_default()
                {
                    self.response(&kept, record.timestamp, false, log);
                }
            }
            "event_msg"
            | "inter_agent_communication_metadata"
            | "session_meta"
            | "token_usage_record"
            | "world_state" => {}
            other => log.unknown(other),
        }
    }
}

impl Rollout {
    fn response(
        &mut self,
        item: &Payload<'_>,
        time: Json<'_>,
        is_own: bool,
        log: &mut LogRecorder<'_>,
    ) {
        match &*item.r#type {
            "message" | "agent_message" => {
                if is_own && &*item.role == "assistant" {
                    log.replied(time.time());
                }
                message(item, log);
            }
            "function_call" | "custom_tool_call" => {
                log.shown(TextChannel::Conversation, item.input);
                if is_own {
                    self.ask(item, time.time(), log);
                }
            }
            "function_call_output" | "custom_tool_call_output" => {
                log.shown(TextChannel::ToolResult, item.output);
                self.answer(item, log);
            }
            "compaction" | "compaction_summary" => log.tell(LogEvent::Unlogged(LogGap::Summary)),
            "additional_tools" | "reasoning" | "tool_search_call" | "tool_search_output"
            | "web_search_call" => {}
            other => log.unknown(other),
        }
    }

    fn ask(&mut self, call: &Payload<'_>, time: Option<Timestamp>, log: &mut LogRecorder<'_>) {
        log.replied(time);
        self.asked.push((time, log.line));
        let calls = match &*call.name {
            "exec" => script::calls(&call.input.text(), &self.cwd),
            "apply_patch" => {
                vec![ToolCall::Patch {
                    text: call.input.text().into_owned(),
                    cwd: self.cwd.clone(),
                }]
            }
            "exec_command" | "shell" | "shell_command" => {
                match shell(&call.input.text(), &self.cwd) {
                    Some(call) => vec![call],
                    None => return log.fault(LogErrorKind::UnreadableCall(call.name.to_string())),
                }
            }
            _ => return,
        };
        self.open
            .push_back(log.tool_use(&call.call_id, time, &self.cwd, calls));
        for oldest in self.open.drain(..self.open.len().saturating_sub(MAX_OPEN)) {
            tell_each(oldest, Json::default(), log);
        }
    }

    fn item(&mut self, payload: &Payload<'_>, log: &mut LogRecorder<'_>) {
        let Some(item) = payload.item.as_ref().filter(|item| item.is_a_call()) else {
            return;
        };
        let Some(call) = item.call(&self.cwd) else {
            return log.fault(LogErrorKind::UnreadableCall(item.r#type.to_string()));
        };
        let is_same = |written: &ToolCall| match (written, &call) {
            (ToolCall::Shell { command: a, .. }, ToolCall::Shell { command: b, .. }) => a == b,
            // Codex takes such a command for a patch.
            (ToolCall::Shell { command, .. }, _) => command.contains("apply_patch <<"),
            (_, call) => matches!(call, ToolCall::Patch { .. }),
        };
        let written = self.open.iter_mut().rev().find_map(|open| {
            open.calls
                .iter()
                .position(is_same)
                .map(|index| open.calls.remove(index))
        });
        if let Some(index) = self
            .judged
            .iter()
            .rposition(is_same)
            .filter(|_| written.is_none())
        {
            return drop(self.judged.remove(index));
        }
        // A command may end many replies after the one that started it.
        let time = payload.started_at_ms.time();
        let earlier = self
            .asked
            .partition_point(|&(asked, _)| time.is_none() || asked <= time);
        let mut tool = log.tool_use(&item.id, time, &self.cwd, vec![call]);
        tool.asked_at = self.asked[..earlier]
            .last()
            .map_or(tool.asked_at, |&(_, line)| line);
        (tool.outcome, tool.exited_badly) = (item.outcome(), item.has_failed());
        log.tell(LogEvent::Used {
            tool: &tool,
            result: item.aggregated_output,
        });
    }

    fn answer(&mut self, answer: &Payload<'_>, log: &mut LogRecorder<'_>) {
        let index = self
            .open
            .iter()
            .rposition(|open| open.id == *answer.call_id);
        let Some(mut open) = index.and_then(|index| self.open.remove(index)) else {
            return;
        };
        let says = |words: &[&str]| words.iter().any(|words| answer.output.mentions(words));
        let is_one = open.calls.len() == 1;
        open.outcome = match &open.calls[..] {
            [] => return,
            _ if says(&["Command blocked by", "rejected by user", "rejected: "]) => {
                CallOutcome::Blocked
            }
            _ if says(&["verification failed"]) && is_one => CallOutcome::Failed,
            _ if says(&["Script failed", "Script running"]) || !is_one => CallOutcome::Unknown,
            _ => CallOutcome::Ran,
        };
        let reports_failure = |label| answer.output.reports_failure(label);
        open.exited_badly = is_one
            && ["exited with code ", "Exit code: ", r#"exit_code\":"#]
                .into_iter()
                .any(reports_failure);
        // A command that still runs has no item yet, and one that failed in the sandbox never gets one.
        if matches!(open.outcome, CallOutcome::Ran | CallOutcome::Unknown) {
            self.judged.extend(
                open.calls
                    .iter()
                    .filter(|call| matches!(call, ToolCall::Shell { .. }))
                    .cloned(),
            );
            self.judged
                .drain(..self.judged.len().saturating_sub(MAX_OPEN));
        }
        tell_each(open, answer.output, log);
    }
}

/// Tells of the parts of a script one by one, as their items would have.
fn tell_each(mut script: ToolUse, result: Json<'_>, log: &mut LogRecorder<'_>) {
    for (index, call) in std::mem::take(&mut script.calls).into_iter().enumerate() {
        let tool = ToolUse {
            id: format!("{}.{index}", script.id),
            calls: vec![call],
            ..script.clone()
        };
        log.tell(LogEvent::Used {
            tool: &tool,
            result,
        });
    }
}

fn message(message: &Payload<'_>, log: &mut LogRecorder<'_>) {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Part<'a> {
        text: Json<'a>,
    }
    let is_from_hook = message
        .internal_chat_message_metadata_passthrough
        .mentions("hooks.additional_context");
    for Part { text } in message.content.parse::<Vec<Part<'_>>>().unwrap_or_default() {
        if &*message.role == "user" && text.raw().trim_start_matches('"').starts_with(INSTRUCTIONS)
        {
            log.tell(LogEvent::LoadedUnnamed(&text.text()));
            log.shown(TextChannel::Instructions, text);
        } else {
            log.shown(
                if is_from_hook {
                    TextChannel::Hook
                } else {
                    TextChannel::Conversation
                },
                text,
            );
        }
    }
}

/// The command in the arguments of a shell tool that the model called directly.
fn shell(arguments: &str, cwd: &Path) -> Option<ToolCall> {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Arguments<'a> {
        #[serde(alias = "command")]
        cmd: Json<'a>,
        workdir: Str<'a>,
    }
    let Arguments { cmd, workdir } = Json::new(arguments).parse()?;
    Some(ToolCall::Shell {
        command: item::command(cmd)?,
        cwd: paths::absolute(cwd, &*workdir),
    })
}
