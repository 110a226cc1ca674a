//! Finds the skills of a repository.

use std::collections::HashSet;
use std::path::PathBuf;

use ordain_instructions::skills;

use super::{ItemKind, Repo};

/// A `SKILL.md` in a place where some agent looks.
pub struct SkillFile {
    /// Its path, with the links on the way to its folder resolved.
    pub file: PathBuf,
    /// Where it was found, such as `.claude/skills`.
    pub skills_folder: PathBuf,
    /// The folder of the project that it applies to.
    pub scope: PathBuf,
}

/// Every skill, once, however many links lead to it.
pub fn find(repo: &Repo) -> Vec<SkillFile> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for item in repo.items_of(ItemKind::SkillsFolder) {
        let (files, _) = skills::find(&repo.files, &item.path, skills::MAX_DEPTH);
        let skill_files = files.iter().filter(|file| file.ends_with(skills::FILE));
        for folder in skill_files.filter_map(|file| file.parent()) {
            let file = repo.real_path(folder).join(skills::FILE);
            if !repo.config.excludes(&file) && seen.insert(file.clone()) {
                found.push(SkillFile {
                    file,
                    skills_folder: item.path.clone(),
                    scope: item.folder.clone(),
                });
            }
        }
    }
    found
}
