//! The two ways to keep a skill from Codex's model.

use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::locations::{SKILL_FILE, SKILL_FOLDERS};
use ordain_instructions::skills;
use ordain_system::fs::FileSystem;
use ordain_system::text;
use serde_json::Value;

use super::config::Config;
use crate::loading::{Loader, SkillSelector, SkillSwitch};

const CONFIG_SETTING: &str = "[[skills.config]] enabled = false";
const POLICY_SETTING: &str = "allow_implicit_invocation: false";
/// A skill's settings for Codex, in its folder.
const POLICY_FILE: &str = "agents/openai.yaml";
const MAX_BYTES: usize = 64 << 10;

/// Records the switches, also for skills in folders that only ordain reads.
pub(super) fn read(loader: &mut Loader<'_>, config: &Config<'_>, own_folders: &[PathBuf]) {
    for entry in config
        .get("/skills/config")
        .as_array()
        .into_iter()
        .flatten()
    {
        let is_on = entry["enabled"] != false;
        if let Some(name) = entry["name"].as_str() {
            switch(loader, SkillSelector::Name(name.to_owned()), is_on);
        }
        if let Some(path) = entry["path"].as_str() {
            let file = loader.env.expand(path.as_ref());
            switch_file(loader, &file, is_on, own_folders);
        }
    }

    let mut folders = own_folders.to_vec();
    for base in config.chain.iter().copied().chain(loader.env.home()) {
        folders.extend(SKILL_FOLDERS.map(|name| base.join(name)));
    }
    folders.sort_unstable();
    folders.dedup();
    for folder in folders {
        for file in skills::find(loader.fs, &folder, skills::MAX_DEPTH).0 {
            if file.ends_with(SKILL_FILE)
                && forbids_implicit_use(loader.fs, &file)
                && let Ok(real) = loader.fs.resolve(&file)
            {
                loader.switch_skills(SkillSwitch::off(SkillSelector::File(real), POLICY_SETTING));
            }
        }
    }
}

fn switch(loader: &mut Loader<'_>, skills: SkillSelector, is_on: bool) {
    loader.switch_skills(SkillSwitch {
        skills,
        is_on,
        setting: CONFIG_SETTING,
    });
}

fn switch_file(loader: &mut Loader<'_>, file: &Path, is_on: bool, own_folders: &[PathBuf]) {
    let Ok(real) = loader.fs.resolve(file) else {
        return;
    };
    // Codex goes by the path alone, but ordain must not hand out another agent's copy of the skill in its place.
    if !is_on
        && own_folders.iter().any(|folder| file.starts_with(folder))
        && let Some(name) = name_of(loader.fs, &real)
    {
        loader.prediction.withheld_skill_names.push(name);
    }
    switch(loader, SkillSelector::File(real), is_on);
}

fn name_of(fs: &dyn FileSystem, file: &Path) -> Option<String> {
    let bytes = fs.read(file, MAX_BYTES).ok()?;
    FrontMatter::parse(&text::decode(&bytes).text)?.text("name")
}

fn forbids_implicit_use(fs: &dyn FileSystem, skill: &Path) -> bool {
    let Ok(bytes) = fs.read(&skill.with_file_name(POLICY_FILE), MAX_BYTES) else {
        return false;
    };
    let settings: Value = serde_saphyr::from_str(&text::decode(&bytes).text).unwrap_or_default();
    settings["policy"]["allow_implicit_invocation"] == false
}
