//! Facts about git's subcommands and their options.

use super::branches::moved_branches;
use crate::action::GitStage;
use crate::shell::options::{Arguments, OptionNames, skip_options};
use crate::shell::programs::is_dry_run;
use crate::shell_word::ShellWord;

/// The options before the subcommand that take a value.
pub(super) const GLOBAL_VALUED: OptionNames = &[
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
];

/// The built-in subcommands that change nothing.
const READ_ONLY: &[&str] = &[
    "status",
    "diff",
    "log",
    "show",
    "blame",
    "annotate",
    "grep",
    "ls-files",
    "ls-tree",
    "ls-remote",
    "rev-parse",
    "rev-list",
    "cat-file",
    "describe",
    "shortlog",
    "help",
    "version",
    "merge-base",
    "show-ref",
    "for-each-ref",
    "check-ignore",
    "name-rev",
    "diff-tree",
    "diff-index",
    "diff-files",
    "range-diff",
    "count-objects",
    "cherry",
    "whatchanged",
];

/// The built-in subcommands that may change something.
const MUTATING: &[&str] = &[
    "add",
    "am",
    "apply",
    "archive",
    "bisect",
    "branch",
    "bundle",
    "checkout",
    "cherry-pick",
    "clean",
    "clone",
    "commit",
    "commit-tree",
    "config",
    "fetch",
    "filter-branch",
    "format-patch",
    "fsck",
    "gc",
    "hash-object",
    "init",
    "maintenance",
    "merge",
    "mv",
    "notes",
    "prune",
    "pull",
    "push",
    "read-tree",
    "rebase",
    "reflog",
    "remote",
    "repack",
    "replace",
    "reset",
    "restore",
    "revert",
    "rm",
    "send-pack",
    "sparse-checkout",
    "stash",
    "submodule",
    "subtree",
    "switch",
    "symbolic-ref",
    "tag",
    "update-index",
    "update-ref",
    "worktree",
    "write-tree",
    "difftool",
    "mergetool",
    "lfs",
];

/// The options of a subcommand that take a value.
pub(crate) fn value_options(subcommand: &str) -> OptionNames {
    match subcommand {
        "commit" => &[
            "-m",
            "-F",
            "-C",
            "-c",
            "-t",
            "-S?",
            "-u?",
            "--message",
            "--file",
            "--author",
            "--date",
            "--fixup",
            "--squash",
            "--trailer",
            "--reuse-message",
        ],
        "push" => &["-o", "--push-option", "--repo", "--receive-pack", "--exec"],
        "stash" => &["-m", "--message"],
        "tag" | "merge" | "notes" => &["-m", "-F", "-u?", "-s?", "-X", "--message", "--file"],
        "checkout" | "switch" | "worktree" => NEW_BRANCH_OPTIONS,
        "init" => &["-b", "--initial-branch", "--template"],
        "clone" => &["-b", "-c", "--branch", "--depth", "--filter"],
        "update-ref" => &["-m"],
        "restore" => &["-s", "--source"],
        "rebase" => &["-x", "-s", "-X", "--exec", "--onto"],
        "apply" | "am" => &["-p", "-C", "--directory", "--exclude", "--include"],
        "grep" => &["-e", "-f", "-A", "-B", "-C", "-m"],
        "clean" => &["-e", "--exclude"],
        "config" => &["-f", "--file", "--type"],
        "subtree" => &["-P", "-m", "--prefix", "--message"],
        "log" | "show" | "diff" | "blame" => &[
            "-n", "-S", "-G", "-L", "--grep", "--author", "--since", "--until", "--output",
        ],
        _ => &[],
    }
}

/// The options of `checkout` and `switch` whose value is a branch to create.
pub(super) const NEW_BRANCH_OPTIONS: OptionNames = &[
    "-b",
    "-B",
    "-c",
    "-C",
    "--orphan",
    "--create",
    "--force-create",
];

/// Whether git has this subcommand itself. An alias cannot replace such a one.
pub(in crate::shell::programs) fn is_builtin(subcommand: &str) -> bool {
    READ_ONLY.contains(&subcommand) || MUTATING.contains(&subcommand)
}

/// Whether git changes nothing when it is given these arguments.
pub(in crate::shell::programs) fn is_read_only(arguments: &[ShellWord]) -> bool {
    let subcommand = skip_options(arguments, GLOBAL_VALUED).first();
    subcommand.is_none_or(|subcommand| READ_ONLY.contains(&subcommand.as_str()))
}

/// Whether the command pushes, moves a branch, or is sure to make a commit.
/// Only git's hook can tell whether a plain merge is a fast-forward.
pub(crate) fn lands_on_branch(words: &[ShellWord]) -> bool {
    let Some((subcommand, rest)) = split_git_command(words) else {
        return false;
    };
    match subcommand {
        "commit" | "push" => !is_dry_run(words),
        "branch" | "checkout" | "switch" | "update-ref" | "fetch" => {
            let arguments = Arguments::parse(rest, value_options(subcommand));
            !moved_branches(subcommand, &arguments).is_empty() && !is_dry_run(words)
        }
        "cherry-pick" | "revert" | "am" => {
            let arguments = Arguments::parse(rest, value_options(subcommand));
            !arguments.has(&[
                "-n",
                "--no-commit",
                "--abort",
                "--quit",
                "--show-current-patch",
            ])
        }
        "merge" | "pull" => {
            let arguments = Arguments::parse(rest, value_options(subcommand));
            arguments.has(&["--no-ff", "--continue"])
                && !arguments.has(&["--no-commit", "--squash"])
        }
        _ => false,
    }
}

/// The hooks that a git command may call.
pub(crate) fn stage(words: &[ShellWord]) -> Option<GitStage> {
    let (subcommand, _) = split_git_command(words)?;
    subcommand_stage(subcommand)
}

pub(super) fn subcommand_stage(subcommand: &str) -> Option<GitStage> {
    match subcommand {
        "push" => Some(GitStage::Push),
        "commit" | "merge" | "pull" => Some(GitStage::Commit),
        _ => None,
    }
}

/// The subcommand and its arguments, in the words of a recorded action, which have no global
/// options.
fn split_git_command(words: &[ShellWord]) -> Option<(&str, &[ShellWord])> {
    match words {
        [program, subcommand, rest @ ..] if program == "git" => Some((subcommand, rest)),
        _ => None,
    }
}
