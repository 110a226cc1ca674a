//! Finding the instruction files of a project that lie off the way to the start folder.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ordain_instructions::Project;

use super::is_foreign;

/// The instruction files found by a search that may have been cut short.
pub struct Nearby {
    /// Nearest first.
    pub files: Vec<PathBuf>,
    /// Whether every folder was looked in.
    pub complete: bool,
}

/// Searches below the start folder and then the rest of the project, shallowest first, through about
/// `max_entries` names. Ignored and foreign folders, and other repositories, are left out.
pub fn nearby(project: &Project, max_entries: usize) -> Nearby {
    // Opening a folder costs about as much as reading this many names in it.
    const OPENING: usize = 12;
    let (root, start) = (project.root(), project.start());
    let mut ignored = WalkBuilder::new(root).hidden(false).build_matchers().pop();
    let mut files = Vec::new();
    let mut spent = 0;
    for top in [start].into_iter().chain((root != start).then_some(root)) {
        let mut queue = VecDeque::from([top.to_owned()]);
        while let Some(folder) = queue.pop_front() {
            if spent > max_entries {
                return Nearby { files, complete: false };
            }
            let is_on_chain = start.starts_with(&folder);
            let inside = folder.strip_prefix(root).unwrap_or(&folder);
            if !is_on_chain && ignored.as_mut().is_some_and(|rules| rules.matched(inside, true).is_ignore()) {
                continue;
            }
            let entries = entries(&folder, max_entries);
            spent += OPENING + entries.len();
            if !is_on_chain && entries.iter().any(|(name, _)| name == ".git") {
                continue;
            }
            for (name, is_folder) in entries {
                let path = folder.join(&name);
                if is_folder && !is_foreign(&name) && path != start && !path.ends_with(".claude") {
                    queue.push_back(path);
                } else if !is_folder
                    && !is_on_chain
                    && ordain_agents::is_instruction_name(&name, project.settings())
                {
                    files.push(path);
                }
            }
        }
    }
    Nearby { files, complete: true }
}

/// The names in a folder, sorted, each with whether it is a folder and no link.
fn entries(folder: &Path, most: usize) -> Vec<(std::ffi::OsString, bool)> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten().take(most);
    let mut entries: Vec<_> =
        found.map(|entry| (entry.file_name(), entry.file_type().is_ok_and(|t| t.is_dir()))).collect();
    entries.sort_unstable();
    entries
}
