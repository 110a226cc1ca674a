//! Chooses between bash and zsh, and runs the builtins that only zsh has.
//!
//! A hook cannot be sure which shell gets a command: some agents always use bash, some the account's shell, and
//! most have a setting. So the user's shell is read first, and the other one adds what only it would do.

use std::collections::HashSet;

use super::options::Arguments;
use super::programs::plain_name;
use super::quoting::interpret_escapes;
use super::{Shell, Success};
use crate::action::{Action, ActionKind, UnanalyzableReason};
use crate::shell_word::ShellWord;

/// Builtins, keywords and operators that zsh has and bash lacks or runs differently.
const ZSH_SIGNS: &[&str] = &[
    "**/",
    ">!",
    ">&!",
    "repeat",
    "emulate",
    "noglob",
    "nocorrect",
    "print ",
    "chdir",
    "zargs",
    "]=",
    "exec ",
    "alias ",
    "| cd",
    "|cd",
    "\\",
];

/// The language of Unix shell code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum UnixShell {
    /// Also `sh` and the other shells that are close to it.
    #[default]
    Bash,
    Zsh,
}

impl UnixShell {
    pub fn of_program(program: &str) -> Self {
        if plain_name(program) == "zsh" {
            Self::Zsh
        } else {
            Self::Bash
        }
    }

    /// The shell that a script's `#!` line names.
    pub fn of_script(source: &str) -> Self {
        let first_line = source.lines().next().unwrap_or_default();
        let mut words = first_line
            .strip_prefix("#!")
            .unwrap_or_default()
            .split_whitespace();
        if words.any(|word| Self::of_program(word) == Self::Zsh) {
            Self::Zsh
        } else {
            Self::Bash
        }
    }

    /// The other shell, if it may do something with the command that this one does not.
    pub fn other_reading(self, command: &str, actions: &[Action]) -> Option<Self> {
        if !may_differ(command) && !actions.iter().any(is_syntax_error) {
            return None;
        }
        match self {
            Self::Bash => Some(Self::Zsh),
            Self::Zsh => Some(Self::Bash),
        }
    }
}

/// Most commands are plain words, which mean the same to both shells and are read only once.
fn may_differ(command: &str) -> bool {
    // zsh writes to each of several files, or to a file and a pipe.
    let redirections = command
        .replace("2>", "")
        .replace(">>", ">")
        .matches('>')
        .count();
    let may_copy_output = redirections > 1 || redirections == 1 && command.contains('|');
    let mut words = command.split(|c: char| c.is_whitespace() || ";&|`'\"".contains(c));
    command.contains(['$', '(', '{'])
        || may_copy_output
        || ZSH_SIGNS.iter().any(|sign| command.contains(sign))
        || words.any(|word| word == "-" || word.starts_with('='))
}

fn is_syntax_error(action: &Action) -> bool {
    matches!(
        action.kind,
        ActionKind::Unknown {
            reason: UnanalyzableReason::Syntax,
            ..
        }
    )
}

/// Adds what only the other shell would do.
pub(super) fn add_other_reading(
    actions: &mut Vec<Action>,
    other: UnixShell,
    mut others: Vec<Action>,
) {
    // That the other shell rejects the command is no reason to ask. But the parser knows zsh less well than
    // bash, so a part of the command that it cannot read as zsh may still run.
    if other == UnixShell::Bash || others.len() == 1 {
        others.retain(|action| !is_syntax_error(action));
    }
    let known: HashSet<String> = actions.iter().map(effect_key).collect();
    for action in others {
        if !known.contains(&effect_key(&action)) {
            actions.push(action);
        }
    }
}

/// Equal for two actions that every rule treats alike.
fn effect_key(action: &Action) -> String {
    let Action {
        kind,
        cwd,
        branches,
        certain,
        ..
    } = action;
    let script = action.script();
    format!(
        "{kind:?} {} {branches:?} {certain} {script:?}",
        cwd.display()
    )
}

/// Whether a word of `setopt`, `set`, `emulate` or `zsh` itself makes zsh split or glob values as bash does.
pub(super) fn turns_on_splitting(word: &ShellWord) -> bool {
    let name = word.replace('_', "").to_ascii_lowercase();
    matches!(
        name.as_str(),
        "shwordsplit"
            | "--shwordsplit"
            | "globsubst"
            | "--globsubst"
            | "-y"
            | "sh"
            | "ksh"
            | "bash"
    )
}

impl Shell<'_> {
    pub(super) fn is_zsh(&self) -> bool {
        self.origin.shell == UnixShell::Zsh
    }

    /// Runs a builtin that bash lacks or runs differently, or else any other builtin or program.
    pub(super) fn run_zsh_builtin_or_program(&mut self, words: &[ShellWord]) -> Success {
        let (name, arguments) = words.split_first()?;
        let runs_command = arguments
            .first()
            .is_some_and(|first| !first.starts_with('-') && !first.contains('='));
        match name.as_str() {
            // Unlike programs that wrap a command, these can run a builtin or a function.
            "noglob" | "nocorrect" | "exec" | "-" if runs_command => {
                self.emit(ActionKind::Run(words.to_vec()));
                return self.descend(|shell| shell.run_command(arguments));
            }
            "chdir" => return self.run_builtin_or_program(&[&["cd".into()], arguments].concat()),
            "echo" if arguments.iter().any(|word| word.contains('\\')) => {
                self.run_program(&[&["echo".into(), "-e".into()], arguments].concat());
            }
            "zargs" => {
                let mut groups = arguments.splitn(3, |word| word == "--").skip(1);
                let items = groups.next().unwrap_or_default();
                let command = [groups.next().unwrap_or_default(), items].concat();
                return self.descend(|shell| shell.run_command(&command));
            }
            "print" => self.builtin_print(arguments),
            "emulate" | "setopt" => self.builtin_emulate(arguments),
            "set" => match arguments {
                [flag, name, values @ ..] if flag == "-A" => {
                    self.scope.set_elements(name, values.to_vec())
                }
                _ => {
                    let mut options = arguments.iter().take_while(|word| *word != "--");
                    self.zsh_splits_values |= options.any(turns_on_splitting);
                    return self.run_builtin_or_program(words);
                }
            },
            // These aliases replace any word, or run any file with a suffix.
            "alias" if Arguments::parse(arguments, &[]).has(&["-g", "-s"]) => {
                self.emit_unanalyzable(UnanalyzableReason::Computed);
            }
            _ => return self.run_builtin_or_program(words),
        }
        None
    }

    fn builtin_print(&mut self, arguments: &[ShellWord]) {
        let mut options = Arguments::default();
        let operands = options.parse_leading(arguments, &["-u", "-v", "-f", "-C"]);
        let mut text = operands.join(if options.has(&["-l"]) { "\n" } else { " " });
        if !options.has(&["-r", "-R"]) {
            text = interpret_escapes(&text);
        }
        if options.has(&["-f"]) {
            self.print_unknown();
        } else if let Some(variable) = options.value(&["-v"]) {
            self.scope.set(variable, text);
        } else if options.has(&["-n"]) {
            self.print(text);
        } else {
            self.print(text + "\n");
        }
    }

    /// `emulate` or `setopt`.
    fn builtin_emulate(&mut self, arguments: &[ShellWord]) {
        self.zsh_splits_values |= arguments.iter().any(turns_on_splitting);
        if let Some(code) = Arguments::parse(arguments, &["-c", "-o"]).value(&["-c"]) {
            self.run_source(code);
        }
    }
}
