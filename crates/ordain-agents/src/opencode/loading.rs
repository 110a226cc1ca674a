//! What OpenCode loads.

use std::path::{Path, PathBuf};

use ordain_system::{fs, paths};

use super::OpenCode;
use crate::Agent;
use crate::loading::{
    Access, Arrival, Exclusion, FileKind, Loader, LoaderDefaults, Loading, MissReason, OpenedFile,
    SkillFile, SkillIdentity, SkillLister, strings,
};
use crate::settings::Syntax;

const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];
const SKILL_FOLDERS: [&str; 3] = [".agents/skills", ".claude/skills", ".opencode/skills"];
const CONFIG_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const NO_CLAUDE: &str = "OPENCODE_DISABLE_CLAUDE_CODE";
const NO_PROJECT: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

impl Loading for OpenCode {
    fn habits(&self) -> LoaderDefaults {
        LoaderDefaults {
            names: &NAMES,
            override_name: None,
            skill_folders: &SKILL_FOLDERS,
            nests: true,
            imports: false,
        }
    }

    fn load_instructions(&self, loader: &mut Loader<'_>) {
        let chain = chain(loader);
        if loader.env.is_on(NO_CLAUDE) {
            loader.bar(
                Exclusion::Glob("**/{CLAUDE.md,CLAUDE.local.md,.claude/**}".into()),
                MissReason::Excluded(NO_CLAUDE),
            );
        }
        if loader.env.is_on(NO_PROJECT) {
            loader.bar(
                Exclusion::Below(loader.git_root().unwrap_or(loader.start).into()),
                MissReason::Excluded(NO_PROJECT),
            );
        }
        // The start files are read again for every request.
        loader.follows_edits = true;
        let own = [
            self.home(loader.env).map(|home| home.join(NAMES[0])),
            loader.env.home().map(|h| h.join(".claude/CLAUDE.md")),
        ];
        let own: Vec<_> = own
            .iter()
            .flatten()
            .filter_map(|path| loader.open(path, FileKind::Global))
            .collect();
        first_name_wins(loader, &own);
        let mut shared = Vec::new();
        for name in NAMES {
            shared.extend(
                chain
                    .iter()
                    .filter_map(|folder| loader.open(&folder.join(name), FileKind::Instructions)),
            );
        }
        first_name_wins(loader, &shared);
        for path in configured(loader, &chain) {
            if let Some(file) = loader.open(&path, FileKind::Instructions) {
                give_once(loader, &file);
            }
        }

        (loader.arrival, loader.follows_edits) = (Arrival::Touch, false);
        let start = loader.start.as_os_str().as_encoded_bytes();
        for touch in loader.touches(&[Access::Read]) {
            // OpenCode compares paths as text, so `ab` counts as lying below `a`.
            let is_below = |folder: &&Path| {
                *folder != loader.start && folder.as_os_str().as_encoded_bytes().starts_with(start)
            };
            for folder in touch
                .file
                .ancestors()
                .skip(1)
                .take_while(is_below)
                .collect::<Vec<_>>()
            {
                let files = loader.open_all(folder, &NAMES, FileKind::Instructions);
                first_name_wins(loader, &files);
            }
        }
    }

    fn load_skills(&self, loader: &mut Loader<'_>) {
        let [agents, claude, own] = SKILL_FOLDERS;
        let (home, chain) = (loader.env.home(), chain(loader));
        let within = |names: &[&str], bases: &[&Path]| -> Vec<_> {
            bases
                .iter()
                .flat_map(|base| names.iter().map(|name| base.join(name)))
                .collect()
        };
        let others = if loader.env.is_on(NO_CLAUDE) {
            &[agents][..]
        } else {
            &[agents, claude]
        };
        let folders = [
            within(&[own], home.as_slice()),
            within(&[own], &chain),
            within(&["skills"], self.home(loader.env).as_deref().as_slice()),
            within(others, &chain),
            within(others, home.as_slice()),
        ];
        let mut lister = SkillLister::new(SkillIdentity::NameField, objection).with_groups();
        for folder in folders.concat() {
            lister.list(loader, &folder);
        }
    }
}

/// OpenCode forgives a colon in a value, and a tab.
fn objection(skill: &SkillFile<'_>) -> Option<MissReason> {
    let forgives = |line: &str| line.matches(':').count() > 1 || line.starts_with('\t');
    skill
        .not_yaml(forgives)
        .or(skill.lacking(&["name", "description"]))
}

/// From the start folder up to the git root, or all the way up without one.
fn chain<'a>(loader: &Loader<'a>) -> Vec<&'a Path> {
    let top = loader.git_root().unwrap_or(Path::new("/"));
    loader
        .start
        .ancestors()
        .take_while(|folder| folder.starts_with(top))
        .collect()
}

fn first_name_wins(loader: &mut Loader<'_>, files: &[OpenedFile]) {
    for file in files {
        if file.path.file_name() == files[0].path.file_name() {
            give_once(loader, file);
        } else {
            loader.miss(file, MissReason::HiddenBy(files[0].path.clone()));
        }
    }
}

/// Repeats are judged by path, so a link to a loaded file loads again.
fn give_once(loader: &mut Loader<'_>, file: &OpenedFile) {
    if !loader
        .prediction
        .files
        .iter()
        .any(|seen| seen.file == file.path && seen.status.arrived())
    {
        loader.give(file);
    }
}

/// The files that the `instructions` setting adds.
fn configured(loader: &mut Loader<'_>, chain: &[&Path]) -> Vec<PathBuf> {
    let projects = if loader.env.is_on(NO_PROJECT) {
        &[]
    } else {
        chain
    };
    let folders = projects
        .iter()
        .flat_map(|folder| [folder.to_path_buf(), folder.join(".opencode")]);
    let folders = OpenCode.home(loader.env).into_iter().chain(folders);
    let files = folders
        .flat_map(|folder| CONFIG_NAMES.map(|name| folder.join(name)))
        .chain(loader.env.path("OPENCODE_CONFIG"));
    let mut patterns = Vec::new();
    for file in files.collect::<Vec<_>>() {
        patterns.extend(
            strings(&loader.settings(&file, Syntax::Jsonc)["instructions"]).unwrap_or_default(),
        );
    }
    let patterns = patterns
        .iter()
        .map(|pattern| loader.env.expand(pattern.as_ref()));
    patterns
        .flat_map(|pattern| {
            chain
                .iter()
                .flat_map(|folder| expand(loader, folder, &pattern))
                .collect::<Vec<_>>()
        })
        .collect()
}

fn expand(loader: &Loader<'_>, folder: &Path, pattern: &Path) -> Vec<PathBuf> {
    let is_plain = |name: &&std::ffi::OsStr| !name.to_string_lossy().contains(['*', '?', '[', '{']);
    let base = paths::absolute(
        folder,
        pattern.iter().take_while(is_plain).collect::<PathBuf>(),
    );
    let rest: PathBuf = pattern.iter().skip_while(is_plain).collect();
    let glob = rest.to_string_lossy();
    if glob.is_empty() || ordain_system::glob::validate(&glob).is_err() {
        return vec![base];
    }
    let depth = if glob.contains("**") {
        usize::MAX
    } else {
        rest.iter().count() - 1
    };
    let mut files = fs::walk(loader.fs, &base, depth, |inner| !inner.ends_with(".git")).0;
    files.retain(|file| {
        file.strip_prefix(&base).is_ok_and(|inside| {
            fast_glob::glob_match(&*glob, inside.as_os_str().as_encoded_bytes())
        })
    });
    files
}
