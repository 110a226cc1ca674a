//! Decides which agents a repository is checked for.

use ordain_agents::Agent;
use ordain_system::fs::{FileSystem, Kind};

use super::AGENTS_FILE;
use super::fresh_clone::FreshClone;
use super::inventory::{Item, ItemKind};
use crate::codes::Severity;

/// How sure it is that an agent is used in the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The user named it, or the root has files that are meant for it alone.
    Certain,
    /// Something points to it, or nothing points to any other agent.
    Likely,
    /// There is no sign of it.
    NoSign,
}

impl Usage {
    /// The severity of a problem that matters only if the agent is really used.
    pub fn warning_if_certain(self) -> Severity {
        match self {
            Self::Certain => Severity::Warning,
            Self::Likely | Self::NoSign => Severity::Note,
        }
    }
}

/// An agent that may read the repository's files.
#[derive(Clone, Copy)]
pub struct TargetAgent {
    pub agent: &'static dyn Agent,
    pub usage: Usage,
}

impl TargetAgent {
    pub fn title(self) -> &'static str {
        self.agent.identity().title
    }

    pub fn is_in_use(self) -> bool {
        self.usage != Usage::NoSign
    }
}

/// The `named` agents. If there are none, every agent, with the usage that the files suggest.
pub fn select(
    named: &[&'static dyn Agent],
    files: &FreshClone,
    items: &[Item],
) -> Vec<TargetAgent> {
    let mut targets = Vec::new();
    for &agent in ordain_agents::ALL {
        if named.is_empty() {
            targets.push(TargetAgent {
                agent,
                usage: infer_usage(agent, files, items),
            });
        } else if named
            .iter()
            .any(|other| other.identity() == agent.identity())
        {
            targets.push(TargetAgent {
                agent,
                usage: Usage::Certain,
            });
        }
    }
    if !targets.iter().any(|target| target.is_in_use()) {
        for target in &mut targets {
            if target.agent.loader_defaults().names.contains(&AGENTS_FILE) {
                target.usage = Usage::Likely;
            }
        }
    }
    targets
}

fn infer_usage(agent: &dyn Agent, files: &FreshClone, items: &[Item]) -> Usage {
    let own = agent.repository_files();
    let settings = own.settings.iter().map(|(name, _)| name);
    let mut own_names = own
        .instructions
        .iter()
        .chain(own.exclusive_paths)
        .chain(settings);
    if own_names.any(|name| root_has(files, name)) {
        return Usage::Certain;
    }
    let has_hint = own.shared_paths.iter().any(|name| root_has(files, name));
    let has_nested_file = items.iter().any(|item| {
        item.kind == ItemKind::Instructions && own.instructions.contains(&item.name.as_str())
    });
    if has_hint || has_nested_file {
        Usage::Likely
    } else {
        Usage::NoSign
    }
}

fn root_has(files: &FreshClone, name: &str) -> bool {
    let path = files.tree.root().join(name);
    match files.stat(&path) {
        // A clone lacks a folder that holds only ignored files.
        Ok(entry) if entry.kind == Kind::Folder => {
            files.list(&path).is_ok_and(|names| !names.is_empty())
        }
        Ok(_) => true,
        Err(_) => false,
    }
}
