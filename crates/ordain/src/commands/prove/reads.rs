//! Chooses the files that the stand-in model reads, so that nested instructions come into play.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use ordain_instructions::Project;
use ordain_system::fs::{Disk, read_whole};
use ordain_system::paths;

/// How many folders with instructions of their own are visited.
const FOLDERS: usize = 3;
/// How many names are looked at in the search for them, and for a file to read in each.
const SEARCH: usize = 6000;
/// A larger file would crowd the instructions out of a tool's result.
const MAX_BYTES: usize = 16 << 10;

/// A file for each of `asked`; if there are none, one in each of the nearest folders that have instructions.
pub fn choose(project: &Project, asked: Vec<PathBuf>) -> anyhow::Result<Vec<PathBuf>> {
    if !asked.is_empty() {
        let real = |path: PathBuf| {
            // A folder is given as a name inside it that does not exist.
            let folder = path
                .parent()
                .filter(|_| path.ends_with(crate::commands::ANY_FILE));
            let file =
                folder.map_or_else(|| path.is_file().then(|| path.clone()), plain_file_below);
            file.with_context(|| {
                format!(
                    "--touch needs a file that can be read: {}",
                    folder.unwrap_or(&path).display()
                )
            })
        };
        return asked.into_iter().map(real).collect();
    }
    // Some agents refuse to read outside the folder that they start in.
    let nested = ordain_agents::loading::nearby(project, project.start(), SEARCH).files;
    let mut folders: Vec<_> = nested.iter().filter_map(|file| file.parent()).collect();
    folders.retain(|folder| folder.starts_with(project.start()));
    folders.dedup();
    let mut files: Vec<_> = folders
        .into_iter()
        .filter_map(plain_file_below)
        .take(FOLDERS)
        .collect();
    files.sort_unstable();
    files.dedup();
    Ok(files)
}

/// A small text file that git does not ignore, as near the top of `folder` as there is one.
fn plain_file_below(folder: &Path) -> Option<PathBuf> {
    let is_plain = |file: &PathBuf| {
        let is_regular = fs::symlink_metadata(file).is_ok_and(|found| found.is_file());
        let is_text = |bytes: Vec<u8>| !bytes.contains(&0) && str::from_utf8(&bytes).is_ok();
        is_regular
            && read_whole(&Disk, file, MAX_BYTES)
                .ok()
                .flatten()
                .is_some_and(is_text)
    };
    let is_instructions = |file: &Path| {
        let stem = file.file_prefix().unwrap_or_default();
        paths::is_markdown(file) && !stem.eq_ignore_ascii_case("readme")
    };
    // Agents go by these endings, whatever the content.
    let is_media = |file: &Path| {
        let endings = [
            "gif", "ico", "ipynb", "jpeg", "jpg", "pdf", "png", "svg", "webp",
        ];
        file.extension().is_some_and(|found| {
            endings
                .iter()
                .any(|ending| found.eq_ignore_ascii_case(ending))
        })
    };
    let entries = ignore::WalkBuilder::new(folder)
        .max_depth(Some(4))
        .build()
        .flatten()
        .take(SEARCH);
    let mut files: Vec<_> = entries
        .map(|entry| (entry.depth(), entry.into_path()))
        .collect();
    files.retain(|(_, file)| !is_instructions(file) && !is_media(file));
    files.sort_unstable();
    files.into_iter().map(|(_, file)| file).find(is_plain)
}
