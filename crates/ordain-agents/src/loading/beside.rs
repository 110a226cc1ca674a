//! An agent as the session engine sees it.

use std::path::{Path, PathBuf};

use ordain_instructions::skills::Skill;
use ordain_instructions::{Host, Project, Source};

use super::{Cause, Kind, Prediction, Sighting, Status};
use crate::Agent;

/// What an agent loads by itself, and what is not to be sent to it. A session sends the rest.
pub struct Beside<'a> {
    own: &'a Prediction,
    /// dsh's global file stands in for ordain's, but was written for dsh alone.
    foreign_global: Option<PathBuf>,
}

impl<'a> Beside<'a> {
    /// The agent in this project, having loaded `own`.
    pub fn new(agent: &dyn Agent, project: &Project, own: &'a Prediction) -> Self {
        let env = project.env();
        let is_foreign = |home: &PathBuf| {
            project.settings().global_file.is_none() && agent.home(env).as_ref() != Some(home)
        };
        Self { own, foreign_global: env.dsh_home().filter(is_foreign).map(|home| home.join("AGENTS.md")) }
    }
}

impl Host for Beside<'_> {
    fn excludes(&self, file: &Path) -> bool {
        self.foreign_global.as_deref() == Some(file) || self.own.barring(file).is_some()
    }

    fn holds(&self, source: &Source) -> Option<usize> {
        let is_it = |seen: &&Sighting| seen.real == source.real || source.twins.contains(&seen.file);
        let reach = |seen: &Sighting| match (seen.status, &seen.cause) {
            (Status::Visible, _) | (_, Some(Cause::Empty)) => Some(source.text.len()),
            (Status::Cut, _) => Some(seen.reach),
            _ => None,
        };
        self.own.files.iter().filter(|seen| seen.kind != Kind::Skill).filter(is_it).filter_map(reach).max()
    }

    fn lists(&self, skill: &Skill) -> bool {
        // A copy under the same name, in a folder that the agent does read, serves as well.
        let is_it =
            |seen: &Sighting| seen.real == skill.real || seen.file.with_file_name("").ends_with(&skill.name);
        let mut listed =
            self.own.files.iter().filter(|seen| seen.kind == Kind::Skill && seen.status == Status::Visible);
        self.excludes(&skill.file) || listed.any(is_it)
    }
}
