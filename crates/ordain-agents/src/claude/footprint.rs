//! What a repository keeps for Claude Code.

use super::Claude;
use crate::footprint::{Footprint, RepositoryFiles};
use crate::settings::Syntax;

impl Footprint for Claude {
    fn traces(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &[
                "CLAUDE.md",
                "CLAUDE.local.md",
                ".claude/CLAUDE.md",
                ".claude/AGENTS.md",
            ],
            settings: &[
                (".claude/settings.json", Syntax::Json),
                (".claude/settings.local.json", Syntax::Json),
            ],
            signs: &[".claude"],
            hints: &[],
        }
    }
}
