//! git: reads the global options, and passes each subcommand to the module that analyses it.

mod branches;
mod config;
mod history;
mod hooks;
mod inspect;
mod subcommands;
mod worktree;

use std::path::Path;

pub(in crate::shell) use self::branches::Checkouts;
use self::branches::moved_branches;
pub(crate) use self::history::destination;
pub(crate) use self::hooks::may_run_within;
use self::subcommands::{GLOBAL_VALUED, subcommand_stage};
pub(super) use self::subcommands::{is_builtin, is_read_only};
pub(crate) use self::subcommands::{lands_on_branch, stage, value_options};
use self::worktree::Discarded;
use super::table::Role;
use super::{is_dry_run, prepend};
use crate::action::ActionKind;
use crate::repository;
use crate::shell::Shell;
use crate::shell::options::Arguments;
use crate::shell::quoting::quote_words;
use crate::shell_word::{self, GAP, ShellWord};

impl Shell<'_> {
    pub(super) fn run_git(&mut self, words: &[ShellWord]) {
        let mut global = Arguments::default();
        let command = global.parse_leading(words, GLOBAL_VALUED);
        for folder in global.values(&["-C", "--work-tree"]) {
            if !folder.is_empty() {
                self.enter_folder(folder);
            }
        }
        let overrides = self.git_config_overrides(&global);
        let Some((subcommand, words)) = command.split_first() else {
            return;
        };
        let asks_for_help = words
            .first()
            .is_some_and(|first| first == "--help" || first == "-h");
        if asks_for_help || global.has(&["--help", "-h", "--version"]) {
            return;
        }

        let arguments = Arguments::parse(words, value_options(subcommand));
        let command = prepend(&["git"], command);
        let names_repository = global.has(&["--git-dir"]) || self.scope.is_assigned("GIT_DIR");
        if !names_repository && self.stays_in_new_repositories(&command, &arguments) {
            self.run_git_in_new_repository(subcommand, words, &arguments);
            return;
        }
        let moved = moved_branches(subcommand, &arguments);
        let branches = match subcommand.as_str() {
            "push" | "send-pack" => Some(self.pushed_branches(&arguments, &overrides)),
            _ if moved.is_empty() => self.current_branches(),
            _ => Some(moved.into_iter().map(ShellWord::from).collect()),
        };
        let is_dry_run = is_dry_run(&command);
        self.emit_on_branches(ActionKind::Run(command), branches.clone());
        if is_dry_run {
            self.print(GAP);
            return;
        }
        if shell_word::is_known(subcommand) && !is_builtin(subcommand) {
            self.run_git_alias(subcommand, words, &overrides);
            return;
        }
        if let Some(stage) = subcommand_stage(subcommand)
            && self.skips_hooks(subcommand, &arguments, &overrides)
        {
            self.emit_on_branches(ActionKind::SkipHooks(stage), branches);
        }
        self.run_git_subcommand(subcommand, words, &arguments);
        if matches!(subcommand.as_str(), "grep" | "ls-files")
            && self.run_git_search(subcommand, &arguments)
        {
            return;
        }
        let output = self.git_output(subcommand, &arguments);
        self.print(output.unwrap_or_else(|| GAP.into()));
    }

    /// Rules about commits are not meant for a repository that this command has just made, so only the effects on
    /// files are recorded.
    fn run_git_in_new_repository(
        &mut self,
        subcommand: &str,
        words: &[ShellWord],
        arguments: &Arguments,
    ) {
        let first = self.actions.len();
        self.run_git_subcommand(subcommand, words, arguments);
        let mut actions = self.actions.split_off(first);
        actions.retain(|action| action.path().is_some());
        self.actions.append(&mut actions);
        self.print(GAP);
    }

    /// `arguments` is `words`, parsed.
    fn run_git_subcommand(&mut self, subcommand: &str, words: &[ShellWord], arguments: &Arguments) {
        match (subcommand, arguments.operands.as_slice()) {
            ("commit", _) => self.git_commit(arguments),
            ("checkout" | "switch", _) => self.git_checkout(subcommand, arguments),
            ("restore", _) => self.git_restore(arguments),
            ("clean", _) => self.git_clean(arguments),
            ("reset", _) if arguments.has(&["--hard"]) => self.discard_changes(&[], Discarded::All),
            ("clone", [source, folder @ ..]) => self.git_clone(source, folder.first().copied()),
            ("remote", ["add" | "set-url", name, url]) => self.git_set_remote(name, url),
            ("init", _) => self.git_init(arguments),
            ("worktree", ["add", rest @ ..]) => self.git_add_worktree(arguments, rest),
            ("stash", _) => self.git_stash(arguments),
            ("rm", _) => self.git_rm(arguments),
            ("mv", _) => self.transfer(Role::Moves, arguments),
            ("apply" | "am", _) => self.git_apply(arguments),
            ("config", _) => self.git_config(arguments),
            ("show" | "diff" | "blame" | "cat-file" | "grep", _) => {
                self.git_show(subcommand, arguments)
            }
            // `send-pack` pushes without calling the pre-push hook.
            ("send-pack", _) => self.run_program(&prepend(&["git", "push", "--no-verify"], words)),
            ("subtree", ["push", rest @ ..]) => {
                self.run_in_new_shell(&format!("git push {}", quote_words(rest)))
            }
            ("rebase", _) => {
                for code in arguments.values(&["-x", "--exec"]) {
                    self.run_in_new_shell(code);
                }
            }
            ("submodule" | "bisect", ["foreach" | "run", ..]) => self.git_foreach(words),
            _ => {}
        }
    }

    /// Runs the command after `submodule foreach` or `bisect run`. A single word is shell code.
    fn git_foreach(&mut self, words: &[ShellWord]) {
        let after_verb = words
            .iter()
            .skip_while(|word| !matches!(word.as_str(), "foreach" | "run"))
            .skip(1);
        let command: Vec<ShellWord> = after_verb
            .skip_while(|word| word.starts_with('-'))
            .cloned()
            .collect();
        match command.as_slice() {
            [code] => self.run_in_new_shell(code),
            _ => self.run_program(&command),
        }
    }

    /// The top folder of the repository, or the working folder if that cannot be found.
    fn git_root_or_cwd(&self) -> &Path {
        repository::root(self.context, &self.scope.cwd).unwrap_or(&self.scope.cwd)
    }
}
