//! What an MCP tool does, as far as its name and its plain arguments show.
//!
//! MCP has no common names for arguments. These are the ones that the widely used file and terminal servers share.

use std::path::{Path, PathBuf};

use ordain_system::text::shell_quote;
use serde_json::Value;

use crate::action::{Action, ActionKind, FileChange, FileEffect, UnanalyzableReason};
use crate::context::EvalContext;
use crate::shell;
use crate::tool::ToolName;

const PATH_KEYS: &[&str] = &[
    "path",
    "paths",
    "file",
    "files",
    "file_path",
    "file_paths",
    "filePath",
    "filepath",
    "filename",
    "relative_path",
    "pathInProject",
];
const SOURCE_KEYS: &[&str] = &["source", "source_path", "sourcePath", "src"];
const DESTINATION_KEYS: &[&str] = &["destination", "destination_path", "destinationPath", "dest"];
const COMMAND_KEYS: &[&str] = &["command", "cmd"];
const FOLDER_KEYS: &[&str] = &["cwd", "workdir", "directory", "working_directory"];
const CONTENT_KEYS: &[&str] = &["content", "contents", "text"];
const OLD_TEXT_KEYS: &[&str] = &["oldText", "old_text", "old_string", "old_str"];
const NEW_TEXT_KEYS: &[&str] = &["newText", "new_text", "new_string", "new_str"];
/// With one of these, a path is one on another machine.
const REMOTE_KEYS: &[&str] = &["owner", "bucket", "project_id", "host"];

/// What a tool does to its paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum McpVerb {
    List,
    Read,
    Write,
    Edit,
    Remove,
    Move,
    Copy,
    Run,
}

impl McpVerb {
    /// The first word of the name that is a known verb.
    fn of(name: &ToolName) -> Option<Self> {
        let words = name.mcp_words()?;
        let verb = words.iter().find_map(|word| Self::of_word(word))?;
        let is_about_metadata = words
            .iter()
            .any(|word| word == "info" || word == "metadata");
        Some(if verb == Self::Read && is_about_metadata {
            Self::List
        } else {
            verb
        })
    }

    fn of_word(word: &str) -> Option<Self> {
        Some(match word {
            "list" | "ls" | "tree" | "stat" | "exists" => Self::List,
            "read" | "get" | "view" | "show" | "search" | "find" | "grep" | "query" => Self::Read,
            "write" | "create" | "save" | "put" | "overwrite" => Self::Write,
            "edit" | "update" | "replace" | "insert" | "append" | "patch" | "modify" => Self::Edit,
            "delete" | "remove" | "rm" => Self::Remove,
            "move" | "rename" | "mv" => Self::Move,
            "copy" | "cp" => Self::Copy,
            "run" | "exec" | "execute" | "process" | "shell" | "bash" | "terminal" => Self::Run,
            _ => return None,
        })
    }
}

/// Whether it is an MCP tool whose name does not say that it only reads.
pub(crate) fn may_change_things(name: &ToolName) -> bool {
    name.mcp_words().is_some() && !matches!(McpVerb::of(name), Some(McpVerb::List | McpVerb::Read))
}

/// What the tool does with these arguments, which are JSON. Nothing, for a tool that is built in.
pub(crate) fn actions(
    name: &ToolName,
    arguments: &str,
    cwd: &Path,
    context: EvalContext,
) -> Vec<Action> {
    if matches!(name, ToolName::BuiltIn(_)) {
        return Vec::new();
    }
    let Ok(arguments) = serde_json::from_str::<Value>(arguments) else {
        return Vec::new();
    };
    let call = McpCall {
        verb: McpVerb::of(name),
        cwd: absolute(text(&arguments, FOLDER_KEYS).unwrap_or("."), cwd, context),
        arguments: &arguments,
        context,
    };
    let mut actions = call.command_actions();
    if text(&arguments, REMOTE_KEYS).is_none() {
        actions.extend(call.file_actions());
    }
    actions
}

struct McpCall<'a> {
    verb: Option<McpVerb>,
    arguments: &'a Value,
    cwd: PathBuf,
    context: EvalContext<'a>,
}

impl McpCall<'_> {
    fn command_actions(&self) -> Vec<Action> {
        let command = match text(self.arguments, COMMAND_KEYS) {
            Some(line) => format!("{line} {}", quoted(&texts(self.arguments, &["args"]))),
            None => quoted(&texts(self.arguments, COMMAND_KEYS)),
        };
        let mut actions = shell::actions(&command, &self.cwd, self.context);
        // The command of a database or an editor need not be shell code.
        if self.verb != Some(McpVerb::Run) {
            actions.retain(|action| {
                !matches!(
                    action.kind,
                    ActionKind::Unknown {
                        reason: UnanalyzableReason::Syntax,
                        ..
                    }
                )
            });
        }
        actions
    }

    fn file_actions(&self) -> Vec<Action> {
        let paths = self.paths(PATH_KEYS);
        let mut kinds = Vec::new();
        match self.verb {
            Some(McpVerb::List) => {}
            None | Some(McpVerb::Read | McpVerb::Run) => {
                kinds.extend(paths.into_iter().map(ActionKind::Read));
            }
            Some(McpVerb::Write | McpVerb::Edit) => {
                for effect in self.effects() {
                    kinds.extend(paths.iter().map(|path| write(path, effect.clone())));
                }
            }
            Some(McpVerb::Remove) => {
                kinds.extend(paths.iter().map(|path| write(path, FileEffect::Remove)));
            }
            Some(McpVerb::Move | McpVerb::Copy) => {
                for source in paths.into_iter().chain(self.paths(SOURCE_KEYS)) {
                    if self.verb == Some(McpVerb::Move) {
                        kinds.push(write(&source, FileEffect::Remove));
                    }
                    kinds.push(ActionKind::Read(source));
                }
                for destination in self.paths(DESTINATION_KEYS) {
                    kinds.push(write(&destination, FileEffect::Touch));
                }
            }
        }
        kinds
            .into_iter()
            .map(|kind| Action::new(kind, &self.cwd))
            .collect()
    }

    /// What a tool that writes or edits does to each of its files.
    fn effects(&self) -> Vec<FileEffect> {
        if self.verb == Some(McpVerb::Write)
            && let Some(content) = text(self.arguments, CONTENT_KEYS)
        {
            return vec![FileEffect::Overwrite(content.into())];
        }
        let edits = self.arguments["edits"].as_array().into_iter().flatten();
        let mut effects = Vec::new();
        for edit in edits.chain([self.arguments]) {
            if let Some(old) = text(edit, OLD_TEXT_KEYS)
                && let Some(new) = text(edit, NEW_TEXT_KEYS)
            {
                effects.push(FileEffect::Replace {
                    old: old.into(),
                    new: new.into(),
                });
            }
        }
        if effects.is_empty() {
            effects.push(FileEffect::Touch);
        }
        effects
    }

    fn paths(&self, keys: &[&str]) -> Vec<PathBuf> {
        texts(self.arguments, keys)
            .into_iter()
            .map(|path| absolute(path, &self.cwd, self.context))
            .collect()
    }
}

fn write(path: &Path, effect: FileEffect) -> ActionKind {
    ActionKind::Write(FileChange {
        path: path.to_owned(),
        effect,
    })
}

fn absolute(path: &str, cwd: &Path, context: EvalContext) -> PathBuf {
    let path = cwd.join(context.env.expand(Path::new(path)));
    path.components().collect()
}

/// The first of these keys that holds text.
fn text<'a>(arguments: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|&key| arguments[key].as_str())
}

/// Every text under these keys, alone or in a list.
fn texts<'a>(arguments: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for &key in keys {
        match &arguments[key] {
            Value::Array(items) => texts.extend(items.iter().filter_map(Value::as_str)),
            value => texts.extend(value.as_str()),
        }
    }
    texts
}

fn quoted(words: &[&str]) -> String {
    let words: Vec<_> = words.iter().map(|word| shell_quote(word)).collect();
    words.join(" ")
}
