//! The command lines of shells and other interpreters: finds the code that they are given.

use super::inline::Language;
use super::prepend;
use super::table::Program;
use crate::action::ActionKind;
use crate::shell::Shell;
use crate::shell::options::{Arguments, skip_options};
use crate::shell::scripts::ScriptInvocation;
use crate::shell::stream::includes_files;
use crate::shell_word::{self, ShellWord};

/// Common values of a shell's `-o` and `+o` options.
const SHELL_OPTION_VALUES: &[&str] = &["pipefail", "errexit", "nounset"];

impl Shell<'_> {
    pub(super) fn run_shell(&mut self, row: &Program, words: &[ShellWord]) {
        let words = replace_plus_options(words);
        let mut options = Arguments::default();
        let operands = options.parse_leading(&words, row.value_options);
        if options.has(&["-n", "--version", "--help"]) {
            return;
        }
        match operands {
            [code, arguments @ ..] if options.has(&["-c"]) => {
                self.start_new_shell(arguments);
                self.run_source(code);
            }
            [file, ..] if !options.has(&["-s"]) => {
                self.emit_script_run(operands);
                self.start_new_shell(operands);
                self.run_script(file, ScriptInvocation::ByShell);
            }
            _ => {
                self.start_new_shell(&prepend(&["sh"], operands));
                self.run_stdin();
            }
        }
    }

    pub(super) fn run_interpreter(
        &mut self,
        row: &Program,
        language: Language,
        words: &[ShellWord],
    ) {
        self.print_unknown();
        if language == Language::Python
            && let Some(command) = python_module_command(row, words)
        {
            self.run_program(&command);
            return;
        }
        let mut options = Arguments::default();
        let operands = options.parse_leading(words, row.value_options);
        if language == Language::Perl {
            let files: Vec<&str> = operands.iter().map(ShellWord::as_str).collect();
            if options.has(&["-i"]) {
                self.edit_files(&files);
            } else if options.has(&["-n", "-p"]) {
                self.read_files(&files);
            }
        }
        if options.has(row.code_options) {
            let lines: Vec<&str> = options.values(row.code_options).collect();
            self.scan_inline_code(language, &lines.join("\n"));
        } else {
            self.run_interpreted_script(language, operands);
        }
    }

    /// A script in another language is scanned only if this command supplies its text.
    fn run_interpreted_script(&mut self, language: Language, operands: &[ShellWord]) {
        self.emit_script_run(operands);
        let content = match operands.first() {
            Some(file) if file != "-" => self.file_content(&self.resolve(file)),
            _ => self.read_stdin(),
        };
        if !includes_files(&content) {
            let code = self.stream_text(&content);
            self.scan_inline_code(language, &code);
        }
    }

    /// Records a script as a program of its own, so that a rule about `deploy.sh` also matches
    /// `bash deploy.sh`.
    fn emit_script_run(&mut self, words: &[ShellWord]) {
        if let Some(file) = words.first()
            && file != "-"
            && shell_word::is_known(shell_word::base_name(file))
        {
            self.emit(ActionKind::Run(words.to_vec()));
        }
    }
}

/// Rewrites a shell's leading `+x` and `+o name` with a dash, so that they parse as options.
fn replace_plus_options(words: &[ShellWord]) -> Vec<ShellWord> {
    let mut words = words.to_vec();
    for word in &mut words {
        if !word.starts_with(['-', '+']) && !SHELL_OPTION_VALUES.contains(&word.as_str()) {
            break;
        }
        *word = word.replacen('+', "-", 1);
    }
    words
}

/// The module and its arguments in `python -m module …` or `python -mmodule …`.
fn python_module_command(row: &Program, words: &[ShellWord]) -> Option<Vec<ShellWord>> {
    let at = words.iter().position(|word| word.starts_with("-m"))?;
    // After a script's name, `-m` is the script's own option.
    if !skip_options(&words[..at], row.value_options).is_empty() {
        return None;
    }
    let rest = &words[at + 1..];
    match words[at].strip_prefix("-m")? {
        "" => Some(rest.to_vec()),
        module => Some(prepend(&[module], rest)),
    }
}
