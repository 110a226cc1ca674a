//! The walk that makes a [`InstructionSet`]: the global file, the chain, path rules, touched folders and skills.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ordain_system::fs::{
    FileSystem, Kind, {self},
};
use ordain_system::{git, paths};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{FileRole, FileScope, InstructionFile, InstructionSet, Reach};
use crate::front_matter::FrontMatter;
use crate::path_rules::{
    PathPatterns, {self},
};
use crate::reader::{Content, Missing, ReadOrigin, Reader};
use crate::{NativeLoader, NoticeKind, Project, imports, skills};

impl InstructionSet {
    pub(crate) fn reaching(
        fs: &dyn FileSystem,
        project: &Project,
        host: &dyn NativeLoader,
        reach: Reach<'_>,
    ) -> Self {
        let mut surveyor = Surveyor {
            reader: Reader::new(fs, project),
            host,
            survey: Self::default(),
            seen: HashSet::default(),
            reals: HashSet::default(),
            imported: HashSet::default(),
            scope: FileScope::Global,
            in_baseline: true,
        };
        surveyor.global();
        let mut scoped_rules = Vec::new();
        for folder in project.chain() {
            surveyor.folder(
                folder,
                (folder == project.root()).then_some(&mut scoped_rules),
            );
        }
        surveyor.in_baseline = false;
        surveyor.scoped_rules(scoped_rules, reach);
        for folder in nested_folders(project, reach) {
            surveyor.folder(folder, None);
        }

        let Surveyor {
            mut reader,
            mut survey,
            ..
        } = surveyor;
        survey.skills = skills::discover(&mut reader);
        survey.failed = reader.failed;
        let mut told = HashSet::default();
        survey.notices = reader
            .notices
            .into_iter()
            .filter(|notice| told.insert(notice.clone()))
            .collect();
        survey
    }
}

/// The folders in the order that they were reached, but each after those above it.
fn nested_folders<'a>(project: &Project, reach: Reach<'a>) -> Vec<&'a Path> {
    let known = reach
        .folders
        .iter()
        .copied()
        .filter(|folder| !project.start().starts_with(folder));
    let reached: Vec<_> = known
        .chain(
            reach
                .touched
                .iter()
                .flat_map(|file| project.folders_towards(file)),
        )
        .collect();
    let mut waiting: HashSet<_> = reached.iter().copied().collect();
    let on_the_way = reached
        .iter()
        .flat_map(|folder| paths::descent(project.root(), folder));
    on_the_way.filter(|folder| waiting.remove(folder)).collect()
}

struct Surveyor<'a> {
    reader: Reader<'a>,
    host: &'a dyn NativeLoader,
    survey: InstructionSet,
    /// The files taken so far, as they were found.
    seen: HashSet<PathBuf>,
    /// Where they and their twins really are. None of these is imported.
    reals: HashSet<PathBuf>,
    /// Where the imports really are. A link to one of these is not loaded, though a link to any other file is.
    imported: HashSet<PathBuf>,
    /// What holds for the files that are read from here on.
    scope: FileScope,
    in_baseline: bool,
}

type ScopedRule = (InstructionFile, PathPatterns);

impl<'a> Surveyor<'a> {
    fn global(&mut self) {
        let places = self.reader.project.global_files();
        let mut found = places
            .iter()
            .map(|file| self.read(file, FileRole::Global, ReadOrigin::User));
        match found.find(|found| !matches!(found, Err(Missing::Absent))) {
            Some(Ok(source)) => self.take(source, None, 0),
            None if self.reader.project.settings().expects_global_file => {
                self.reader.tell(&places[0], NoticeKind::Missing)
            }
            _ => {}
        }
    }

    fn folder(&mut self, folder: &Path, scoped_rules: Option<&mut Vec<ScopedRule>>) {
        let project = self.reader.project;
        self.scope = FileScope::Folder(folder.to_owned());
        let shared = project
            .settings()
            .candidates
            .iter()
            .map(|name| (name, FileRole::Shared));
        let personal = project
            .settings()
            .local_candidates
            .iter()
            .map(|name| (name, FileRole::Personal));
        let mut distinct: Vec<(InstructionFile, &Path)> = Vec::new();
        for (name, role) in shared.chain(personal) {
            let file = folder.join(name);
            let mut found = self
                .candidate(&file, role, project.root())
                .map(|source| (source, project.root()));
            if let (Err(Missing::Absent), FileRole::Personal, Some(main)) =
                (&found, role, project.main_checkout())
                && let Some(file) = project.in_main_checkout(&file)
            {
                found = self
                    .candidate(&file, role, main)
                    .map(|source| (source, main));
            }
            let Ok((source, root)) = found else { continue };
            match distinct
                .iter_mut()
                .find(|(first, _)| first.text.trim() == source.text.trim())
            {
                Some((first, _)) => {
                    self.reals.insert(source.real);
                    first.twins.push(source.file);
                }
                None => distinct.push((source, root)),
            }
        }
        // A folder's own files keep their place and rank when one of them imports another.
        self.reals
            .extend(distinct.iter().map(|(source, _)| source.real.clone()));
        let personal = distinct
            .split_off(distinct.partition_point(|(source, _)| source.role == FileRole::Shared));
        for (source, root) in distinct {
            self.take(source, Some(root), 0);
        }
        if let Some(scoped) = scoped_rules {
            self.rules(scoped);
        }
        for (source, root) in personal {
            self.take(source, Some(root), 0);
        }
    }

    fn candidate(
        &mut self,
        file: &Path,
        role: FileRole,
        root: &Path,
    ) -> Result<InstructionFile, Missing> {
        let by_project = self.reader.project.settings().named_by_project;
        self.read(
            file,
            role,
            if by_project {
                ReadOrigin::Chosen { root, by: file }
            } else {
                ReadOrigin::Named(root)
            },
        )
    }

    /// Takes the rule files that always apply, and sets aside those with `paths:`.
    fn rules(&mut self, scoped: &mut Vec<ScopedRule>) {
        let root = self.reader.project.root();
        let (files, errors) = path_rules::find(self.reader.fs, &root.join(path_rules::FOLDER));
        for (path, error) in errors {
            self.reader.fail(&path, &error);
            self.survey.incomplete.insert(self.scope.clone());
        }
        for file in files {
            let Ok(mut source) = self.read(&file, FileRole::Rule, ReadOrigin::Named(root)) else {
                continue;
            };
            let front_matter = FrontMatter::parse(&source.text).unwrap_or_default();
            source.start = if front_matter.is_empty() {
                0
            } else {
                front_matter.end
            };
            match PathPatterns::of(&front_matter) {
                Some(patterns) => scoped.push((source, patterns)),
                None if self.reals.contains(&source.real) => {}
                None => self.take(source, Some(root), 0),
            }
        }
    }

    fn scoped_rules(&mut self, rules: Vec<ScopedRule>, reach: Reach<'_>) {
        let root = self.reader.project.root();
        self.scope = FileScope::Paths;
        let unreadable = reach
            .rules
            .iter()
            .filter(|&&file| self.reader.failed.hide(file));
        self.survey.woken_rules = unreadable.map(|&file| file.to_owned()).collect();
        if !self.survey.woken_rules.is_empty() {
            self.survey.incomplete.insert(FileScope::Paths);
        }
        for (source, patterns) in rules {
            if let Some((pattern, fault)) = patterns.fault() {
                let fault =
                    format!("has the path pattern `{pattern}`, which matches nothing: {fault}");
                self.reader
                    .tell(&source.file, NoticeKind::FrontMatter(fault));
            }
            let mut touched = reach
                .touched
                .iter()
                .filter_map(|file| file.strip_prefix(root).ok());
            if reach.rules.contains(&&*source.file) || touched.any(|file| patterns.matches(file)) {
                self.survey.woken_rules.push(source.file.clone());
                let woken = InstructionFile {
                    scope: FileScope::Paths,
                    in_baseline: false,
                    patterns: Some(patterns),
                    ..source
                };
                self.take(woken, Some(root), 0);
            } else {
                self.survey.dormant_rules.push((source.file, patterns));
            }
        }
    }

    /// Adds a source and then its imports. `root` bounds them, unless the source is the user's own.
    fn take(&mut self, source: InstructionFile, root: Option<&Path>, depth: usize) {
        if self.host.excludes(self.reader.fs, &source)
            || self.imported.contains(&source.real)
            || self.seen.contains(&source.file)
        {
            return;
        }
        self.seen.insert(source.file.clone());
        self.reals.insert(source.real.clone());
        if source.role == FileRole::Import {
            self.imported.insert(source.real.clone());
        }
        let mentioned = imports::paths(&source.text[source.start..]);
        let (importer, folder) = (source.file.clone(), source.real.with_file_name(""));
        self.survey.sources.push(source);
        for path in mentioned {
            let file = paths::absolute(&folder, self.reader.project.env().expand(path.as_ref()));
            let (file, root) = self.in_own_worktree(file, root);
            // A word that names no file is prose.
            if self.reals.contains(&file) || !self.may_be_a_file(&file) {
                continue;
            }
            if depth == imports::MAX_DEPTH {
                self.reader.tell(&importer, NoticeKind::ImportTooDeep(path));
                continue;
            }
            let warrant = root.map_or(ReadOrigin::User, |root| ReadOrigin::Chosen {
                root,
                by: &importer,
            });
            if let Ok(import) = self.read(&file, FileRole::Import, warrant)
                && !self.reals.contains(&import.real)
            {
                // The user vouched for a file in someone's checkout, not for what it imports after the next pull.
                let checkout =
                    || git::root(self.reader.fs, import.real.parent()?).map(Path::to_owned);
                let root = root.map(Path::to_owned).or_else(checkout);
                self.take(
                    InstructionFile {
                        importer: Some(importer.clone()),
                        ..import
                    },
                    root.as_deref(),
                    depth + 1,
                );
            }
        }
    }

    /// A personal file borrowed from the main checkout means this worktree's copy of what it imports, if there is one.
    fn in_own_worktree<'r>(
        &self,
        file: PathBuf,
        root: Option<&'r Path>,
    ) -> (PathBuf, Option<&'r Path>)
    where
        'a: 'r,
    {
        let project = self.reader.project;
        let borrowed = root
            .filter(|&root| Some(root) == project.main_checkout())
            .and_then(|main| file.strip_prefix(main).ok());
        match borrowed
            .map(|inside| project.root().join(inside))
            .filter(|own| self.may_be_a_file(own))
        {
            Some(own) => (own, Some(project.root())),
            None => (file, root),
        }
    }

    fn may_be_a_file(&self, path: &Path) -> bool {
        self.reader.fs.stat(path).map_or_else(
            |error| !fs::is_absent(&error),
            |entry| entry.kind != Kind::Folder,
        )
    }

    fn read(
        &mut self,
        file: &Path,
        role: FileRole,
        warrant: ReadOrigin<'_>,
    ) -> Result<InstructionFile, Missing> {
        let Content {
            real,
            text,
            len,
            truncated,
            garbled,
        } = self.reader.read(file, warrant).inspect_err(|&missing| {
            if missing == Missing::Failed {
                self.survey.incomplete.insert(self.scope.clone());
            }
        })?;
        let is_binary = memchr::memchr(0, text.as_bytes()).is_some();
        if is_binary && role == FileRole::Import {
            self.reader.tell(file, NoticeKind::NotText);
            return Err(Missing::Skipped);
        }
        if garbled || is_binary {
            self.reader.tell(file, NoticeKind::Garbled);
        }
        Ok(InstructionFile {
            file: file.to_owned(),
            real,
            twins: Vec::new(),
            role,
            importer: None,
            patterns: None,
            scope: self.scope.clone(),
            in_baseline: self.in_baseline,
            digest: xxh3_64_with_seed(text.as_bytes(), if truncated { len } else { 0 }),
            text,
            start: 0,
            truncated,
        })
    }
}
