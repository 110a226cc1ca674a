//! How Claude Code treats a shell command that has run.

use std::path::Path;

use ordain_rules::{Dialect, ToolCall};

const SEPARATORS: [char; 3] = ['&', ';', '\n'];
const QUOTES: [char; 2] = ['"', '\''];
/// With a pipe, a redirection, a pattern or an expansion, a command no longer counts as a read.
const SPECIAL_CHARACTERS: [char; 11] = ['|', '<', '>', '*', '?', '$', '`', '(', '{', '[', '\n'];

/// The other ways to read a command that holds a `cd`.
///
/// The event names the folder where the command ended, not where it began. So what follows the last `cd` is read
/// from `cwd`, and the whole command from the session's `start`. A wrong guess names no file that exists.
pub(super) fn readings_after_cd(
    command: &str,
    dialect: Dialect,
    cwd: &Path,
    start: Option<&Path>,
) -> Vec<ToolCall> {
    let Some(after_cd) = after_last_cd(command) else {
        return Vec::new();
    };
    let (target, rest) = after_cd.split_once(SEPARATORS).unwrap_or_default();
    let target = Path::new(target.trim().trim_matches(QUOTES));
    let mut readings = Vec::new();
    if target.file_name().is_none_or(|name| cwd.ends_with(name)) {
        readings.push(ToolCall::Shell {
            command: rest.trim_start_matches('&').into(),
            dialect,
            cwd: cwd.into(),
        });
    }
    if let Some(start) = start {
        readings.push(ToolCall::Shell {
            command: command.into(),
            dialect,
            cwd: start.into(),
        });
    }
    readings
}

fn after_last_cd(command: &str) -> Option<&str> {
    for (offset, cd) in command.rmatch_indices("cd ") {
        let before = command[..offset].trim_end_matches(' ');
        if before.is_empty() || before.ends_with(SEPARATORS) {
            return Some(&command[offset + cd.len()..]);
        }
    }
    None
}

/// Whether Claude Code takes the command for reads of files: each of its parts prints one file.
pub(super) fn prints_files(command: &str) -> bool {
    if command.contains(SPECIAL_CHARACTERS) {
        return false;
    }
    let mut parts = command.split("&&").flat_map(|part| part.split(';'));
    parts.all(|part| prints_one_file(part, part == command))
}

/// A search counts only if it `is_alone` in the command.
fn prints_one_file(part: &str, is_alone: bool) -> bool {
    let words: Vec<_> = part.split_whitespace().collect();
    match words[..] {
        ["echo", ..] | ["cat" | "nl", _] | ["cat", "-n", _] => true,
        ["grep" | "rg", "-n", pattern, _] | ["grep" | "rg", pattern, _] => {
            is_alone && !pattern.starts_with('-')
        }
        ["head" | "tail", ref options @ .., _] => options.iter().all(|word| is_line_count(word)),
        ["sed", "-n", script, _] => prints_line_range(script),
        _ => false,
    }
}

/// Whether the word is like `20`, `-20`, `-n20` or `-n`.
fn is_line_count(word: &str) -> bool {
    let digits = word.trim_start_matches(['-', 'n']);
    digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a `sed` script is like `'1,20p'`.
fn prints_line_range(script: &str) -> bool {
    let range = script.trim_matches(QUOTES).strip_suffix('p');
    range.is_some_and(|range| range.split(',').all(is_line_count))
}
