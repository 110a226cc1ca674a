//! Predicts the skills that Claude Code lists.

use ordain_instructions::path_rules::PathPatterns;
use serde_json::Value;

use super::versions::{ONE_SKILL_PER_NAME, SKILLS_WITH_BYTE_ORDER_MARK};
use super::{Claude, loader_settings, skill_budget};
use crate::Agent;
use crate::loading::{
    Access, LoadTime, Loader, MissReason, SkillFile, SkillIdentity, SkillLister, SkillSelector,
    SkillSwitch, strings,
};
use crate::version::is_before;

pub(super) const FOLDER: &str = ".claude/skills";

/// Lists the user's skills, those from the start folder up to the root, and those below once a tool gets there.
pub(super) fn load(loader: &mut Loader<'_>) {
    let layers = loader_settings::layers(loader);
    read_switches(loader, &layers);
    let identity = if is_before(loader.version, ONE_SKILL_PER_NAME) {
        SkillIdentity::Path
    } else {
        SkillIdentity::Folder
    };
    let check = if is_before(loader.version, SKILLS_WITH_BYTE_ORDER_MARK) {
        check_skill_strictly
    } else {
        check_skill
    };
    let mut lister = SkillLister::new(identity, check)
        .with_hidden_folders()
        .with_condition(waits_for_paths);
    if let Some(home) = Claude.home(loader.env) {
        lister.list(loader, &home.join("skills"));
    }
    let start = loader.start;
    let top = loader.git_root().or(loader.env.home()).unwrap_or(start);
    for folder in start.ancestors() {
        if folder != start && !folder.starts_with(top) {
            break;
        }
        lister.list(loader, &folder.join(FOLDER));
    }

    loader.arrival = LoadTime::Touch;
    for touch in loader.touches(&[Access::Read, Access::Write]) {
        for folder in loader.below_start(&touch.file) {
            lister.list(loader, &folder.join(FOLDER));
        }
    }
    skill_budget::apply(loader, &layers);
}

/// Any value of `skillOverrides` but `on` keeps at least the description from the model.
fn read_switches(loader: &mut Loader<'_>, layers: &[Value]) {
    for layer in layers {
        for (name, value) in layer["skillOverrides"].as_object().into_iter().flatten() {
            loader.switch_skills(SkillSwitch {
                skills: SkillSelector::Name(name.clone()),
                is_on: value == "on",
                setting: "skillOverrides",
            });
        }
    }
    for layer in layers {
        let denied = strings(&layer["permissions"]["deny"]).unwrap_or_default();
        // Claude Code goes on listing a skill that is denied by name, and refuses to load it.
        let names = denied.iter().filter_map(|rule| denied_skill(rule));
        loader.prediction.withheld_skill_names.extend(names);
        if denied.iter().any(|rule| rule == "Skill") {
            let all = SkillSelector::Pattern("*".to_owned());
            loader.switch_skills(SkillSwitch::off(all, "`Skill` in permissions.deny"));
        }
    }
}

/// The name in a rule such as `Skill(deploy)` or `Skill(deploy *)`.
fn denied_skill(rule: &str) -> Option<String> {
    let pattern = rule.strip_prefix("Skill(")?.strip_suffix(')')?;
    Some(pattern.trim_end_matches([' ', ':', '*']).to_owned())
}

/// A skill with `paths:` is listed once a tool reaches a file that matches.
fn waits_for_paths(loader: &Loader<'_>, skill: &SkillFile<'_>) -> Option<MissReason> {
    let patterns = PathPatterns::of(&skill.fields)?;
    for touch in loader.touches(&[Access::Read, Access::Write]) {
        let relative = touch.file.strip_prefix(loader.start);
        if relative.is_ok_and(|relative| patterns.matches(relative)) {
            return None;
        }
    }
    Some(MissReason::NeedsMatch(patterns.0))
}

/// Why Claude Code does not list a skill, if it does not. A skill needs no front matter: its first line then
/// serves as the description.
fn check_skill(skill: &SkillFile<'_>) -> Option<MissReason> {
    if skill.fields.end == 0 && skill.file.text.trim_start().starts_with("---") {
        return Some(MissReason::InvalidSkill(
            "whose front matter is not at the very top",
        ));
    }
    skill.user_only()
}

fn check_skill_strictly(skill: &SkillFile<'_>) -> Option<MissReason> {
    skill.byte_order_mark().or_else(|| check_skill(skill))
}
