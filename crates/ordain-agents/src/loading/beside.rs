//! An agent as the session engine sees it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ordain_instructions::skills::Skill;
use ordain_instructions::{FileRole, InstructionFile, NativeLoader, Project};
use ordain_system::fs::FileSystem;

use super::prediction::essence;
use super::{FileKind, MissReason, Prediction, Visibility};
use crate::Agent;

/// What an agent loads by itself, and what is not to be sent to it. A session sends the rest.
pub struct NativeCoverage {
    /// How far the model's copy of each file reaches, by the file's real path and by the one that it was found at.
    reaches: HashMap<PathBuf, usize>,
    /// The [`essence`] of whatever it has whole, since a copy serves as well as the file itself.
    essences: HashSet<u64>,
    /// A prediction that holds only the user's exclusions.
    exclusions: Prediction,
    override_name: Option<&'static str>,
    /// dsh's global file stands in for ordain's, but was written for dsh alone.
    foreign_global: Option<PathBuf>,
}

impl NativeCoverage {
    /// The agent in this project, having loaded `own`.
    pub fn new(agent: &dyn Agent, project: &Project, own: &Prediction) -> Self {
        let (mut reaches, mut essences) = (HashMap::<PathBuf, usize>::new(), HashSet::new());
        for seen in &own.files {
            let reach = match (seen.status, &seen.cause) {
                (Visibility::Visible, _) | (_, Some(MissReason::Empty)) => usize::MAX,
                (Visibility::Cut, _) if seen.kind != FileKind::Skill => seen.reach,
                _ => continue,
            };
            essences.extend((reach == usize::MAX).then_some(seen.essence));
            for path in [&seen.real, &seen.file]
                .into_iter()
                .filter(|_| seen.kind != FileKind::Skill)
            {
                reaches
                    .entry(path.clone())
                    .and_modify(|known| *known = reach.max(*known))
                    .or_insert(reach);
            }
        }
        let env = project.env();
        let is_foreign = |home: &PathBuf| {
            project.settings().global_file.is_none() && agent.home(env).as_ref() != Some(home)
        };
        Self {
            reaches,
            essences,
            exclusions: Prediction {
                bars: own.bars.clone(),
                ..Prediction::default()
            },
            override_name: agent.habits().override_name,
            foreign_global: ordain_instructions::locations::dsh_home(env)
                .filter(is_foreign)
                .map(|home| home.join("AGENTS.md")),
        }
    }

    /// The project as a session beside this agent takes it: the file that overrides another is sent in its place.
    pub fn project(agent: &dyn Agent, project: Project) -> Project {
        agent
            .habits()
            .override_name
            .into_iter()
            .fold(project, Project::with_candidate)
    }

    /// Whether a setting keeps this file from the agent.
    pub fn bars(&self, file: &Path) -> bool {
        self.exclusions.barring(file).is_some()
    }
}

impl NativeLoader for NativeCoverage {
    fn excludes(&self, fs: &dyn FileSystem, source: &InstructionFile) -> bool {
        let is_overridden = |name| {
            source.file.ends_with("AGENTS.md") && fs.is_file(&source.file.with_file_name(name))
        };
        let kind = if source.role == FileRole::Import {
            FileKind::Import
        } else {
            FileKind::Instructions
        };
        self.foreign_global.as_ref() == Some(&source.file)
            || source.role == FileRole::Shared && self.override_name.is_some_and(is_overridden)
            || self.exclusions.barring_as(&source.file, kind).is_some()
    }

    fn holds(&self, source: &InstructionFile) -> Option<usize> {
        let folder = source
            .file
            .parent()
            .filter(|_| source.role != FileRole::Global);
        let has_a_copy = || {
            self.essences
                .contains(&essence(folder, &source.text))
                .then_some(usize::MAX)
        };
        let reaches = source
            .twins
            .iter()
            .chain([&source.real])
            .filter_map(|path| self.reaches.get(path).copied());
        Some(reaches.chain(has_a_copy()).max()?.min(source.text.len()))
    }

    fn lists(&self, skill: &Skill) -> bool {
        self.bars(&skill.file)
            || self
                .essences
                .contains(&essence(Some(skill.name.as_ref()), &skill.description))
    }
}
