//! The programs that manage a repository's git hooks, and the files that configure them.

/// A program that manages a repository's git hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookManager {
    /// pre-commit, or prek, which reads the same file.
    PreCommit,
    /// lefthook.
    Lefthook,
    /// husky, which has a folder with a script for each hook.
    Husky,
}

/// The files and folders at the top of a checkout that configure a hook manager, in the order in which it reads them.
pub const HOOK_MANAGER_FILES: [(&str, HookManager); 16] = [
    ("prek.toml", HookManager::PreCommit),
    (".pre-commit-config.yaml", HookManager::PreCommit),
    ("lefthook.yml", HookManager::Lefthook),
    ("lefthook.yaml", HookManager::Lefthook),
    ("lefthook.toml", HookManager::Lefthook),
    ("lefthook.json", HookManager::Lefthook),
    (".lefthook.yml", HookManager::Lefthook),
    (".lefthook.yaml", HookManager::Lefthook),
    (".lefthook.toml", HookManager::Lefthook),
    (".lefthook.json", HookManager::Lefthook),
    (".husky", HookManager::Husky),
    ("lefthook-local.yml", HookManager::Lefthook),
    ("lefthook-local.yaml", HookManager::Lefthook),
    ("lefthook-local.toml", HookManager::Lefthook),
    ("lefthook-local.json", HookManager::Lefthook),
    (".lefthook-local.yml", HookManager::Lefthook),
];

/// The programs that remove a manager's hooks with an `uninstall` subcommand.
pub(crate) const PROGRAMS: &[&str] = &["pre-commit", "prek", "lefthook", "husky"];

/// The git hooks that call ordain in a checkout.
pub(crate) const LOCAL_HOOKS: [&str; 3] = ["pre-commit", "commit-msg", "pre-push"];

/// The scripts that call ordain under a hook manager, beside those that are named after a hook.
pub(crate) const MANAGED_SCRIPTS: [&str; 2] = ["pre-push.legacy", "ordain.sh"];
