//! Tells a session what an agent has loaded by itself.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ordain_instructions::locations::{self, AGENTS_FILE};
use ordain_instructions::skills::Skill;
use ordain_instructions::{FileRole, InstructionFile, NativeLoader, Project};
use ordain_system::fs::FileSystem;

use super::prediction::content_key;
use super::{Exclusion, FileKind, MissReason, PredictedFile, Prediction, Visibility};
use crate::Agent;

/// A length that covers any file.
const WHOLE: usize = usize::MAX;

/// What an agent loads by itself, and what is not to be sent to it. A session sends the rest.
pub struct NativeCoverage {
    /// How many bytes of each file the model has, both by its real path and by the one that it was found at.
    loaded_bytes: HashMap<PathBuf, usize>,
    /// The [`content_key`] of each file that it has whole, since a copy serves as well as the file itself.
    whole_contents: HashSet<u64>,
    exclusions: Vec<Exclusion>,
    override_name: Option<&'static str>,
    /// The fallback for ordain's global file, if it was written for another agent.
    foreign_global: Option<PathBuf>,
}

impl NativeCoverage {
    /// The coverage of an agent that has loaded what `prediction` says.
    pub fn new(agent: &dyn Agent, project: &Project, prediction: &Prediction) -> Self {
        let exclusions = prediction.exclusions.iter().map(|(exclusion, _)| exclusion);
        let mut coverage = Self {
            loaded_bytes: HashMap::new(),
            whole_contents: HashSet::new(),
            exclusions: exclusions.cloned().collect(),
            override_name: agent.loader_defaults().override_name,
            foreign_global: foreign_global(agent, project),
        };
        for file in &prediction.files {
            coverage.add(file);
        }
        coverage
    }

    /// The project as a session for this agent takes it: a file that overrides another is sent in its place.
    pub fn project(agent: &dyn Agent, project: Project) -> Project {
        match agent.loader_defaults().override_name {
            Some(name) => project.with_candidate(name),
            None => project,
        }
    }

    /// Whether a setting keeps this file from the agent.
    pub fn is_excluded(&self, file: &Path) -> bool {
        self.is_excluded_as(file, FileKind::Instructions)
    }

    fn is_excluded_as(&self, file: &Path, kind: FileKind) -> bool {
        let mut exclusions = self.exclusions.iter();
        exclusions.any(|exclusion| exclusion.matches(file, kind))
    }

    fn is_overridden(&self, fs: &dyn FileSystem, source: &InstructionFile) -> bool {
        let Some(name) = self.override_name else {
            return false;
        };
        source.role == FileRole::Shared
            && source.file.ends_with(AGENTS_FILE)
            && fs.is_file(&source.file.with_file_name(name))
    }

    fn add(&mut self, file: &PredictedFile) {
        let is_whole = file.status == Visibility::Visible || file.cause == Some(MissReason::Empty);
        if is_whole {
            self.whole_contents.insert(file.content_key);
        }
        if file.kind == FileKind::Skill || !(is_whole || file.status == Visibility::Cut) {
            return;
        }
        let bytes = if is_whole { WHOLE } else { file.visible_len };
        for path in [&file.real, &file.file] {
            let known = self.loaded_bytes.entry(path.clone()).or_default();
            *known = bytes.max(*known);
        }
    }
}

/// dsh's global file is the fallback for ordain's own, but is meant for dsh alone.
fn foreign_global(agent: &dyn Agent, project: &Project) -> Option<PathBuf> {
    let env = project.env();
    if project.settings().global_file.is_some() || agent.home(env) == locations::dsh_home(env) {
        return None;
    }
    locations::dsh_global_file(env)
}

impl NativeLoader for NativeCoverage {
    fn excludes(&self, fs: &dyn FileSystem, source: &InstructionFile) -> bool {
        let kind = match source.role {
            FileRole::Import => FileKind::Import,
            _ => FileKind::Instructions,
        };
        self.foreign_global.as_ref() == Some(&source.file)
            || self.is_overridden(fs, source)
            || self.is_excluded_as(&source.file, kind)
    }

    fn holds(&self, source: &InstructionFile) -> Option<usize> {
        let folder = match source.role {
            FileRole::Global => None,
            _ => source.file.parent(),
        };
        if self
            .whole_contents
            .contains(&content_key(folder, &source.text))
        {
            return Some(source.text.len());
        }
        let paths = source.duplicates.iter().chain([&source.real]);
        let bytes = paths.filter_map(|path| self.loaded_bytes.get(path)).max()?;
        Some(source.text.len().min(*bytes))
    }

    fn lists(&self, skill: &Skill) -> bool {
        let key = content_key(Some(skill.name.as_ref()), &skill.description);
        self.is_excluded(&skill.file) || self.whole_contents.contains(&key)
    }
}
