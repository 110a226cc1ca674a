//! Programs that run other programs.

use super::super::Shell;
use super::super::builtins::quoted;
use super::super::files::{Piece, Start};
use super::super::options::{Arguments, past_dash};
use super::{Language, Program, Role, lookup, plain_name};
use crate::action::ActionKind;
use crate::word::{
    ShellWord, {self},
};

impl Shell<'_> {
    pub(super) fn wrap(&mut self, row: Program, after: &[&str], words: &[ShellWord]) {
        let mut options = Arguments::default();
        let Some(mut rest) = past_subcommand(&mut options, row, after, words) else {
            let options = Arguments::parse(words, row.valued);
            options
                .values(row.code)
                .for_each(|code| self.shell_code(code));
            return self.output(row.output, words, &options, &options.operands);
        };
        if !options.has(row.unless) {
            // `su - name` asks for a login shell.
            rest = past_dash(rest);
            rest = options.leading(rest.get(row.skipped..).unwrap_or_default(), row.valued);
        }
        self.follow_options(row, &options);
        options
            .values(row.code)
            .for_each(|code| self.shell_code(code));
        self.with_settings(rest);
    }

    pub(super) fn env(&mut self, row: Program, words: &[ShellWord]) {
        let mut options = Arguments::default();
        let rest = options.leading(words, row.valued);
        let (dash, rest) = (past_dash(rest).len() < rest.len(), past_dash(rest));
        self.follow_options(row, &options);
        self.scope.cleared |= dash || options.has("-i --ignore-environment");
        for name in options.values("-u --unset") {
            self.scope.set_all(name, Vec::new());
        }
        match options.value("-S --split-string") {
            Some(line) => self.shell_code(&format!("env {line} {}", quoted(rest))),
            None if rest.is_empty() => self.stdout.push(Piece::unknown()),
            None => self.with_settings(rest),
        }
    }

    /// Runs a command that may start with `NAME=value` words.
    fn with_settings(&mut self, mut words: &[ShellWord]) {
        while let Some((name, value)) = words.first().and_then(|word| word.split_once('=')) {
            self.scope.set(name, value);
            words = &words[1..];
        }
        self.program(words);
    }

    pub(super) fn package(&mut self, row: Program, words: &[ShellWord]) {
        let mut options = Arguments::default();
        let rest = options.leading(words, row.valued);
        self.follow_options(row, &options);
        self.stdout.push(Piece::unknown());
        match rest {
            [verb, command @ ..] if word::among(verb, "exec dlx x") => {
                let command = options.leading(command, row.valued);
                if options.has("-c --shell-mode") {
                    self.shell_code(&command.join(" "));
                } else {
                    self.program(command);
                }
            }
            [code, ..] if options.has("-e --eval") => self.inline(Language::JavaScript, code),
            // `yarn prisma` runs a package's program, but `yarn install` is not coreutils' `install`.
            [name, ..] if word::is_known(name) && lookup(plain_name(name)).role == Role::Other => {
                self.emit(ActionKind::Run(rest.to_vec()));
            }
            _ => {}
        }
    }

    /// Rules about commands may still be meant for these, but the files are not this machine's.
    pub(super) fn remote(&mut self, row: Program, after: &[&str], words: &[ShellWord]) {
        let mut options = Arguments::default();
        let Some([_machine, rest @ ..]) = past_subcommand(&mut options, row, after, words) else {
            let options = Arguments::parse(words, row.valued);
            return self.output(row.output, words, &options, &options.operands);
        };
        self.stdout.push(Piece::unknown());
        let command = options.leading(rest, row.valued);
        (self.context.inferred, self.context.remote) = (true, true);
        match command {
            [] => self.script("-", Start::ByShell),
            _ if after == [""] => self.shell_code(&command.join(" ")),
            _ => self.program(command),
        }
    }

    pub(super) fn tmux(&mut self, operands: &[&str]) {
        const RUNNING: &str =
            "new new-session new-window neww split-window splitw send-keys send run run-shell";
        if let [verb, rest @ ..] = operands
            && word::among(verb, RUNNING)
        {
            let keys = rest.iter().map(|&key| {
                if word::among(key, "Enter C-m") {
                    "\n"
                } else {
                    key
                }
            });
            self.shell_code(&keys.collect::<Vec<_>>().join(" "));
        }
    }

    pub(super) fn nested_shell(&mut self, row: Program, words: &[ShellWord]) {
        // `+x` and `+o name` are options too.
        let is_option = |word: &&ShellWord| {
            word.starts_with(['-', '+']) || word::among(word, "pipefail errexit nounset")
        };
        let leading = words.iter().take_while(is_option).count();
        let dashed = |(at, word): (usize, &ShellWord)| {
            if at < leading {
                word.replacen('+', "-", 1)
            } else {
                word.clone()
            }
        };
        let words: Vec<ShellWord> = words.iter().enumerate().map(dashed).collect();
        let mut options = Arguments::default();
        match options.leading(&words, row.valued) {
            _ if options.has("-n --version --help") => {}
            [code, arguments @ ..] if options.has("-c") => {
                self.become_shell(arguments);
                self.code(code);
            }
            arguments @ [file, ..] if !options.has("-s") => {
                self.name_script(arguments);
                self.become_shell(arguments);
                self.script(file, Start::ByShell);
            }
            arguments => {
                self.become_shell(&[&["sh".into()], arguments].concat());
                self.script("-", Start::ByShell);
            }
        }
    }

    /// `bash deploy.sh` runs `deploy.sh` as much as `./deploy.sh` does.
    fn name_script(&mut self, words: &[ShellWord]) {
        if words
            .first()
            .is_some_and(|file| file != "-" && word::is_known(word::base_name(file)))
        {
            self.emit(ActionKind::Run(words.to_vec()));
        }
    }

    /// Runs code in a new shell.
    pub(super) fn shell_code(&mut self, code: &str) {
        self.subshell(|shell| {
            shell.become_shell(&[]);
            shell.code(code);
        });
    }

    /// Starts over as a new shell with these `$0`, `$1` and so on. Variables and functions may have been exported.
    pub(super) fn become_shell(&mut self, arguments: &[ShellWord]) {
        self.scope.arguments = if arguments.is_empty() {
            ["sh".into()].into()
        } else {
            arguments.into()
        };
        self.scope.restore("BASH_SOURCE", None);
        self.scope.restore("IFS", None);
    }

    pub(super) fn interpreter(&mut self, row: Program, language: Language, words: &[ShellWord]) {
        self.stdout.push(Piece::unknown());
        // Everything after `-m` belongs to the module.
        let module = words
            .iter()
            .position(|word| word.starts_with("-m"))
            .filter(|_| language == Language::Python);
        let mut options = Arguments::default();
        if let Some(at) = module.filter(|&at| {
            Arguments::default()
                .leading(&words[..at], row.valued)
                .is_empty()
        }) {
            let attached = Some(words[at][2..].to_owned()).filter(|name| !name.is_empty());
            return self.program(
                &attached
                    .into_iter()
                    .chain(words[at + 1..].iter().cloned())
                    .collect::<Vec<_>>(),
            );
        }
        let rest = options.leading(words, row.valued);
        let files: Vec<&str> = rest.iter().map(ShellWord::as_str).collect();
        if language == Language::Perl && options.has("-i") {
            self.edit(&files);
        } else if language == Language::Perl && options.has("-n -p") {
            for file in &files {
                self.read(file);
            }
        }
        if options.has(row.code) {
            self.inline(
                language,
                &options.values(row.code).collect::<Vec<_>>().join("\n"),
            );
        } else {
            self.name_script(rest);
            let source = match files.first() {
                None | Some(&"-") => self.input(),
                Some(file) => self.content(&self.locate(file)),
            };
            // A program in a file is out of sight, unless this very command wrote it.
            if source.iter().all(|piece| matches!(piece, Piece::Text(_))) {
                let source = self.text_of(&source);
                self.inline(language, &source);
            }
        }
    }
}

/// The words after the first of the subcommands `after` that they start with, and after its options.
fn past_subcommand<'a>(
    options: &mut Arguments<'a>,
    row: Program,
    after: &[&str],
    words: &'a [ShellWord],
) -> Option<&'a [ShellWord]> {
    let words = options.leading(words, row.valued);
    after.iter().find_map(|subcommand| {
        subcommand
            .split_whitespace()
            .try_fold(words, |words, verb| {
                let (first, rest) = words.split_first()?;
                (first == verb).then(|| options.leading(rest, row.valued))
            })
    })
}
