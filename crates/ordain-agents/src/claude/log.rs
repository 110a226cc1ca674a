//! Claude Code's logs: a JSON Lines file for each session and for each of its sub-agents.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::Env;
use serde::Deserialize;

use super::Claude;
use crate::Agent;
use crate::log::{
    CallOutcome, Json, LineNumber, LogErrorKind, LogEvent, LogFormat, LogGap, LogReader,
    LogRecorder, LoggedSession, Many, Name, SessionHeader, Str, TextChannel, key, {self},
};

/// Beyond this length, the name of a project's folder is cut and given a hash.
const MAX_FOLDER_NAME: usize = 200;

/// The types of record that say nothing about the context or the tools. `api-request…` repeat what others say.
const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tag",
    "tools-used",
    "worktree-state",
];

impl LogReader for Claude {
    fn log_places(&self, env: &Env, roots: &[PathBuf]) -> Vec<PathBuf> {
        let Some(home) = self.home(env) else {
            return Vec::new();
        };
        let names: Vec<_> = roots.iter().map(|root| folder_name(root)).collect();
        log::entries(&home.join("projects"), |name| {
            names.iter().any(|start| name.starts_with(start))
        })
    }

    fn recognise(&self, _: &Path, line: &[u8]) -> io::Result<Option<Vec<SessionHeader>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Names {
            session_id: String,
            agent_id: Option<String>,
            cwd: PathBuf,
        }
        let header = |Names {
                          session_id,
                          agent_id,
                          cwd,
                      }| match agent_id {
            Some(id) => SessionHeader {
                id,
                parent: Some(session_id),
                folder: cwd,
            },
            None => SessionHeader {
                id: session_id,
                parent: None,
                folder: cwd,
            },
        };
        Ok(serde_json::from_slice(line)
            .ok()
            .map(|names| vec![header(names)]))
    }

    fn read_log(&self, session: &LoggedSession, recorder: &mut LogRecorder<'_>) -> io::Result<()> {
        recorder.read_lines(&mut Transcript {
            cwd: session.header.folder.clone(),
            ..Transcript::default()
        })
    }

    fn worktree_folder(&self) -> Option<&'static str> {
        Some(".claude/worktrees")
    }
}

/// A start folder, as the name of the folder for its logs begins.
fn folder_name(start: &Path) -> String {
    let plain = |unit| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    start
        .to_string_lossy()
        .encode_utf16()
        .map(plain)
        .take(MAX_FOLDER_NAME)
        .collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: Name<'a>,
    subtype: Name<'a>,
    uuid: Name<'a>,
    parent_uuid: Name<'a>,
    timestamp: Json<'a>,
    cwd: Str<'a>,
    version: Name<'a>,
    message: Message<'a>,
    attachment: Json<'a>,
    /// An attachment as the model gets it.
    rendered: Json<'a>,
    is_meta: Json<'a>,
    tool_denial_kind: Json<'a>,
    permission_decision: Json<'a>,
    compact_metadata: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Name<'a>,
    content: Many<'a, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Name<'a>,
    text: Json<'a>,
    id: Name<'a>,
    name: Name<'a>,
    input: Json<'a>,
    tool_use_id: Name<'a>,
    content: Json<'a>,
    is_error: Json<'a>,
}

/// An attachment, or one of the files in it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    r#type: Name<'a>,
    path: Str<'a>,
    content: Json<'a>,
    files: Json<'a>,
    hook_name: Name<'a>,
    system_prompt: Json<'a>,
}

#[derive(Default)]
struct Transcript {
    cwd: PathBuf,
    /// The id of the latest reply, whose blocks are logged one by one, with results in between.
    reply: u64,
    /// The id and the line of each record in the context, in order.
    lines: Vec<(u64, LineNumber)>,
    /// The line of each prompt, by its parent.
    prompts: HashMap<u64, LineNumber>,
    /// The parts of ordain's latest message, by number.
    parts: BTreeMap<u8, String>,
    logs_start_files: bool,
}

impl LogFormat for Transcript {
    type Record<'a> = Record<'a>;

    fn take(&mut self, record: &Record<'_>, log: &mut LogRecorder<'_>) {
        if !record.cwd.is_empty() && self.cwd.as_os_str() != &*record.cwd {
            self.cwd = PathBuf::from(&*record.cwd);
        }
        let message = &record.message;
        let has_content = !message.content.blocks.is_empty() || message.content.bare.is_set();
        match &*record.r#type {
            "assistant" | "user" if !has_content && message.id.is_empty() => {
                log.fault(LogErrorKind::Damaged)
            }
            "assistant" => self.reply(record, message, log),
            "user" => self.user(record, message, log),
            "attachment" => match record.attachment.parse() {
                Some(attached) => self.attach(record, &attached, log),
                None => log.fault(LogErrorKind::Damaged),
            },
            "system" if &*record.subtype == "compact_boundary" => return self.compact(record, log),
            other if BOOKKEEPING.contains(&other) => return,
            other => return log.unknown(other),
        }
        self.lines.push((key(&record.uuid), log.line));
    }
}

impl Transcript {
    fn reply(&mut self, record: &Record<'_>, message: &Message<'_>, log: &mut LogRecorder<'_>) {
        if !log.has_replied() && !self.logs_start_files && is_older_than_measured(&record.version) {
            log.tell(LogEvent::Unlogged(LogGap::StartFiles));
        }
        let time = record.timestamp.time();
        if std::mem::replace(&mut self.reply, key(&message.id)) != self.reply
            || message.id.is_empty()
        {
            log.replied(time);
        }
        for block in &message.content.blocks {
            log.shown(TextChannel::Conversation, block.text);
            if &*block.r#type == "tool_use" {
                log.shown(TextChannel::Conversation, block.input);
                log.asked(&block.id, time, &block.name, block.input.raw(), &self.cwd);
            }
        }
    }

    fn user(&mut self, record: &Record<'_>, message: &Message<'_>, log: &mut LogRecorder<'_>) {
        let blocks = &message.content.blocks;
        let is_prompt =
            !record.is_meta.is_set() && blocks.iter().all(|block| block.tool_use_id.is_empty());
        // After a rewind, the new prompt hangs where the one that it replaces did.
        if is_prompt
            && !record.parent_uuid.is_empty()
            && let Some(replaced) = self.prompts.insert(key(&record.parent_uuid), log.line)
        {
            log.tell(LogEvent::Dropped(&|line| line >= replaced));
        }
        log.shown(TextChannel::Conversation, message.content.bare);
        for block in blocks {
            log.shown(TextChannel::Conversation, block.text);
            if &*block.r#type == "tool_result" {
                log.exited(&block.tool_use_id, block.is_error.is_set());
                log.answered(&block.tool_use_id, block.content, |_| {
                    outcome(record, block)
                });
            }
        }
    }

    fn attach(
        &mut self,
        record: &Record<'_>,
        attached: &Attachment<'_>,
        log: &mut LogRecorder<'_>,
    ) {
        match &*attached.r#type {
            "instructions" => {
                self.logs_start_files = true;
                for file in attached
                    .files
                    .parse::<Vec<Attachment<'_>>>()
                    .unwrap_or_default()
                {
                    log.loaded(&file.path);
                    log.shown(TextChannel::Instructions, file.content);
                }
            }
            "nested_memory" => {
                log.loaded(&attached.path);
                log.shown(TextChannel::Instructions, attached.content);
            }
            "hook_additional_context" if &*attached.hook_name == "tool.call" => {
                log.loaded_under(attached.content, "Contents of ", ":");
                log.shown(TextChannel::Instructions, attached.content);
            }
            "hook_additional_context" => {
                log.shown(TextChannel::Hook, attached.content);
                self.join_parts(attached.content, log);
            }
            // Its `stdout` is what the hook printed, which is more than the model got.
            "hook_success" => log.shown(TextChannel::Hook, record.rendered),
            "prompt_snapshot" => log.shown(TextChannel::Instructions, attached.system_prompt),
            other => {
                // This one stands beside the start files, and is there even when there are none.
                self.logs_start_files |= other == "session_context";
                let text = if record.rendered.is_set() {
                    record.rendered
                } else {
                    attached.content
                };
                log.shown(TextChannel::Conversation, text);
            }
        }
    }

    /// ordain sends a long message in numbered parts, which arrive in any order. A sentence may cross two.
    fn join_parts(&mut self, texts: Json<'_>, log: &mut LogRecorder<'_>) {
        const LABEL: &str = "[ordain, part ";
        let texts: Vec<Str<'_>> = texts
            .mentions(LABEL)
            .then(|| texts.parse())
            .flatten()
            .unwrap_or_default();
        for text in &texts {
            let Some((label, body)) = text
                .strip_prefix(LABEL)
                .and_then(|rest| rest.split_once('\n'))
            else {
                continue;
            };
            let Some(number) = label
                .split(',')
                .next()
                .and_then(|number| number.parse::<u8>().ok())
            else {
                continue;
            };
            if self.parts.contains_key(&number) {
                self.parts.clear();
            }
            self.parts.insert(number, body.to_owned());
            let neighbours = self
                .parts
                .range(number.saturating_sub(1)..=number.saturating_add(1));
            let joined =
                serde_json::Value::from(neighbours.map(|(_, part)| &**part).collect::<String>());
            log.shown(TextChannel::Hook, Json::new(&joined.to_string()));
        }
    }

    fn compact(&mut self, record: &Record<'_>, log: &mut LogRecorder<'_>) {
        let metadata: serde_json::Value = record.compact_metadata.parse().unwrap_or_default();
        let preserved = metadata["preservedMessages"]["uuids"]
            .as_array()
            .into_iter()
            .flatten();
        let preserved: HashSet<_> = preserved
            .filter_map(|uuid| uuid.as_str().map(key))
            .collect();
        self.lines.retain(|(uuid, _)| preserved.contains(uuid));
        self.prompts.clear();
        self.parts.clear();
        log.tell(LogEvent::Dropped(&|line| {
            self.lines
                .binary_search_by_key(&line, |&(_, kept)| kept)
                .is_err()
        }));
    }
}

fn outcome(record: &Record<'_>, result: &Block<'_>) -> CallOutcome {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Permission<'a> {
        decision: Name<'a>,
        source: Name<'a>,
    }
    let permission: Permission<'_> = record.permission_decision.parse().unwrap_or_default();
    if record.tool_denial_kind.is_set() || &*permission.decision == "reject" {
        return CallOutcome::Blocked;
    }
    if result.is_error.is_set() {
        let text = result.content.text();
        if text.starts_with("<tool_use_error>") {
            return CallOutcome::Failed;
        }
        // Older releases log no decision, so only a command's status shows that it ran.
        if permission.decision.is_empty() && !text.starts_with("Exit code") {
            let refusals = ["PreToolUse", "Permission to", "The user doesn't want"];
            let is_refusal = refusals.iter().any(|start| text.starts_with(start));
            return if is_refusal {
                CallOutcome::Blocked
            } else {
                CallOutcome::Unknown
            };
        }
    }
    if permission.source.starts_with("user") {
        CallOutcome::Approved
    } else {
        CallOutcome::Ran
    }
}

fn is_older_than_measured(version: &str) -> bool {
    let numbers = |version: &str| {
        version
            .split('.')
            .map(|n| n.parse::<u32>().ok())
            .collect::<Vec<_>>()
    };
    numbers(version) < numbers(&Claude.releases().newest().to_string())
}
