//! One action, weighed against one rule at a time. What it costs to find out is found out once, and only if needed.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::paths;

use super::lines::{
    Diff, {self},
};
use super::{AffectedPaths, Match};
use crate::action::{Action, ActionKind, CommandLine, FileChange, FileEffect};
use crate::rule::{Command, PathGlob, Rule, Trigger};
use crate::shell::programs::git::lands_on_branch;
use crate::word::{
    GAP, ShellWord, {self},
};
use crate::{EvalContext, repository};

/// Commit messages that git or a rebase will replace or has written itself.
const EXEMPT_MESSAGES: [&str; 8] = [
    "fixup! ",
    "squash! ",
    "amend! ",
    "Revert \"",
    "Reapply \"",
    "Merge branch ",
    "Merge remote-tracking ",
    "Merge pull request ",
];

pub(crate) struct Case<'a> {
    action: &'a Action,
    project: &'a Path,
    world: EvalContext<'a>,
    /// The path acted on, else the working folder.
    place: AffectedPaths<'a>,
    command: Option<Command<'a>>,
    root: OnceCell<PathBuf>,
    branches: OnceCell<Vec<ShellWord>>,
    diff: OnceCell<Option<Diff<'a>>>,
}

#[derive(Default)]
pub(crate) struct Weight {
    pub level: Match,
    /// The added line that matched.
    pub line: Option<String>,
    /// Whether `except` names a command or script that brings the action about.
    pub excused: bool,
}

impl<'a> Case<'a> {
    pub fn new(action: &'a Action, project: &'a Path, world: EvalContext<'a>) -> Self {
        let place = match &action.deed {
            ActionKind::Read(path) => AffectedPaths::read(path, world),
            ActionKind::Write(change) => AffectedPaths::changed_by(change, world),
            // git records links as links, and names every file that goes.
            ActionKind::Commit(change) => AffectedPaths::as_named(&change.path, world),
            _ if action.cwd == project => AffectedPaths::as_named(project, world),
            _ => AffectedPaths::of(&action.cwd, world),
        };
        let command = if let ActionKind::Run(words) = &action.deed {
            Some(Command::new(words))
        } else {
            None
        };
        let (root, branches, diff) = Default::default();
        Self {
            action,
            project,
            world,
            place,
            command,
            root,
            branches,
            diff,
        }
    }

    /// The folders whose rules apply.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let is_file = self.action.path().is_some() && !self.place.is_tree();
        let folders = self
            .place
            .spellings()
            .filter_map(move |path| if is_file { path.parent() } else { Some(path) });
        folders.chain([self.action.cwd.as_path()])
    }

    pub fn weigh(&self, rule: &Rule) -> Result<Weight, ConfigError> {
        let mut weight = Weight::default();
        let action = self.action;
        weight.level = match &action.deed {
            ActionKind::Run(words) => self.runs(rule, words),
            ActionKind::Read(_) => self.touches(rule, &rule.read),
            ActionKind::Write(change) | ActionKind::Commit(change) => {
                let (adds, line) = self.adds(rule, change)?;
                weight.line = line;
                adds.max(self.changes(rule, change))
            }
            ActionKind::Message(text) => self.words(rule, text)?,
            ActionKind::SkipHooks(stage) => {
                Match::from(rule.has_git_hook(*stage)).min(Match::Maybe)
            }
            ActionKind::Unknown { source, .. } => {
                Match::from(could_break(rule, source.as_deref())).min(Match::Maybe)
            }
        };
        if weight.level != Match::No || self.command.is_some() {
            weight.excused = self.is_excused(rule);
        }
        if weight.level != Match::No {
            let certainty = if self.action.certain {
                Match::Yes
            } else {
                Match::Maybe
            };
            weight.level = weight
                .level
                .min(certainty)
                .min(self.on_branch(rule))
                .min((!weight.excused).into());
        }
        Ok(weight)
    }

    pub fn calls_for_validation(&self, rule: &Rule) -> bool {
        let in_scope =
            || self.is_in_scope(rule, self.place.path()) && self.on_branch(rule) != Match::No;
        !rule.validate.is_empty() && matches!(self.action.deed, ActionKind::Commit(_)) && in_scope()
    }

    fn runs(&self, rule: &Rule, words: &[ShellWord]) -> Match {
        let named = self
            .command
            .iter()
            .flat_map(|command| rule.command.iter().map(|pattern| pattern.matches(command)));
        let lands = rule.is_about_branches() && lands_on_branch(words);
        match named.fold(Match::from(lands), Match::max) {
            Match::No => Match::No,
            level => level.min(self.works_within(rule)),
        }
    }

    fn works_within(&self, rule: &Rule) -> Match {
        if rule.within.is_empty()
            || self
                .place
                .spellings()
                .any(|folder| self.covers(rule, &rule.within, folder))
        {
            Match::Yes
        } else if word::is_known_path(&self.action.cwd) {
            Match::No
        } else {
            Match::Maybe
        }
    }

    fn changes(&self, rule: &Rule, change: &FileChange) -> Match {
        let applies = if matches!(self.action.deed, ActionKind::Commit(_)) {
            // Taking out what should never have been committed is the repair.
            let is_repair = change.effect == FileEffect::Remove
                && rule.on == Some(Trigger::Commit)
                && !rule.allow_new;
            rule.guards_commits() && !is_repair
        } else {
            rule.guards_edits()
        };
        let level = if applies {
            self.touches(rule, &rule.write)
        } else {
            Match::No
        };
        if level == Match::No || !rule.allow_new {
            return level;
        }
        level.min(match (&change.effect, &self.action.deed) {
            (FileEffect::Create(_), _) => Match::No,
            (_, ActionKind::Commit(_)) => Match::Yes,
            _ if self.place.is_search() => Match::Yes,
            (FileEffect::Replace { .. } | FileEffect::Lines { .. }, _)
                if self.world.fs.is_none() =>
            {
                Match::Yes
            }
            // A name with a gap in it, such as a timestamp, is how new files are usually made.
            (FileEffect::Overwrite(_) | FileEffect::Append(_), _) if self.world.fs.is_some() => {
                (self.world.exists(&change.path) == Some(true)).into()
            }
            _ => self.world.exists(&change.path).into(),
        })
    }

    fn touches(&self, rule: &Rule, globs: &[PathGlob]) -> Match {
        let level = |glob| {
            self.place.matches(glob, self.base(rule), |path| {
                self.is_singled_out(rule, path)
            })
        };
        globs.iter().map(level).max().unwrap_or_default()
    }

    fn adds(
        &self,
        rule: &Rule,
        change: &'a FileChange,
    ) -> Result<(Match, Option<String>), ConfigError> {
        let in_scope = |path| self.is_in_scope(rule, path) && !lines::states_rules(path);
        if rule.adds.is_empty() || !self.place.spellings().any(in_scope) {
            return Ok((Match::No, None));
        }
        if let Some(diff) = self.diff.get_or_init(|| Diff::of(change, self.world)) {
            for expression in &rule.adds {
                if let Some(line) = diff.first_added(expression.regex(rule)?) {
                    return Ok((diff.certainty(), Some(self.action.excerpt(line))));
                }
            }
        }
        Ok((Match::No, None))
    }

    /// A message that is only partly known is left to the git hook, which sees all of it.
    fn words(&self, rule: &Rule, message: &str) -> Result<Match, ConfigError> {
        let message = message.trim();
        let mut broken = false;
        if !EXEMPT_MESSAGES
            .iter()
            .any(|start| message.starts_with(start))
        {
            for expression in &rule.message {
                broken |= expression.regex(rule)?.is_match(message.as_bytes());
            }
            for expression in rule.message_must.iter().filter(|_| word::is_known(message)) {
                broken |= !expression.regex(rule)?.is_match(message.as_bytes());
            }
        }
        Ok(if broken {
            self.works_within(rule)
        } else {
            Match::No
        })
    }

    fn on_branch(&self, rule: &Rule) -> Match {
        let is_git = match &self.action.deed {
            ActionKind::Run(words) => lands_on_branch(words),
            deed => matches!(deed, ActionKind::Message(_)),
        };
        if rule.branch.is_empty() && (rule.except.is_empty() || !is_git) {
            return Match::Yes;
        }
        let level = |branch: &ShellWord| match &rule.branch[..] {
            _ if !word::is_known(branch) && rule.branch.is_empty() => Match::Yes,
            named if !word::is_known(branch) => {
                let could_be = |name: &String| name.contains('*') || word::could_be(branch, name);
                Match::from(named.iter().any(could_be)).min(Match::Maybe)
            }
            _ if rule
                .except
                .iter()
                .any(|entry| entry.path.is_some() && word::wildcard_match(&entry.text, branch)) =>
            {
                Match::No
            }
            named => (named.is_empty()
                || named.iter().any(|name| word::wildcard_match(name, branch)))
            .into(),
        };
        self.branches()
            .iter()
            .map(level)
            .max()
            .unwrap_or(rule.branch.is_empty().into())
    }

    fn branches(&self) -> &[ShellWord] {
        self.branches.get_or_init(|| {
            let checked_out = || {
                let folder = self
                    .action
                    .cwd
                    .ancestors()
                    .find(|folder| self.world.exists(folder) != Some(false));
                folder
                    .and_then(|folder| repository::branch(self.world, folder))
                    .unwrap_or_else(|| GAP.into())
            };
            let named = |name: &ShellWord| {
                if name == "HEAD" {
                    checked_out()
                } else {
                    name.clone()
                }
            };
            self.action.branches.as_ref().map_or_else(
                || vec![checked_out()],
                |names| names.iter().map(named).collect(),
            )
        })
    }

    fn is_excused(&self, rule: &Rule) -> bool {
        rule.except.iter().any(|entry| {
            let names = |command: &Command| {
                entry
                    .command
                    .as_ref()
                    .is_some_and(|own| own.matches(command) == Match::Yes)
            };
            let is_excepted = |cause: &CommandLine| match &cause.script {
                Some(script) => self.covers(rule, entry.path.as_slice(), script),
                None => names(&Command::new(&cause.words)),
            };
            self.command.as_ref().is_some_and(names) || self.action.causes().any(is_excepted)
        })
    }

    /// Whether the path lies in the rule's subtree, within its `in` and outside its `except`.
    fn is_in_scope(&self, rule: &Rule, path: &Path) -> bool {
        rule.folder().is_none_or(|folder| path.starts_with(folder))
            && self.is_singled_out(rule, path)
    }

    fn is_singled_out(&self, rule: &Rule, path: &Path) -> bool {
        rule.within.len() + rule.except.len() == 0
            || rule.singles_out(self.base(rule), self.world.env.home(), path)
    }

    fn covers(&self, rule: &Rule, globs: &[PathGlob], path: &Path) -> bool {
        globs
            .iter()
            .any(|glob| glob.covers_from(self.base(rule), self.world.env.home(), path))
    }

    /// The user's own rules are relative to the repository acted in.
    fn base<'r>(&'r self, rule: &'r Rule) -> &'r Path {
        rule.folder().unwrap_or_else(|| {
            self.root.get_or_init(|| {
                let path = self.place.path();
                let outside = if path.starts_with(self.project) {
                    self.project
                } else {
                    Path::new("/")
                };
                paths::absolute(repository::root(self.world, path).unwrap_or(outside), "")
            })
        })
    }
}

/// Whether unknown code could break the rule. Where its source is at hand, it must at least mention the subject.
fn could_break(rule: &Rule, source: Option<&str>) -> bool {
    let Some(source) = source else {
        return rule.is_about_effects();
    };
    let names_path = |glob: &PathGlob| {
        glob.fixed_names()
            .last()
            .is_some_and(|name| source.contains(name))
    };
    rule.command
        .iter()
        .any(|pattern| pattern.is_mentioned_in(source))
        || rule
            .write
            .iter()
            .filter(|_| rule.guards_edits())
            .chain(&rule.read)
            .any(names_path)
}
