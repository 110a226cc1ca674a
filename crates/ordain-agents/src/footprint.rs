//! The files that a repository keeps for an agent, by which one can tell that it is used there.

use std::path::Path;

use crate::settings::Syntax;

/// What an agent leaves in a repository.
pub trait Footprint {
    /// The files that are there for it.
    fn repository_files(&self) -> RepositoryFiles;

    /// The file in its [`home`](crate::Agent::home), and the content, by which a user lets it obey the
    /// settings of the project at `root`. `None` if it obeys them unasked, or will not start until they agree.
    fn trust_setting(&self, _root: &Path) -> Option<(&'static str, String)> {
        None
    }
}

/// Paths below any folder of a project.
#[derive(Clone, Copy, Debug, Default)]
pub struct RepositoryFiles {
    /// The instruction files that are written for this agent, whichever others read them too.
    pub instructions: &'static [&'static str],
    /// Its settings files. Those with `.local.` in their name are one developer's.
    pub settings: &'static [(&'static str, Syntax)],
    /// The other files and folders that only this agent has a use for.
    pub signs: &'static [&'static str],
    /// What it shares with other agents, but is the best-known user of.
    pub hints: &'static [&'static str],
}
