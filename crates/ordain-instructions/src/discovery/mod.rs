//! What the instruction files hold now, broadest first.

mod collector;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ordain_system::fs::FileSystem;
use ordain_system::paths;
use serde::{Deserialize, Serialize};

pub(crate) use self::collector::discover;
use crate::path_rules::PathPatterns;
use crate::reader::FailedPaths;
use crate::skills::Skill;
use crate::{Notice, Project};

/// Everything that applies to a project now.
#[derive(Debug, Default)]
pub struct InstructionSet {
    /// The files, each once, in the order that a model gets them.
    pub sources: Vec<InstructionFile>,
    /// The skills, sorted by name.
    pub skills: Vec<Skill>,
    /// The rule files that wait for a matching path to be touched.
    pub unmatched_rules: Vec<(PathBuf, PathPatterns)>,
    /// What was withheld, skipped or unreadable.
    pub notices: Vec<Notice>,
    pub(crate) failed: FailedPaths,
    /// The scopes in which a read failed, so that some of their imports may not have been found.
    pub(crate) incomplete_scopes: HashSet<FileScope>,
    /// The rule files whose `paths:` a touch has matched.
    pub(crate) matched_rules: Vec<PathBuf>,
}

/// One instruction file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstructionFile {
    /// Where it was found, with links not resolved.
    pub file: PathBuf,
    /// Where it really is.
    pub real: PathBuf,
    /// The other files of its folder that hold the same text, and so are not loaded.
    pub duplicates: Vec<PathBuf>,
    /// What it is there for.
    pub role: FileRole,
    /// The file that imports it.
    pub importer: Option<PathBuf>,
    /// The `paths:` that it is confined to.
    pub patterns: Option<PathPatterns>,
    /// What brings it in.
    pub scope: FileScope,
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

/// The part that an [`InstructionFile`] plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileRole {
    /// The user's file for every session.
    Global,
    /// One of a folder's `candidates`.
    Shared,
    /// One of a folder's `local_candidates`.
    Personal,
    /// A file in the [rules folder](crate::locations::RULES_FOLDER).
    Rule,
    /// A file that another one names with `@`.
    Import,
}

impl FileRole {
    /// Whether files of this kind add to a folder's main ones, and so are left out before them.
    pub(crate) fn is_supplement(self) -> bool {
        matches!(self, Self::Rule | Self::Import)
    }
}

/// What brings an [`InstructionFile`] in. An import has the scope of its importer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileScope {
    /// Any session of this user.
    Global,
    /// Starting in or below this folder, or touching a file below it.
    Folder(#[serde(with = "paths::lossless")] PathBuf),
    /// Touching a file that a rule's `paths:` match.
    Paths,
}

impl FileScope {
    /// Whether it applies from the start of a session in this project.
    pub(crate) fn is_on_chain(&self, project: &Project) -> bool {
        match self {
            Self::Global => true,
            Self::Folder(folder) => project.start().starts_with(folder),
            Self::Paths => false,
        }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::Global | Self::Paths => None,
        }
    }
}

/// What a session has done that brings in files beyond its baseline.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activity<'a> {
    /// The folders that earlier touches reached.
    pub folders: &'a [&'a Path],
    /// The rule files that earlier touches matched.
    pub rules: &'a [&'a Path],
    /// The files touched since the last step.
    pub touched: &'a [PathBuf],
}

impl InstructionSet {
    /// Finds what a new session would get once it had touched these files.
    pub fn of(fs: &dyn FileSystem, project: &Project, touched: &[PathBuf]) -> Self {
        let activity = Activity {
            touched,
            ..Activity::default()
        };
        discover(fs, project, &(), activity)
    }

    /// Finds what a new session would get once these rule files had been matched.
    pub fn with_rules(fs: &dyn FileSystem, project: &Project, rules: &[PathBuf]) -> Self {
        let rules: Vec<_> = rules.iter().map(PathBuf::as_path).collect();
        let activity = Activity {
            rules: &rules,
            ..Activity::default()
        };
        discover(fs, project, &(), activity)
    }

    /// The files that apply from the start of a session.
    pub(crate) fn baseline(&self) -> impl Iterator<Item = &InstructionFile> {
        self.sources.iter().filter(|source| source.in_baseline)
    }
}
