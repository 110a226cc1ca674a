//! What the instruction files hold now, broadest first.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::front_matter::FrontMatter;
use crate::fs::{FileSystem, Kind};
use crate::path_rules::{self, Patterns};
use crate::reader::{Content, Failures, Missing, Reader, Warrant};
use crate::skills::{self, Skill};
use crate::{Host, Notice, Problem, Project, imports, paths};

/// Everything that applies to a project at one moment.
#[derive(Debug, Default)]
pub struct Survey {
    /// The files, each once, in the order that a model gets them.
    pub sources: Vec<Source>,
    /// The skills, sorted by name.
    pub skills: Vec<Skill>,
    /// The rule files that wait for a matching path to be touched.
    pub dormant_rules: Vec<(PathBuf, Patterns)>,
    /// What was withheld, skipped or unreadable.
    pub notices: Vec<Notice>,
    pub(crate) failed: Failures,
    /// The scopes in which a read failed, and which so may have imports that were not reached.
    pub(crate) incomplete: HashSet<Scope>,
    /// The rule files with `paths:` that have been called for.
    pub(crate) woken_rules: Vec<PathBuf>,
}

/// One instruction file.
#[derive(Clone, Debug)]
pub struct Source {
    /// Where it was found, with links not resolved.
    pub file: PathBuf,
    /// Where it really is.
    pub real: PathBuf,
    /// The other files of its folder that hold the same text, and so are not loaded.
    pub twins: Vec<PathBuf>,
    /// What it is there for.
    pub role: Role,
    /// The file that imports it.
    pub importer: Option<PathBuf>,
    /// What brings it in.
    pub scope: Scope,
    /// Whether it applies from the start of a session.
    pub in_baseline: bool,
    /// Its whole text, or as much as `max_source_bytes` allows.
    pub text: String,
    /// Where the instructions start in `text`: after the front matter of a rule file.
    pub start: usize,
    /// Whether `max_source_bytes` cut it.
    pub truncated: bool,
    /// Changes when the text does.
    pub(crate) digest: u64,
}

/// The part that a [`Source`] plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The user's file for every session.
    Global,
    /// One of a folder's `candidates`.
    Shared,
    /// One of a folder's `local_candidates`.
    Personal,
    /// A file in `.claude/rules`.
    Rule,
    /// A file that another one names with `@`.
    Import,
}

impl Role {
    /// Whether files of this kind add to a folder's main ones, and so yield to them for room.
    pub(crate) fn is_supplement(self) -> bool {
        matches!(self, Self::Rule | Self::Import)
    }
}

/// What brings a [`Source`] in. An import has the scope of its importer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Any session of this user.
    Global,
    /// Starting in or below this folder, or touching a file below it.
    Folder(#[serde(with = "paths::lossless")] PathBuf),
    /// Touching a file that a rule's `paths:` match.
    Paths,
}

impl Scope {
    pub(crate) fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::Global | Self::Paths => None,
        }
    }
}

/// What a session has reached beyond its baseline.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reach<'a> {
    pub folders: &'a [&'a Path],
    pub rules: &'a [&'a Path],
    pub touched: &'a [PathBuf],
}

impl Survey {
    /// Surveys what a new session would get once it had touched these files.
    pub fn of(fs: &dyn FileSystem, project: &Project, touched: &[PathBuf]) -> Self {
        Self::reaching(fs, project, &(), Reach { touched, ..Reach::default() })
    }

    /// Surveys what a new session would get once these rule files had been called for.
    pub fn with_rules(fs: &dyn FileSystem, project: &Project, rules: &[PathBuf]) -> Self {
        let rules: Vec<_> = rules.iter().map(PathBuf::as_path).collect();
        Self::reaching(fs, project, &(), Reach { rules: &rules, ..Reach::default() })
    }

    pub(crate) fn reaching(
        fs: &dyn FileSystem,
        project: &Project,
        host: &dyn Host,
        reach: Reach<'_>,
    ) -> Self {
        let mut surveyor = Surveyor {
            reader: Reader::new(fs, project),
            host,
            survey: Self::default(),
            seen: HashSet::default(),
            reals: HashSet::default(),
            imported: HashSet::default(),
            scope: Scope::Global,
            in_baseline: true,
        };
        surveyor.global();
        let mut scoped_rules = Vec::new();
        for folder in project.chain() {
            surveyor.folder(folder, (folder == project.root()).then_some(&mut scoped_rules));
        }
        surveyor.in_baseline = false;
        surveyor.scoped_rules(scoped_rules, reach);
        for folder in nested_folders(project, reach) {
            surveyor.folder(folder, None);
        }

        let Surveyor { mut reader, mut survey, .. } = surveyor;
        survey.skills = skills::discover(&mut reader);
        survey.failed = reader.failed;
        let mut told = HashSet::default();
        survey.notices = reader.notices.into_iter().filter(|notice| told.insert(notice.clone())).collect();
        survey
    }
}

/// The folders in the order that they were reached, but each after those above it.
fn nested_folders<'a>(project: &Project, reach: Reach<'a>) -> Vec<&'a Path> {
    let known = reach.folders.iter().copied().filter(|folder| !project.start().starts_with(folder));
    let reached: Vec<_> =
        known.chain(reach.touched.iter().flat_map(|file| project.folders_towards(file))).collect();
    let mut waiting: HashSet<_> = reached.iter().copied().collect();
    let on_the_way = reached.iter().flat_map(|folder| paths::descent(project.root(), folder));
    on_the_way.filter(|folder| waiting.remove(folder)).collect()
}

struct Surveyor<'a> {
    reader: Reader<'a>,
    host: &'a dyn Host,
    survey: Survey,
    /// The paths taken so far, as found and as resolved. Only an import counts for the files that link to it.
    seen: HashSet<PathBuf>,
    reals: HashSet<PathBuf>,
    imported: HashSet<PathBuf>,
    scope: Scope,
    in_baseline: bool,
}

type ScopedRule = (Source, Patterns);

impl Surveyor<'_> {
    fn global(&mut self) {
        let places = self.reader.project.global_files();
        let found = places.iter().map(|file| self.read(file, Role::Global, Warrant::User));
        if let Some(Ok(source)) = { found }.find(|found| !matches!(found, Err(Missing::Absent))) {
            self.take(source, None, 0);
        }
    }

    fn folder(&mut self, folder: &Path, scoped_rules: Option<&mut Vec<ScopedRule>>) {
        let project = self.reader.project;
        self.scope = Scope::Folder(folder.to_owned());
        let shared = project.settings().candidates.iter().map(|name| (name, Role::Shared));
        let personal = project.settings().local_candidates.iter().map(|name| (name, Role::Personal));
        let mut distinct: Vec<(Source, &Path)> = Vec::new();
        for (name, role) in shared.chain(personal) {
            let file = folder.join(name);
            let mut found =
                self.candidate(&file, role, project.root()).map(|source| (source, project.root()));
            if let (Err(Missing::Absent), Role::Personal, Some(main)) =
                (&found, role, project.main_checkout())
                && let Some(file) = project.in_main_checkout(&file)
            {
                found = self.candidate(&file, role, main).map(|source| (source, main));
            }
            let Ok((source, root)) = found else { continue };
            match distinct.iter_mut().find(|(first, _)| first.text.trim() == source.text.trim()) {
                Some((first, _)) => {
                    self.reals.insert(source.real);
                    first.twins.push(source.file);
                }
                None => distinct.push((source, root)),
            }
        }
        // A folder's own files keep their place and rank when one of them imports another.
        self.reals.extend(distinct.iter().map(|(source, _)| source.real.clone()));
        let personal =
            distinct.split_off(distinct.partition_point(|(source, _)| source.role == Role::Shared));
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

    fn candidate(&mut self, file: &Path, role: Role, root: &Path) -> Result<Source, Missing> {
        let by_project = self.reader.project.settings().named_by_project;
        self.read(
            file,
            role,
            if by_project { Warrant::Chosen { root, by: file } } else { Warrant::Named(root) },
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
            let Ok(mut source) = self.read(&file, Role::Rule, Warrant::Named(root)) else { continue };
            let front_matter = FrontMatter::parse(&source.text).unwrap_or_default();
            source.start = front_matter.end;
            match Patterns::of(&front_matter) {
                Some(patterns) => scoped.push((source, patterns)),
                None if self.reals.contains(&source.real) => {}
                None => self.take(source, Some(root), 0),
            }
        }
    }

    fn scoped_rules(&mut self, rules: Vec<ScopedRule>, reach: Reach<'_>) {
        let root = self.reader.project.root();
        self.scope = Scope::Paths;
        let unreadable = reach.rules.iter().filter(|&&file| self.reader.failed.hide(file));
        self.survey.woken_rules = unreadable.map(|&file| file.to_owned()).collect();
        if !self.survey.woken_rules.is_empty() {
            self.survey.incomplete.insert(Scope::Paths);
        }
        for (source, patterns) in rules {
            if let Some((pattern, fault)) = patterns.fault() {
                let fault = format!("has the path pattern `{pattern}`, which matches nothing: {fault}");
                self.reader.tell(&source.file, Problem::FrontMatter(fault));
            }
            let mut touched = reach.touched.iter().filter_map(|file| file.strip_prefix(root).ok());
            if reach.rules.contains(&&*source.file) || touched.any(|file| patterns.matches(file)) {
                self.survey.woken_rules.push(source.file.clone());
                self.take(Source { scope: Scope::Paths, in_baseline: false, ..source }, Some(root), 0);
            } else {
                self.survey.dormant_rules.push((source.file, patterns));
            }
        }
    }

    /// Adds a source and then its imports. `root` bounds them, unless the source is the user's own.
    fn take(&mut self, source: Source, root: Option<&Path>, depth: usize) {
        if self.host.excludes(&source.file)
            || self.imported.contains(&source.real)
            || self.seen.contains(&source.file)
        {
            return;
        }
        self.seen.insert(source.file.clone());
        self.reals.insert(source.real.clone());
        if source.role == Role::Import {
            self.imported.insert(source.real.clone());
        }
        let mentions = imports::mentions(&source.text[source.start..]);
        let mentioned: Vec<_> =
            mentions.iter().filter(|m| !m.in_comment).map(imports::Mention::path).collect();
        let (importer, folder) = (source.file.clone(), source.real.with_file_name(""));
        self.survey.sources.push(source);
        for path in mentioned {
            let file = paths::absolute(&folder, self.reader.project.env().expand(path.as_ref()));
            // A word that names no file is prose.
            if self.reals.contains(&file) || !self.may_be_a_file(&file) {
                continue;
            }
            if depth == imports::MAX_DEPTH {
                self.reader.tell(&importer, Problem::ImportTooDeep(path));
                continue;
            }
            let warrant = root.map_or(Warrant::User, |root| Warrant::Chosen { root, by: &importer });
            match self.read(&file, Role::Import, warrant) {
                Ok(import) if !self.reals.contains(&import.real) => {
                    self.take(Source { importer: Some(importer.clone()), ..import }, root, depth + 1)
                }
                _ => drop(self.reals.insert(file)),
            }
        }
    }

    fn may_be_a_file(&self, path: &Path) -> bool {
        self.reader
            .fs
            .stat(path)
            .map_or_else(|error| !crate::fs::is_absent(&error), |entry| entry.kind != Kind::Folder)
    }

    fn read(&mut self, file: &Path, role: Role, warrant: Warrant<'_>) -> Result<Source, Missing> {
        let Content { real, text, len, truncated, garbled } =
            self.reader.read(file, warrant).inspect_err(|&missing| {
                if missing == Missing::Failed {
                    self.survey.incomplete.insert(self.scope.clone());
                }
            })?;
        let is_binary = memchr::memchr(0, text.as_bytes()).is_some();
        if is_binary && role == Role::Import {
            self.reader.tell(file, Problem::NotText);
            return Err(Missing::Skipped);
        }
        if garbled || is_binary {
            self.reader.tell(file, Problem::Garbled);
        }
        Ok(Source {
            file: file.to_owned(),
            real,
            twins: Vec::new(),
            role,
            importer: None,
            scope: self.scope.clone(),
            in_baseline: self.in_baseline,
            digest: xxh3_64_with_seed(text.as_bytes(), if truncated { len } else { 0 }),
            text,
            start: 0,
            truncated,
        })
    }
}
