//! The settings that change which instruction files Claude Code loads.

use ordain_system::glob;
use ordain_system::paths::with_slashes;
use serde_json::Value;

use super::versions::{AGENTS_MD, AGENTS_MD_BY_DEFAULT, AGENTS_MD_FLAG};
use super::{Claude, config};
use crate::Agent;
use crate::loading::{Loader, strings};
use crate::settings::Syntax;
use crate::version::is_before;

/// The names of the built-in plugin that loads `AGENTS.md`.
const PLUGIN_IDS: [&str; 2] = ["agents-md@builtin", "cc-plugin-agents-md@builtin"];

/// The plugin's option `instructionFiles`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InstructionFiles {
    /// `AGENTS.md` loads only where there is no `CLAUDE.md`. This is the default.
    AgentsMdAsFallback,
    /// Both load.
    Both,
    /// `AGENTS.md` never loads.
    ClaudeMdOnly,
    /// At the start, only an administrator's files load.
    ManagedOnly,
}

pub(super) struct LoaderSettings {
    /// The valid globs of `claudeMdExcludes`, from every layer.
    pub excludes: Vec<String>,
    pub instruction_files: InstructionFiles,
    /// Whether the user has switched `AGENTS.md` off.
    pub excludes_agents_md: bool,
}

impl LoaderSettings {
    pub fn read(loader: &mut Loader<'_>) -> Self {
        let layers = layers(loader);
        let instruction_files = if is_before(loader.version, AGENTS_MD) {
            InstructionFiles::AgentsMdAsFallback
        } else {
            instruction_files(&layers[0])
        };

        let excludes = layers
            .iter()
            .flat_map(|layer| strings(&layer["claudeMdExcludes"]).unwrap_or_default())
            .filter(|pattern| glob::validate(pattern).is_ok())
            .collect();
        let plugin_is_off = layers.iter().rev().find_map(plugin_switch) == Some(false);
        Self {
            excludes,
            instruction_files,
            excludes_agents_md: plugin_is_off
                || matches!(
                    instruction_files,
                    InstructionFiles::ClaudeMdOnly | InstructionFiles::ManagedOnly
                ),
        }
    }
}

/// The settings, weakest first. The first are the user's.
pub(super) fn layers(loader: &mut Loader<'_>) -> Vec<Value> {
    let user = match Claude.home(loader.env) {
        Some(home) => loader.settings(&home.join(config::USER), Syntax::Json),
        None => Value::Null,
    };
    let root = loader.git_root().unwrap_or(loader.start);
    let mut files = vec![
        loader.start.join(config::PROJECT),
        root.join(config::LOCAL),
        loader.start.join(config::LOCAL),
    ];
    files.extend(config::managed_files(loader.fs).into_iter().rev());
    let mut layers = vec![user];
    for file in files {
        layers.push(loader.settings(&file, Syntax::Json));
    }
    layers
}

/// The option is ignored in a project's settings.
fn instruction_files(user: &Value) -> InstructionFiles {
    let option = PLUGIN_IDS
        .iter()
        .find_map(|id| user["pluginConfigs"][id]["options"]["instructionFiles"].as_str());
    match option {
        Some("claude-md-and-agents-md") => InstructionFiles::Both,
        Some("claude-md") => InstructionFiles::ClaudeMdOnly,
        Some("managed-only") => InstructionFiles::ManagedOnly,
        _ => InstructionFiles::AgentsMdAsFallback,
    }
}

fn plugin_switch(layer: &Value) -> Option<bool> {
    PLUGIN_IDS
        .iter()
        .find_map(|id| layer["enabledPlugins"][id].as_bool())
}

/// Whether this installation has the plugin that loads `AGENTS.md`. That is not the user's choice, so without
/// the plugin ordain sends the file.
pub(super) fn supports_agents_md(loader: &Loader<'_>) -> bool {
    if is_before(loader.version, AGENTS_MD) {
        return false;
    }
    let is_on_by_default = !is_before(loader.version, AGENTS_MD_BY_DEFAULT);
    config::cached_flag(loader.fs, loader.env, AGENTS_MD_FLAG).unwrap_or(is_on_by_default)
}

/// Whether the user has let the project's files import from outside the start folder.
pub(super) fn approves_outside_imports(loader: &mut Loader<'_>) -> bool {
    let Some(file) = config::state_file(loader.env) else {
        return false;
    };
    let state = loader.settings(&file, Syntax::Json);
    let root = loader.git_root().unwrap_or(loader.start);
    let project = &state["projects"][&*with_slashes(root)];
    project["hasClaudeMdExternalIncludesApproved"] == true
        && project["hasTrustDialogAccepted"] == true
}
