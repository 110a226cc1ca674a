//! Forbidden changes that have happened, and what follows from them until they are undone.

use std::path::Path;
use std::sync::Arc;

use ordain_system::{Env, paths};
use serde::{Deserialize, Serialize};

use super::added_lines::count_matches;
use super::committed::CommittedFiles;
use super::plan::is_caused_by_git;
use super::snapshot::FileContent;
use super::state::{EffectStore, StoredPath};
use crate::action::{Action, ActionKind};
use crate::approvals::RuleName;
use crate::context::EvalContext;
use crate::decide::{Evaluation, RuleMatch};
use crate::rule::{Decision, Rule, Trigger};
use crate::rule_set::RuleSet;
use crate::shell::options::Arguments;
use crate::shell::programs::git;
use crate::violation::RuleViolation;
use crate::{refusal, repository, shell_word};

/// A change that a call made against a rule.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ForbiddenChange {
    pub rule: RuleName,
    pub path: StoredPath,
    pub kind: ChangeKind,
    /// What the call left in the file.
    pub after: FileContent,
    pub session: String,
    /// Whether the agent has been reminded of it at the end of a turn.
    pub is_reminded: bool,
}

/// What happened to a file, with what it held before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ChangeKind {
    Created,
    Changed(FileContent),
    Removed(FileContent),
    AddedLine { matches_before: usize },
}

impl ForbiddenChange {
    /// Whether it is about the same rule and file.
    pub fn is_same(&self, other: &Self) -> bool {
        self.rule == other.rule && self.path == other.path
    }

    /// Its rule, unless the change has been undone or committed, or the rule is gone.
    pub fn open_rule(&self, rules: &RuleSet, committed: &mut CommittedFiles) -> Option<Arc<Rule>> {
        let path = &self.path.0;
        let files = rules.files(path.parent()?);
        let mut known = files.iter().flat_map(|file| &file.rules);
        let rule = known.find(|rule| RuleName::of(rule) == self.rule)?;
        if self.is_undone(rule) || committed.equals_head(path) {
            return None;
        }
        Some(rule.clone())
    }

    fn is_undone(&self, rule: &Arc<Rule>) -> bool {
        if let ChangeKind::AddedLine { matches_before } = self.kind {
            return count_matches(&self.path.0, rule) <= matches_before;
        }
        let content = FileContent::of(&self.path.0);
        // Where a generator may write the file, running it is the fix.
        let is_replaced = rule.on != Some(Trigger::Change) && content != self.after;
        is_replaced || self.is_undone_by(content)
    }

    /// Whether a file with this content is as it was before.
    pub fn is_undone_by(&self, content: FileContent) -> bool {
        match self.kind {
            ChangeKind::Created => content == FileContent::Absent,
            ChangeKind::Changed(before) | ChangeKind::Removed(before) => {
                before != FileContent::Unknown && before == content
            }
            ChangeKind::AddedLine { .. } => false,
        }
    }

    /// A clause such as "changed src/a.rs".
    pub fn describe(&self, project: &Path, env: &Env) -> String {
        let verb = match self.kind {
            ChangeKind::Created => "created",
            ChangeKind::Changed(_) => "changed",
            ChangeKind::Removed(_) => "removed",
            ChangeKind::AddedLine { .. } => "added a forbidden line to",
        };
        format!("{verb} {}", env.abbreviate(&self.path.0, project))
    }
}

/// One violation for each rule among the clauses.
pub(super) fn group(
    clauses: impl IntoIterator<Item = (Arc<Rule>, String)>,
    project: &Path,
    env: &Env,
) -> Vec<RuleViolation> {
    let mut violations: Vec<RuleViolation> = Vec::new();
    for (rule, clause) in clauses {
        let name = RuleName::of(&rule);
        match violations.iter_mut().find(|known| known.name() == name) {
            Some(known) => known.reasons.push(clause),
            None => violations.push(RuleViolation::new(&rule, vec![clause], project, env)),
        }
    }
    violations
}

/// The forbidden changes of a project, as they bear on a later call.
pub(crate) struct EarlierChanges<'a> {
    changes: Vec<ForbiddenChange>,
    rules: &'a RuleSet<'a>,
    project: &'a Path,
    context: EvalContext<'a>,
    committed: CommittedFiles,
}

impl<'a> EarlierChanges<'a> {
    /// Reads them only if the call commits, or writes against a rule.
    pub fn load(
        actions: &[Action],
        evaluation: &Evaluation,
        rules: &'a RuleSet<'a>,
        project: &'a Path,
        context: EvalContext<'a>,
    ) -> Self {
        let mut findings = evaluation.matches.iter();
        let is_needed = evaluation.has_rule_files && actions.iter().any(is_commit)
            || findings.any(|found| matches!(actions[found.action].kind, ActionKind::Write(_)));
        let mut changes = Vec::new();
        if is_needed
            && let Some(store) = EffectStore::open(context.env)
            && let Some(state) = store.project(project)
        {
            changes = state.changes;
        }
        Self {
            changes,
            rules,
            project,
            context,
            committed: CommittedFiles::default(),
        }
    }

    /// Turns the refusal of a write to a changed file into a question. The write may restore the file, but the file
    /// may also hold a person's work.
    pub fn ask_about_restoring(&mut self, actions: &[Action], findings: &mut [RuleMatch]) {
        for found in findings.iter_mut().filter(|found| found.line.is_none()) {
            let action = &actions[found.action];
            let ActionKind::Write(write) = &action.kind else {
                continue;
            };
            let target = paths::absolute(&write.path, "");
            let may_restore = self.changes.iter().any(|change| {
                let path = &change.path.0;
                change.rule == RuleName::of(&found.rule)
                    && (*path == target || is_caused_by_git(action) && path.starts_with(&target))
                    && change.open_rule(self.rules, &mut self.committed).is_some()
            });
            if may_restore {
                found.certain = false;
            }
        }
    }

    /// The rules whose forbidden changes the call would commit. They are added to `findings` too, so that a git hook
    /// does not ask again after an approval.
    pub fn check_commit(
        &mut self,
        actions: &[Action],
        findings: &mut Vec<RuleMatch>,
    ) -> Vec<RuleViolation> {
        let Some(commit) = actions.iter().position(is_commit) else {
            return Vec::new();
        };
        let env = self.context.env;
        let root = repository::root(self.context, &actions[commit].cwd);
        let mut clauses = Vec::new();
        for change in &self.changes {
            let path = &change.path.0;
            let is_committed = repository::root(self.context, path) == root
                && (self.committed.is_staged(path)
                    || actions.iter().any(|action| stages(action, path))
                        && !repository::is_ignored(self.context, path));
            if is_committed && let Some(rule) = change.open_rule(self.rules, &mut self.committed) {
                findings.push(RuleMatch {
                    rule: rule.clone(),
                    action: commit,
                    certain: false,
                    line: None,
                    found_file: None,
                });
                let what = change.describe(self.project, env);
                let clause = format!("commit the work of an earlier call, which {what}");
                clauses.push((rule, refusal::reason(&clause, true)));
            }
        }
        let mut violations = group(clauses, self.project, env);
        for violation in &mut violations {
            violation.decision = Decision::Ask;
        }
        violations
    }
}

fn is_commit(action: &Action) -> bool {
    matches!(git_command(action), Some(("commit", _)))
}

/// Whether the action is a `git add` or a `git commit` that takes the file from the working tree.
fn stages(action: &Action, path: &Path) -> bool {
    let Some((subcommand @ ("add" | "stage" | "commit"), words)) = git_command(action) else {
        return false;
    };
    let arguments = Arguments::parse(words, git::value_options(subcommand));
    if arguments.operands.is_empty() {
        return subcommand != "commit" || arguments.has(&["-a", "--all"]);
    }
    arguments.operands.iter().any(|pathspec| {
        !shell_word::is_known(pathspec)
            || pathspec.contains(['*', '?', '[', ':'])
            || path.starts_with(paths::absolute(&action.cwd, pathspec))
    })
}

fn git_command(action: &Action) -> Option<(&str, &[String])> {
    let ActionKind::Run(words) = &action.kind else {
        return None;
    };
    match words.as_slice() {
        [program, subcommand, words @ ..] if program == "git" => Some((subcommand, words)),
        _ => None,
    }
}
