//! What the built-in loader of DeepSeek Harness loads.

use std::path::Path;

use ordain_instructions::Settings;
use ordain_system::text;

use super::Dsh;
use super::config::Patches;
use crate::Agent;
use crate::loading::{
    Access, Arrival, FileKind, Loader, LoaderDefaults, Loading, MissReason, OpenedFile, SkillFile,
    SkillIdentity, SkillLister,
};

const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".dsh/skills"];

/// The bytes that dsh puts around files: its frame and introduction, each file's heading, and the notice of a loss.
const BASELINE_FRAME: usize = 37 + 235;
const BASELINE_HEADING: usize = 2 + 21;
const UPDATE_FRAME: usize = 37 - 2;
const UPDATE_HEADING: usize = 2 + 225;
const NOTICE: usize = 2 + 37;

impl Loading for Dsh {
    fn habits(&self) -> LoaderDefaults {
        let names = &[
            "AGENTS.md",
            "CLAUDE.md",
            "AGENTS.local.md",
            "CLAUDE.local.md",
        ];
        LoaderDefaults {
            names,
            override_name: None,
            skill_folders: &SKILL_FOLDERS,
            nests: true,
            imports: false,
        }
    }

    fn load_instructions(&self, loader: &mut Loader<'_>) {
        let patches = Patches::read(loader.fs, loader.env)
            .map_err(|fault| loader.prediction.faults.push(fault));
        let config = patches.unwrap_or_default().built_in();
        let is_enabled = config.is_some();
        let config = config.unwrap_or_default();
        let (settings, home) = (config.settings(), config.home(loader.env));
        let is_on = is_enabled && settings.max_bytes > 0;
        let chain = loader.chain(&settings.root_markers);
        let names: Vec<_> = settings
            .candidates
            .iter()
            .chain(&settings.local_candidates)
            .cloned()
            .collect();
        loader.follows_edits = true;
        let mut run = Run {
            loader,
            settings: &settings,
            root: chain[0],
            is_on,
        };

        let mut files = home
            .map(|home| run.folder(&home, &["AGENTS.md".into()], FileKind::Global))
            .unwrap_or_default();
        for folder in chain {
            let found = run.folder(folder, &names, FileKind::Instructions);
            files.extend(
                found
                    .into_iter()
                    .filter(|file| files.iter().all(|first| first.path != file.path))
                    .collect::<Vec<_>>(),
            );
        }
        run.budget(&files, BASELINE_FRAME, |path| BASELINE_HEADING + path.len());

        run.loader.arrival = Arrival::Touch;
        for touch in run.loader.touches(&[Access::Read, Access::Write]) {
            let is_skipped = touch
                .file
                .strip_prefix(run.loader.start)
                .is_ok_and(|p| p.to_string_lossy().starts_with(".."));
            let folders = run
                .loader
                .below_start(&touch.file)
                .into_iter()
                .filter(|_| !is_skipped);
            let mut files: Vec<_> = folders
                .flat_map(|folder| run.folder(folder, &names, FileKind::Instructions))
                .collect();
            files.retain(|file| {
                !run.loader
                    .prediction
                    .files
                    .iter()
                    .any(|s| s.file == file.path && s.status.arrived())
            });
            run.budget(&files, UPDATE_FRAME, |path| {
                UPDATE_HEADING + path.len() + path.rfind('/').unwrap_or(1)
            });
        }
        loader.prediction.extra_names = names
            .into_iter()
            .filter(|name| !self.habits().names.contains(&&**name))
            .collect();
    }

    fn load_skills(&self, loader: &mut Loader<'_>) {
        let root = loader.git_root().unwrap_or(loader.start);
        let own = [
            self.home(loader.env),
            loader.env.folder("DSH_AGENTS_HOME", ".agents"),
        ];
        let own = own.into_iter().flatten().map(|home| home.join("skills"));
        let mut lister = SkillLister::new(SkillIdentity::NameField, objection)
            .with_hidden_folders()
            .with_flat_files();
        for folder in SKILL_FOLDERS
            .iter()
            .rev()
            .map(|name| root.join(name))
            .chain(own)
        {
            lister.list(loader, &folder);
        }
    }
}

fn objection(skill: &SkillFile<'_>) -> Option<MissReason> {
    let fields = &skill.fields;
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    let is_bad_flag = |key: &str| fields.has(key) && fields.flag(key).is_none();
    let is_misspelled = ["disable-model-invocation", "user-invocable"]
        .into_iter()
        .any(is_bad_flag)
        || ["disableModelInvocation", "modelInvocable", "userInvocable"]
            .iter()
            .any(|key| fields.has(key));
    let is_misnamed = fields
        .text("name")
        .is_some_and(|name| !name.split('-').all(is_word));
    (skill.not_yaml(|_| false))
        .or(is_misnamed.then_some(MissReason::InvalidSkill(
            "whose name is not lower-case words joined by hyphens",
        )))
        .or(is_misspelled.then_some(MissReason::InvalidSkill(
            "with a misspelled invocation setting",
        )))
        .or(skill.lacking(&["name", "description"]))
        .or(skill.user_only())
}

struct Run<'l, 'a> {
    loader: &'l mut Loader<'a>,
    settings: &'l Settings,
    root: &'a Path,
    is_on: bool,
}

impl Run<'_, '_> {
    /// The readable, distinct files of a folder.
    fn folder(&mut self, folder: &Path, names: &[String], kind: FileKind) -> Vec<OpenedFile> {
        let mut distinct: Vec<OpenedFile> = Vec::new();
        for file in self.loader.open_all(folder, names, kind) {
            let twin = distinct
                .iter()
                .find(|first| first.text.trim() == file.text.trim());
            let cause = match twin {
                _ if !self.is_on => MissReason::LoaderOff,
                _ if file.len > self.settings.max_source_bytes => {
                    MissReason::TooLarge(self.settings.max_source_bytes)
                }
                _ if !file.is_clean || text::prefix(&file.text, 8192).contains('\0') => {
                    MissReason::Encoding
                }
                Some(twin) => MissReason::SameText(twin.path.clone()),
                None => {
                    distinct.push(file);
                    continue;
                }
            };
            self.loader.miss(&file, cause);
        }
        distinct
    }

    /// Keeps the longest tail of the files that fits whole, or else the start of the last one.
    fn budget(&mut self, files: &[OpenedFile], frame: usize, heading: impl Fn(&str) -> usize) {
        let Some(last) = files.last() else { return };
        let limit = self.settings.max_bytes;
        let name = |file: &OpenedFile| self.loader.env.abbreviate(&file.path, self.root);
        let digits = |number: usize| number.to_string().len();
        let naming = |omitted: &[OpenedFile]| {
            omitted
                .iter()
                .map(|file| name(file).len() + 2)
                .sum::<usize>()
                + 6
        };
        let size = |from: usize| {
            let notice = if from == 0 {
                0
            } else {
                NOTICE + digits(limit) + naming(&files[..from])
            };
            frame
                + notice
                + files[from..]
                    .iter()
                    .map(|file| heading(&name(file)) + file.len)
                    .sum::<usize>()
        };
        let whole_from = (0..files.len()).find(|&from| size(from) <= limit);
        let from = whole_from.unwrap_or(files.len() - 1);
        let room = whole_from.map_or_else(
            || {
                let notice = if from == 0 { NOTICE + digits(limit) } else { 2 };
                let cut_notice = notice + 26 + name(last).len() + digits(last.len) + digits(limit);
                limit.saturating_sub(size(from) - last.len + cut_notice)
            },
            |_| usize::MAX,
        );
        for (index, file) in files.iter().enumerate() {
            self.loader.give_within(
                file,
                if index < from { 0 } else { room },
                MissReason::Budget(limit, Some("maxBytes")),
            );
        }
    }
}
