//! The git subcommands that change the working tree.

use ordain_instructions::config::LOCAL_FILE;

use super::subcommands::NEW_BRANCH_OPTIONS;
use crate::action::{ActionKind, FileEffect};
use crate::repository;
use crate::shell::options::Arguments;
use crate::shell::programs::{paths_or_cwd, prepend};
use crate::shell::quoting::interpret_escapes;
use crate::shell::{Shell, WORK_BUDGET};
use crate::shell_word::{self, ANY_DEPTH, ShellWord};

/// One command may make ordain ask git up to 64 times.
const GIT_PROCESS_COST: usize = WORK_BUDGET / 64;

/// Which uncommitted changes a command takes out of the working tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Discarded {
    Unstaged,
    All,
}

impl Shell<'_> {
    /// `git checkout` or `git switch`.
    pub(super) fn git_checkout(&mut self, subcommand: &str, arguments: &Arguments) {
        let operands = arguments.operands.as_slice();
        let revision_count = match (arguments.separator, operands) {
            (Some(separator), _) => separator,
            (None, [first, ..])
                if subcommand == "checkout"
                    && self.exists(first)
                    && !arguments.has(NEW_BRANCH_OPTIONS) =>
            {
                0
            }
            (None, _) => operands.len().min(1),
        };
        let (revision, paths) = operands.split_at(revision_count);
        if paths.is_empty() {
            if arguments.has(&["-f", "--force", "--discard-changes"]) {
                self.discard_changes(&[], Discarded::All);
            }
            if let Some(branch) = arguments
                .value(NEW_BRANCH_OPTIONS)
                .or(revision.first().copied())
            {
                self.checkouts.switch(&self.scope.cwd, branch);
            }
            return;
        }
        if arguments.separator.is_none() && !arguments.has(&["--ours", "--theirs"]) {
            // A rule can only name this use of `checkout` by its `--`.
            let words = [&["git", "checkout"], revision, &["--"], paths].concat();
            self.emit(ActionKind::Run(prepend(&words, &[])));
        }
        self.restore_files(revision.first().copied(), paths);
    }

    pub(super) fn git_restore(&mut self, arguments: &Arguments) {
        let source = arguments.value(&["-s", "--source"]);
        if !arguments.has(&["-S", "--staged"]) {
            self.restore_files(source, &arguments.operands);
        } else if arguments.has(&["-W", "--worktree"]) {
            self.restore_files(source.or(Some("HEAD")), &arguments.operands);
        }
    }

    /// Puts back the files of a revision, or else those of the index.
    fn restore_files(&mut self, revision: Option<&str>, pathspecs: &[&str]) {
        let discarded = match revision {
            Some(_) => Discarded::All,
            None => Discarded::Unstaged,
        };
        let first = self.actions.len();
        self.discard_changes(pathspecs, discarded);
        if let Some(revision) = revision.filter(|&revision| revision != "HEAD") {
            let changed =
                repository::files_changed_in(self.context, &self.scope.cwd, revision, pathspecs);
            for path in changed.unwrap_or_default() {
                self.change_path(path, FileEffect::Touch);
            }
        } else if self.actions.len() > first {
            // Undoing a forbidden change is put to a person, and not refused.
            self.origin.inferred = true;
        }
        self.change_files(pathspecs, &FileEffect::Touch);
    }

    /// Records a change to each file that has uncommitted changes. They may be forbidden ones that are being undone,
    /// so the actions are uncertain, and a person decides.
    pub(super) fn discard_changes(&mut self, pathspecs: &[&str], discarded: Discarded) {
        if !self.can_ask_git() {
            return;
        }
        let modified = repository::modified_files(self.context, &self.scope.cwd, pathspecs);
        self.in_subshell(|shell| {
            shell.origin.inferred = true;
            for file in modified.unwrap_or_default() {
                if file.is_unstaged || discarded == Discarded::All {
                    shell.change_path(file.path, FileEffect::Touch);
                }
            }
        });
    }

    /// Whether the repository on disk is the one that the command acts on, and the budget allows for a git process.
    fn can_ask_git(&mut self) -> bool {
        !self.origin.remote
            && !self.checkouts.is_new_repository(&self.scope.cwd)
            && self.spend(GIT_PROCESS_COST)
    }

    /// Records what `git clean` with these options removes. Returns `false` if git cannot tell.
    fn remove_untracked(&mut self, options: &[&str], pathspecs: &[&str]) -> bool {
        if !self.can_ask_git() {
            return true;
        }
        let arguments = [options, &["--"], pathspecs].concat();
        let Some(paths) = repository::cleaned_paths(self.context, &self.scope.cwd, &arguments)
        else {
            return false;
        };
        for path in paths {
            match path
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
            {
                Some(quoted) => self.change_file(&interpret_escapes(quoted), FileEffect::Remove),
                None => self.change_file(&path, FileEffect::Remove),
            }
        }
        true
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
        // Only the options that select files are passed on.
        let mut options = Vec::new();
        for flag in &arguments.flags {
            match (flag.name.as_str(), flag.value) {
                (name @ ("-d" | "-x" | "-X" | "-f" | "--force"), _) => options.push(name),
                ("-e" | "--exclude", Some(pattern)) => options.extend(["-e", pattern]),
                _ => {}
            }
        }
        if self.remove_untracked(&options, &arguments.operands) {
            return;
        }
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
        // What is stashed can be brought back, so it is no edit by hand.
        self.origin.is_automatic = true;
        self.discard_changes(paths, Discarded::All);
        let include_ignored = arguments.has(&["-a", "--all"]);
        if !include_ignored && !arguments.has(&["-u", "--include-untracked"]) {
            return;
        }
        let options: &[&str] = if include_ignored {
            &["-d", "-x"]
        } else {
            &["-d"]
        };
        let pathspecs = if paths.is_empty() { &[":/"] } else { paths };
        if self.remove_untracked(options, pathspecs) {
            return;
        }
        if paths.is_empty() {
            let root = self.git_root_or_cwd().to_string_lossy().into_owned();
            self.remove_local_rule_files(&[&root], include_ignored);
        } else {
            self.remove_local_rule_files(paths, include_ignored);
        }
    }

    /// For when git cannot be asked. Local rule files are not tracked, so they go with the untracked files.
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
