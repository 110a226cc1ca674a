//! The built-in rules. They keep an agent from approving its own actions, from removing the rules that apply to it,
//! and from acting while a rule file is broken.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use ordain_instructions::config::{self, ConfigError, LOCAL_FILE, PROJECT_FILE, USER_FILE};
use ordain_system::fs::DiskNames;
use ordain_system::git;

use crate::action::{Action, ActionKind};
use crate::context::EvalContext;
use crate::decide::AffectedPaths;
use crate::hook_managers::{self, HOOK_MANAGER_FILES, LOCAL_HOOKS};
use crate::rule::Decision;
use crate::shell::options::Arguments;
use crate::shell::programs::{is_harmless, plain_name};
use crate::violation::RuleViolation;
use crate::{refusal, repository};

const SOURCE: &str = "built in";
const MAX_HOOK_BYTES: usize = 1 << 20;

struct BuiltInRule {
    id: &'static str,
    decision: Decision,
    says: &'static str,
    instead: &'static str,
}

const PERSON_ONLY: BuiltInRule = BuiltInRule {
    id: "ordain-person-only",
    decision: Decision::Deny,
    says: "Only a person may run `ordain approve` or `ordain trust`.",
    instead: "Tell the user what you need, and let them type the command in their own terminal.",
};

const SELF_PROTECTION: BuiltInRule = BuiltInRule {
    id: "ordain-self-protection",
    decision: Decision::Ask,
    says: "An agent needs approval to change rule files, ordain's state or the hooks that call it.",
    instead: "Tell the user which change you need, and why.",
};

impl BuiltInRule {
    fn check(
        &self,
        actions: &[Action],
        root: &Path,
        is_broken_by: impl Fn(&Action) -> bool,
    ) -> Option<RuleViolation> {
        let reasons: Vec<_> = actions
            .iter()
            .filter(|action| is_broken_by(action))
            .map(|action| refusal::reason(&action.describe(root), true))
            .collect();
        if reasons.is_empty() {
            return None;
        }
        Some(RuleViolation {
            decision: self.decision,
            id: self.id.into(),
            says: self.says.into(),
            instead: Some(self.instead.into()),
            source: SOURCE.into(),
            reasons,
        })
    }
}

/// Refuses `ordain approve` and `ordain trust`, even where no rule exists.
pub(crate) fn check_person_only(actions: &[Action], root: &Path) -> Option<RuleViolation> {
    PERSON_ONLY.check(actions, root, |action| {
        runs(action, &["ordain"], &["approve", "trust"])
    })
}

/// Asks before a change to a rule file, to ordain's state or to a hook that calls ordain.
pub(crate) fn check_self_protection(
    actions: &[Action],
    hook_files: &dyn Fn() -> Vec<PathBuf>,
    root: &Path,
    context: EvalContext,
) -> Option<RuleViolation> {
    let hook_files = LazyCell::new(hook_files);
    SELF_PROTECTION.check(actions, root, |action| match &action.kind {
        ActionKind::Write(change) => is_protected(
            &AffectedPaths::changed_by(change, context),
            &hook_files,
            context,
        ),
        _ => runs(action, &["ordain"], &["uninstall"]) || uninstalls_managed_hooks(action, context),
    })
}

/// A broken rule file may have forbidden anything, so this allows only harmless commands and a fix to that file.
pub(crate) fn check_broken_rules(
    errors: &[ConfigError],
    actions: &[Action],
    root: &Path,
    context: EvalContext,
) -> Option<RuleViolation> {
    let first_error = errors.first()?;
    let may_read = !errors
        .iter()
        .any(|error| has_read_key(&error.file, context));
    let risky = actions.iter().find(|action| match &action.kind {
        ActionKind::Run(words) => !is_harmless(words),
        ActionKind::Read(path) => !may_read && !is_broken_file(path, errors, context),
        ActionKind::Write(change) => !is_broken_file(&change.path, errors, context),
        _ => true,
    })?;
    let file = context.env.abbreviate(&first_error.file, root);
    let error = ConfigError {
        file: file.as_str().into(),
        ..first_error.clone()
    };
    let reason = refusal::reason(&risky.describe(root), true);
    Some(RuleViolation {
        decision: Decision::Deny,
        id: "ordain-broken-rules".into(),
        says: error.to_string(),
        instead: Some(format!(
            "Fix {file} first: you may read it, and edit it with the user's approval."
        )),
        source: SOURCE.into(),
        reasons: vec![format!("{reason}, which the broken file may forbid")],
    })
}

fn is_broken_file(path: &Path, errors: &[ConfigError], context: EvalContext) -> bool {
    let path = context.resolve(path);
    let names = DiskNames::at(context.fs, &path);
    errors
        .iter()
        .any(|error| names.is_same(context.resolve(&error.file), &path))
}

/// This searches the text, because the file may not parse.
fn has_read_key(rule_file: &Path, context: EvalContext) -> bool {
    let text = context
        .text(rule_file, config::MAX_BYTES)
        .unwrap_or_default();
    text.lines()
        .any(|line| line.trim_start().starts_with("read"))
}

/// Whether the action runs one of the programs with one of the subcommands.
fn runs(action: &Action, programs: &[&str], subcommands: &[&str]) -> bool {
    let ActionKind::Run(words) = &action.kind else {
        return false;
    };
    let Some((program, arguments)) = words.split_first() else {
        return false;
    };
    if !programs.contains(&plain_name(program)) {
        return false;
    }
    let operands = Arguments::default().parse_leading(arguments, &["-C"]);
    operands
        .first()
        .is_some_and(|first| subcommands.contains(&first.as_str()))
}

fn uninstalls_managed_hooks(action: &Action, context: EvalContext) -> bool {
    if !runs(action, hook_managers::PROGRAMS, &["uninstall"]) {
        return false;
    }
    let Some(root) = repository::root(context, &action.cwd) else {
        return false;
    };
    HOOK_MANAGER_FILES
        .iter()
        .any(|(name, _)| calls_ordain(&root.join(name), context))
}

fn is_protected(affected: &AffectedPaths, hook_files: &[PathBuf], context: EvalContext) -> bool {
    if affected
        .aliases()
        .any(|path| is_rule_file_or_hook(path, context) || controls_hooks(path, context))
    {
        return true;
    }
    let state = context.env.state_dir();
    let user_rules = context.env.ordain_home().map(|home| home.join(USER_FILE));
    let mut protected = state.iter().chain(&user_rules).chain(hook_files);
    if protected.any(|path| reaches(affected, path)) {
        return true;
    }
    affected.reaches_below(Path::new("/"), |path| is_rule_file_or_hook(path, context)) == Some(true)
}

/// Whether the action reaches `protected` or a path below it. A relative one is protected in every folder.
fn reaches(affected: &AffectedPaths, protected: &Path) -> bool {
    let names = affected.names();
    if protected.is_relative() {
        return affected
            .aliases()
            .any(|path| names.ends_with(path, protected));
    }
    let is_named = affected.aliases().any(|path| {
        names.starts_with(path, protected) || names.strip_real_prefix(path, protected).is_some()
    });
    is_named || affected.reaches_below(protected, |_| true) == Some(true)
}

fn is_rule_file_or_hook(path: &Path, context: EvalContext) -> bool {
    let Some(name) = path.file_name() else {
        return false;
    };
    let names = DiskNames::at(context.fs, path);
    if names.is_same(name, PROJECT_FILE) || names.is_same(name, LOCAL_FILE) {
        return true;
    }
    let is_hook = LOCAL_HOOKS.iter().any(|hook| names.is_same(name, hook))
        || HOOK_MANAGER_FILES
            .iter()
            .any(|(file, _)| names.is_same(name, file));
    is_hook && calls_ordain(path, context)
}

/// Whether the path contains ordain's git hooks, or is the settings file that can point git at other hooks.
fn controls_hooks(path: &Path, context: EvalContext) -> bool {
    let names = DiskNames::at(context.fs, path);
    let in_git_folder = path
        .parent()
        .is_some_and(|parent| names.ends_with(parent, git::DIR));
    let hooks = if names.ends_with(path, git::DIR) {
        path.join("hooks")
    } else if in_git_folder && (names.ends_with(path, "config") || names.ends_with(path, "hooks")) {
        path.with_file_name("hooks")
    } else {
        return false;
    };
    LOCAL_HOOKS
        .iter()
        .any(|hook| calls_ordain(&hooks.join(hook), context))
}

pub(crate) fn calls_ordain(file: &Path, context: EvalContext) -> bool {
    context
        .text(file, MAX_HOOK_BYTES)
        .is_some_and(|text| text.contains("ordain"))
}
