//! What a repository keeps for Gemini CLI.

use super::Gemini;
use crate::footprint::{Footprint, RepositoryFiles};
use crate::settings::Syntax;

impl Footprint for Gemini {
    fn traces(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &["GEMINI.md"],
            settings: &[(".gemini/settings.json", Syntax::JsonWithComments)],
            // `.gemini` alone is no sign: a review bot keeps its settings there too.
            signs: &[".gemini/commands", ".gemini/skills", ".geminiignore"],
            hints: &[],
        }
    }
}
