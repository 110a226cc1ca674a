//! Finding the instruction files of a project that lie off the way to the start folder.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ordain_instructions::Project;
use ordain_system::tree::is_foreign;

/// The instruction files found by a search that may have been cut short.
pub struct Nearby {
    /// Nearest first.
    pub files: Vec<PathBuf>,
    /// Whether every folder was looked in.
    pub complete: bool,
}

/// Searches below `top`, shallowest first, through about `max_entries` names. Ignored and foreign folders,
/// and other repositories, are left out.
pub fn nearby(project: &Project, top: &Path, max_entries: usize) -> Nearby {
    // Opening a folder costs about as much as reading this many names in it.
    const OPENING: usize = 12;
    let mut ignored = WalkBuilder::new(top).hidden(false).build_matchers().pop();
    let mut queue = VecDeque::from([top.to_owned()]);
    let mut files = Vec::new();
    let mut spent = 0;
    while spent < max_entries
        && let Some(folder) = queue.pop_front()
    {
        let is_on_chain = project.start().starts_with(&folder);
        let inside = folder.strip_prefix(top).unwrap_or(&folder);
        if !is_on_chain
            && ignored
                .as_mut()
                .is_some_and(|rules| rules.matched(inside, true).is_ignore())
        {
            continue;
        }
        let entries = entries(&folder, max_entries);
        spent += OPENING + entries.len();
        if !is_on_chain && entries.iter().any(|(name, _)| name == ".git") {
            continue;
        }
        for (name, is_folder) in entries {
            if is_folder && !is_foreign(&name) && name != ".claude" {
                queue.push_back(folder.join(name));
            } else if !is_folder
                && !is_on_chain
                && crate::is_instruction_name(&name, project.settings())
            {
                files.push(folder.join(name));
            }
        }
    }
    Nearby {
        files,
        complete: spent < max_entries,
    }
}

/// The names in a folder, sorted, each with whether it is a folder and no link.
fn entries(folder: &Path, most: usize) -> Vec<(std::ffi::OsString, bool)> {
    let found = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .take(most);
    let mut entries: Vec<_> = found
        .map(|entry| {
            (
                entry.file_name(),
                entry.file_type().is_ok_and(|t| t.is_dir()),
            )
        })
        .collect();
    entries.sort_unstable();
    entries
}
