//! Chooses the files that the scripted model reads, so that nested instructions are loaded.

use std::path::{Path, PathBuf};

use ordain_agents::loading::find_nested_files;
use ordain_instructions::{Project, locations};
use ordain_system::fs::{Disk, read_whole};
use ordain_system::gitignore::SearchFilter;
use ordain_system::paths;
use ordain_system::walk::Walk;

/// How many folders with instructions of their own are visited.
const MAX_FOLDERS: usize = 3;
/// How many names are looked at in the search for them, and for a file to read in each.
const MAX_ENTRIES: usize = 6000;
const MAX_DEPTH: usize = 4;
/// A larger file would push the instructions out of a tool's result.
const MAX_BYTES: usize = 16 << 10;
/// Agents go by these extensions, whatever the content.
const MEDIA: [&str; 9] = [
    "gif", "ico", "ipynb", "jpeg", "jpg", "pdf", "png", "svg", "webp",
];

/// One file in each of the nearest folders that have instructions.
pub fn sample_files(project: &Project) -> Vec<PathBuf> {
    let nested = find_nested_files(project, project.start(), MAX_ENTRIES).files;
    let mut folders: Vec<_> = nested
        .iter()
        .map(|file| locations::folder_of_rule(file))
        .collect();
    // Some agents refuse to read outside the folder that they start in.
    folders.retain(|folder| folder.starts_with(project.start()));
    folders.dedup();
    let mut files: Vec<_> = folders
        .into_iter()
        .filter_map(sample_file_below)
        .take(MAX_FOLDERS)
        .collect();
    files.sort_unstable();
    files.dedup();
    files
}

/// A small text file that git does not ignore, as near the top of `folder` as there is one.
pub fn sample_file_below(folder: &Path) -> Option<PathBuf> {
    let mut filter = SearchFilter::new(folder);
    let walk = Walk::new(&Disk, folder)
        .shallowest_first()
        .max_depth(MAX_DEPTH)
        .max_entries(MAX_ENTRIES)
        .enter_if(|inner| {
            inner == folder || !paths::is_hidden(inner) && !filter.is_ignored(inner, true)
        });
    let files: Vec<_> = walk
        .filter(|entry| !entry.is_folder && !entry.is_link)
        .map(|entry| entry.path)
        .collect();
    files
        .into_iter()
        .find(|file| !filter.is_ignored(file, false) && is_ordinary_text(file))
}

fn is_ordinary_text(file: &Path) -> bool {
    let is_readme = file
        .file_prefix()
        .unwrap_or_default()
        .eq_ignore_ascii_case("readme");
    let may_be_instructions = paths::is_markdown(file) && !is_readme;
    if may_be_instructions || paths::has_extension(file, &MEDIA) || paths::is_hidden(file) {
        return false;
    }
    match read_whole(&Disk, file, MAX_BYTES) {
        Ok(Some(bytes)) => !bytes.contains(&0) && str::from_utf8(&bytes).is_ok(),
        _ => false,
    }
}
