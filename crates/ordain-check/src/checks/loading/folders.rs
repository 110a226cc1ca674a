//! The folders in which an agent loads something different from the folder above.

use std::collections::HashMap;
use std::path::Path;

use ordain_system::fs::FileSystem;

use crate::repo::{Item, ItemKind, Repo};

/// The root, or a folder with instruction files or path rules.
pub struct InstructionFolder<'a> {
    pub path: &'a Path,
    /// Its instruction files.
    pub files: Vec<&'a Item>,
    /// The size of its largest instruction file, plus the same for each folder above it.
    pub chain_bytes: u64,
}

impl<'a> InstructionFolder<'a> {
    fn new(path: &'a Path) -> Self {
        Self {
            path,
            files: Vec::new(),
            chain_bytes: 0,
        }
    }
}

/// Every such folder. The root is first, and each folder comes before those below it.
pub fn collect(repo: &Repo) -> Vec<InstructionFolder<'_>> {
    let mut folders = Vec::new();
    let mut current = InstructionFolder::new(repo.root());
    for item in &repo.items {
        if !matches!(
            item.kind,
            ItemKind::Instructions | ItemKind::PathRulesFolder
        ) {
            continue;
        }
        if item.folder != current.path {
            folders.push(current);
            current = InstructionFolder::new(&item.folder);
        }
        if item.kind == ItemKind::Instructions {
            current.files.push(item);
        }
    }
    folders.push(current);

    let mut totals: HashMap<&Path, u64> = HashMap::new();
    for folder in &mut folders {
        let entries = folder
            .files
            .iter()
            .filter_map(|item| repo.files.stat(&item.path).ok());
        let own = entries.map(|entry| entry.len).max();
        let above = folder
            .path
            .ancestors()
            .find_map(|path| totals.get(path).copied());
        folder.chain_bytes = own.unwrap_or(0) + above.unwrap_or(0);
        totals.insert(folder.path, folder.chain_bytes);
    }
    folders
}
