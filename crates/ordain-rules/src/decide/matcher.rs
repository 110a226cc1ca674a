//! Matches one action against one rule at a time. Each costly lookup is made at most once, and only if a rule needs it.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use ordain_instructions::config::{ConfigError, LOCAL_FILE, PROJECT_FILE};
use ordain_system::paths;
use ordain_system::walk::Walk;

use super::exemptions::{is_build_output, is_git_lock};
use super::lines::{self, Diff};
use super::paths::AffectedPaths;
use crate::action::{Action, ActionKind, CommandLine, FileChange, FileEffect};
use crate::context::{EvalContext, is_unsearched};
use crate::matching::Match;
use crate::program_names::respell_as;
use crate::repository;
use crate::rule::{Command, Exception, PathGlob, Rule, RuleKind, Trigger};
use crate::search::SearchMatcher;
use crate::shell::programs::git::lands_on_branch;
use crate::shell_word::{self, GAP, ShellWord};

/// How far below a searched folder rule files are looked for. Every search pays for this, even where no rule exists,
/// so it reaches only as far as `packages/NAME`.
const NESTED_RULES_DEPTH: usize = 2;

/// How the commit messages start that git writes itself, or that a rebase will replace.
const GENERATED_MESSAGES: [&str; 8] = [
    "fixup! ",
    "squash! ",
    "amend! ",
    "Revert \"",
    "Reapply \"",
    "Merge branch ",
    "Merge remote-tracking ",
    "Merge pull request ",
];

pub(crate) struct ActionMatcher<'a> {
    action: &'a Action,
    project: &'a Path,
    context: EvalContext<'a>,
    /// The path that is acted on, or else the working folder.
    affected: AffectedPaths<'a>,
    command: Option<Command<'a>>,
    searches: Vec<SearchMatcher<'a>>,
    /// The file that a search selected for the rule that is being checked.
    found_file: Cell<Option<PathBuf>>,
    repository_root: OnceCell<PathBuf>,
    branches: OnceCell<Vec<ShellWord>>,
    diff: OnceCell<Option<Diff<'a>>>,
}

pub(crate) struct MatchResult {
    pub level: Match,
    /// The added line that matched.
    pub line: Option<String>,
    /// The protected file that a search selects.
    pub found_file: Option<PathBuf>,
    /// Whether `except` names a command or script that causes the action.
    pub is_exempt: bool,
}

impl<'a> ActionMatcher<'a> {
    pub fn new(action: &'a Action, project: &'a Path, context: EvalContext<'a>) -> Self {
        let prints_lines = action.searches.iter().any(|search| search.prints_lines());
        let affected = match &action.kind {
            ActionKind::Read(path) if prints_lines => AffectedPaths::resolved(path, context),
            ActionKind::Read(path) => AffectedPaths::read(path, context),
            ActionKind::Write(change) => AffectedPaths::changed_by(change, context),
            // git records links as links, and names every file that is removed.
            ActionKind::Commit(change) => AffectedPaths::literal(&change.path, context),
            _ if action.cwd == project => AffectedPaths::literal(project, context),
            _ => AffectedPaths::resolved(&action.cwd, context),
        };
        let command = match &action.kind {
            ActionKind::Run(words) => Some(Command::new(words)),
            _ => None,
        };
        Self {
            action,
            project,
            context,
            affected,
            command,
            searches: action
                .searches
                .iter()
                .map(|search| SearchMatcher::new(search, context))
                .collect(),
            found_file: Cell::new(None),
            repository_root: OnceCell::new(),
            branches: OnceCell::new(),
            diff: OnceCell::new(),
        }
    }

    /// The folders whose rules apply.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let is_file = self.action.path().is_some() && !self.affected.is_tree();
        self.affected
            .aliases()
            .filter_map(move |path| if is_file { path.parent() } else { Some(path) })
            .chain([self.action.cwd.as_path()])
    }

    /// The folders with rules of their own that a search goes through.
    pub fn searched_folders_with_rules(&self) -> Vec<PathBuf> {
        let Some(fs) = self.context.fs.filter(|_| !self.searches.is_empty()) else {
            return Vec::new();
        };
        Walk::new(fs, self.affected.path())
            .max_depth(NESTED_RULES_DEPTH + 1)
            .enter_if(|folder| !is_unsearched(folder))
            .filter(|entry| entry.path.ends_with(PROJECT_FILE) || entry.path.ends_with(LOCAL_FILE))
            .filter_map(|entry| entry.path.parent().map(Path::to_owned))
            .collect()
    }

    pub fn check(&self, rule: &Rule) -> Result<MatchResult, ConfigError> {
        let mut line = None;
        let mut level = match &self.action.kind {
            ActionKind::Run(words) => self.match_command(rule, words),
            ActionKind::Read(_) => self.match_paths(rule, &rule.read, |_| true),
            ActionKind::Write(change) | ActionKind::Commit(change) => {
                let mut level = self.match_change(rule, change);
                if let Some((certainty, added)) = self.find_added_line(rule, change)? {
                    level = level.max(certainty);
                    line = Some(self.action.excerpt(added));
                }
                level
            }
            ActionKind::Message(text) => self.match_message(rule, text)?,
            ActionKind::UseTool(name) => {
                Match::from(rule.names_tool(name)).min(self.match_working_folder(rule))
            }
            ActionKind::SkipHooks(stage) => Match::maybe_if(rule.has_git_hook(*stage)),
            ActionKind::Unknown { source, .. } => {
                Match::maybe_if(could_break(rule, source.as_deref()))
            }
        };
        // An exempt command matters even without a match, because it may commit or push from inside.
        let is_exempt = (level != Match::No || self.command.is_some()) && self.is_exempt(rule);
        if is_exempt {
            level = Match::No;
        }
        if level != Match::No {
            level = level.min(self.match_branch(rule));
        }
        if !self.action.certain {
            level = level.min(Match::Maybe);
        }
        Ok(MatchResult {
            level,
            line,
            found_file: self.found_file.take(),
            is_exempt,
        })
    }

    /// Whether the action is a committed change for which the rule's `validate` commands must run.
    pub fn needs_validation(&self, rule: &Rule) -> bool {
        self.is_commit()
            && !rule.validate.is_empty()
            && self.is_in_scope(rule, self.affected.path())
            && self.match_branch(rule) != Match::No
    }

    fn is_commit(&self) -> bool {
        matches!(self.action.kind, ActionKind::Commit(_))
    }

    fn match_command(&self, rule: &Rule, words: &[ShellWord]) -> Match {
        let mut level = Match::from(rule.is_about_branches() && lands_on_branch(words));
        if let Some(command) = &self.command {
            for pattern in &rule.command {
                level = level.max(pattern.matches(command));
                let cwd = &self.action.cwd;
                if let Some(words) = respell_as(pattern.program(), words, cwd, self.context) {
                    level = level.max(pattern.matches(&Command::new(&words)));
                }
            }
        }
        if level == Match::No {
            return Match::No;
        }
        level.min(self.match_working_folder(rule))
    }

    /// Whether the working folder is within the rule's `in`.
    fn match_working_folder(&self, rule: &Rule) -> Match {
        if rule.within.is_empty()
            || self
                .affected
                .aliases()
                .any(|folder| self.covers(rule, &rule.within, folder))
        {
            return Match::Yes;
        }
        Match::maybe_if(!shell_word::is_known_path(&self.action.cwd))
    }

    fn match_change(&self, rule: &Rule, change: &FileChange) -> Match {
        let applies = if self.is_commit() {
            // Removing a file that should never have been committed is the fix.
            let is_fix = change.effect == FileEffect::Remove
                && rule.on == Some(Trigger::Commit)
                && !rule.allow_new;
            rule.guards_commits() && !is_fix
        } else {
            rule.guards_edits() && (rule.guards_commits() || !self.action.is_automatic)
        };
        if !applies {
            return Match::No;
        }
        // A rule against edits by hand lets an agent throw away what a build makes, and resolve a conflict.
        let is_about_edits = !rule.guards_commits();
        let spares_build_output = is_about_edits && change.effect == FileEffect::Remove;
        let mut level = self.match_paths(rule, &rule.write, |path| {
            !spares_build_output || !is_build_output(self.context, path)
        });
        if level != Match::No
            && is_about_edits
            && !self.affected.is_tree()
            && repository::is_in_conflict(self.context, self.affected.path())
        {
            return Match::No;
        }
        if !self.searches.is_empty() && !self.covers(rule, &rule.write, self.affected.path()) {
            // Other commands may have shortened the list of files on its way.
            level = level.min(Match::Maybe);
        }
        if level != Match::No && rule.allow_new {
            return level.min(self.changes_existing_file(change));
        }
        level
    }

    fn changes_existing_file(&self, change: &FileChange) -> Match {
        if matches!(change.effect, FileEffect::Create(_)) {
            return Match::No;
        }
        if self.is_commit() || self.affected.is_search() {
            return Match::Yes;
        }
        let has_disk = self.context.fs.is_some();
        let exists = self.context.exists(&change.path);
        match change.effect {
            FileEffect::Replace { .. } | FileEffect::Lines { .. } if !has_disk => Match::Yes,
            // A name with an unknown part, such as a timestamp, is how new files are usually made.
            FileEffect::Overwrite(_) | FileEffect::Append(_) if has_disk => {
                Match::from(exists == Some(true))
            }
            _ => Match::from(exists),
        }
    }

    /// How surely the action reaches a path that one of the globs covers and that `counts`.
    fn match_paths(
        &self,
        rule: &Rule,
        globs: &[PathGlob],
        counts: impl Fn(&Path) -> bool,
    ) -> Match {
        let mut level = Match::No;
        for glob in globs {
            let is_selected = |path: &Path| {
                self.is_selected(rule, path)
                    && !is_git_lock(glob, path)
                    && counts(path)
                    && self.is_found(path)
            };
            level = level.max(self.affected.matches(glob, self.base(rule), is_selected));
            if level != Match::Yes && glob.as_str().starts_with(['~', '$']) {
                level = level.max(self.match_in_real_home(rule, glob));
            }
        }
        level
    }

    /// If the home folder is a link, a path can reach its files without going through it.
    fn match_in_real_home(&self, rule: &Rule, glob: &PathGlob) -> Match {
        let Some(home) = self.context.linked_home() else {
            return Match::No;
        };
        let env = self.context.env.with("HOME", &home);
        let mut context: EvalContext = self.context;
        context.env = &env;
        let matcher = ActionMatcher::new(self.action, self.project, context);
        matcher.affected.matches(glob, self.base(rule), |path| {
            matcher.is_selected(rule, path) && self.is_found(path)
        })
    }

    /// Whether one of the action's searches selects the file, if it has any.
    fn is_found(&self, file: &Path) -> bool {
        if self.searches.is_empty() {
            return true;
        }
        let is_found = self
            .affected
            .aliases()
            .any(|top| self.searches.iter().any(|search| search.selects(top, file)));
        if is_found {
            self.found_file.set(Some(file.to_owned()));
        }
        is_found
    }

    /// The first added line that `adds` matches, and how certain it is that the line is new.
    fn find_added_line(
        &self,
        rule: &Rule,
        change: &'a FileChange,
    ) -> Result<Option<(Match, &str)>, ConfigError> {
        let applies = rule.is(RuleKind::AddedLine)
            && self
                .affected
                .aliases()
                .any(|path| self.is_in_scope(rule, path));
        if !applies {
            return Ok(None);
        }
        let Some(diff) = self.diff.get_or_init(|| Diff::of(change, self.context)) else {
            return Ok(None);
        };
        for expression in &rule.adds {
            if let Some(line) = diff.first_added(rule.regex(expression)?)
                && self.affected.aliases().any(|path| {
                    self.is_in_scope(rule, path) && !lines::states_rules(path, self.context)
                })
            {
                return Ok(Some((diff.certainty, line)));
            }
        }
        Ok(None)
    }

    fn match_message(&self, rule: &Rule, message: &str) -> Result<Match, ConfigError> {
        let message = message.trim();
        if GENERATED_MESSAGES
            .iter()
            .any(|start| message.starts_with(start))
        {
            return Ok(Match::No);
        }
        let mut is_broken = false;
        for expression in &rule.message {
            is_broken |= rule.regex(expression)?.is_match(message.as_bytes());
        }
        // A message that is only partly known is left to the git hook, which sees all of it.
        if shell_word::is_known(message) {
            for expression in &rule.message_must {
                is_broken |= !rule.regex(expression)?.is_match(message.as_bytes());
            }
        }
        Ok(if is_broken {
            self.match_working_folder(rule)
        } else {
            Match::No
        })
    }

    fn match_branch(&self, rule: &Rule) -> Match {
        if rule.branch.is_empty() && rule.except.is_empty() {
            return Match::Yes;
        }
        match self.branches() {
            [] => Match::from(rule.branch.is_empty()),
            branches => {
                Match::any(branches.iter().map(|branch| {
                    applies_to_branch(rule, branch, self.excepts_branch(rule, branch))
                }))
            }
        }
    }

    fn excepts_branch(&self, rule: &Rule, branch: &str) -> bool {
        rule.except.iter().any(|exception| {
            exception.names_branch(branch)
                && (self.lands_on_branch() || !self.is_meant_as_path(rule, exception))
        })
    }

    /// `docs/**` must not switch a rule off on the branch `docs/typo`, nor `*test*` on `fix-tests`.
    fn is_meant_as_path(&self, rule: &Rule, exception: &Exception) -> bool {
        let first_name = exception.text.split('/').next().unwrap_or_default();
        exception.text.starts_with('*')
            || exception.text.ends_with("**")
            || self.context.exists(&self.base(rule).join(first_name)) == Some(true)
    }

    fn lands_on_branch(&self) -> bool {
        match &self.action.kind {
            ActionKind::Run(words) => lands_on_branch(words),
            ActionKind::Message(_) => true,
            _ => false,
        }
    }

    fn branches(&self) -> &[ShellWord] {
        self.branches.get_or_init(|| match &self.action.branches {
            None => vec![self.current_branch()],
            Some(names) => names
                .iter()
                .map(|name| {
                    if name == "HEAD" {
                        self.current_branch()
                    } else {
                        name.clone()
                    }
                })
                .collect(),
        })
    }

    fn current_branch(&self) -> ShellWord {
        // The command may create its working folder first.
        let mut folders = self.action.cwd.ancestors();
        let existing = folders.find(|folder| self.context.exists(folder) != Some(false));
        existing
            .and_then(|folder| repository::branch(self.context, folder))
            .unwrap_or_else(|| GAP.into())
    }

    fn is_exempt(&self, rule: &Rule) -> bool {
        rule.except.iter().any(|exception| {
            self.command
                .as_ref()
                .is_some_and(|command| exception.names_command(command))
                || self
                    .action
                    .causes()
                    .any(|cause| self.names_cause(rule, exception, cause))
        })
    }

    fn names_cause(&self, rule: &Rule, exception: &Exception, cause: &CommandLine) -> bool {
        match &cause.script {
            Some(script) => self.covers(rule, exception.path.as_slice(), script),
            None => exception.names_command(&Command::new(&cause.words)),
        }
    }

    /// Whether the path is below the rule's folder, within its `in` and outside its `except`.
    fn is_in_scope(&self, rule: &Rule, path: &Path) -> bool {
        rule.folder().is_none_or(|folder| path.starts_with(folder)) && self.is_selected(rule, path)
    }

    fn is_selected(&self, rule: &Rule, path: &Path) -> bool {
        // The first test avoids the search for the repository that `base` may need.
        rule.within.is_empty() && rule.except.is_empty()
            || rule.selects_on_disk(
                self.affected.names(),
                self.base(rule),
                self.context.env.home(),
                path,
            )
    }

    fn covers(&self, rule: &Rule, globs: &[PathGlob], path: &Path) -> bool {
        let home = self.context.env.home();
        globs
            .iter()
            .any(|glob| glob.covers_on_disk(self.affected.names(), self.base(rule), home, path))
    }

    /// The folder that the rule's paths start from. For the user's own rules, that is the repository acted in.
    fn base<'r>(&'r self, rule: &'r Rule) -> &'r Path {
        match rule.folder() {
            Some(folder) => folder,
            None => self
                .repository_root
                .get_or_init(|| self.find_repository_root()),
        }
    }

    fn find_repository_root(&self) -> PathBuf {
        let path = self.affected.path();
        let fallback = if path.starts_with(self.project) {
            self.project
        } else {
            paths::top(path)
        };
        paths::absolute(repository::root(self.context, path).unwrap_or(fallback), "")
    }
}

pub(crate) fn applies_to_branch(rule: &Rule, branch: &str, is_excepted: bool) -> Match {
    let is_for_every_branch = rule.branch.is_empty();
    if !shell_word::is_known(branch) {
        if is_for_every_branch {
            return Match::Yes;
        }
        return Match::maybe_if(
            rule.branch
                .iter()
                .any(|pattern| pattern.contains('*') || shell_word::could_be(branch, pattern)),
        );
    }
    if is_excepted {
        return Match::No;
    }
    Match::from(
        is_for_every_branch
            || rule
                .branch
                .iter()
                .any(|pattern| shell_word::wildcard_match(pattern, branch)),
    )
}

/// Whether unknown code could break the rule. If its source is available, that must mention the command or path.
fn could_break(rule: &Rule, source: Option<&str>) -> bool {
    let Some(source) = source else {
        return rule.is_about_effects();
    };
    rule.command
        .iter()
        .any(|pattern| pattern.is_mentioned_in(source))
        || rule.read.iter().any(|glob| glob.is_mentioned_in(source))
        || rule.guards_edits() && rule.write.iter().any(|glob| glob.is_mentioned_in(source))
}
