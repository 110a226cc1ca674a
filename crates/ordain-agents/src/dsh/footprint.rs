//! What a repository keeps for DeepSeek Harness.

use super::Dsh;
use crate::footprint::{Footprint, RepositoryFiles};

impl Footprint for Dsh {
    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles {
            exclusive_paths: &[".dsh"],
            ..RepositoryFiles::default()
        }
    }
}
