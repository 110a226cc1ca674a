//! The git subcommands that change the working tree.

use ordain_instructions::config::LOCAL_FILE;

use super::subcommands::NEW_BRANCH_OPTIONS;
use crate::action::FileEffect;
use crate::repository;
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell::programs::paths_or_cwd;
use crate::shell_word::{self, ANY_DEPTH, GAP, ShellWord};

impl Shell<'_> {
    /// `git checkout` or `git switch`.
    pub(super) fn git_checkout(&mut self, subcommand: &str, arguments: &Arguments) {
        let operands = arguments.operands.as_slice();
        if let Some(branch) = arguments.value(NEW_BRANCH_OPTIONS) {
            self.git_branch = Some(branch.into());
            return;
        }
        if let Some(separator) = arguments.separator {
            self.change_files(&operands[separator..], &FileEffect::Touch);
            return;
        }
        let Some((&first, rest)) = operands.split_first() else {
            return;
        };
        if subcommand == "checkout" && self.exists(first) {
            self.change_files(operands, &FileEffect::Touch);
        } else if !rest.is_empty() {
            // The first operand is the revision to take the files from.
            self.change_files(rest, &FileEffect::Touch);
        } else if first == "-" {
            self.git_branch = Some(GAP.into());
        } else {
            self.git_branch = Some(first.into());
        }
    }

    pub(super) fn git_restore(&mut self, arguments: &Arguments) {
        if arguments.has(&["-W", "--worktree"]) || !arguments.has(&["-S", "--staged"]) {
            self.change_files(&arguments.operands, &FileEffect::Touch);
        }
    }

    pub(super) fn git_rm(&mut self, arguments: &Arguments) {
        if arguments.has(&["--cached"]) {
            return;
        }
        for pathspec in &arguments.operands {
            self.change_file(&pathspec_to_path(pathspec), FileEffect::Remove);
        }
    }

    /// `git apply` or `git am`.
    pub(super) fn git_apply(&mut self, arguments: &Arguments) {
        if arguments.has(&["--check", "--stat", "--numstat", "--cached"]) {
            return;
        }
        let strip = arguments.number(&["-p"]).unwrap_or(1);
        if arguments.operands.is_empty() {
            self.apply_diff("-", strip);
        }
        for file in &arguments.operands {
            self.apply_diff(file, strip);
        }
    }

    pub(super) fn git_clean(&mut self, arguments: &Arguments) {
        self.change_files(&arguments.operands, &FileEffect::Touch);
        let keeps_local_rules = arguments
            .values(&["-e", "--exclude"])
            .any(|pattern| shell_word::wildcard_match(pattern, LOCAL_FILE));
        if !keeps_local_rules {
            let include_ignored = arguments.has(&["-x", "-X"]);
            self.remove_local_rule_files(paths_or_cwd(&arguments.operands), include_ignored);
        }
    }

    pub(super) fn git_stash(&mut self, arguments: &Arguments) {
        let Some(paths) = stashed_paths(arguments) else {
            return;
        };
        self.change_files(paths, &FileEffect::Touch);
        let include_ignored = arguments.has(&["-a", "--all"]);
        if !include_ignored && !arguments.has(&["-u", "--include-untracked"]) {
            return;
        }
        if paths.is_empty() {
            let root = self.git_root_or_cwd().to_string_lossy().into_owned();
            self.remove_local_rule_files(&[&root], include_ignored);
        } else {
            self.remove_local_rule_files(paths, include_ignored);
        }
    }

    /// Local rule files are not tracked, so a command that removes untracked files removes them.
    fn remove_local_rule_files(&mut self, folders: &[&str], include_ignored: bool) {
        for folder in folders {
            let (paths, _is_complete) = self.context.tree(&self.resolve_normalized(folder));
            if !self.spend(paths.len()) {
                return;
            }
            for path in paths {
                if path.ends_with(LOCAL_FILE)
                    && (include_ignored || !repository::is_ignored(self.context, &path))
                {
                    self.change_path(path, FileEffect::Remove);
                }
            }
        }
    }
}

/// The paths that `git stash` is limited to, or `None` if it does not create a stash.
fn stashed_paths<'a>(arguments: &'a Arguments) -> Option<&'a [&'a str]> {
    if arguments.separator == Some(0) {
        return Some(&arguments.operands);
    }
    match arguments.operands.as_slice() {
        ["push", paths @ ..] => Some(paths),
        [] | ["save", ..] => Some(&[]),
        _ => None,
    }
}

/// A path with gaps for the files that a pathspec matches. A leading `*` matches at any depth.
fn pathspec_to_path(pathspec: &str) -> ShellWord {
    if !pathspec.starts_with('*') {
        return shell_word::from_wildcards(pathspec);
    }
    let name = shell_word::from_wildcards(shell_word::base_name(pathspec));
    format!("./{ANY_DEPTH}/{name}")
}
