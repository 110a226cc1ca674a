//! Imports, links and paths that lead nowhere: `broken-import`, `broken-link`, `stale-path`, and
//! `leaves-repository` for imports.
//!
//! Most things that look like a missing path are examples, build output, other projects' files, or
//! something that the text forbids. So a reference is reported only if there is a reason to think
//! that it names a file of this repository, and no reason to think otherwise.

mod index;
mod markdown;
mod resolve;
mod spelling;
mod word_lists;
mod wording;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ordain_system::paths;
use ordain_system::text::grouped;
use rayon::prelude::*;

use self::index::SuffixIndex;
use self::markdown::{Reference, ReferenceKind};
use self::resolve::Resolver;
use crate::codes::{
    BROKEN_IMPORT, BROKEN_LINK, LEAVES_REPOSITORY, STALE_PATH, Severity, UNREADABLE,
};
use crate::finding::Finding;
use crate::repo::documents::{Document, DocumentKind};
use crate::repo::{LOCAL_INFIX, Repo};

/// The most unresolved references that are examined in one file.
const MAX_UNRESOLVED: usize = 5000;

pub fn check(repo: &Repo, documents: &[Document]) -> Vec<Finding> {
    let checkers: Vec<_> = documents
        .par_iter()
        .filter(|document| paths::is_markdown(&document.file))
        .map(|document| ReferenceChecker::new(repo, document))
        .filter(|checker| !checker.unresolved.is_empty())
        .collect();
    let unresolved = checkers.iter().flat_map(|checker| &checker.unresolved);
    let index = SuffixIndex::build(repo.tree(), unresolved.map(Reference::suffix));
    checkers
        .par_iter()
        .flat_map_iter(|checker| checker.findings(&index))
        .collect()
}

/// Checks the references of one document.
struct ReferenceChecker<'a> {
    repo: &'a Repo,
    document: &'a Document,
    resolver: Resolver<'a>,
    /// The references that do not lead straight to a file or folder.
    unresolved: Vec<Reference>,
    /// For each list or table, by its offset, how many items start with a path that resolves.
    resolved_items: HashMap<usize, isize>,
}

impl<'a> ReferenceChecker<'a> {
    fn new(repo: &'a Repo, document: &'a Document) -> Self {
        let resolver = Resolver::new(repo, document);
        let mut unresolved = Vec::new();
        let mut resolved_items = HashMap::new();
        for reference in markdown::references(document) {
            if !resolver.resolves(&reference) {
                unresolved.push(reference);
                if unresolved.len() > MAX_UNRESOLVED {
                    break;
                }
            } else if let Some(list) = reference.list_if_first_in_item() {
                *resolved_items.entry(list).or_default() += 1;
            }
        }
        Self {
            repo,
            document,
            resolver,
            unresolved,
            resolved_items,
        }
    }

    fn findings(&self, index: &SuffixIndex) -> Vec<Finding> {
        let path_lists = self.path_lists(index);
        let optional_paths = self.optional_paths();
        let mut reported = HashSet::new();
        let mut findings = Vec::new();
        for reference in &self.unresolved {
            let suffix = reference.suffix();
            if reference.kind != ReferenceKind::Import
                && (index.has_suffix(suffix) || self.resolver.may_be_absent(reference))
            {
                continue;
            }
            let finding = match reference.kind {
                ReferenceKind::Import => self.check_import(reference),
                ReferenceKind::Link => self.check_link(reference),
                ReferenceKind::CodeSpan => {
                    if suffix.ancestors().any(|path| optional_paths.contains(path)) {
                        continue;
                    }
                    let list = reference.list_if_first_in_item();
                    self.check_path(
                        reference,
                        list.is_some_and(|list| path_lists.contains(&list)),
                    )
                }
            };
            if let Some(finding) = finding
                && reported.insert(suffix)
            {
                let finding = finding.with_span(reference.span.clone());
                findings.push(self.suggest_moved_file(finding, suffix, index));
            }
        }
        findings.extend(self.check_finished());
        findings
    }

    /// The offsets of the lists and tables in which most paths exist, so that all should.
    fn path_lists(&self, index: &SuffixIndex) -> HashSet<usize> {
        let mut surplus = self.resolved_items.clone();
        for reference in &self.unresolved {
            if let Some(list) = reference.list_if_first_in_item() {
                let exists = index.has_suffix(reference.suffix());
                *surplus.entry(list).or_default() += if exists { 1 } else { -1 };
            }
        }
        surplus.retain(|_, count| *count > 0);
        surplus.into_keys().collect()
    }

    /// The paths that the text says may be absent. Saying so once covers every mention.
    fn optional_paths(&self) -> HashSet<&Path> {
        self.unresolved
            .iter()
            .filter(|reference| reference.kind == ReferenceKind::CodeSpan)
            .filter(|reference| wording::allows_absence(self.document.text(), reference))
            .map(Reference::suffix)
            .collect()
    }

    fn suggest_moved_file(&self, finding: Finding, path: &Path, index: &SuffixIndex) -> Finding {
        if *finding.code != LEAVES_REPOSITORY
            && let Some(other) = index.only_file_with_same_name(path, &self.document.scope)
        {
            let other = self.repo.display_path(other);
            return finding.with_help(format!(
                "there is {other}; if that is meant, correct the path"
            ));
        }
        finding
    }

    /// Reports that the limit stopped the check before the end of the file.
    fn check_finished(&self) -> Option<Finding> {
        let last = self.unresolved.get(MAX_UNRESOLVED)?;
        let message = format!(
            "over {} paths lead nowhere, so none was checked after this",
            grouped(MAX_UNRESOLVED)
        );
        let finding = Finding::new(&UNREADABLE, &self.document.file, message)
            .with_span(last.span.clone())
            .with_help("split the file, or add it to `exclude` under [check]")
            .with_severity(Severity::Warning);
        Some(finding)
    }

    fn check_import(&self, reference: &Reference) -> Option<Finding> {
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
            && !wording::allows_absence(self.document.text(), reference)
    }

    fn import_may_be_absent(&self, reference: &Reference, target: &Path, is_alone: bool) -> bool {
        reference.path.contains(LOCAL_INFIX)
            || self.repo.tree().would_ignore(target, false)
            || self.repo.tree().is_tracked(target)
            || (!is_alone && self.resolver.may_be_absent(reference))
    }

    fn check_link(&self, reference: &Reference) -> Option<Finding> {
        // A documentation site has routes of its own, which start at its root or have no extension.
        let is_route = (reference.path.starts_with('/')
            && !self.resolver.starts_in_existing_folder(reference))
            || !spelling::names_file_or_folder(&reference.path);
        if is_route
            || self.resolver.exists_with_other_extension(reference)
            || wording::is_sample_link(self.document.text(), reference)
        {
            return None;
        }
        let message = format!("this links to {}, which does not exist", reference.path);
        // A skill is often written elsewhere, and an imported page has other readers.
        let is_minor = !self.document.is_project_instructions();
        Some(Finding::new(&BROKEN_LINK, &self.document.file, message).warning_if(is_minor))
    }

    fn check_path(&self, reference: &Reference, is_in_path_list: bool) -> Option<Finding> {
        if !self.belongs_to_repository(reference, is_in_path_list)
            || self.resolver.exists_with_other_extension(reference)
        {
            return None;
        }
        let message = format!("{} does not exist", reference.path);
        Some(Finding::new(&STALE_PATH, &self.document.file, message))
    }

    /// Whether there is a reason to think that a code span is a path in this repository.
    fn belongs_to_repository(&self, reference: &Reference, is_in_path_list: bool) -> bool {
        let looks_like_path = spelling::names_file_or_folder(&reference.path);
        if self.document.kind == DocumentKind::Skill {
            // A skill may speak of any project. Only its own files are sure to be here.
            return looks_like_path
                && self
                    .resolver
                    .starts_in_folder_of(reference, self.document.parent());
        }
        if self.resolver.starts_in_existing_folder(reference) {
            return looks_like_path || is_in_path_list;
        }
        looks_like_path
            && (is_in_path_list || wording::directs_reader(self.document.text(), reference))
    }
}
