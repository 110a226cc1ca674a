//! dsh's logs: a JSON Lines file, usually in zstd frames, for each session and for each of its sub-agents.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::Env;
use serde::Deserialize;

use super::Dsh;
use crate::Agent;
use crate::log::{
    CallOutcome, Json, LineNumber, LogErrorKind, LogEvent, LogFormat, LogReader, LogRecorder,
    LoggedSession, Name, SessionHeader, TextChannel, {self},
};

/// The families of event that say nothing about the context or the tools.
const BOOKKEEPING: &[&str] = &[
    "agent",
    "agent-preset",
    "approval",
    "command",
    "compaction",
    "feedback",
    "goal",
    "hook",
    "llm",
    "permission",
    "plan",
    "request",
    "sandbox",
    "schedule",
    "session",
    "step",
    "subagent",
    "team",
    "todo",
    "tool-workflow",
    "turn",
    "web",
];

impl LogReader for Dsh {
    fn log_places(&self, env: &Env, roots: &[PathBuf]) -> Vec<PathBuf> {
        let Some(home) = self.home(env) else {
            return Vec::new();
        };
        let names: Vec<_> = roots.iter().map(|root| folder_name(root)).collect();
        log::entries(&home.join("sessions"), |name| {
            names.iter().any(|start| name.starts_with(start))
        })
    }

    fn recognise(&self, _: &Path, line: &[u8]) -> io::Result<Option<Vec<SessionHeader>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct First {
            r#type: String,
            version: u64,
            id: String,
            cwd: PathBuf,
            parent_session: Option<String>,
            origin: Option<String>,
        }
        match serde_json::from_slice::<First>(line)
            .ok()
            .filter(|first| first.r#type == "session")
        {
            None => Ok(None),
            Some(First {
                version: 0,
                id,
                cwd,
                parent_session,
                origin,
                ..
            }) => {
                let parent =
                    parent_session.filter(|_| origin.is_some_and(|origin| origin == "subagent"));
                Ok(Some(vec![SessionHeader {
                    id,
                    parent,
                    folder: cwd,
                }]))
            }
            Some(First { version, .. }) => Err(io::Error::other(format!(
                "it is in version {version} of dsh's format; upgrade ordain"
            ))),
        }
    }

    fn read_log(&self, session: &LoggedSession, recorder: &mut LogRecorder<'_>) -> io::Result<()> {
        recorder.read_lines(&mut Journal {
            cwd: session.header.folder.clone(),
            ..Journal::default()
        })
    }
}

/// A start folder, as the name of the folder for its logs begins: up to the first character that dsh respells.
fn folder_name(start: &Path) -> String {
    let start = start.to_string_lossy();
    let plain = start.trim_start_matches(['/', '-']).chars().take(200);
    let plain = plain.take_while(|&c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    "--".chars()
        .chain(plain.map(|c| if c == '/' { '-' } else { c }))
        .collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: Name<'a>,
    seq: u64,
    time: Json<'a>,
    seed_length: u64,
    surface_op: Json<'a>,
    data: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Data<'a> {
    id: Name<'a>,
    #[serde(alias = "subCallId")]
    call_id: Name<'a>,
    name: Name<'a>,
    arguments: Json<'a>,
    content: Json<'a>,
    source: Source<'a>,
    message: Message<'a>,
    is_error: bool,
    error: Json<'a>,
    outcome: Name<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Source<'a> {
    kind: Name<'a>,
    changes: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    content: Vec<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Name<'a>,
    #[serde(alias = "arguments")]
    text: Json<'a>,
    tool_call_id: Name<'a>,
    content: Json<'a>,
    is_error: bool,
}

#[derive(Default)]
struct Journal {
    cwd: PathBuf,
    /// The events before this one are a copy of another session's, whose calls are not this one's.
    own_from: u64,
    /// The events that the model sees, in their order, which a compaction makes differ from the log's.
    surface: Vec<(u64, LineNumber)>,
    /// The latest question to the user, and the call that it is about.
    question: (String, String),
}

impl LogFormat for Journal {
    type Record<'a> = Record<'a>;

    fn take(&mut self, record: &Record<'_>, log: &mut LogRecorder<'_>) {
        let kind = &*record.r#type;
        let step = match kind {
            "session" => return self.own_from = record.seed_length,
            "user/message" => Self::user,
            "assistant/message" => Self::reply,
            "tool/call" => Self::call,
            "tool/result" => Self::result,
            "tool/code-dispatch" => Self::call_from_code,
            "approval/asked" | "approval/decided" => Self::approval,
            "assistant/chunk" | "tool/code-dispatch-start" => return,
            _ if kind.ends_with("-chunks") => return,
            _ if kind
                .split_once('/')
                .is_some_and(|(family, _)| BOOKKEEPING.contains(&family)) =>
            {
                return;
            }
            _ => return log.unknown(kind),
        };
        self.place(record, log);
        match record.data.parse() {
            Some(data) => step(self, record, &data, log),
            None => log.fault(LogErrorKind::Damaged),
        }
    }
}

impl Journal {
    /// Puts an event on the surface: at its end, or in place of a stretch of it.
    fn place(&mut self, record: &Record<'_>, log: &mut LogRecorder<'_>) {
        #[derive(Deserialize)]
        struct Replace {
            start: u64,
            end: u64,
        }
        let entry = (record.seq, log.line);
        let index = |seq| self.surface.iter().rposition(|&(other, _)| other == seq);
        let replace = record
            .surface_op
            .raw()
            .starts_with('{')
            .then(|| record.surface_op.parse())
            .flatten();
        match replace.and_then(|Replace { start, end }| Some(index(start)?..=index(end)?)) {
            Some(stretch) if !stretch.is_empty() => {
                let lines: HashSet<_> = self
                    .surface
                    .splice(stretch, [entry])
                    .map(|(_, line)| line)
                    .collect();
                log.tell(LogEvent::Dropped(&|line| lines.contains(&line)));
            }
            _ if record.surface_op.is_set() => self.surface.push(entry),
            _ => {}
        }
    }

    #[expect(
        clippy::unused_self,
        reason = "it has the signature of the other steps"
    )]
    fn user(&mut self, _: &Record<'_>, data: &Data<'_>, log: &mut LogRecorder<'_>) {
        #[derive(Deserialize)]
        struct Change {
            action: String,
            path: String,
        }
        let channel = match &*data.source.kind {
            _ if data.content.mentions("<ordain-instructions ") => TextChannel::Hook,
            "agent-instructions" => TextChannel::Instructions,
            _ => TextChannel::Conversation,
        };
        if channel == TextChannel::Instructions {
            let changes: Vec<Change> = data.source.changes.parse().unwrap_or_default();
            changes
                .iter()
                .filter(|change| change.action != "remove")
                .for_each(|change| log.loaded(&change.path));
        }
        log.shown(channel, data.content);
    }

    fn reply(&mut self, record: &Record<'_>, data: &Data<'_>, log: &mut LogRecorder<'_>) {
        if record.seq >= self.own_from {
            log.replied(record.time.time());
        }
        for block in data
            .message
            .content
            .iter()
            .filter(|block| &*block.r#type != "reasoning")
        {
            log.shown(TextChannel::Conversation, block.text);
        }
    }

    fn call(&mut self, record: &Record<'_>, data: &Data<'_>, log: &mut LogRecorder<'_>) {
        if record.seq >= self.own_from {
            let is_quoted = data.arguments.raw().starts_with('"');
            let input = if is_quoted {
                data.arguments.text()
            } else {
                data.arguments.raw().into()
            };
            log.asked(
                &data.call_id,
                record.time.time(),
                &data.name,
                &input,
                &self.cwd,
            );
        }
    }

    #[expect(
        clippy::unused_self,
        reason = "it has the signature of the other steps"
    )]
    fn result(&mut self, _: &Record<'_>, data: &Data<'_>, log: &mut LogRecorder<'_>) {
        for block in &data.message.content {
            log.exited(&block.tool_call_id, block.content.mentions("[exit code: "));
            log.answered(&block.tool_call_id, block.content, |call| {
                match (block.is_error, call.outcome) {
                    (false, CallOutcome::Approved) => CallOutcome::Approved,
                    (false, _) => CallOutcome::Ran,
                    // A tool's own errors carry a code, and a refusal has none.
                    _ if data.error.mentions("\"code\"") && !data.error.mentions("DENIED") => {
                        CallOutcome::Failed
                    }
                    _ => CallOutcome::Blocked,
                }
            });
        }
    }

    /// A call made by a script. The model sees only what the script prints.
    fn call_from_code(&mut self, record: &Record<'_>, data: &Data<'_>, log: &mut LogRecorder<'_>) {
        self.call(record, data, log);
        log.answered(&data.call_id, Json::default(), |_| {
            if data.is_error {
                CallOutcome::Unknown
            } else {
                CallOutcome::Ran
            }
        });
    }

    fn approval(&mut self, _: &Record<'_>, data: &Data<'_>, log: &mut LogRecorder<'_>) {
        if data.outcome.is_empty() {
            self.question = (data.id.to_string(), data.call_id.to_string());
        } else if &*data.outcome == "allowed-once"
            && self.question.0 == *data.id
            && let Some(call) = log.waiting(&self.question.1)
        {
            call.outcome = CallOutcome::Approved;
        }
    }
}
