//! Predicts the skills that Claude Code lists.

use super::Claude;
use super::versions::{ONE_SKILL_PER_NAME, SKILLS_WITH_BYTE_ORDER_MARK};
use crate::Agent;
use crate::loading::{Access, Arrival, Loader, MissReason, SkillFile, SkillIdentity, SkillLister};
use crate::version::is_before;

pub(super) const FOLDER: &str = ".claude/skills";

/// Lists the user's skills, those from the start folder up to the root, and those below once a tool gets there.
pub(super) fn load(loader: &mut Loader<'_>) {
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
    let mut lister = SkillLister::new(identity, check).with_hidden_folders();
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

    loader.arrival = Arrival::Touch;
    for touch in loader.touches(&[Access::Read, Access::Write]) {
        for folder in loader.below_start(&touch.file) {
            lister.list(loader, &folder.join(FOLDER));
        }
    }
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
