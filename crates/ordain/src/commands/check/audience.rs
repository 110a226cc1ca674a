//! Which agents a repository is judged for.

use ordain_agents::Agent;
use ordain_system::fs::{FileSystem, Kind};

use super::clone::FreshClone;
use super::inventory::{Item, Purpose};

/// How sure it is that an agent works in the repository, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It was named, or the root has files that are there for it alone.
    Sure,
    /// Something points to it, or nothing points to any other.
    Likely,
    /// There is no sign of it.
    Bystander,
}

/// An agent that may read the repository's files.
#[derive(Clone, Copy)]
pub struct Reader {
    pub agent: &'static dyn Agent,
    pub standing: Standing,
}

impl Reader {
    pub fn title(self) -> &'static str {
        self.agent.identity().title
    }

    pub fn is_judged(self) -> bool {
        self.standing != Standing::Bystander
    }
}

/// The `named` agents; with none named, every agent, each with the standing that the files give it.
pub fn readers(named: &[&'static dyn Agent], files: &FreshClone, items: &[Item]) -> Vec<Reader> {
    if !named.is_empty() {
        let is_named = |agent: &&&dyn Agent| {
            named
                .iter()
                .any(|named| named.identity() == agent.identity())
        };
        let agents = ordain_agents::ALL.iter().filter(is_named);
        return agents
            .map(|&agent| Reader {
                agent,
                standing: Standing::Sure,
            })
            .collect();
    }
    let reader = |&agent| Reader {
        agent,
        standing: standing(agent, files, items),
    };
    let mut readers: Vec<_> = ordain_agents::ALL.iter().map(reader).collect();
    if !readers.iter().any(|reader| reader.is_judged()) {
        for reader in readers
            .iter_mut()
            .filter(|reader| reader.agent.habits().names.contains(&"AGENTS.md"))
        {
            reader.standing = Standing::Likely;
        }
    }
    readers
}

fn standing(agent: &dyn Agent, files: &FreshClone, items: &[Item]) -> Standing {
    let (traces, root) = (agent.traces(), files.tree.root());
    // Git keeps no folder that is empty but for ignored files.
    let is_there = |name: &&str| match files.stat(&root.join(name)) {
        Ok(entry) if entry.kind == Kind::Folder => {
            files.list(&root.join(name)).is_ok_and(|n| !n.is_empty())
        }
        found => found.is_ok(),
    };
    let settings = traces.settings.iter().map(|(name, _)| name);
    let is_its_own = |item: &Item| {
        item.purpose == Purpose::Instructions && traces.instructions.contains(&&*item.name)
    };
    if traces
        .instructions
        .iter()
        .chain(traces.signs)
        .chain(settings)
        .any(is_there)
    {
        Standing::Sure
    } else if traces.hints.iter().any(is_there) || items.iter().any(is_its_own) {
        Standing::Likely
    } else {
        Standing::Bystander
    }
}
