//! Reads which files a patch changes, and how.

use std::path::Path;

use crate::action::{FileChange, FileEffect};

/// The changes in a `*** Begin Patch` text. Agents apply sloppy ones too, so no framing is required.
pub(crate) fn envelope(text: &str, cwd: &Path) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    for line in text.lines() {
        let header = line
            .trim()
            .strip_prefix("*** ")
            .and_then(|header| header.split_once(':'));
        let Some((verb, name)) = header else {
            record(changes.last_mut(), line);
            continue;
        };
        let path = cwd.join(name.trim());
        let effect = match verb {
            "Add File" => FileEffect::Overwrite(String::new()),
            "Update File" => no_lines(),
            "Delete File" => FileEffect::Remove,
            "Move to" => {
                if let Some(source) = changes.last_mut() {
                    source.effect = FileEffect::Remove;
                }
                changes.push(FileChange {
                    path: path.clone(),
                    effect: FileEffect::Touch,
                });
                no_lines()
            }
            _ => continue,
        };
        changes.push(FileChange { path, effect });
    }
    changes
}

/// The changes in a unified diff, with `strip` leading folders taken off each name.
pub(crate) fn unified(text: &str, cwd: &Path, strip: usize) -> Vec<FileChange> {
    let path = |name: &str, strip: usize| {
        let name = name.split('\t').next()?.trim().trim_matches('"');
        (name != "/dev/null").then(|| {
            cwd.join(
                name.splitn(strip.saturating_add(1), '/')
                    .last()
                    .unwrap_or(name),
            )
        })
    };
    let mut changes = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            changes.extend(match (path(old, strip), path(&new[4..], strip)) {
                (Some(_), Some(path)) => Some(FileChange {
                    path,
                    effect: no_lines(),
                }),
                (None, Some(path)) => Some(FileChange {
                    path,
                    effect: FileEffect::Create(String::new()),
                }),
                (old, None) => old.map(|path| FileChange {
                    path,
                    effect: FileEffect::Remove,
                }),
            });
        } else if let Some(name) = line.strip_prefix("rename from ") {
            changes.extend(path(name, 0).map(|path| FileChange {
                path,
                effect: FileEffect::Remove,
            }));
        } else if let Some(name) = line.strip_prefix("rename to ") {
            changes.extend(path(name, 0).map(|path| FileChange {
                path,
                effect: FileEffect::Touch,
            }));
        } else {
            record(changes.last_mut(), line);
        }
    }
    changes
}

fn no_lines() -> FileEffect {
    FileEffect::Lines {
        removed: String::new(),
        added: String::new(),
    }
}

fn record(change: Option<&mut FileChange>, line: &str) {
    let (removed, added) = match change.map(|change| &mut change.effect) {
        Some(FileEffect::Create(added) | FileEffect::Overwrite(added)) => (None, added),
        Some(FileEffect::Lines { removed, added }) => (Some(removed), added),
        _ => return,
    };
    match (line.split_at_checked(1), removed) {
        (Some(("+", text)), _) => added.extend([text, "\n"]),
        (Some(("-", text)), Some(removed)) => removed.extend([text, "\n"]),
        _ => {}
    }
}
