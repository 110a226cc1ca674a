//! What a repository keeps for Codex.

use std::path::Path;

use super::{Codex, config};
use crate::footprint::{Footprint, RepositoryFiles};
use crate::settings::Syntax;

impl Footprint for Codex {
    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            instructions: &["AGENTS.override.md"],
            settings: &[
                (config::PROJECT, Syntax::Toml),
                (".codex/hooks.json", Syntax::Json),
            ],
            exclusive_paths: &[".codex"],
            shared_paths: &[".agents/skills"],
        }
    }

    fn trust_setting(&self, root: &Path) -> Option<(&'static str, String)> {
        let key = toml::Value::from(root.to_str()?);
        Some((
            config::USER,
            format!("[projects.{key}]\ntrust_level = \"trusted\"\n"),
        ))
    }
}
