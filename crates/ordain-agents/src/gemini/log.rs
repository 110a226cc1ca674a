//! Gemini CLI's logs: a JSON Lines file for each session and for each of its sub-agents.
//!
//! A message is written again each time it changes, and `$patch` lines rewrite or remove earlier ones.

use std::collections::{HashMap, HashSet};
use std::io::{
    Read, {self},
};
use std::path::{Path, PathBuf};

use ordain_system::Env;
use ordain_system::fs::{Disk, FileSystem};
use serde::Deserialize;

use super::Gemini;
use crate::Agent;
use crate::log::{
    CallOutcome, Json, LineNumber, LogEvent, LogFormat, LogGap, LogReader, LogRecorder,
    LoggedSession, Many, Name, SessionHeader, Str, TextChannel, key, {self},
};

/// The file, in a project's folder of logs, that holds the path of its start folder.
const PROJECT_ROOT: &str = ".project_root";
/// What stands before that path in the first message.
const WORKSPACE: &str = "**Workspace Directories:**\n  - ";

impl LogReader for Gemini {
    fn log_places(&self, env: &Env, roots: &[PathBuf]) -> Vec<PathBuf> {
        let Some(home) = self.home(env) else {
            return Vec::new();
        };
        let is_ours = |project: &PathBuf| {
            project_root(project)
                .is_none_or(|start| roots.iter().any(|root| start.starts_with(root)))
        };
        let projects = log::entries(&home.join("tmp"), |_| true)
            .into_iter()
            .filter(is_ours);
        projects.map(|project| project.join("chats")).collect()
    }

    fn recognise(&self, file: &Path, line: &[u8]) -> io::Result<Option<Vec<SessionHeader>>> {
        let Ok(Some(first)) = log::parse::<Record<'_>>(line) else {
            return Ok(None);
        };
        if first.project_hash.is_empty() {
            return Ok(None);
        }
        let stated = first
            .directories
            .parse::<Vec<PathBuf>>()
            .and_then(|all| all.into_iter().next());
        let folder =
            match stated.or_else(|| file.ancestors().skip(2).take(2).find_map(project_root)) {
                Some(folder) => folder,
                None => workspace(file)?,
            };
        let above = file
            .parent()
            .and_then(Path::file_name)
            .filter(|_| &*first.kind == "subagent");
        let parent = above.map(|name| name.to_string_lossy().into_owned());
        Ok(Some(vec![SessionHeader {
            id: first.session_id.to_string(),
            parent,
            folder,
        }]))
    }

    fn read_log(&self, session: &LoggedSession, recorder: &mut LogRecorder<'_>) -> io::Result<()> {
        let SessionHeader { folder, parent, .. } = &session.header;
        recorder.tell(LogEvent::Unlogged(LogGap::GlobalFile));
        recorder.read_lines(&mut Chat {
            cwd: folder.clone(),
            logs_start_files: parent.is_some(),
            ..Chat::default()
        })
    }
}

fn project_root(project: &Path) -> Option<PathBuf> {
    Some(
        String::from_utf8(Disk.read(&project.join(PROJECT_ROOT), 4096).ok()?)
            .ok()?
            .trim()
            .into(),
    )
}

/// The start folder as the model was told it, for a log that was copied out of its folder.
fn workspace(file: &Path) -> io::Result<PathBuf> {
    let mut start = Vec::new();
    log::open(file)?.take(64 << 10).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let folder = log::unescape(&start)
        .split_once(WORKSPACE)
        .and_then(|(_, rest)| Some(rest.lines().next()?.into()));
    folder.ok_or_else(|| {
        io::Error::other(format!(
            "it names no folder, and has no `{PROJECT_ROOT}` above it"
        ))
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    session_id: Str<'a>,
    project_hash: Str<'a>,
    kind: Name<'a>,
    directories: Json<'a>,
    id: Name<'a>,
    r#type: Name<'a>,
    timestamp: Json<'a>,
    content: Option<Many<'a, Part<'a>>>,
    tool_calls: Vec<LoggedCall<'a>>,
    #[serde(rename = "$set")]
    set: Option<Box<Self>>,
    messages: Option<Vec<Self>>,
    #[serde(rename = "$patch")]
    patch: Option<Box<Self>>,
    updates: Vec<Self>,
    remove_ids: Vec<Name<'a>>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<Name<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    text: Json<'a>,
    function_response: Option<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Response<'a> {
    id: Name<'a>,
    response: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct LoggedCall<'a> {
    id: Name<'a>,
    name: Name<'a>,
    args: Json<'a>,
    status: Name<'a>,
    result: Json<'a>,
}

#[derive(Default)]
struct Chat {
    cwd: PathBuf,
    /// The line on which each message in the context was first written, by id.
    messages: HashMap<u64, LineNumber>,
    calls: HashSet<u64>,
    logs_start_files: bool,
}

impl LogFormat for Chat {
    type Record<'a> = Record<'a>;

    fn take(&mut self, record: &Record<'_>, log: &mut LogRecorder<'_>) {
        if let Some(patch) = &record.patch {
            self.patch(patch, log);
        } else if let Some(target) = &record.rewind_to {
            self.rewind(
                self.messages.get(&key(target)).copied().unwrap_or_default(),
                log,
            );
        } else if let Some(set) = &record.set {
            if let Some(messages) = &set.messages {
                self.rewind(0, log);
                for message in messages {
                    self.message(message, log);
                }
            }
        } else if record.session_id.is_empty() {
            self.message(record, log);
        }
    }
}

impl Chat {
    fn message(&mut self, message: &Record<'_>, log: &mut LogRecorder<'_>) {
        let is_new = !self.messages.contains_key(&key(&message.id));
        match &*message.r#type {
            "gemini" if is_new => {
                if !log.has_replied() && !self.logs_start_files {
                    log.tell(LogEvent::Unlogged(LogGap::StartFiles));
                }
                log.replied(message.timestamp.time());
            }
            "gemini" | "user" => {}
            // These are shown to the user alone.
            "info" | "warning" | "error" => return,
            other => return log.unknown(other),
        }
        if is_new {
            self.messages.insert(key(&message.id), log.line);
            self.content(message, log);
        }
        for call in &message.tool_calls {
            if self.calls.insert(key(&call.id)) {
                log.asked(
                    &call.id,
                    message.timestamp.time(),
                    &call.name,
                    call.args.raw(),
                    &self.cwd,
                );
            }
            if let Some(waiting) = log.waiting(&call.id) {
                waiting.outcome = outcome(call);
            }
        }
    }

    fn content(&mut self, message: &Record<'_>, log: &mut LogRecorder<'_>) {
        let Some(content) = &message.content else {
            return;
        };
        log.shown(TextChannel::Conversation, content.bare);
        for Part {
            text,
            function_response,
        } in &content.blocks
        {
            let opening = text.raw().trim_start_matches('"').trim_start_matches("\\n");
            let channel = if opening.starts_with("<session_context>")
                || opening.starts_with("<loaded_context>")
            {
                self.logs_start_files = true;
                files(*text, log);
                TextChannel::Instructions
            } else if opening.starts_with("<hook_context>") {
                TextChannel::Hook
            } else {
                TextChannel::Conversation
            };
            log.shown(channel, *text);
            if let Some(Response { id, response }) = function_response {
                files(*response, log);
                log.exited(id, response.reports_failure("Exit Code: "));
                log.answered(id, *response, |call| call.outcome);
            }
        }
    }

    fn patch(&mut self, patch: &Record<'_>, log: &mut LogRecorder<'_>) {
        let removed = patch
            .remove_ids
            .iter()
            .filter_map(|id| self.messages.remove(&key(id)));
        let mut lines: HashSet<_> = removed.collect();
        let updates = patch
            .updates
            .iter()
            .chain([patch])
            .filter(|update| update.content.is_some());
        let updates: Vec<_> = updates
            .filter_map(|update| Some((*self.messages.get(&key(&update.id))?, update)))
            .collect();
        lines.extend(updates.iter().map(|&(line, _)| line));
        log.tell(LogEvent::Dropped(&|line| lines.contains(&line)));
        // Each keeps its own line, so that a later patch can remove one and leave the others.
        let here = log.line;
        for (line, update) in updates {
            log.line = line;
            self.content(update, log);
        }
        log.line = here;
    }

    fn rewind(&mut self, from: LineNumber, log: &mut LogRecorder<'_>) {
        self.messages.retain(|_, &mut line| line < from);
        log.tell(LogEvent::Dropped(&|line| line >= from));
    }
}

/// Tells of the instruction files in a text.
fn files(text: Json<'_>, log: &mut LogRecorder<'_>) {
    log.loaded_under(text, "--- Context from: ", " ---");
}

fn outcome(call: &LoggedCall<'_>) -> CallOutcome {
    let refusals = ["Tool execution blocked", "denied by policy", "User denied"];
    match &*call.status {
        "success" => CallOutcome::Ran,
        "error" | "cancelled" if refusals.iter().any(|words| call.result.mentions(words)) => {
            CallOutcome::Blocked
        }
        "error" => CallOutcome::Failed,
        _ => CallOutcome::Unknown,
    }
}
