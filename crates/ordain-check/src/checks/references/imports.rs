//! Decides whether an `@word` that leads nowhere is a broken import.

use std::path::Path;

use ordain_system::paths;

use super::markdown::Reference;
use super::{ReferenceChecker, spelling, wording};
use crate::codes::{BROKEN_IMPORT, LEAVES_REPOSITORY, Severity};
use crate::finding::Finding;
use crate::repo::LOCAL_INFIX;

impl ReferenceChecker<'_> {
    pub(super) fn check_import(&self, reference: &Reference) -> Option<Finding> {
        let target = self.resolver.import_target(reference);
        if let Some(reason) = self.repo.why_not_shared(&self.repo.real_path(&target)) {
            return self.import_leaves_repository(reference, &target, reason);
        }
        let is_alone = reference.is_alone_on_line(self.document.text());
        if !self.is_meant_as_import(reference, &target, is_alone)
            || self.import_may_be_absent(reference, &target, is_alone)
        {
            return None;
        }
        let file = &self.document.file;
        let Some(intended) = self
            .resolver
            .candidates(reference)
            .find(|path| self.repo.exists(path))
        else {
            let message = format!("this imports {}, which does not exist", reference.path);
            return Some(Finding::new(&BROKEN_IMPORT, file, message));
        };
        // To an agent that expands no imports, this is an ordinary path, and it exists.
        if !self
            .repo
            .agents_in_use()
            .any(|target| target.agent.loader_defaults().imports)
        {
            return None;
        }
        let message = format!(
            "an import is relative to its file, so this names {} and not {}",
            self.repo.display_path(&target),
            self.repo.display_path(&intended)
        );
        Some(Finding::new(&BROKEN_IMPORT, file, message).warning_if(!is_alone))
    }

    fn import_leaves_repository(
        &self,
        reference: &Reference,
        target: &Path,
        reason: &str,
    ) -> Option<Finding> {
        let written = &reference.path;
        if spelling::is_module_alias(written) {
            return None;
        }
        let severity = if !paths::is_markdown(target) {
            Severity::Error
        } else if written.starts_with('~') {
            // Importing each developer's own notes from their home folder is a documented use.
            Severity::Note
        } else {
            Severity::Warning
        };
        let message = format!("this imports {written}, which {reason}");
        Some(Finding::new(&LEAVES_REPOSITORY, &self.document.file, message).with_severity(severity))
    }

    /// Whether an `@word` names a file, and not a person, a package or a decorator.
    fn is_meant_as_import(&self, reference: &Reference, target: &Path, is_alone: bool) -> bool {
        let is_markdown = paths::is_markdown(target);
        let is_file_path = target.extension().is_some()
            && (reference.path.starts_with('.')
                || self.resolver.starts_in_existing_folder(reference));
        if is_alone {
            return is_markdown || is_file_path;
        }
        // As in `@scope/package/README.md`.
        let may_be_in_package = reference.suffix().components().count() >= 3;
        (is_file_path || (is_markdown && !may_be_in_package))
            && !wording::allows_absence(self.document.text(), reference, false)
    }

    fn import_may_be_absent(&self, reference: &Reference, target: &Path, is_alone: bool) -> bool {
        reference.path.contains(LOCAL_INFIX)
            || self.repo.tree().would_ignore(target, false)
            || self.repo.tree().is_tracked(target)
            || (!is_alone && self.resolver.may_be_absent(reference))
    }
}
