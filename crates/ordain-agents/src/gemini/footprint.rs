//! What a repository keeps for Gemini CLI.

use super::Gemini;
use super::switches::PROJECT_SETTINGS;
use crate::footprint::{Footprint, RepositoryFiles};
use crate::settings::Syntax;

impl Footprint for Gemini {
    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &["GEMINI.md"],
            settings: &[(PROJECT_SETTINGS, Syntax::JsonWithComments)],
            // `.gemini` alone is no sign: a review bot keeps its settings there too.
            signs: &[".gemini/commands", ".gemini/skills", ".geminiignore"],
            hints: &[],
        }
    }
}
