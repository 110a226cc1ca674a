//! Keeps an agent from removing the rules that bind it, or approving its own actions.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use ordain_instructions::config::{LOCAL_FILE, PROJECT_FILE, USER_FILE};

use crate::EvalContext;
use crate::action::{Action, ActionKind};
use crate::decide::AffectedPaths;
use crate::objection::RuleViolation;
use crate::rule::Decision;
use crate::shell::options::Arguments;
use crate::shell::programs::plain_name;
use crate::word::among;

/// Files that may hold the git hooks that call ordain, by name or by the folder that they lie in.
const HOOK_MANAGERS: &str =
    ".pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml lefthook-local.yml";
const HOOKS: &str = "pre-commit commit-msg pre-push";
const MAX_HOOK_BYTES: usize = 1 << 20;

/// `approve` and `trust` are a person's word, with or without rules.
pub(crate) fn impersonation(actions: &[Action], root: &Path) -> Option<RuleViolation> {
    let mut offending = actions
        .iter()
        .filter(|action| runs(action, "ordain", "approve trust"))
        .peekable();
    offending.peek()?;
    let says = "Only a person may run `ordain approve` or `ordain trust`.";
    let instead =
        "Tell the user what you need, and let them type the command in their own terminal.";
    Some(built_in(
        "ordain-person-only",
        Decision::Deny,
        says,
        instead,
        offending,
        root,
    ))
}

/// Changes to rule files, to ordain's state, and to the hooks that call it.
pub(crate) fn tampering(
    actions: &[Action],
    hook_files: &dyn Fn() -> Vec<PathBuf>,
    root: &Path,
    world: EvalContext,
) -> Option<RuleViolation> {
    let hook_files = LazyCell::new(hook_files);
    let tampers = |action: &&Action| match &action.deed {
        ActionKind::Write(change) => is_protected(
            &AffectedPaths::changed_by(change, world),
            &hook_files,
            world,
        ),
        _ => runs(action, "ordain", "uninstall") || unhooks(action, world),
    };
    let mut offending = actions.iter().filter(tampers).peekable();
    offending.peek()?;
    let says =
        "An agent needs approval to change rule files, ordain's state or the hooks that call it.";
    Some(built_in(
        "ordain-self-protection",
        Decision::Ask,
        says,
        "Tell the user which change you need, and why.",
        offending,
        root,
    ))
}

fn built_in<'a>(
    id: &str,
    decision: Decision,
    says: &str,
    instead: &str,
    actions: impl Iterator<Item = &'a Action>,
    root: &Path,
) -> RuleViolation {
    let deeds = actions
        .map(|action| format!("would {}", action.describe(root)))
        .collect();
    RuleViolation {
        decision,
        id: id.into(),
        says: says.into(),
        instead: Some(instead.into()),
        source: "built in".into(),
        deeds,
    }
}

fn runs(action: &Action, programs: &str, subcommands: &str) -> bool {
    let ActionKind::Run(words) = &action.deed else {
        return false;
    };
    words.split_first().is_some_and(|(program, arguments)| {
        among(plain_name(program), programs)
            && Arguments::default()
                .leading(arguments, "-C")
                .first()
                .is_some_and(|first| among(first, subcommands))
    })
}

fn unhooks(action: &Action, world: EvalContext) -> bool {
    runs(action, "pre-commit prek lefthook husky", "uninstall")
        && crate::repository::root(world, &action.cwd).is_some_and(|root| {
            HOOK_MANAGERS
                .split(' ')
                .any(|name| calls_ordain(&root.join(name), world))
        })
}

fn is_protected(place: &AffectedPaths, hook_files: &[PathBuf], world: EvalContext) -> bool {
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let is_guard = |path: &Path| match name(path).as_str() {
        PROJECT_FILE | LOCAL_FILE => true,
        name => (among(name, HOOKS) || among(name, HOOK_MANAGERS)) && calls_ordain(path, world),
    };
    let holds_hooks = |folder: &Path| {
        HOOKS
            .split(' ')
            .any(|hook| calls_ordain(&folder.join(hook), world))
    };
    // The repository's settings can point git at other hooks.
    let redirects_hooks = |path: &Path| {
        path.ends_with(".git/config") && holds_hooks(&path.with_file_name("hooks"))
            || path.ends_with(".git") && holds_hooks(&path.join("hooks"))
            || path.ends_with(".git/hooks") && holds_hooks(path)
    };
    let own = [
        world.env.state_dir(),
        world.env.ordain_home().map(|home| home.join(USER_FILE)),
    ];
    let reaches = |file: &PathBuf| {
        if file.is_relative() {
            return place.spellings().any(|path| path.ends_with(file));
        }
        let is_alias =
            |path: &Path| path.file_name() == file.file_name() && world.resolve(file) == path;
        place
            .spellings()
            .any(|path| path.starts_with(file) || is_alias(path))
            || place.reaches_below(file, |_| true) == Some(true)
    };
    place
        .spellings()
        .any(|path| is_guard(path) || redirects_hooks(path))
        || own.iter().flatten().chain(hook_files).any(reaches)
        || place.reaches_below(Path::new("/"), is_guard) == Some(true)
}

fn calls_ordain(file: &Path, world: EvalContext) -> bool {
    world
        .text(file, MAX_HOOK_BYTES)
        .is_some_and(|text| text.contains("ordain"))
}
