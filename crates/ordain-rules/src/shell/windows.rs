//! What PowerShell and `cmd` have in common: how Windows names programs, paths and arguments.

use std::mem;

use super::Shell;
use super::files::normalize;
use super::syntax::{WordPart, WordPartKind};
use crate::action::ActionKind;
use crate::shell_word::{self, ANY_WORDS, ShellWord};

/// Windows runs a program with one of these extensions under its name without it.
const PROGRAM_EXTENSIONS: &[&str] = &["exe", "com", "cmd", "bat"];
const BATCH_EXTENSIONS: &[&str] = &["cmd", "bat"];

impl Shell<'_> {
    /// Runs a program whose name may have any case and an extension: `Git.EXE`, `npm.cmd`.
    pub(super) fn run_windows_program(&mut self, words: &[ShellWord]) {
        let Some((program, arguments)) = words.split_first() else {
            return;
        };
        let program = program.replace('\\', "/");
        let mut name = shell_word::base_name(&program);
        if has_extension(name, PROGRAM_EXTENSIONS) {
            name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        }
        let plain = name.to_lowercase();
        let is_cmdlet = is_cmdlet_name(name) && !program.contains('.');
        let is_plain = shell_word::base_name(&program).trim_end_matches(".exe") == plain;
        let is_script = has_extension(&program, &["ps1"]) || self.has_file(&program);
        if is_plain || is_cmdlet || is_script {
            self.run_program(&with_program(&program, arguments));
        } else {
            // A rule may name it as it is written.
            self.emit(ActionKind::Run(with_program(&program, arguments)));
        }
        if !is_plain && !is_cmdlet {
            self.run_program(&with_program(&plain, arguments));
        }
    }

    /// Runs the program if it is a PowerShell script or a batch file, and returns whether it is.
    pub(super) fn run_windows_script(&mut self, words: &[ShellWord]) -> bool {
        let Some(program) = words.first() else {
            return false;
        };
        if has_extension(program, &["ps1"]) {
            self.in_subshell(|shell| shell.run_powershell_file(words));
        } else if has_extension(program, BATCH_EXTENSIONS) {
            if program.contains('/') || self.has_file(program) {
                self.in_subshell(|shell| shell.run_batch_file(words));
            }
        } else {
            return false;
        }
        true
    }

    /// Runs a Unix command on paths, none of which is taken for an option.
    pub(super) fn run_on_paths(&mut self, command: &[&str], paths: &[ShellWord]) {
        let mut words: Vec<ShellWord> = command.iter().map(|&word| word.into()).collect();
        for path in paths {
            let prefix = if path.starts_with('-') { "./" } else { "" };
            words.push(format!("{prefix}{path}"));
        }
        self.capture(|shell| shell.run_program(&words));
    }

    /// Whether the file is on disk, or an earlier part of the command wrote it.
    pub(super) fn has_file(&self, name: &str) -> bool {
        self.exists(name)
            || self
                .written_files
                .contains_key(&normalize(&self.resolve(name)))
    }

    /// Expands `~` and wildcards as bash does in a word without quotes.
    pub(super) fn expand_path(&mut self, path: &str) -> Vec<ShellWord> {
        if !path.contains(['~', '*', '?', '[']) {
            return vec![path.into()];
        }
        self.expand_words(&[vec![WordPart {
            kind: WordPartKind::Literal(path.into()),
            quoted: false,
        }]])
    }

    /// Like [`Self::expand_path`], but on Windows a leading dot does not hide a file from `*`.
    pub(super) fn expand_windows_path(&mut self, path: &str) -> Vec<ShellWord> {
        let mut paths = self.expand_path(path);
        let name = shell_word::base_name(path);
        if cfg!(windows)
            && name.starts_with('*')
            && let Some(folder) = path.strip_suffix(name)
        {
            let mut hidden = self.expand_path(&format!("{folder}.{name}"));
            hidden.retain(|path| self.exists(path));
            paths.extend(hidden);
        }
        paths
    }
}

/// Whether the name is like `Stop-Computer`. PowerShell takes such a name in any case.
pub(crate) fn is_cmdlet_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains('-')
}

fn with_program(program: &str, arguments: &[ShellWord]) -> Vec<ShellWord> {
    [&[program.into()], arguments].concat()
}

pub(super) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extensions
            .iter()
            .any(|wanted| wanted.eq_ignore_ascii_case(extension))
    })
}

/// A program's argument with `/` for `\`, if it looks like a path and not like code or a message.
pub(super) fn with_slashes(word: &str) -> ShellWord {
    let is_path = word
        .chars()
        .all(|c| c.is_alphanumeric() || shell_word::is_gap(c) || r"\/.:_-~*?=@".contains(c));
    if is_path {
        word.replace('\\', "/")
    } else {
        word.into()
    }
}

/// Splits a command line as a Windows program does.
///
/// See <https://learn.microsoft.com/cpp/c-language/parsing-c-command-line-arguments>.
pub(super) fn split_command_line(line: &str) -> Vec<ShellWord> {
    let mut words = Vec::new();
    let mut word: Option<ShellWord> = None;
    let mut is_quoted = false;
    let mut backslashes = 0;
    for c in line.chars() {
        let preceding = mem::take(&mut backslashes);
        if c.is_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        if c == '"' {
            // Before a quote, two backslashes stand for one, and an odd one escapes the quote.
            word.truncate(word.len() - usize::div_ceil(preceding, 2));
            if preceding % 2 == 0 {
                is_quoted = !is_quoted;
                continue;
            }
        } else if c == '\\' {
            backslashes = preceding + 1;
        }
        word.push(c);
    }
    words.extend(word);
    for word in &mut words {
        *word = if shell_word::is_wholly_unknown(word) {
            ANY_WORDS.into()
        } else {
            with_slashes(word)
        };
    }
    words
}
