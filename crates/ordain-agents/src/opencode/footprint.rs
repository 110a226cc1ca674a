//! What a repository keeps for OpenCode.

use super::OpenCode;
use crate::footprint::{Footprint, RepositoryFiles};
use crate::settings::Syntax;

impl Footprint for OpenCode {
    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            settings: &[
                ("opencode.json", Syntax::Jsonc),
                ("opencode.jsonc", Syntax::Jsonc),
                (".opencode/opencode.json", Syntax::Jsonc),
                (".opencode/opencode.jsonc", Syntax::Jsonc),
            ],
            exclusive_paths: &[".opencode"],
            ..RepositoryFiles::default()
        }
    }
}
