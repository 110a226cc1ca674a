//! What Codex loads.

use std::path::Path;

use ordain_system::{git, paths};
use serde_json::Value;

use super::Codex;
use crate::Agent;
use crate::loading::{
    Access, Exclusion, FileKind, Loader, LoaderDefaults, Loading, MissReason, SkillFile,
    SkillIdentity, SkillLister, strings,
};
use crate::settings::Syntax;

const OVERRIDE: &str = "AGENTS.override.md";
const NAMES: [&str; 2] = [OVERRIDE, "AGENTS.md"];
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".codex/skills"];
const MAX_BYTES: usize = 32_768;

impl Loading for Codex {
    fn habits(&self) -> LoaderDefaults {
        LoaderDefaults {
            names: &["AGENTS.md", OVERRIDE],
            override_name: Some(OVERRIDE),
            skill_folders: &SKILL_FOLDERS,
            nests: false,
            imports: false,
        }
    }

    fn load_instructions(&self, loader: &mut Loader<'_>) {
        let config = Config::read(loader);
        if let Some(home) = self.home(loader.env) {
            loader.follows_edits = true;
            let mut files = loader.open_all(&home, &NAMES, FileKind::Global);
            files.retain(|file| !file.text.trim().is_empty());
            if let Some((first, rest)) = files.split_first() {
                loader.give(first);
                for file in rest {
                    loader.miss(file, MissReason::Overridden(first.path.clone()));
                }
            }
            loader.follows_edits = false;
        }

        let mut room = config.max_bytes;
        let names: Vec<_> = NAMES
            .into_iter()
            .chain(config.fallbacks.iter().map(String::as_str))
            .collect();
        if let Some(setting) = config.switched_off {
            loader.bar(
                Exclusion::Below(config.chain[0].to_owned()),
                MissReason::Excluded(setting),
            );
        }
        for folder in &config.chain {
            bar_overridden(loader, folder);
            let files = loader.open_all(folder, &names, FileKind::Instructions);
            let Some((first, rest)) = files.split_first() else {
                continue;
            };
            if first.text.trim().is_empty() {
                loader.miss(first, MissReason::Empty);
            } else {
                loader.give_within(
                    first,
                    room,
                    MissReason::Budget(config.max_bytes, Some("project_doc_max_bytes")),
                );
                room = room.saturating_sub(first.len);
            }
            for file in rest {
                loader.miss(file, MissReason::HiddenBy(first.path.clone()));
            }
        }
        // Codex loads nothing on a touch, but an override there still says what it is not to be given.
        for touch in loader.touches(&[
            Access::Read,
            Access::Write,
            Access::Print,
            Access::Unnoticed,
        ]) {
            for folder in paths::descent(config.chain[0], &touch.file.with_file_name("")) {
                bar_overridden(loader, folder);
            }
        }
        loader.prediction.extra_names = config.fallbacks;
    }

    fn load_skills(&self, loader: &mut Loader<'_>) {
        let config = Config::read(loader);
        let objection = if config.describes_skills {
            objection
        } else {
            |skill: &SkillFile<'_>| objection(skill).or(Some(MissReason::NameOnly))
        };
        let mut lister = SkillLister::new(SkillIdentity::Path, objection).with_groups();
        let shared = config
            .chain
            .iter()
            .flat_map(|folder| SKILL_FOLDERS.map(|name| folder.join(name)));
        let own = [
            loader.env.home().map(|home| home.join(SKILL_FOLDERS[0])),
            self.home(loader.env).map(|h| h.join("skills")),
        ];
        for folder in shared.chain(own.into_iter().flatten()) {
            lister.list(loader, &folder);
        }
    }
}

/// Codex quotes a field's value for it where YAML would fail.
fn objection(skill: &SkillFile<'_>) -> Option<MissReason> {
    if skill.file.raw.starts_with("\u{feff}".as_bytes()) {
        return Some(MissReason::InvalidSkill(
            "that starts with a byte-order mark",
        ));
    }
    skill
        .not_yaml(|line| line.contains(": ") && !line.starts_with('\t'))
        .or(skill.lacking(&["description"]))
}

fn bar_overridden(loader: &mut Loader<'_>, folder: &Path) {
    if loader.fs.is_file(&folder.join(OVERRIDE)) {
        loader.bar(
            Exclusion::Below(folder.join("AGENTS.md")),
            MissReason::Overridden(folder.join(OVERRIDE)),
        );
    }
}

struct Config<'a> {
    chain: Vec<&'a Path>,
    fallbacks: Vec<String>,
    max_bytes: usize,
    /// The setting that keeps every project file out.
    switched_off: Option<&'static str>,
    describes_skills: bool,
}

impl<'a> Config<'a> {
    fn read(loader: &mut Loader<'a>) -> Self {
        let user = Codex
            .home(loader.env)
            .map(|home| loader.settings(&home.join("config.toml"), Syntax::Toml));
        let user = user.unwrap_or_default();
        let chain = loader
            .chain(&strings(&user["project_root_markers"]).unwrap_or_else(|| vec![".git".into()]));

        let main = git::main_checkout(loader.fs, chain[0]);
        let mut keys = [loader.start, chain[0]].into_iter().chain(main.as_deref());
        let trust = keys.find_map(|folder| {
            user["projects"][&*folder.to_string_lossy()]["trust_level"].as_str()
        });
        let trusted = chain.iter().rev().filter(|_| trust == Some("trusted"));
        let own: Vec<_> = trusted
            .map(|folder| loader.settings(&folder.join(".codex/config.toml"), Syntax::Toml))
            .collect();
        let setting = |key: &str| {
            own.iter()
                .chain([&user])
                .find_map(|layer| layer.pointer(key))
                .unwrap_or(&Value::Null)
        };

        let mut fallbacks = strings(setting("/project_doc_fallback_filenames")).unwrap_or_default();
        fallbacks.retain(|name| {
            !name.is_empty() && !name.contains('/') && !NAMES.contains(&name.as_str())
        });
        let max_bytes = setting("/project_doc_max_bytes")
            .as_u64()
            .and_then(|n| n.try_into().ok())
            .unwrap_or(MAX_BYTES);
        let switched_off = match (trust, max_bytes) {
            (Some("untrusted"), _) => Some("trust_level = \"untrusted\""),
            (_, 0) => Some("project_doc_max_bytes = 0"),
            _ => None,
        };
        let describes_skills = *setting("/features/omit_skill_descriptions") == false;
        Self {
            chain,
            fallbacks,
            max_bytes,
            switched_off,
            describes_skills,
        }
    }
}
