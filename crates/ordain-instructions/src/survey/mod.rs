//! What the instruction files hold now, broadest first.

mod surveyor;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ordain_system::fs::FileSystem;
use ordain_system::paths;
use serde::{Deserialize, Serialize};

use crate::path_rules::PathPatterns;
use crate::reader::Failures;
use crate::skills::Skill;
use crate::{Notice, Project};

/// Everything that applies to a project at one moment.
#[derive(Debug, Default)]
pub struct InstructionSet {
    /// The files, each once, in the order that a model gets them.
    pub sources: Vec<InstructionFile>,
    /// The skills, sorted by name.
    pub skills: Vec<Skill>,
    /// The rule files that wait for a matching path to be touched.
    pub dormant_rules: Vec<(PathBuf, PathPatterns)>,
    /// What was withheld, skipped or unreadable.
    pub notices: Vec<Notice>,
    pub(crate) failed: Failures,
    /// The scopes in which a read failed, and which so may have imports that were not reached.
    pub(crate) incomplete: HashSet<FileScope>,
    /// The rule files with `paths:` that have been called for.
    pub(crate) woken_rules: Vec<PathBuf>,
}

/// One instruction file.
#[derive(Clone, Debug)]
pub struct InstructionFile {
    /// Where it was found, with links not resolved.
    pub file: PathBuf,
    /// Where it really is.
    pub real: PathBuf,
    /// The other files of its folder that hold the same text, and so are not loaded.
    pub twins: Vec<PathBuf>,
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

/// The part that a [`InstructionFile`] plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileRole {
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

impl FileRole {
    /// Whether files of this kind add to a folder's main ones, and so yield to them for room.
    pub(crate) fn is_supplement(self) -> bool {
        matches!(self, Self::Rule | Self::Import)
    }
}

/// What brings a [`InstructionFile`] in. An import has the scope of its importer.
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
        *self == Self::Global
            || self
                .folder()
                .is_some_and(|folder| project.start().starts_with(folder))
    }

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

impl InstructionSet {
    /// Surveys what a new session would get once it had touched these files.
    pub fn of(fs: &dyn FileSystem, project: &Project, touched: &[PathBuf]) -> Self {
        Self::reaching(
            fs,
            project,
            &(),
            Reach {
                touched,
                ..Reach::default()
            },
        )
    }

    /// Surveys what a new session would get once these rule files had been called for.
    pub fn with_rules(fs: &dyn FileSystem, project: &Project, rules: &[PathBuf]) -> Self {
        let rules: Vec<_> = rules.iter().map(PathBuf::as_path).collect();
        Self::reaching(
            fs,
            project,
            &(),
            Reach {
                rules: &rules,
                ..Reach::default()
            },
        )
    }
}
