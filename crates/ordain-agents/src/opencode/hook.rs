//! The events that `js/opencode.mjs` forwards from OpenCode's plugin hooks, and the replies that it applies.

use std::path::{Path, PathBuf};

use ordain_instructions::frame;
use ordain_rules::ToolCall;
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::{Env, git};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::OpenCode;
use super::versions::{Generation, NEWEST};
use crate::Version;
use crate::hook::dialect::configured_shell;
use crate::hook::{
    self, CompletedCall, ContextLimit, EventError, HistoryPosition, HistorySource, HookEvent,
    HookEventKind, HookProtocol, HookReply, SearchDefault, StartReason, ToolKind,
};
use crate::loading::{Access, Touch};

/// How the system message of OpenCode 1's request for a session title begins.
const TITLE_REQUEST: &str = "You are a title generator";
/// What OpenCode 1 puts around the nested files at the end of a read's result.
const REMINDER_START: &str = "\n\n<system-reminder>\n";
const REMINDER_END: &str = "\n</system-reminder>";
/// The hook of OpenCode 2 that follows a tool call.
const AFTER_TOOL_V2: &str = "execute.after";

/// One call of a plugin hook.
#[derive(Deserialize)]
struct PluginEvent<'a> {
    /// OpenCode's name for the hook. The two versions have no name in common.
    hook: String,
    #[serde(default)]
    directory: PathBuf,
    version: Option<String>,
    #[serde(default, rename = "sessionID")]
    session: String,
    tool: Option<String>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    /// The nested files that OpenCode 1 added to the result of a read, or to a prompt that names a file.
    #[serde(default)]
    loaded: Vec<PathBuf>,
    /// The whole result, if it holds such files.
    output: Option<String>,
    /// The system message as OpenCode has built it.
    system: Option<String>,
    /// What the user typed.
    #[serde(default)]
    prompt: String,
    /// The mark that the plugin stores with the reply.
    mark: Option<String>,
    /// The marks that the conversation holds, oldest first. They come with a prompt.
    history: Option<Vec<String>>,
}

impl PluginEvent<'_> {
    fn kind(&self) -> Result<HookEventKind, EventError> {
        let system = self.system.as_deref().unwrap_or_default();
        if system.starts_with(TITLE_REQUEST) {
            return Ok(HookEventKind::Other);
        }
        // Each arm has the name in version 1, then that in version 2.
        Ok(match self.hook.as_str() {
            // The system message is built anew for each request, so compaction and sub-agents cannot lose it.
            "experimental.chat.system.transform" | "context" => HookEventKind::Request,
            "chat.message" | "prompt" => HookEventKind::Prompt,
            "tool.execute.before" | "execute.before" => HookEventKind::BeforeTool {
                calls: self.calls()?,
                can_ask: false,
            },
            "tool.execute.after" | AFTER_TOOL_V2 => {
                HookEventKind::AfterTools(self.completed_calls())
            }
            "session.compacted" | "session.compaction.ended" => {
                HookEventKind::Start(StartReason::Compact { rereads: true })
            }
            _ => HookEventKind::Other,
        })
    }

    fn calls(&self) -> Result<Vec<ToolCall>, EventError> {
        let tool = self
            .tool
            .as_deref()
            .ok_or(EventError::MissingField("tool"))?;
        let args = self.args.ok_or(EventError::MissingField("args"))?;
        OpenCode.call(tool, args.get(), &self.directory)
    }

    fn completed_calls(&self) -> Vec<CompletedCall> {
        // Version 1 says when a read loaded nested files. Version 2 does not, so every read counts.
        let may_have_loaded = if self.hook == AFTER_TOOL_V2 {
            self.tool.as_deref() == Some("read")
        } else {
            !self.loaded.is_empty()
        };
        let access = if may_have_loaded {
            Access::Read
        } else {
            Access::Unnoticed
        };
        let calls = self.calls().unwrap_or_default();
        calls
            .into_iter()
            .map(|call| CompletedCall {
                call,
                access,
                added: self.loaded.clone(),
            })
            .collect()
    }

    fn mentions(&self) -> Vec<Touch> {
        let access = if self.loaded.is_empty() {
            Access::Unnoticed
        } else {
            Access::Read
        };
        hook::mentions(&self.prompt, &self.directory, access)
    }

    /// A development build of version 2 calls itself 0.0.0, which predictions would take for version 1.
    fn version(&self) -> Option<Version> {
        let reported = self.version.as_deref().and_then(Version::parse);
        let is_v2_hook = matches!(
            self.hook.as_str(),
            "context" | "prompt" | "execute.before" | AFTER_TOOL_V2 | "session.compaction.ended"
        );
        if is_v2_hook && reported.map(Generation::of) != Some(Generation::V2) {
            return Some(NEWEST);
        }
        reported
    }
}

impl HookProtocol for OpenCode {
    fn event(&self, json: &str, _env: &Env) -> Result<HookEvent, EventError> {
        let event: PluginEvent<'_> = serde_json::from_str(json)?;
        let kind = event.kind()?;
        let limit = match kind {
            HookEventKind::Request | HookEventKind::Prompt | HookEventKind::AfterTools(_) => {
                ContextLimit::UNLIMITED
            }
            _ => ContextLimit::NONE,
        };
        Ok(HookEvent {
            version: event.version(),
            mentions: event.mentions(),
            position: HistoryPosition {
                mark: event.mark,
                turn: None,
                source: event
                    .history
                    .map_or(HistorySource::Unknown, HistorySource::Listed),
            },
            name: event.hook,
            session: event.session,
            subagent: None,
            cwd: event.directory,
            start: None,
            kind,
            limit,
            baseline_per_request: true,
            skills: event.system.as_deref().map(listed_skills),
            log: None,
            transcript: None,
            model: None,
            original: event.output,
        })
    }

    /// Version 2's `execute` is not among these. Its scripts cannot reach a file or a shell by themselves, and
    /// each tool that they call has hook events of its own.
    fn call(&self, tool: &str, input: &str, cwd: &Path) -> Result<Vec<ToolCall>, EventError> {
        let kind = match tool {
            "bash" | "shell" => ToolKind::ShellIn(configured_shell(cwd)),
            "read" => ToolKind::Read,
            "grep" => ToolKind::Search(SearchDefault::ShowsLines),
            "write" => ToolKind::Write,
            "edit" | "multiedit" => ToolKind::Edit,
            "apply_patch" | "patch" => ToolKind::Patch,
            _ => return Ok(Vec::new()),
        };
        kind.calls(input, cwd)
    }

    fn reply(&self, event: Option<&HookEvent>, reply: &HookReply) -> Value {
        let mut answer = json!({
            "refusal": reply.decision.reason(),
            "context": reply.context,
            "notices": reply.notices,
            "output": event.and_then(|event| output_without(event, &reply.repeats)),
        });
        if let (Some(event), Some(context)) = (event, &reply.context)
            && event.name == AFTER_TOOL_V2
        {
            answer["delivered"] = json!(delivered_agents_files(context, &event.cwd));
        }
        answer
    }
}

/// The names of the skills in a system message. OpenCode 1 looks for skills once in a process, so the disk
/// does not show which it lists now.
fn listed_skills(system: &str) -> Vec<String> {
    let Some((_, list)) = system.rsplit_once("<available_skills>") else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for entry in list.split("<name>").skip(1) {
        if let Some((name, _)) = entry.split_once("</name>") {
            names.push(name.to_owned());
        }
    }
    names
}

/// The real paths of the `AGENTS.md` files that `context` holds whole. OpenCode 2 is told not to load those,
/// so each is compared with the disk: a file that was cut, or lies under another root, must not be listed.
fn delivered_agents_files(context: &str, cwd: &Path) -> Vec<String> {
    let root = git::root(&Disk, cwd).unwrap_or(cwd);
    let mut files = Vec::new();
    for section in frame::sections(context) {
        let file = root.join(&section.path);
        if let Some(text) = section.text
            && file.ends_with("AGENTS.md")
            && let Ok(real) = Disk.resolve(&file)
            && let Ok(content) = Disk.read(&real, context.len())
            && content.trim_ascii() == text.as_bytes().trim_ascii()
        {
            files.push(real.to_string_lossy().into_owned());
        }
    }
    files
}

/// The result of a read in OpenCode 1, without the nested files that the model already has. `None` if there
/// are no such files, or the result is not laid out as expected.
fn output_without(event: &HookEvent, repeats: &[PathBuf]) -> Option<String> {
    let HookEventKind::AfterTools(calls) = &event.kind else {
        return None;
    };
    if repeats.is_empty() {
        return None;
    }
    let added = &calls.first()?.added;
    let output = event.original.as_ref()?;
    let reminder_at = output.find(&format!("{REMINDER_START}{}", heading(added.first()?)))?;
    let (result, reminder) = output.split_at(reminder_at);
    let mut rest = reminder
        .strip_prefix(REMINDER_START)?
        .strip_suffix(REMINDER_END)?;

    let mut kept = Vec::new();
    for (index, file) in added.iter().enumerate() {
        let end = match added.get(index + 1) {
            Some(next) => rest.find(&heading(next))?,
            None => rest.len(),
        };
        if !repeats.contains(file) {
            kept.push(rest[..end].trim_end());
        }
        rest = &rest[end..];
    }
    if kept.is_empty() {
        return Some(result.to_owned());
    }
    Some([result, REMINDER_START, &kept.join("\n\n"), REMINDER_END].concat())
}

fn heading(file: &Path) -> String {
    format!("Instructions from: {}\n", file.display())
}
