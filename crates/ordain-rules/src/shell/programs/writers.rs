//! Sorts programs by whose work the changes are that they make.

use super::table::{NO_SUBCOMMAND, Role};
use super::{is_harmless, lookup, plain_name};
use crate::shell::options::Arguments;
use crate::shell_word::ShellWord;

/// The programs that edit whatever they are told to. The others of their role are formatters and compressors.
const GENERAL_EDITORS: &[&str] = &["sd", "ed", "ex", "vi", "vim", "nvim", "rename"];
/// The git subcommands that change the repository, but neither the working tree nor anything through a hook.
const GIT_WITHOUT_WORKING_TREE: &[&str] = &["add", "branch", "config", "fetch", "remote", "tag"];

/// What kind of writer a program is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writer<'a> {
    /// It changes nothing, or only starts a command that has actions of its own.
    Nothing,
    /// It changes what the agent tells it to: inline code, `sed -i`, `cp`.
    Editor,
    /// It runs this file, in another language than the shell's.
    Script(&'a str),
    /// git, which brings in work from commits and stashes.
    Git,
    /// Any other program, which may be a generator.
    Program,
}

impl<'a> Writer<'a> {
    pub fn of(words: &'a [ShellWord]) -> Self {
        let Some((program, arguments)) = words.split_first() else {
            return Self::Nothing;
        };
        let name = plain_name(program);
        let row = lookup(name);
        let first = arguments.first().map_or("", ShellWord::as_str);
        match row.role {
            Role::Sed | Role::Awk => {
                let options = Arguments::parse(arguments, row.value_options);
                if options.has(&["-i", "-I", "--in-place"]) {
                    Self::Editor
                } else {
                    Self::Nothing
                }
            }
            _ if is_harmless(words) => Self::Nothing,
            Role::Git if GIT_WITHOUT_WORKING_TREE.contains(&first) => Self::Nothing,
            Role::Git => Self::Git,
            Role::Interprets(_) => {
                let mut options = Arguments::default();
                match options.parse_leading(arguments, row.value_options) {
                    _ if options.has(row.code_options) || arguments.is_empty() => Self::Editor,
                    [script, ..] if script == "-" => Self::Editor,
                    [script, ..] => Self::Script(script),
                    [] => Self::Program,
                }
            }
            Role::Wraps { subcommands }
                if subcommands == NO_SUBCOMMAND
                    || subcommands
                        .iter()
                        .any(|words| words.first() == Some(&first)) =>
            {
                Self::Nothing
            }
            Role::Shell | Role::Env | Role::Xargs | Role::Parallel | Role::RunsJoined => {
                Self::Nothing
            }
            Role::Touches
            | Role::MakesFolders
            | Role::Removes
            | Role::Copies
            | Role::Moves
            | Role::Links
            | Role::Dd
            | Role::Patch
            | Role::Tee => Self::Editor,
            _ if GENERAL_EDITORS.contains(&name) => Self::Editor,
            _ => Self::Program,
        }
    }
}
