//! Runs script files, and code that is given to a new shell.

use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ordain_system::fs::DiskNames;
use ordain_system::text;

use super::files::{is_stdin, normalize};
use super::stream::Chunk;
use super::zsh::{UnixShell, turns_on_splitting};
use super::{DISK_ACCESS_COST, MAX_SOURCE_BYTES, Shell};
use crate::action::{CommandLine, UnanalyzableReason};
use crate::shell_word::{self, ShellWord};

/// The programs whose code is analysed as shell code.
pub(super) const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish"];

/// How much of a file is read to tell whether it is a shell script.
const SHEBANG_BYTES: usize = 256;
/// How much of a script is read. One that is too long to parse is still reported with its text.
const MAX_SCRIPT_BYTES: usize = MAX_SOURCE_BYTES * 16;

/// How a file is started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScriptInvocation {
    /// It is given to a shell, which ignores its `#!` line.
    ByShell,
    /// It is run as a program, and may not be a shell script.
    AsProgram,
}

impl Shell<'_> {
    /// Runs code as `sh -c` would.
    pub(super) fn run_in_new_shell(&mut self, code: &str) {
        self.in_subshell(|shell| {
            shell.start_new_shell(&[]);
            shell.run_source(code);
        });
    }

    /// Turns this shell into a newly started one, with `arguments` as `$0`, `$1` and so on.
    /// Variables and functions are kept, because they may have been exported.
    pub(super) fn start_new_shell(&mut self, arguments: &[ShellWord]) {
        self.scope.arguments = match arguments {
            [] => Rc::new(["sh".into()]),
            _ => arguments.into(),
        };
        self.scope.reset("BASH_SOURCE");
        self.scope.reset("IFS");
        let command = self
            .origin
            .cause
            .as_ref()
            .map_or(&[][..], |cause| &cause.words);
        self.origin.shell = command
            .first()
            .map_or(UnixShell::Bash, |program| UnixShell::of_program(program));
        self.zsh_splits_values |= self.is_zsh() && command.iter().any(turns_on_splitting);
    }

    /// Runs standard input as a script, in this shell.
    pub(super) fn run_stdin(&mut self) {
        self.run_script("-", ScriptInvocation::ByShell);
    }

    /// Runs the script that `name` refers to, in this shell.
    pub(super) fn run_script(&mut self, name: &str, launch: ScriptInvocation) {
        self.run_script_with(name, launch, Self::run_source);
    }

    /// Like [`Self::run_script`], for any language: `run` interprets the script's text.
    pub(super) fn run_script_with(
        &mut self,
        name: &str,
        launch: ScriptInvocation,
        run: impl FnOnce(&mut Self, &str),
    ) {
        let content = if is_stdin(name) {
            mem::take(&mut self.stdin)
        } else {
            self.file_content(&self.spelling_as_written(self.resolve(name)))
        };
        if let [Chunk::File(file)] = content.as_slice() {
            self.run_script_on_disk(name, file, launch, run);
            return;
        }
        // The command produced this script itself, so it is treated as part of the command.
        let source = self.stream_text(&content);
        if launch == ScriptInvocation::ByShell
            || (is_shell_script(source.as_bytes()) && !shell_word::is_wholly_unknown(&source))
        {
            self.use_shell_of_script(&source, launch);
            run(self, &source);
        }
    }

    /// `file` holds the script. It differs from `name` if the script was copied or piped.
    fn run_script_on_disk(
        &mut self,
        name: &str,
        file: &Path,
        launch: ScriptInvocation,
        run: impl FnOnce(&mut Self, &str),
    ) {
        if shell_word::is_wholly_unknown(shell_word::base_name(name)) {
            self.emit_unanalyzable(UnanalyzableReason::Computed);
            return;
        }
        let Some(fs) = self.context.fs else {
            if launch == ScriptInvocation::ByShell || has_shell_extension(&self.resolve(name)) {
                self.emit_unanalyzable(UnanalyzableReason::NotOnRecord);
            }
            return;
        };
        if !self.spend(DISK_ACCESS_COST) {
            return;
        }
        let is_script = launch == ScriptInvocation::ByShell
            || fs
                .read(file, SHEBANG_BYTES)
                .is_ok_and(|head| is_shell_script(&head));
        if is_script && let Ok(bytes) = fs.read(file, MAX_SCRIPT_BYTES) {
            let source = text::decode(&bytes).text;
            self.use_shell_of_script(&source, launch);
            self.run_script_source(file, &source, run);
        } else if is_stdin(name) || name.starts_with("/dev/fd/") {
            self.emit_unanalyzable(UnanalyzableReason::Computed);
        }
    }

    fn use_shell_of_script(&mut self, source: &str, launch: ScriptInvocation) {
        if launch == ScriptInvocation::AsProgram {
            self.origin.shell = UnixShell::of_script(source);
        }
    }

    /// The spelling under which this command wrote the file, if it did.
    fn spelling_as_written(&self, path: PathBuf) -> PathBuf {
        let normal = normalize(&path);
        let names = DiskNames::at(self.context.fs, &normal);
        let mut written = self.written_files.keys();
        written
            .find(|file| names.is_same(file, &normal))
            .cloned()
            .unwrap_or(path)
    }

    pub(super) fn run_script_source(
        &mut self,
        file: &Path,
        source: &str,
        run: impl FnOnce(&mut Self, &str),
    ) {
        let outer = self.origin.clone();
        self.origin.cause = Some(Arc::new(CommandLine {
            words: Vec::new(),
            script: Some(normalize(file)),
            parent: outer.cause.clone(),
        }));
        self.origin.script_source = Some(source.into());

        // A script gets a quarter of the budget, so that it cannot hide the rest of the command.
        let reserved = self.remaining_budget / 4 * 3;
        self.remaining_budget -= reserved;
        run(self, source);
        self.remaining_budget += reserved;
        if self.over_limit {
            self.over_limit = false;
            self.emit_unanalyzable(UnanalyzableReason::TooLarge);
        }
        self.origin = outer;
    }
}

fn has_shell_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "sh" || extension == "bash" || extension == "zsh")
}

/// Whether a file that starts with `head` is run by a shell. Text with no `#!` line is.
pub(super) fn is_shell_script(head: &[u8]) -> bool {
    let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    match String::from_utf8_lossy(first_line).strip_prefix("#!") {
        Some(command) => command
            .split_whitespace()
            .any(|word| SHELLS.contains(&shell_word::base_name(word))),
        None => !head.contains(&0),
    }
}
