//! Programs that run the command in their arguments: `sudo`, `env`, `ssh` and so on.

use super::table::{NO_SUBCOMMAND, Program, Subcommands};
use crate::shell::Shell;
use crate::shell::options::{Arguments, skip_lone_dash};
use crate::shell::quoting::quote_words;
use crate::shell_word::ShellWord;

/// The subcommands of tmux that run a command, or type one into a terminal.
const TMUX_RUN_SUBCOMMANDS: &[&str] = &[
    "new",
    "new-session",
    "new-window",
    "neww",
    "split-window",
    "splitw",
    "send-keys",
    "send",
    "run",
    "run-shell",
];

impl Shell<'_> {
    pub(super) fn run_wrapper(
        &mut self,
        row: &Program,
        subcommands: Subcommands,
        words: &[ShellWord],
    ) {
        let mut options = Arguments::default();
        let Some(mut command) = skip_subcommand(&mut options, row, subcommands, words) else {
            let arguments = Arguments::parse(words, row.value_options);
            self.run_code_options(row, &arguments);
            self.print_output(row.output, words, &arguments, &arguments.operands);
            return;
        };
        if !options.has(row.mode_options) {
            // The dash in `su - name` asks for a login shell.
            let operands = skip_lone_dash(command);
            let rest = operands.get(row.leading_operands..).unwrap_or_default();
            command = options.parse_leading(rest, row.value_options);
        }
        self.apply_path_options(row, &options);
        self.run_code_options(row, &options);
        self.run_with_variables(command);
    }

    fn run_code_options(&mut self, row: &Program, options: &Arguments) {
        for code in options.values(row.code_options) {
            self.run_in_new_shell(code);
        }
    }

    pub(super) fn run_env(&mut self, row: &Program, words: &[ShellWord]) {
        let mut options = Arguments::default();
        let operands = options.parse_leading(words, row.value_options);
        let command = skip_lone_dash(operands);
        self.apply_path_options(row, &options);
        // `env -` means `env -i`.
        if command.len() < operands.len() || options.has(&["-i", "--ignore-environment"]) {
            self.scope.environment_cleared = true;
        }
        for name in options.values(&["-u", "--unset"]) {
            self.scope.unset(name);
        }
        if let Some(line) = options.value(&["-S", "--split-string"]) {
            self.run_in_new_shell(&format!("env {line} {}", quote_words(command)));
        } else if command.is_empty() {
            self.print_unknown();
        } else {
            self.run_with_variables(command);
        }
    }

    /// Runs a command that may start with `NAME=value` words.
    fn run_with_variables(&mut self, mut words: &[ShellWord]) {
        while let Some((first, rest)) = words.split_first()
            && let Some((name, value)) = first.split_once('=')
        {
            self.scope.set(name, value);
            words = rest;
        }
        self.run_program(words);
    }

    /// Rules about commands may be meant for remote commands too, but rules about files are not.
    pub(super) fn run_remote(
        &mut self,
        row: &Program,
        subcommands: Subcommands,
        words: &[ShellWord],
    ) {
        let mut options = Arguments::default();
        let Some([_machine, rest @ ..]) = skip_subcommand(&mut options, row, subcommands, words)
        else {
            let arguments = Arguments::parse(words, row.value_options);
            self.print_output(row.output, words, &arguments, &arguments.operands);
            return;
        };
        self.print_unknown();
        self.origin.inferred = true;
        self.origin.remote = true;
        let command = options.parse_leading(rest, row.value_options);
        if command.is_empty() {
            self.run_stdin();
        } else if subcommands == NO_SUBCOMMAND {
            // `ssh` joins its arguments and gives them to a shell. `docker exec` does not.
            self.run_in_new_shell(&command.join(" "));
        } else {
            self.run_program(command);
        }
    }

    pub(super) fn run_tmux(&mut self, operands: &[&str]) {
        if let [subcommand, keys @ ..] = operands
            && TMUX_RUN_SUBCOMMANDS.contains(subcommand)
        {
            let typed: Vec<&str> = keys.iter().copied().map(tmux_key_text).collect();
            self.run_in_new_shell(&typed.join(" "));
        }
    }
}

fn tmux_key_text(key: &str) -> &str {
    match key {
        "Enter" | "C-m" => "\n",
        text => text,
    }
}

/// The words after the subcommand, or `None` if `words` have none of `subcommands`.
/// The options before and after the subcommand are added to `options`.
fn skip_subcommand<'a>(
    options: &mut Arguments<'a>,
    row: &Program,
    subcommands: Subcommands,
    words: &'a [ShellWord],
) -> Option<&'a [ShellWord]> {
    let words = options.parse_leading(words, row.value_options);
    for subcommand in subcommands {
        if let Some(rest) = strip_subcommand(options, row, subcommand, words) {
            return Some(rest);
        }
    }
    None
}

fn strip_subcommand<'a>(
    options: &mut Arguments<'a>,
    row: &Program,
    subcommand: &[&str],
    mut words: &'a [ShellWord],
) -> Option<&'a [ShellWord]> {
    for expected in subcommand {
        let (first, rest) = words.split_first()?;
        if first != expected {
            return None;
        }
        words = options.parse_leading(rest, row.value_options);
    }
    Some(words)
}
