//! Collects an [`InstructionSet`]: the global file, the chain, path rules, touched folders and skills.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ordain_system::fs::{self, FileSystem, Kind, PathSet};
use ordain_system::{git, paths};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::reach::{Checkout, ReachedFolder};
use super::{Activity, Applicability, FileRole, FileScope, InstructionFile, InstructionSet};
use crate::front_matter::FrontMatter;
use crate::path_rules::{self, PathPatterns, TouchedFiles};
use crate::reader::{ReadOrigin, Reader, UnreadReason};
use crate::{NativeLoader, NoticeKind, Project, Repeat, imports, locations, skills};

/// Finds everything that applies after this activity, except what the agent's user has excluded.
pub(crate) fn discover(
    fs: &dyn FileSystem,
    project: &Project,
    native: &dyn NativeLoader,
    activity: Activity<'_>,
) -> InstructionSet {
    let mut collector = Collector {
        project,
        native,
        reader: Reader::new(fs, project),
        set: InstructionSet::default(),
        conditional_rules: Vec::new(),
        added_paths: HashSet::default(),
        real_paths: PathSet::new(fs),
        imported_real_paths: PathSet::new(fs),
        scope: FileScope::Global,
        applies_to: Applicability::Everywhere,
        in_baseline: true,
    };
    collector.add_global_file();
    collector.add_second_global_file();
    for folder in &activity.folders.chain {
        collector.add_folder(folder);
    }
    collector.in_baseline = false;
    let touched = TouchedFiles::new(activity.touched);
    collector.add_matched_rules(activity, &touched);
    for folder in &activity.folders.nested {
        collector.add_folder(folder);
        collector.add_matched_rules(activity, &touched);
    }
    collector.keep_unreadable_rules(activity);
    collector
        .set
        .foreign_folders
        .clone_from(&activity.folders.foreign);
    collector.finish()
}

struct Collector<'a> {
    project: &'a Project,
    native: &'a dyn NativeLoader,
    reader: Reader<'a>,
    set: InstructionSet,
    /// The rule files with `paths:`, which wait until the chain or their folder is done.
    conditional_rules: Vec<ConditionalRule<'a>>,
    /// The files added so far, with links not resolved.
    added_paths: HashSet<PathBuf>,
    /// Where they and their duplicates really are. None of these is imported.
    real_paths: PathSet<'a>,
    /// Where the imports really are. A link to one of these is not loaded, though a link to another file may be.
    imported_real_paths: PathSet<'a>,
    /// The scope of the files that are read next.
    scope: FileScope,
    /// What the files that are read next apply to.
    applies_to: Applicability,
    /// Whether the files that are read next belong to the baseline.
    in_baseline: bool,
}

/// A rule file with `paths:`, which are relative to its folder.
struct ConditionalRule<'a> {
    source: InstructionFile,
    patterns: PathPatterns,
    folder: &'a ReachedFolder,
}

/// One of a folder's own files, and the root of the checkout that it was found in.
struct FolderFile<'a> {
    source: InstructionFile,
    checkout: &'a Path,
}

impl<'a> Collector<'a> {
    fn finish(mut self) -> InstructionSet {
        self.set.skills = skills::discover(&mut self.reader);
        self.set.failed = self.reader.failed;
        let mut unique = HashSet::default();
        for notice in self.reader.notices {
            if unique.insert(notice.clone()) {
                self.set.notices.push(notice);
            }
        }
        self.set
    }

    fn add_global_file(&mut self) {
        let candidates = self.project.global_files();
        for file in &candidates {
            match self.read(file, FileRole::Global, ReadOrigin::User) {
                Ok(source) => {
                    self.add(source, None, 0);
                    return;
                }
                Err(UnreadReason::Absent) => {}
                Err(UnreadReason::Skipped | UnreadReason::Failed) => return,
            }
        }
        if self.project.settings().expects_global_file {
            self.reader.report(&candidates[0], NoticeKind::Missing);
        }
    }

    fn add_second_global_file(&mut self) {
        let Some(file) = &self.project.second_global_file else {
            return;
        };
        let Ok(source) = self.read(file, FileRole::Global, ReadOrigin::User) else {
            return;
        };
        let is_duplicate = self
            .set
            .sources
            .iter()
            .any(|first| first.text.trim() == source.text.trim());
        if !is_duplicate {
            self.add(source, None, 0);
        }
    }

    /// Adds a folder's shared files, then its rule files, then its personal files.
    fn add_folder(&mut self, folder: &'a ReachedFolder) {
        self.scope = FileScope::Folder(folder.path.clone());
        self.applies_to = Applicability::Below(folder.in_project(self.project));
        let files = self.read_distinct_files(folder);
        // A folder's own files keep their place and rank when one of them imports another.
        for file in &files {
            self.real_paths.insert(file.source.real.clone());
        }
        let (shared, personal): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|file| file.source.role == FileRole::Shared);
        for file in shared {
            self.add(file.source, Some(file.checkout), 0);
        }
        self.add_unconditional_rules(folder);
        for file in personal {
            self.add(file.source, Some(file.checkout), 0);
        }
    }

    /// Reads a folder's own files. One with the same text as an earlier one is noted as its duplicate.
    fn read_distinct_files(&mut self, folder: &'a ReachedFolder) -> Vec<FolderFile<'a>> {
        let settings = self.project.settings();
        let mut files: Vec<FolderFile<'a>> = Vec::new();
        for (names, role) in [
            (&settings.candidates, FileRole::Shared),
            (&settings.local_candidates, FileRole::Personal),
        ] {
            for name in names {
                let Ok(file) =
                    self.read_folder_file(&folder.path.join(name), role, &folder.checkout)
                else {
                    continue;
                };
                let text = file.source.text.trim();
                match files.iter_mut().find(|it| it.source.text.trim() == text) {
                    Some(original) => {
                        self.real_paths.insert(file.source.real);
                        original.source.duplicates.push(file.source.file);
                    }
                    None => files.push(file),
                }
            }
        }
        files
    }

    /// A linked worktree that lacks a personal file uses the main checkout's.
    fn read_folder_file(
        &mut self,
        file: &Path,
        role: FileRole,
        checkout: &'a Checkout,
    ) -> Result<FolderFile<'a>, UnreadReason> {
        let own = self.read_in_checkout(file, role, &checkout.root);
        let main = self.project.main_checkout().unwrap_or(self.project.root());
        if matches!(own, Err(UnreadReason::Absent))
            && role == FileRole::Personal
            && checkout.is_of_project
            && checkout.root != main
            && let Ok(relative) = file.strip_prefix(&checkout.root)
        {
            return self.read_in_checkout(&main.join(relative), role, main);
        }
        own
    }

    fn read_in_checkout(
        &mut self,
        file: &Path,
        role: FileRole,
        checkout: &'a Path,
    ) -> Result<FolderFile<'a>, UnreadReason> {
        let origin = if self.project.settings().named_by_project {
            ReadOrigin::Repository {
                root: checkout,
                named_by: file,
            }
        } else {
            ReadOrigin::KnownName { root: checkout }
        };
        let source = self.read(file, role, origin)?;
        Ok(FolderFile { source, checkout })
    }

    /// Adds the rule files that always apply, and sets aside those with `paths:`.
    fn add_unconditional_rules(&mut self, folder: &'a ReachedFolder) {
        let root = &folder.checkout.root;
        let rules_folder = folder.path.join(locations::RULES_FOLDER);
        let (files, errors) = path_rules::find(self.reader.fs, &rules_folder);
        if !files.is_empty() {
            self.set.watched_folders.push(folder.path.clone());
        }
        for (path, error) in errors {
            self.reader.report_error(&path, &error);
            self.set.incomplete_scopes.insert(self.scope.clone());
        }
        for file in files {
            let origin = ReadOrigin::KnownName { root };
            let Ok(mut source) = self.read(&file, FileRole::Rule, origin) else {
                continue;
            };
            let front_matter = FrontMatter::parse(&source.text).unwrap_or_default();
            if !front_matter.is_empty() {
                source.start = front_matter.end;
            }
            if let Some(patterns) = PathPatterns::of(&front_matter) {
                self.conditional_rules.push(ConditionalRule {
                    source,
                    patterns,
                    folder,
                });
            } else if !self.real_paths.contains(&source.real) {
                self.add(source, Some(root), 0);
            }
        }
    }

    /// A rule that cannot be read for now stays matched.
    fn keep_unreadable_rules(&mut self, activity: Activity<'_>) {
        for &file in activity.rules {
            if self.reader.failed.covers(file) {
                self.set.matched_rules.push(file.to_owned());
                self.set.incomplete_scopes.insert(FileScope::Paths);
            }
        }
    }

    /// Adds the rule files whose `paths:` a touch has matched, now or earlier.
    fn add_matched_rules(&mut self, activity: Activity<'_>, touched: &TouchedFiles<'_>) {
        self.scope = FileScope::Paths;
        for rule in std::mem::take(&mut self.conditional_rules) {
            let ConditionalRule {
                mut source,
                patterns,
                folder,
            } = rule;
            if let Some((pattern, error)) = patterns.first_invalid() {
                let message =
                    format!("has the path pattern `{pattern}`, which matches nothing: {error}");
                let problem = NoticeKind::FrontMatter(message);
                self.reader.report(&source.file, problem);
            }
            let is_matched = activity.rules.contains(&source.file.as_path())
                || touched.any_matches(&patterns, &folder.path);
            if !is_matched {
                self.set.unmatched_rules.push((source.file, patterns));
                continue;
            }
            self.set.matched_rules.push(source.file.clone());
            source.scope = FileScope::Paths;
            source.in_baseline = false;
            self.applies_to =
                Applicability::Matching(folder.in_project(self.project), patterns.clone());
            source.applies_to = self.applies_to.clone();
            source.patterns = Some(patterns);
            self.add(source, Some(&folder.checkout.root), 0);
        }
    }

    /// Adds a file and then its imports, which must stay inside `checkout`. The user's own files have none.
    fn add(&mut self, source: InstructionFile, checkout: Option<&Path>, depth: usize) {
        if self.native.excludes(self.reader.fs, &source)
            || self.imported_real_paths.contains(&source.real)
            || self.added_paths.contains(&source.file)
        {
            return;
        }
        self.added_paths.insert(source.file.clone());
        self.real_paths.insert(source.real.clone());
        if source.role == FileRole::Import {
            self.imported_real_paths.insert(source.real.clone());
        }
        let mentions = imports::paths(&source.text[source.start..]);
        let importer = source.file.clone();
        let folder = source.real.with_file_name("");
        match self.set.original_of(&source, checkout, self.project) {
            Some(original) => {
                self.set.copies.push(Repeat::whole(&source, vec![original]));
                self.set
                    .watched_folders
                    .extend(source.scope.folder().map(Path::to_owned));
            }
            None => self.set.sources.push(source),
        }

        for mention in mentions {
            let mut file = paths::absolute(&folder, self.project.env().expand(mention.as_ref()));
            let mut checkout = checkout;
            if let Some(own_copy) = self.copy_in_worktree(&file, checkout) {
                file = own_copy;
                checkout = Some(self.project.root());
            }
            // A word that names no file is prose.
            if self.real_paths.contains(&file) || !self.may_be_a_file(&file) {
                continue;
            }
            if depth == imports::MAX_DEPTH {
                let problem = NoticeKind::ImportTooDeep(mention);
                self.reader.report(&importer, problem);
            } else {
                self.add_import(&file, &importer, checkout, depth + 1);
            }
        }
    }

    fn add_import(&mut self, file: &Path, importer: &Path, checkout: Option<&Path>, depth: usize) {
        let origin = match checkout {
            Some(root) => ReadOrigin::Repository {
                root,
                named_by: importer,
            },
            None => ReadOrigin::User,
        };
        let Ok(mut source) = self.read(file, FileRole::Import, origin) else {
            return;
        };
        if self.real_paths.contains(&source.real) {
            return;
        }
        source.importer = Some(importer.to_owned());
        // A user who imports a file from a checkout trusts that file, not what it imports after the next pull.
        let checkout = checkout
            .or_else(|| git::root(self.reader.fs, source.real.parent()?))
            .map(Path::to_owned);
        self.add(source, checkout.as_deref(), depth);
    }

    /// This worktree's copy of a file that a personal file of the main checkout imports.
    fn copy_in_worktree(&self, file: &Path, checkout: Option<&Path>) -> Option<PathBuf> {
        let main = self.project.main_checkout()?;
        if checkout != Some(main) {
            return None;
        }
        let copy = self.project.root().join(file.strip_prefix(main).ok()?);
        self.may_be_a_file(&copy).then_some(copy)
    }

    fn may_be_a_file(&self, path: &Path) -> bool {
        match self.reader.fs.stat(path) {
            Ok(entry) => entry.kind != Kind::Folder,
            Err(error) => !fs::is_absent(&error),
        }
    }

    fn read(
        &mut self,
        file: &Path,
        role: FileRole,
        origin: ReadOrigin<'_>,
    ) -> Result<InstructionFile, UnreadReason> {
        let result = self.reader.read(file, origin);
        if matches!(result, Err(UnreadReason::Failed)) {
            self.set.incomplete_scopes.insert(self.scope.clone());
        }
        let content = result?;
        let is_binary = content.text.contains('\0');
        if is_binary && role == FileRole::Import {
            self.reader.report(file, NoticeKind::NotText);
            return Err(UnreadReason::Skipped);
        }
        if content.garbled || is_binary {
            self.reader.report(file, NoticeKind::Garbled);
        }
        // Of the part that was not read, only the size can show a change.
        let seed = if content.truncated { content.len } else { 0 };
        Ok(InstructionFile {
            file: file.to_owned(),
            real: content.real,
            duplicates: Vec::new(),
            role,
            importer: None,
            patterns: None,
            scope: self.scope.clone(),
            in_baseline: self.in_baseline,
            applies_to: self.applies_to.clone(),
            digest: xxh3_64_with_seed(content.text.as_bytes(), seed),
            text: content.text,
            start: 0,
            truncated: content.truncated,
        })
    }
}
