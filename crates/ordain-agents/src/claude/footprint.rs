//! What a repository keeps for Claude Code.

use super::{Claude, config};
use crate::footprint::{Footprint, RepositoryFiles};
use crate::settings::Syntax;

impl Footprint for Claude {
    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &[
                "CLAUDE.md",
                "CLAUDE.local.md",
                ".claude/CLAUDE.md",
                ".claude/AGENTS.md",
            ],
            settings: &[
                (config::PROJECT, Syntax::Json),
                (config::LOCAL, Syntax::Json),
            ],
            exclusive_paths: &[".claude"],
            shared_paths: &[],
        }
    }

    fn sub_agent_folder(&self) -> Option<&'static str> {
        Some(".claude/agents")
    }
}
