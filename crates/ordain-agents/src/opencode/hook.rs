//! How OpenCode's plugin hooks speak, as `js/opencode.mjs` passes them on.

use std::path::{Path, PathBuf};

use ordain_rules::ToolCall;
use ordain_system::Env;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::OpenCode;
use crate::hook::{
    CompletedCall, ContextLimit, EventError, HookEvent, HookEventKind, HookProtocol, HookReply,
    StartReason, ToolKind,
};
use crate::loading::Access;

const TITLE_REQUEST: &str = "You are a title generator";
const REMINDER: (&str, &str) = ("\n\n<system-reminder>\n", "\n</system-reminder>");

#[derive(Deserialize)]
struct Forwarded<'a> {
    hook: String,
    #[serde(default)]
    directory: PathBuf,
    #[serde(default, rename = "sessionID")]
    session: String,
    tool: Option<String>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    /// The nested files that a read added, and its whole result if there are any.
    #[serde(default)]
    loaded: Vec<PathBuf>,
    output: Option<String>,
    /// The system message as OpenCode has built it.
    system: Option<String>,
}

impl HookProtocol for OpenCode {
    fn event(&self, json: &str, _env: &Env) -> Result<HookEvent, EventError> {
        let Forwarded {
            hook,
            directory,
            session,
            tool,
            args,
            loaded,
            output,
            system,
        } = serde_json::from_str(json)?;
        let calls = || {
            let tool = tool.as_deref().ok_or(EventError::Lacks("tool"))?;
            self.call(
                tool,
                args.ok_or(EventError::Lacks("args"))?.get(),
                &directory,
            )
        };
        let (moment, room) = match hook.as_str() {
            _ if system
                .as_ref()
                .is_some_and(|text| text.starts_with(TITLE_REQUEST)) =>
            {
                (HookEventKind::Other, ContextLimit::NONE)
            }
            // The system message is built anew for each request: compaction and sub-agents cannot lose it.
            "experimental.chat.system.transform" => {
                (HookEventKind::Request, ContextLimit::UNLIMITED)
            }
            "chat.message" => (HookEventKind::Prompt, ContextLimit::UNLIMITED),
            "tool.execute.before" => (
                HookEventKind::BeforeTool {
                    calls: calls()?,
                    can_ask: false,
                },
                ContextLimit::NONE,
            ),
            "tool.execute.after" => {
                let access = if loaded.is_empty() {
                    Access::Unnoticed
                } else {
                    Access::Read
                };
                let done = calls()
                    .unwrap_or_default()
                    .into_iter()
                    .map(|call| CompletedCall {
                        call,
                        access,
                        added: loaded.clone(),
                    });
                (
                    HookEventKind::AfterTools(done.collect()),
                    ContextLimit::UNLIMITED,
                )
            }
            "session.compacted" => (
                HookEventKind::Start(StartReason::Compact { rereads: true }),
                ContextLimit::NONE,
            ),
            _ => (HookEventKind::Other, ContextLimit::NONE),
        };
        let (name, cwd, original) = (hook, directory, output);
        Ok(HookEvent {
            name,
            session,
            subagent: None,
            cwd,
            start: None,
            version: None,
            moment,
            room,
            baseline_per_request: true,
            skills: system.as_deref().map(listed_skills),
            log: None,
            original,
        })
    }

    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        let kind = match tool {
            "bash" => ToolKind::Shell,
            "read" => ToolKind::Read,
            "grep" => ToolKind::Search,
            "write" => ToolKind::Write,
            "edit" | "multiedit" => ToolKind::Edit,
            "apply_patch" => ToolKind::Patch,
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, event: Option<&HookEvent>, reply: &HookReply) -> Value {
        let output = event
            .filter(|_| !reply.repeats.is_empty())
            .and_then(|event| without(event, &reply.repeats));
        json!({ "refusal": reply.verdict.reason(), "context": reply.context, "notices": reply.notices, "output": output })
    }
}

/// OpenCode looks for skills once a process, so what it lists now cannot be told from the disk.
fn listed_skills(system: &str) -> Vec<String> {
    let list = system
        .rsplit_once("<available_skills>")
        .map_or("", |(_, list)| list);
    list.split("<name>")
        .skip(1)
        .filter_map(|entry| Some(entry.split_once("</name>")?.0.to_owned()))
        .collect()
}

/// The result of a read, without the nested files that the model already has.
fn without(event: &HookEvent, repeats: &[PathBuf]) -> Option<String> {
    let HookEventKind::AfterTools(done) = &event.moment else {
        return None;
    };
    let added = &done.first()?.added;
    let heading = |file: &Path| format!("Instructions from: {}\n", file.display());
    let opening = format!("{}{}", REMINDER.0, heading(added.first()?));
    let output = event.original.as_ref()?;
    let at = output.find(&opening)?;
    let mut rest = output[at + REMINDER.0.len()..].strip_suffix(REMINDER.1)?;

    let mut kept = Vec::new();
    for (index, file) in added.iter().enumerate() {
        let next = added
            .get(index + 1)
            .map_or(Some(rest.len()), |next| rest.find(&heading(next)))?;
        kept.extend((!repeats.contains(file)).then(|| rest[..next].trim_end()));
        rest = &rest[next..];
    }
    let reminder = if kept.is_empty() {
        String::new()
    } else {
        [REMINDER.0, &kept.join("\n\n"), REMINDER.1].concat()
    };
    Some(output[..at].to_owned() + &reminder)
}
