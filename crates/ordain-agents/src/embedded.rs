//! Running inside an agent in place of its own loader, rather than beside it.

use std::path::Path;

use ordain_instructions::{Message, Project, Receipt};
use ordain_system::Env;
use ordain_system::fs::FileSystem;
use serde::Serialize;

use crate::hook::EventError;

/// An agent whose plugin stops its loader, and asks the session engine before each model request.
/// The agent still lists its own skills.
pub trait EmbeddedLoader {
    /// The project as the plugin would open it, under the settings that the user gave the agent's loader.
    fn project(&self, fs: &dyn FileSystem, env: &Env, start: &Path) -> Project;

    /// What the model lacks, given the plugin's description of the conversation as JSON. Nothing is remembered.
    fn sync(
        &self,
        fs: &dyn FileSystem,
        env: &Env,
        conversation: &str,
    ) -> Result<SyncResult, EventError>;
}

/// The answer of [`EmbeddedLoader::sync`].
#[derive(Debug, Serialize)]
pub struct SyncResult {
    /// What to add to the conversation.
    pub message: Option<Message>,
    /// What to keep with that message.
    pub receipt: Option<Receipt>,
    /// Lines for the user. A problem is repeated for as long as it lasts.
    pub notices: Vec<String>,
}
