//! A rule, as its file states it.

mod command;
mod examples;
mod expression;
mod file;
mod glob;
mod spellings;

use std::path::Path;
use std::sync::Arc;

use ordain_instructions::config::ConfigFile;
use serde::Serialize;

pub(crate) use self::command::Command;
pub use self::command::CommandPattern;
pub use self::expression::Expression;
pub use self::file::{KEYS, RuleFile};
pub use self::glob::PathGlob;
use crate::action::GitStage;

/// What a rule does about an action that it matches, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// Let it through, with a reminder.
    Warn,
    /// Let it through once a person approves.
    Ask,
    /// Refuse it.
    #[default]
    Deny,
}

/// When a `write` or `validate` rule applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// To changes by an agent's own hand.
    Edit,
    /// To changes by any program.
    Change,
    /// When committing.
    Commit,
    /// When pushing.
    Push,
}

/// Whom a rule binds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AppliesTo {
    /// Coding agents.
    #[default]
    Agents,
    /// People too.
    Everyone,
}

/// One `[[rule]]` table. The fields are named after its keys.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Its name, unique in its file.
    pub id: String,
    /// The sentence that it enforces.
    pub says: String,
    /// What to do instead.
    pub instead: Option<String>,
    /// What happens on a match.
    pub action: Decision,
    /// Whom it binds.
    pub who: AppliesTo,
    /// Commands that may not run.
    pub command: Vec<CommandPattern>,
    /// Paths that may not change.
    pub write: Vec<PathGlob>,
    /// Paths that may not be read.
    pub read: Vec<PathGlob>,
    /// Whether files may be added under `write`.
    pub allow_new: bool,
    /// When `write` and `validate` apply, if stated.
    pub on: Option<Trigger>,
    /// Lines that may not be added.
    pub adds: Vec<Expression>,
    /// The paths that it is narrowed to: the key `in`.
    pub within: Vec<PathGlob>,
    /// What a commit message may not match.
    pub message: Vec<Expression>,
    /// What a commit message must match.
    pub message_must: Vec<Expression>,
    /// The branches that it is narrowed to.
    pub branch: Vec<String>,
    /// Commands that must succeed.
    pub validate: Vec<String>,
    /// What it leaves alone.
    pub except: Vec<Exception>,
    examples: Vec<examples::Example>,
    source: Arc<Source>,
    /// Where its table and its `says` start in the file.
    offsets: (usize, usize),
}

/// An entry of `except`, in each of the ways that it can be read.
#[derive(Debug)]
pub struct Exception {
    /// As written, which is also its meaning as a branch.
    pub text: String,
    /// Its meaning as a command.
    pub command: Option<CommandPattern>,
    /// Its meaning as a path or a script.
    pub path: Option<PathGlob>,
}

#[derive(Debug)]
struct Source {
    config: ConfigFile,
    folder: Option<Box<Path>>,
}

impl Rule {
    /// The file that states it.
    pub fn file(&self) -> &Path {
        self.source.config.path()
    }

    /// The line of its `[[rule]]` header.
    pub fn line(&self) -> usize {
        self.source.config.line_at(self.offsets.0)
    }

    /// The line of its `says` key.
    pub fn says_line(&self) -> usize {
        self.source.config.line_at(self.offsets.1)
    }

    /// The folder that it governs and that its paths start from; `None` for a rule of the user's own,
    /// which governs every project.
    pub fn folder(&self) -> Option<&Path> {
        self.source.folder.as_deref()
    }

    /// Whether it is the same rule, perhaps reached by another path or read from another revision.
    pub fn is_same(&self, other: &Self) -> bool {
        self.id == other.id && self.says == other.says
    }

    /// Whether it names only branches, and so is about every commit on them and every push to them.
    pub fn is_about_branches(&self) -> bool {
        let paths = self.write.len() + self.read.len();
        !self.branch.is_empty()
            && paths + self.command.len() + self.validate.len() == 0
            && !self.reads_text()
    }

    /// Whether its `write` paths are closed to an agent's own tools.
    pub fn guards_edits(&self) -> bool {
        !self.write.is_empty() && self.on != Some(Trigger::Commit)
    }

    /// Whether its `write` paths are closed to commits.
    pub fn guards_commits(&self) -> bool {
        !self.write.is_empty() && matches!(self.on, Some(Trigger::Change | Trigger::Commit))
    }

    /// Whether it can judge a commit by its changes or its message alone.
    pub fn judges_content(&self) -> bool {
        self.guards_commits() || self.reads_text()
    }

    /// When its `validate` commands run, if it has any.
    pub fn validates_at(&self) -> Option<GitStage> {
        (!self.validate.is_empty()).then_some(if self.on == Some(Trigger::Push) {
            GitStage::Push
        } else {
            GitStage::Commit
        })
    }

    /// Whether git's hooks at this stage can judge it.
    pub fn has_git_hook(&self, stage: GitStage) -> bool {
        self.is_about_branches()
            || self.validates_at() == Some(stage)
            || self.command.iter().any(|pattern| pattern.is_seen_at(stage))
            || self.judges_content()
                && (stage == GitStage::Commit || self.who == AppliesTo::Everyone)
    }

    /// Whether an agent's hook can judge it.
    pub fn has_agent_hook(&self) -> bool {
        self.is_about_effects() || self.reads_text()
    }

    /// Whether the path lies within its `in` and outside its `except`, with paths starting from `base`.
    pub fn singles_out(&self, base: &Path, home: Option<&Path>, path: &Path) -> bool {
        let covers = |glob: &PathGlob| glob.covers_from(base, home, path);
        (self.within.is_empty() || self.within.iter().any(covers))
            && !self
                .except
                .iter()
                .filter_map(|entry| entry.path.as_ref())
                .any(covers)
    }

    /// Whether unknown code could break it in a way that an agent's hook is meant to stop.
    pub(crate) fn is_about_effects(&self) -> bool {
        !self.command.is_empty()
            || self.guards_edits()
            || !self.read.is_empty()
            || self.is_about_branches()
    }

    fn reads_text(&self) -> bool {
        self.expressions().next().is_some()
    }

    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.adds
            .iter()
            .chain(&self.message)
            .chain(&self.message_must)
    }

    pub(crate) fn config(&self) -> &ConfigFile {
        &self.source.config
    }
}

impl Decision {
    /// Its name in a rule file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}
