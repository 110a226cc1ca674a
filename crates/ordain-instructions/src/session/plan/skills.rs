//! Sends the list of skills.

use super::Planner;
use crate::session::state::{Digest, PathKey, SkillCatalog};
use crate::{NoticeKind, frame};

impl Planner<'_> {
    /// Sends the list of the skills that the agent does not list by itself, if that list has changed.
    pub(super) fn send_skills(&mut self) {
        let current = self.current;
        let mut skills: Vec<_> = current.skills.iter().filter(|it| it.for_model).collect();
        let digests: Vec<_> = skills
            .iter()
            .map(|skill| (PathKey(skill.file.clone()), Digest::of(skill)))
            .collect();
        let known = self.delivered.catalog.skills.iter();
        let readable = known.filter(|(key, _)| !current.failed.covers(key.path()));
        if readable.eq(&digests) {
            return;
        }

        skills.retain(|skill| !self.native.lists(skill));
        let sent_before = self.delivered.catalog.sent;
        self.delivered.catalog = SkillCatalog {
            skills: digests,
            sent: (!skills.is_empty()).then(|| Digest::of(&skills)),
        };
        if self.delivered.catalog.sent == sent_before {
            return;
        }

        let root = self.project.root().to_string_lossy();
        let (text, count) = frame::skill_list(&skills, &root, self.project.settings().max_bytes);
        let (listed, omitted) = skills.split_at(count);
        for skill in omitted {
            self.report(&skill.file, NoticeKind::Omitted);
        }
        self.message.skills = Some(listed.iter().copied().cloned().collect());
        self.append_text(&text);
    }
}
