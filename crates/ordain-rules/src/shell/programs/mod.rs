//! Runs a program by its row in the [`table`].

mod finders;
pub(crate) mod git;
mod inline;
mod output;
mod table;
mod transfers;
mod wrappers;

use std::sync::Arc;

pub(crate) use self::finders::named_by_filter;
use self::inline::Language;
use self::output::Output;
pub(super) use self::output::printf;
pub(crate) use self::table::lookup;
use super::Shell;
use super::files::{Piece, Start};
use super::options::Arguments;
use crate::action::{ActionKind, CommandLine, FileEffect, UnanalyzableReason};
use crate::word::{
    ShellWord, WORDS, {self},
};

pub(super) const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish";

/// One row of the table. Lists of options are separated by spaces.
#[derive(Clone, Copy)]
pub(crate) struct Program {
    role: Role,
    output: Output,
    /// The options that take a value.
    pub valued: &'static str,
    /// The options whose value is a file that is read.
    reading: &'static str,
    /// The options whose value picks, by name, the files that a search reads.
    filtering: &'static str,
    /// The options whose value may end in `@` and a file that is read.
    sending: &'static str,
    /// The options whose value is a path that is written.
    writing: &'static str,
    /// The options whose value is a folder to work in.
    entering: &'static str,
    /// The options whose value is code to run.
    code: &'static str,
    /// How many operands come before the files or the command: a pattern, a script, a duration.
    skipped: usize,
    /// The options that take the place of those operands, or that make a writer only read.
    unless: &'static str,
}

/// What a program does with its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Something that cannot be seen from outside.
    Other,
    Inert,
    Reads,
    /// Reads them, and may change things elsewhere.
    ReadsAndMore,
    Edits,
    /// Edits them under one of these options, and otherwise reads them.
    EditsWith(&'static str),
    Touches,
    Tees,
    MakesFolders,
    Removes,
    Copies,
    Moves,
    Links,
    /// Runs them as a command, after one of these subcommands.
    Wraps {
        after: &'static [&'static str],
    },
    /// Runs them on another machine, which the first of them names.
    Remote {
        after: &'static [&'static str],
    },
    /// Runs whatever follows one of these words.
    RunsAfter(&'static str),
    /// Joins them into shell code.
    RunsJoined,
    /// Takes each as shell code.
    RunsEach,
    /// Takes its input as shell code.
    RunsInput,
    /// Runs a package's program, with or without `exec`.
    RunsPackages,
    Interprets(Language),
    Shell,
    // These have a grammar of their own.
    ApplyPatch,
    Awk,
    Dd,
    Env,
    Fd,
    Find,
    Git,
    Parallel,
    Patch,
    Sed,
    Tar,
    Tmux,
    Xargs,
}

/// A program's name without its folder or version: `python` for `/usr/bin/python3.12`, `tsc` for `tsc@5`.
pub(crate) fn plain_name(program: &str) -> &str {
    let name = word::base_name(program);
    let name = name
        .split_once('@')
        .map_or(name, |(name, _)| name)
        .trim_end_matches(".exe");
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("python" | "pip" | "pypy" | "perl" | "ruby" | "php" | "node") => stem,
        _ => name,
    }
}

/// Whether running these words changes nothing, apart from the actions that are reported with it.
pub(crate) fn is_harmless(words: &[ShellWord]) -> bool {
    let Some((program, arguments)) = words.split_first() else {
        return true;
    };
    let name = plain_name(program);
    match (name, lookup(name).role) {
        ("ordain", _) => arguments
            .first()
            .is_none_or(|command| word::among(command, "check rules explain context")),
        (_, Role::Git) => git::only_looks(arguments),
        (_, Role::Inert | Role::Sed | Role::Reads | Role::Find | Role::Fd | Role::ApplyPatch) => {
            true
        }
        _ => false,
    }
}

/// Whether the program's first operand is just one of many, rather than a subcommand.
pub(crate) fn takes_a_list(name: &str) -> bool {
    use Role::{Copies, Edits, EditsWith, Inert, Moves, Reads, Removes, Sed, Touches};
    word::among(
        name,
        "make just rake gradle gradlew mvn mvnw ninja task curl wget",
    ) || matches!(
        lookup(name).role,
        Inert | Reads | Sed | Edits | EditsWith(_) | Touches | Removes | Copies | Moves
    )
}

impl Shell<'_> {
    /// Runs a program, as `execvp` would.
    pub(super) fn program(&mut self, words: &[ShellWord]) {
        let Some((program, arguments)) = words.split_first() else {
            return;
        };
        self.spend(words.iter().map(|word| word.len() + 16).sum());
        self.deeper(|shell| {
            if word::is_blank(word::base_name(program)) {
                shell.unknown_program(words);
            } else {
                shell.subshell(|shell| shell.known_program(program, arguments, words));
            }
            None
        });
    }

    fn unknown_program(&mut self, words: &[ShellWord]) {
        self.stdout.push(Piece::unknown());
        if words[0] == WORDS || words[1..].iter().all(|word| word::is_blank(word)) {
            self.doubt(UnanalyzableReason::Computed);
        }
        if words[1..].iter().any(|word| !word::is_blank(word)) {
            self.emit(ActionKind::Run(words.to_vec()));
            // It may be a wrapper, or nothing at all, as in `$SUDO git push`.
            self.subshell(|shell| {
                shell.context.inferred = true;
                shell.program(&words[1..]);
            });
        }
    }

    fn known_program(&mut self, program: &str, arguments: &[ShellWord], words: &[ShellWord]) {
        let name = plain_name(program);
        if let Some(subcommand) = name
            .strip_prefix("git-")
            .filter(|subcommand| git::is_built_in(subcommand))
        {
            return self.program(&[&["git".into(), subcommand.into()], arguments].concat());
        }
        let row = lookup(name);
        let parent = self.context.cause.take();
        self.context.cause = Some(Arc::new(CommandLine {
            words: words.to_vec(),
            script: None,
            parent,
        }));
        if row.role != Role::Git {
            self.emit(ActionKind::Run(words.to_vec()));
        }
        if program.contains('/') && !program.starts_with("/usr/") && !program.starts_with("/bin/") {
            self.subshell(|shell| {
                shell.become_shell(words);
                shell.script(program, Start::Directly);
            });
        }
        if row.role == Role::Other {
            self.note_disguise();
        }
        self.act(row, arguments);
        self.disk_changed |= !is_harmless(words);
    }

    fn act(&mut self, row: Program, words: &[ShellWord]) {
        match row.role {
            Role::Wraps { after } => self.wrap(row, after, words),
            Role::Remote { after } => self.remote(row, after, words),
            Role::RunsAfter(marks)
                if let Some(at) = words.iter().position(|word| word::among(word, marks)) =>
            {
                self.program(&words[at + 1..]);
            }
            Role::RunsPackages => self.package(row, words),
            Role::RunsJoined => {
                self.shell_code(&Arguments::default().leading(words, row.valued).join(" "))
            }
            Role::RunsInput => self.script("-", Start::ByShell),
            Role::Interprets(language) => self.interpreter(row, language, words),
            Role::Shell => self.nested_shell(row, words),
            Role::Env => self.env(row, words),
            Role::Xargs => self.xargs(row, words),
            Role::Parallel => self.parallel(row, words),
            Role::Find => self.find(words),
            Role::Fd => self.fd(row, words),
            Role::Git => self.git(words),
            Role::Tar => self.tar(row, words),
            _ => self.handle_files(row, words),
        }
    }

    /// Follows the options that name a folder to work in, or a file to read or write.
    fn follow_options(&mut self, row: Program, arguments: &Arguments) {
        for folder in arguments.values(row.entering) {
            self.enter(folder);
        }
        // curl sends the file that follows an `@`.
        let sent = arguments
            .values(row.sending)
            .filter_map(|value| Some(value.split_once('@')?.1));
        for file in arguments.values(row.reading).chain(sent) {
            self.read(file);
        }
        for file in arguments.values(row.writing).filter(|file| *file != "-") {
            self.fill(self.locate(file), vec![Piece::unknown()], false);
        }
    }

    fn enter(&mut self, folder: &str) {
        self.scope.cwd = ordain_system::paths::absolute(&self.locate(folder), "");
    }

    fn handle_files(&mut self, row: Program, words: &[ShellWord]) {
        let arguments = Arguments::parse(words, row.valued);
        self.follow_options(row, &arguments);
        let excused = arguments.has(row.unless);
        let operands = arguments
            .operands
            .iter()
            .copied()
            .filter(|operand| !operand.is_empty());
        let files: Vec<&str> = operands
            .skip(if excused { 0 } else { row.skipped })
            .collect();
        for script in arguments
            .values("-e --expression")
            .chain(arguments.operands.first().copied().filter(|_| !excused))
        {
            match row.role {
                Role::Awk => self.inline(Language::Awk, script),
                Role::Sed => self.change_all(&inline::written_by_sed(script), &FileEffect::Touch),
                _ => {}
            }
        }
        match row.role {
            Role::Edits if !excused => self.edit(&files),
            Role::EditsWith(switches) if arguments.has(switches) => self.edit(&files),
            Role::Sed if arguments.has("-i --in-place") => self.edit(&files),
            Role::Awk if arguments.value("-i --include") == Some("inplace") => self.edit(&files),
            // With `--files`, a search only lists names.
            Role::Reads if arguments.has("--files") => {}
            Role::Reads
            | Role::ReadsAndMore
            | Role::Edits
            | Role::EditsWith(_)
            | Role::Sed
            | Role::Awk => {
                self.read_filtered(row, &arguments, &files);
                let content: Vec<_> = files.iter().flat_map(|file| self.read(file)).collect();
                if row.output == Output::Content && !files.is_empty() {
                    return self.stdout.extend(content);
                }
            }
            Role::Touches => self.change_all(&files, &FileEffect::Append(ShellWord::new())),
            Role::Removes => self.change_all(&files, &FileEffect::Remove),
            Role::MakesFolders => {
                let missing = |folder: &&str| self.world.exists(&self.locate(folder)) != Some(true);
                let folders: Vec<_> = files.iter().copied().filter(missing).collect();
                self.change_all(&folders, &FileEffect::Create(ShellWord::new()));
            }
            Role::Tees => {
                let input = self.input();
                for file in &files {
                    self.fill(
                        self.locate(file),
                        input.clone(),
                        arguments.has("-a --append"),
                    );
                }
                return self.stdout.extend(input);
            }
            Role::Copies | Role::Moves | Role::Links if !excused => {
                self.transfer(row.role, &arguments)
            }
            Role::RunsEach => files.iter().for_each(|code| self.shell_code(code)),
            Role::Tmux => self.tmux(&files),
            Role::Dd => self.dd(&files),
            Role::Patch if !excused => self.patch(&arguments),
            Role::ApplyPatch => self.apply_patch(&files),
            _ => {}
        }
        self.output(row.output, words, &arguments, &files);
    }

    fn edit(&mut self, files: &[&str]) {
        for file in files {
            self.read(file);
        }
        self.change_all(files, &FileEffect::Touch);
    }

    fn change_all(&mut self, files: &[&str], effect: &FileEffect) {
        for file in files {
            self.change(self.locate(file), effect.clone());
        }
    }
}
