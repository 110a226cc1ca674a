//! OpenCode 1's loader, as recorded in `tests/cases/loading-opencode.json`.

use std::path::Path;

use ordain_system::paths;

use super::{
    AGENTS_FILE, CLAUDE_GLOBAL_FILE, CLAUDE_SKILLS, DISABLE_CLAUDE, NAMES, OWN_SKILLS,
    SHARED_SKILLS, configured_files, folders_up_to, front_matter_error,
};
use crate::Agent;
use crate::loading::{
    Access, FileKind, LoadTime, Loader, MissReason, OpenedFile, SkillFile, SkillIdentity,
    SkillLister,
};
use crate::opencode::OpenCode;

pub(super) fn load_instructions(loader: &mut Loader<'_>) {
    // The start files are read again for every request.
    loader.follows_edits = true;
    load_global_file(loader);
    load_project_files(loader);

    loader.arrival = LoadTime::Touch;
    loader.follows_edits = false;
    for touch in loader.touches(&[Access::Read]) {
        load_nested_files(loader, &touch.file);
    }
}

fn load_global_file(loader: &mut Loader<'_>) {
    let candidates = [
        OpenCode.home(loader.env).map(|own| own.join(AGENTS_FILE)),
        loader.env.home().map(|home| home.join(CLAUDE_GLOBAL_FILE)),
    ];
    let mut files = Vec::new();
    for path in candidates.iter().flatten() {
        files.extend(loader.open(path, FileKind::Global));
    }
    load_first_name(loader, &files);
}

/// The strongest name that is anywhere on the way to the root wins for the whole way.
fn load_project_files(loader: &mut Loader<'_>) {
    let folders = project_folders(loader);
    let mut files = Vec::new();
    for name in NAMES {
        for folder in &folders {
            files.extend(loader.open(&folder.join(name), FileKind::Instructions));
        }
    }
    load_first_name(loader, &files);
    for path in configured_files(loader, &folders, &folders) {
        if let Some(file) = loader.open(&path, FileKind::Instructions) {
            load_once(loader, &file);
        }
    }
}

fn load_nested_files(loader: &mut Loader<'_>, read_file: &Path) {
    let start = loader.start.as_os_str().as_encoded_bytes();
    for folder in read_file.ancestors().skip(1) {
        // OpenCode compares paths as text, so `ab` counts as lying below `a`.
        if folder == loader.start || !folder.as_os_str().as_encoded_bytes().starts_with(start) {
            break;
        }
        let files = loader.open_all(folder, &NAMES, FileKind::Instructions);
        load_first_name(loader, &files);
    }
}

/// Loads the files that have the name of the first, which hides the others.
fn load_first_name(loader: &mut Loader<'_>, files: &[OpenedFile]) {
    let Some(first) = files.first() else { return };
    for file in files {
        if file.path.file_name() == first.path.file_name() {
            load_once(loader, file);
        } else {
            loader.miss(file, MissReason::HiddenBy(first.path.clone()));
        }
    }
}

/// Duplicates are found by path, so a link to a loaded file loads again.
fn load_once(loader: &mut Loader<'_>, file: &OpenedFile) {
    if !loader.has_path(&file.path) {
        loader.load(file);
    }
}

pub(super) fn load_skills(loader: &mut Loader<'_>) {
    let home = loader.env.home();
    let project = project_folders(loader);
    let mut other_tools = vec![SHARED_SKILLS];
    if !loader.env.is_on(DISABLE_CLAUDE) {
        other_tools.push(CLAUDE_SKILLS);
    }

    let mut strongest_first = Vec::new();
    for base in home.iter().chain(&project) {
        strongest_first.push(base.join(OWN_SKILLS));
    }
    strongest_first.extend(OpenCode.home(loader.env).map(|own| own.join("skills")));
    for base in project.iter().chain(&home) {
        strongest_first.extend(other_tools.iter().map(|folder| base.join(folder)));
    }
    let mut lister = SkillLister::new(SkillIdentity::NameField, why_not_listed).with_groups();
    for folder in strongest_first {
        lister.list(loader, &folder);
    }
}

fn why_not_listed(skill: &SkillFile<'_>) -> Option<MissReason> {
    front_matter_error(skill).or(skill.lacking(&["name", "description"]))
}

/// From the start folder up to the git root, or all the way up without one.
fn project_folders<'a>(loader: &Loader<'a>) -> Vec<&'a Path> {
    folders_up_to(
        loader,
        loader.git_root().unwrap_or(paths::top(loader.start)),
    )
}
