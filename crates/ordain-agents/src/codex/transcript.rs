//! What a hook must take from the session's log, because the event lacks it: Codex's version, and in older
//! releases the folder that a command runs in.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use ordain_rules::ToolCall;
use ordain_system::fs::{Disk, FileSystem};
use serde_json::Value;

use super::log::calls_in_script;
use crate::Version;
use crate::hook::ToolKind;

/// The first record names the version after a few ids and paths, and before some 20 KB of prompt.
const HEAD_BYTES: usize = 4 << 10;
/// How far back a call is looked for. After it come only the records of the calls that run beside it.
const TAIL_BYTES: u64 = 1 << 20;

/// The version of Codex that started the session.
pub(super) fn version(transcript: &Path) -> Option<Version> {
    let head = Disk.read(transcript, HEAD_BYTES).ok()?;
    let head = String::from_utf8_lossy(&head);
    let (_, rest) = head.lines().next()?.split_once(r#""cli_version":""#)?;
    let (version, _) = rest.split_once('"')?;
    Version::parse(version)
}

/// The folders in which the model's latest response runs `command`; none if the log does not show that.
///
/// There can be several, because an event does not say which call of a script it is for.
pub(super) fn workdirs(transcript: &Path, command: &str, cwd: &Path) -> Vec<PathBuf> {
    let Ok(tail) = read_tail(transcript) else {
        return Vec::new();
    };
    let mut folders = Vec::new();
    for call in latest_calls(&String::from_utf8_lossy(&tail), cwd) {
        // A newer release may have resumed the session. Its `cwd` already holds a relative `workdir`, and
        // joining the two gives a folder that does not exist.
        if let ToolCall::Shell {
            command: logged,
            cwd: folder,
            ..
        } = call
            && logged == command
            && folder.is_dir()
            && !folders.contains(&folder)
        {
            folders.push(folder);
        }
    }
    folders
}

pub(super) fn read_tail(transcript: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would block.
    if !Disk.is_file(transcript) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut file = File::open(transcript)?;
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}

/// The calls of the last response that made any. The outputs of the response before it mark where it starts.
fn latest_calls(log: &str, cwd: &Path) -> Vec<ToolCall> {
    let mut calls = Vec::new();
    let mut is_in_response = false;
    for line in log.lines().rev() {
        let Ok(record) = serde_json::from_str::<Value>(line) else {
            continue;
        };
        let item = &record["payload"];
        match item["type"].as_str() {
            Some("function_call" | "custom_tool_call") => {
                is_in_response = true;
                calls.extend(calls_in_item(item, cwd));
            }
            Some("function_call_output" | "custom_tool_call_output") if is_in_response => break,
            _ => {}
        }
    }
    calls
}

fn calls_in_item(item: &Value, cwd: &Path) -> Vec<ToolCall> {
    match item["name"].as_str() {
        Some("exec") => calls_in_script(item["input"].as_str().unwrap_or_default(), cwd),
        Some("exec_command" | "shell_command") => {
            let arguments = item["arguments"].as_str().unwrap_or_default();
            ToolKind::Shell.calls(arguments, cwd).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}
