//! Reads which files a patch changes, and how.

use std::path::Path;

use crate::action::{Change, Effect};

/// The changes in a `*** Begin Patch` text. Agents apply sloppy ones too, so no framing is required.
pub(crate) fn envelope(text: &str, cwd: &Path) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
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
            "Add File" => Effect::Overwrite(String::new()),
            "Update File" => no_lines(),
            "Delete File" => Effect::Remove,
            "Move to" => {
                if let Some(source) = changes.last_mut() {
                    source.effect = Effect::Remove;
                }
                changes.push(Change {
                    path: path.clone(),
                    effect: Effect::Touch,
                });
                no_lines()
            }
            _ => continue,
        };
        changes.push(Change { path, effect });
    }
    changes
}

/// The changes in a unified diff, with `strip` leading folders taken off each name.
pub(crate) fn unified(text: &str, cwd: &Path, strip: usize) -> Vec<Change> {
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
                (Some(_), Some(path)) => Some(Change {
                    path,
                    effect: no_lines(),
                }),
                (None, Some(path)) => Some(Change {
                    path,
                    effect: Effect::Create(String::new()),
                }),
                (old, None) => old.map(|path| Change {
                    path,
                    effect: Effect::Remove,
                }),
            });
        } else if let Some(name) = line.strip_prefix("rename from ") {
            changes.extend(path(name, 0).map(|path| Change {
                path,
                effect: Effect::Remove,
            }));
        } else if let Some(name) = line.strip_prefix("rename to ") {
            changes.extend(path(name, 0).map(|path| Change {
                path,
                effect: Effect::Touch,
            }));
        } else {
            record(changes.last_mut(), line);
        }
    }
    changes
}

fn no_lines() -> Effect {
    Effect::Lines {
        removed: String::new(),
        added: String::new(),
    }
}

fn record(change: Option<&mut Change>, line: &str) {
    let (removed, added) = match change.map(|change| &mut change.effect) {
        Some(Effect::Create(added) | Effect::Overwrite(added)) => (None, added),
        Some(Effect::Lines { removed, added }) => (Some(removed), added),
        _ => return,
    };
    match (line.split_at_checked(1), removed) {
        (Some(("+", text)), _) => added.extend([text, "\n"]),
        (Some(("-", text)), Some(removed)) => removed.extend([text, "\n"]),
        _ => {}
    }
}
