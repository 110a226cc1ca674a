//! The items in which Codex logs the commands and patches that it carried out.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use ordain_rules::ToolCall;
use ordain_system::{paths, text};
use serde::Deserialize;

use crate::log::{CallOutcome, Json, Name, Str, unescape};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Item<'a> {
    pub r#type: Name<'a>,
    pub id: Name<'a>,
    pub aggregated_output: Json<'a>,
    command: Json<'a>,
    cwd: Str<'a>,
    changes: Json<'a>,
    source: Name<'a>,
    status: Name<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Change<'a> {
    r#type: Name<'a>,
    content: Str<'a>,
    unified_diff: Str<'a>,
    move_path: Str<'a>,
}

impl Item<'_> {
    /// Whether it is a command or a patch that the model asked for. A user can run commands too.
    pub fn is_a_call(&self) -> bool {
        matches!(&*self.r#type, "CommandExecution" | "FileChange") && &*self.source != "user_shell"
    }

    pub fn call(&self, cwd: &Path) -> Option<ToolCall> {
        if &*self.r#type == "FileChange" {
            return Some(ToolCall::Patch {
                text: patch(&self.changes.parse()?),
                cwd: cwd.to_owned(),
            });
        }
        Some(ToolCall::Shell {
            command: command(self.command)?,
            cwd: paths::absolute(cwd, path(&self.cwd)),
        })
    }

    pub fn has_failed(&self) -> bool {
        &*self.status == "failed"
    }

    pub fn outcome(&self) -> CallOutcome {
        match (&*self.r#type, &*self.status) {
            (_, "declined") => CallOutcome::Blocked,
            ("FileChange", "failed") => CallOutcome::Failed,
            _ => CallOutcome::Ran,
        }
    }
}

/// The source text of a command, given as that or as a list of words.
pub(super) fn command(value: Json<'_>) -> Option<String> {
    if value.raw().starts_with('"') {
        return Some(value.text().into_owned());
    }
    Some(match &value.parse::<Vec<Str<'_>>>()?[..] {
        [shell, flag, script] if shell.ends_with("sh") && matches!(&**flag, "-c" | "-lc") => {
            script.to_string()
        }
        words => words
            .iter()
            .map(|word| text::shell_word(word))
            .collect::<Vec<_>>()
            .join(" "),
    })
}

/// The patch that makes these changes.
fn patch(changes: &BTreeMap<&str, Change<'_>>) -> String {
    let mut patch = "*** Begin Patch\n".to_owned();
    for (file, change) in changes {
        let (verb, lead, body) = match &*change.r#type {
            "add" => ("Add", "+", &*change.content),
            "delete" => ("Delete", "", ""),
            _ => ("Update", "", &*change.unified_diff),
        };
        let _ = writeln!(patch, "*** {verb} File: {}", unescape(file));
        if !change.move_path.is_empty() {
            let _ = writeln!(patch, "*** Move to: {}", &*change.move_path);
        }
        for line in body.lines() {
            match (lead, line.as_bytes()) {
                ("", [b'@', b'@', ..]) => patch.push_str("@@\n"),
                ("", [b'\\', ..]) => {}
                _ => patch.extend([lead, line, "\n"]),
            }
        }
    }
    patch + "*** End Patch\n"
}

/// The path in a `file://` URL, or a path as it is.
fn path(url: &str) -> PathBuf {
    match url.strip_prefix("file://") {
        Some(path) => (*percent_encoding::percent_decode_str(path).decode_utf8_lossy()).into(),
        None => url.into(),
    }
}
