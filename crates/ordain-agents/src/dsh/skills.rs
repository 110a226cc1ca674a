//! The skills that dsh lists by itself.

use ordain_instructions::locations::dsh_home;

use super::config::agents_home;
use crate::loading::{Loader, MissReason, SkillFile, SkillIdentity, SkillLister};

/// A project's skill folders. Of two skills with one name, dsh takes the one in the later folder.
pub(super) const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".dsh/skills"];

/// Settings that must be booleans.
const INVOCATION_FLAGS: [&str; 2] = ["disable-model-invocation", "user-invocable"];
/// Spellings of those settings for which dsh drops a skill.
const REJECTED_KEYS: [&str; 3] = ["disableModelInvocation", "modelInvocable", "userInvocable"];

pub(super) fn load(loader: &mut Loader<'_>) {
    let root = loader.git_root().unwrap_or(loader.start);
    let mut lister = SkillLister::new(SkillIdentity::NameField, reason_not_listed)
        .with_hidden_folders()
        .with_flat_files();
    for folder in SKILL_FOLDERS.iter().rev() {
        lister.list(loader, &root.join(folder));
    }
    for home in [dsh_home(loader.env), agents_home(loader.env)]
        .into_iter()
        .flatten()
    {
        lister.list(loader, &home.join("skills"));
    }
}

fn reason_not_listed(skill: &SkillFile<'_>) -> Option<MissReason> {
    if let Some(reason) = skill.not_yaml(|_| false) {
        return Some(reason);
    }
    let fields = &skill.fields;
    if fields
        .text("name")
        .is_some_and(|name| !name.split('-').all(is_lower_case_word))
    {
        return Some(MissReason::InvalidSkill(
            "whose name is not lower-case words joined by hyphens",
        ));
    }
    let has_bad_flag = INVOCATION_FLAGS
        .iter()
        .any(|key| fields.has(key) && fields.flag(key).is_none());
    if has_bad_flag || REJECTED_KEYS.iter().any(|key| fields.has(key)) {
        return Some(MissReason::InvalidSkill(
            "with a misspelled invocation setting",
        ));
    }
    skill
        .lacking(&["name", "description"])
        .or(skill.user_only())
}

fn is_lower_case_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}
