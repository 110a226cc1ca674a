//! The command lines of `pwsh` and `powershell`: finds the code that they are given.
//!
//! See <https://learn.microsoft.com/powershell/module/microsoft.powershell.core/about/about_pwsh>.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::commands::{Invocation, parse_argument};
use super::value::{self, Item};
use crate::action::UnanalyzableReason;
use crate::shell::Shell;
use crate::shell::options::take_word;
use crate::shell::scripts::ScriptInvocation;
use crate::shell_word::{self, ShellWord};

/// They differ in what a first operand means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::shell) enum Edition {
    /// `pwsh`, which takes it for a file.
    Core,
    /// `powershell`, which takes it for code.
    Desktop,
}

#[derive(Clone, Copy)]
enum HostOption {
    Command,
    CommandWithArguments,
    EncodedCommand,
    File,
    WorkingFolder,
    /// Any other that takes a value.
    Setting,
}

/// Each option with its shortest abbreviation.
const OPTIONS: &[(&str, &str, HostOption)] = &[
    ("command", "c", HostOption::Command),
    (
        "commandwithargs",
        "commandw",
        HostOption::CommandWithArguments,
    ),
    ("cwa", "cwa", HostOption::CommandWithArguments),
    ("encodedcommand", "e", HostOption::EncodedCommand),
    ("ec", "ec", HostOption::EncodedCommand),
    ("file", "f", HostOption::File),
    ("workingdirectory", "wo", HostOption::WorkingFolder),
    ("wd", "wd", HostOption::WorkingFolder),
    ("configurationfile", "configurationf", HostOption::Setting),
    ("configurationname", "config", HostOption::Setting),
    ("custompipename", "cus", HostOption::Setting),
    ("encodedarguments", "encodeda", HostOption::Setting),
    ("ea", "ea", HostOption::Setting),
    ("executionpolicy", "ex", HostOption::Setting),
    ("ep", "ep", HostOption::Setting),
    ("inputformat", "inp", HostOption::Setting),
    ("if", "if", HostOption::Setting),
    ("outputformat", "o", HostOption::Setting),
    ("of", "of", HostOption::Setting),
    ("psconsolefile", "p", HostOption::Setting),
    ("settingsfile", "settings", HostOption::Setting),
    ("version", "v", HostOption::Setting),
    ("windowstyle", "w", HostOption::Setting),
];

impl Shell<'_> {
    pub(in crate::shell) fn run_powershell(&mut self, edition: Edition, mut words: &[ShellWord]) {
        while let Some(name) = words.first().and_then(|word| option_name(word)) {
            words = &words[1..];
            match find_option(&name) {
                Some(HostOption::Command) => return self.run_powershell_command(words),
                Some(HostOption::File) => return self.run_powershell_file(words),
                Some(HostOption::CommandWithArguments) => return self.run_with_arguments(words),
                Some(HostOption::EncodedCommand) => {
                    self.run_encoded(take_word(&mut words).unwrap_or_default())
                }
                Some(HostOption::WorkingFolder) => {
                    let folder = take_word(&mut words).unwrap_or_default();
                    self.scope.cwd = self.resolve_normalized(&folder.replace('\\', "/"));
                }
                Some(HostOption::Setting) => {
                    take_word(&mut words);
                }
                None => {}
            }
        }
        match edition {
            Edition::Core => self.run_powershell_file(words),
            Edition::Desktop => self.run_powershell_command(words),
        }
    }

    fn run_powershell_command(&mut self, words: &[ShellWord]) {
        if words.is_empty() || words == ["-"] {
            self.run_powershell_stdin();
            return;
        }
        let input = value::from_stream(self.read_stdin());
        self.in_new_powershell(|powershell| {
            powershell.variables.set("input", input);
            powershell.run_source(&words.join(" "))
        });
    }

    fn run_powershell_stdin(&mut self) {
        self.run_script_with("-", ScriptInvocation::ByShell, Self::run_powershell_source);
    }

    fn run_with_arguments(&mut self, words: &[ShellWord]) {
        let Some((code, arguments)) = words.split_first() else {
            return;
        };
        let arguments: Vec<_> = arguments.iter().map(Item::text).collect();
        self.in_new_powershell(|powershell| {
            powershell.variables.set("args", arguments.into());
            powershell.run_source(code)
        });
    }

    /// `words` are a script and its arguments.
    pub(in crate::shell) fn run_powershell_file(&mut self, words: &[ShellWord]) {
        let Some((file, arguments)) = words.split_first().filter(|(file, _)| *file != "-") else {
            self.run_powershell_stdin();
            return;
        };
        let arguments: Vec<_> = arguments
            .iter()
            .map(|word| parse_argument(&value::from_word(word)))
            .collect();
        self.in_new_powershell(|powershell| {
            let file = powershell.path(file);
            powershell.run_script(&file, Invocation::with_arguments(&arguments))
        });
    }

    fn run_encoded(&mut self, encoded: &str) {
        match decode(encoded) {
            Some(code) => self.run_powershell_source(&code),
            None if shell_word::is_known(encoded) => {
                self.emit_unanalyzable(UnanalyzableReason::Syntax)
            }
            None => self.emit_unanalyzable(UnanalyzableReason::Computed),
        }
    }
}

/// The name in `-Name`, `--name` or `/Name`, in lower case.
fn option_name(word: &str) -> Option<String> {
    let name = word.strip_prefix(['-', '/', '\u{2013}', '\u{2014}', '\u{2015}'])?;
    let name = name.trim_start_matches('-');
    let is_option = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic());
    is_option.then(|| name.to_ascii_lowercase())
}

fn find_option(name: &str) -> Option<HostOption> {
    OPTIONS
        .iter()
        .find(|(full, shortest, _)| full.starts_with(name) && name.starts_with(shortest))
        .map(|&(_, _, option)| option)
}

/// Decodes Base64 of UTF-16LE.
fn decode(encoded: &str) -> Option<String> {
    let encoded: String = encoded.split_whitespace().collect();
    let bytes = STANDARD.decode(encoded).ok()?;
    let (pairs, _odd_byte) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(u16::from_le_bytes).collect();
    Some(String::from_utf16_lossy(&units))
}
