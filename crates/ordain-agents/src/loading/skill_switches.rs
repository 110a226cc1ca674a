//! The settings by which a user keeps skills from an agent's model.

use std::path::{Path, PathBuf};

use ordain_system::glob;

/// One setting that switches skills off, or on again.
#[derive(Clone, Debug)]
pub(crate) struct SkillSwitch {
    pub skills: SkillSelector,
    pub is_on: bool,
    /// The setting, as the user would look for it.
    pub setting: &'static str,
}

/// The skills that a [`SkillSwitch`] is about.
#[derive(Clone, Debug)]
pub(crate) enum SkillSelector {
    /// Those with this `name`, or in a folder of this name.
    Name(String),
    /// The same, with `*` and `?` as wildcards.
    Pattern(String),
    /// Those found below a folder whose path ends like this.
    Inside(&'static str),
    /// The one whose file really is here.
    File(PathBuf),
}

/// What a skill can be selected by.
#[derive(Clone, Copy)]
pub(crate) struct SkillNames<'a> {
    pub name: &'a str,
    pub file: &'a Path,
    pub real: &'a Path,
}

impl SkillSwitch {
    pub fn off(skills: SkillSelector, setting: &'static str) -> Self {
        Self {
            skills,
            is_on: false,
            setting,
        }
    }
}

impl SkillSelector {
    fn matches(&self, skill: SkillNames<'_>) -> bool {
        let folder = skill.file.parent().unwrap_or(skill.file);
        match self {
            Self::Name(name) => name == skill.name || folder.ends_with(name),
            Self::Pattern(pattern) => {
                glob::validate(pattern).is_ok() && fast_glob::glob_match(pattern, skill.name)
            }
            Self::Inside(outer) => folder.ancestors().any(|it| it.ends_with(outer)),
            Self::File(real) => real == skill.real,
        }
    }
}

/// The setting that switches the skill off. Of several that match, the last decides.
pub(super) fn switched_off_by(
    switches: &[SkillSwitch],
    skill: SkillNames<'_>,
) -> Option<&'static str> {
    let switch = switches.iter().rfind(|it| it.skills.matches(skill))?;
    (!switch.is_on).then_some(switch.setting)
}
