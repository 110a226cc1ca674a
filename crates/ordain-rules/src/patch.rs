//! Reads which files a patch changes, and how.

use std::path::Path;

use crate::action::{FileChange, FileEffect};

/// The changes in a `*** Begin Patch` text. Agents apply sloppy ones too, so no framing is required.
pub(crate) fn parse_envelope(text: &str, cwd: &Path) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    for line in text.lines() {
        let header = line.trim().strip_prefix("*** ");
        let Some((verb, name)) = header.and_then(|header| header.split_once(':')) else {
            add_line_to_last(&mut changes, line);
            continue;
        };
        let path = cwd.join(name.trim());
        let effect = match verb {
            "Add File" => FileEffect::Overwrite(String::new()),
            "Update File" => empty_edit(),
            "Delete File" => FileEffect::Remove,
            "Move to" => {
                if let Some(source) = changes.last_mut() {
                    source.effect = FileEffect::Remove;
                }
                changes.push(FileChange {
                    path: path.clone(),
                    effect: FileEffect::Touch,
                });
                empty_edit()
            }
            _ => continue,
        };
        changes.push(FileChange { path, effect });
    }
    changes
}

/// The changes in a unified diff, with `strip` leading folders taken off each name.
pub(crate) fn parse_unified(text: &str, cwd: &Path, strip: usize) -> Vec<FileChange> {
    let mut changes = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let (name, effect) = if let Some(old) = line.strip_prefix("--- ")
            && let Some(next) = lines.next_if(|next| next.starts_with("+++ "))
        {
            match (
                file_name(old, strip),
                file_name(&next["+++ ".len()..], strip),
            ) {
                (old, None) => (old, FileEffect::Remove),
                (None, new) => (new, FileEffect::Create(String::new())),
                (Some(_), new) => (new, empty_edit()),
            }
        } else if let Some(name) = line.strip_prefix("rename from ") {
            (file_name(name, 0), FileEffect::Remove)
        } else if let Some(name) = line.strip_prefix("rename to ") {
            (file_name(name, 0), FileEffect::Touch)
        } else {
            add_line_to_last(&mut changes, line);
            continue;
        };
        if let Some(name) = name {
            changes.push(FileChange {
                path: cwd.join(name),
                effect,
            });
        }
    }
    changes
}

/// The name in a diff header, without its timestamp and `strip` leading folders. `None` for a missing file.
fn file_name(header: &str, strip: usize) -> Option<&str> {
    let name = header.split('\t').next()?.trim().trim_matches('"');
    if name == "/dev/null" {
        return None;
    }
    name.splitn(strip.saturating_add(1), '/').last()
}

fn empty_edit() -> FileEffect {
    FileEffect::Lines {
        removed: String::new(),
        added: String::new(),
    }
}

/// Adds a `+` or `-` line of a hunk to the change that is being read.
fn add_line_to_last(changes: &mut [FileChange], line: &str) {
    let Some(change) = changes.last_mut() else {
        return;
    };
    let Some((sign, text)) = line.split_at_checked(1) else {
        return;
    };
    let lines = match (sign, &mut change.effect) {
        (
            "+",
            FileEffect::Create(added)
            | FileEffect::Overwrite(added)
            | FileEffect::Lines { added, .. },
        ) => added,
        ("-", FileEffect::Lines { removed, .. }) => removed,
        _ => return,
    };
    lines.push_str(text);
    lines.push('\n');
}
