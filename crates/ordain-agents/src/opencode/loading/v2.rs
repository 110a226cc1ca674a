//! OpenCode 2's loader, as recorded in `tests/cases/loading-opencode2.json`.

use std::path::{Path, PathBuf};

use ordain_system::paths;

use super::skill_switches::DISABLE_CLAUDE_SKILLS;
use super::{
    AGENTS_FILE, CLAUDE_SKILLS, DISABLE_CLAUDE, NAMES, SHARED_SKILLS, configured_files,
    folders_up_to, front_matter_error, path_setting,
};
use crate::Agent;
use crate::loading::{
    Access, FileKind, LoadTime, Loader, MissReason, SkillFile, SkillIdentity, SkillLister,
};
use crate::opencode::{OpenCode, config};

pub(super) fn load_instructions(loader: &mut Loader<'_>) {
    // OpenCode watches the start files, and tells the model of each change.
    loader.follows_edits = true;
    if let Some(own) = OpenCode.home(loader.env) {
        load_once(loader, &own.join(AGENTS_FILE), FileKind::Global);
    }
    let root = loader.git_root().unwrap_or(loader.start);
    // Inside the home folder, the search goes past the project's root.
    let top = match loader.env.home() {
        Some(home) if loader.start.starts_with(home) => home,
        _ => root,
    };
    for folder in folders_up_to(loader, top) {
        load_once(loader, &folder.join(AGENTS_FILE), FileKind::Instructions);
    }
    let settings_folders: Vec<_> = loader.start.ancestors().collect();
    let project_folders = folders_up_to(loader, root);
    for path in configured_files(loader, &settings_folders, &project_folders) {
        load_once(loader, &path, FileKind::Instructions);
    }
    for folder in project_folders {
        note_unread_names(loader, folder);
    }

    loader.arrival = LoadTime::Touch;
    loader.follows_edits = false;
    for touch in loader.touches(&[Access::Read]) {
        if touch.file.starts_with(root) {
            load_nested_files(loader, &touch.file);
        }
    }
}

/// Loads the files above the real place of `read_file`, in folders beside the start folder too.
fn load_nested_files(loader: &mut Loader<'_>, read_file: &Path) {
    let read_file = real_path(loader, read_file);
    for folder in read_file.ancestors().skip(1) {
        if loader.start.starts_with(folder) {
            break;
        }
        let file = folder.join(AGENTS_FILE);
        // OpenCode takes a link into the start folder, or above it, for a file that it loaded at the start.
        let target_folder = real_path(loader, &file).with_file_name("");
        if !loader.start.starts_with(target_folder) {
            load_once(loader, &file, FileKind::Instructions);
        }
        note_unread_names(loader, folder);
    }
}

fn real_path(loader: &Loader<'_>, path: &Path) -> PathBuf {
    loader.fs.resolve(path).unwrap_or_else(|_| path.to_owned())
}

/// Duplicates are found by real path.
fn load_once(loader: &mut Loader<'_>, path: &Path, kind: FileKind) {
    if let Some(file) = loader.open(path, kind)
        && !loader.has(&file.real)
    {
        loader.load(&file);
    }
}

/// Records why the names that only version 1 reads are missed.
fn note_unread_names(loader: &mut Loader<'_>, folder: &Path) {
    for file in loader.open_all(folder, &NAMES[1..], FileKind::Instructions) {
        if !loader.has(&file.real) {
            loader.miss(&file, MissReason::UnreadName(vec![AGENTS_FILE.to_owned()]));
        }
    }
}

pub(super) fn load_skills(loader: &mut Loader<'_>) {
    let mut lister = SkillLister::new(SkillIdentity::Folder, why_not_listed)
        .with_groups()
        .with_flat_files();
    for folder in skill_folders(loader) {
        lister.list(loader, &folder);
    }
}

/// Strongest first. The search for them does not stop at the project's root.
fn skill_folders(loader: &mut Loader<'_>) -> Vec<PathBuf> {
    let env = loader.env;
    let mut ancestors = Vec::new();
    if !env.is_on(config::DISABLE_PROJECT) {
        ancestors.extend(loader.start.ancestors());
    }

    let mut folders = Vec::new();
    for path in path_setting(loader, "skills", &ancestors) {
        folders.push(paths::absolute(loader.start, path));
    }
    let project_folders = ancestors
        .iter()
        .map(|folder| folder.join(config::PROJECT_FOLDER));
    for own in project_folders.chain(OpenCode.home(env)) {
        folders.extend([own.join("skills"), own.join("skill")]);
    }
    let mut other_tools = vec![SHARED_SKILLS];
    if !env.is_on(DISABLE_CLAUDE) && !env.is_on(DISABLE_CLAUDE_SKILLS) {
        other_tools.push(CLAUDE_SKILLS);
    }
    for skills in other_tools {
        for base in ancestors.iter().copied().chain(env.home()) {
            folders.push(base.join(skills));
        }
    }
    folders
}

fn why_not_listed(skill: &SkillFile<'_>) -> Option<MissReason> {
    front_matter_error(skill)
        .or(skill.lacking(&["description"]))
        .or(skill.user_only())
}
