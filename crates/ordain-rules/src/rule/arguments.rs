//! Sorts the arguments of a real command into flags and operands, for [patterns](super::CommandPattern) to match.

use std::cell::OnceCell;
use std::mem;

use super::spellings::{self, FORCED_BRANCH_FLAGS};
use crate::shell::options::{self, Argument};
use crate::shell::programs::{self, git};
use crate::shell_word::{self, ANY_WORDS, ShellWord};

/// A command to be matched. Its arguments are parsed once, and only if some pattern names its program.
pub(crate) struct Command<'a> {
    /// The program as it is given.
    pub(super) path: &'a str,
    /// The program without its folder.
    pub(super) name: &'a str,
    /// The program without its folder and its version.
    pub(super) plain_name: &'a str,
    /// The program and its arguments.
    words: &'a [ShellWord],
    parsed: OnceCell<ParsedArguments<'a>>,
}

#[derive(Default)]
pub(super) struct ParsedArguments<'a> {
    pub flags: Vec<GivenFlag<'a>>,
    pub operands: Vec<Operand<'a>>,
    /// Whether there are unknown words where flags usually are: right after the subcommand.
    pub may_hide_flags: bool,
    /// Whether the program takes a plain list of operands, and no subcommand.
    pub is_a_list: bool,
}

pub(super) struct GivenFlag<'a> {
    pub name: String,
    /// Its value, or else the next word, which may be its value.
    pub value: Option<&'a str>,
}

pub(super) struct Operand<'a> {
    pub text: &'a str,
    /// It follows an option that may take it as a value.
    pub after_option: bool,
}

impl<'a> Command<'a> {
    pub fn new(words: &'a [ShellWord]) -> Self {
        let program = words.first().map_or("", String::as_str);
        Self {
            path: program,
            name: shell_word::base_name(program),
            plain_name: programs::plain_name(program),
            words,
            parsed: OnceCell::new(),
        }
    }

    pub(super) fn arguments(&self) -> &ParsedArguments<'a> {
        self.parsed.get_or_init(|| {
            ParsedArguments::parse(self.plain_name, self.words.get(1..).unwrap_or_default())
        })
    }

    pub(super) fn is_dry_run(&self) -> bool {
        programs::is_dry_run(self.words)
    }
}

/// Whether each option of the program that takes a value does so under every subcommand, so that the value is never
/// an operand.
pub(super) fn has_known_options(program: &str) -> bool {
    spellings::PACKAGE_MANAGERS.contains(&program) || programs::takes_a_list(program)
}

impl<'a> ParsedArguments<'a> {
    fn parse(program: &str, mut words: &'a [ShellWord]) -> Self {
        let is_git = program == "git";
        let git_subcommand = if is_git {
            words.first().map(String::as_str)
        } else {
            None
        };
        let value_options = match git_subcommand {
            Some(subcommand) => git::value_options(subcommand),
            None => programs::lookup(program).value_options,
        };
        let mut parsed = Self {
            is_a_list: programs::takes_a_list(program),
            ..Self::default()
        };
        let lists_every_valued_option = is_git || parsed.is_a_list;
        let value_may_be_operand = !is_git && !has_known_options(program);

        let mut next_may_be_value = false;
        while let Some((word, rest)) = words.split_first() {
            if word == "--" {
                parsed.push_flag(word, None);
                for text in rest {
                    parsed.push_operand(text, false);
                }
                break;
            }
            let may_be_value = mem::take(&mut next_may_be_value);
            let next = rest.first().map(String::as_str);
            options::take_argument(&mut words, value_options, |argument| match argument {
                Argument::Flag(flag) => {
                    next_may_be_value = flag.value.is_none()
                        && !spellings::is_switch(&flag.name)
                        && !lists_every_valued_option;
                    if value_may_be_operand && let Some(value) = flag.value {
                        parsed.push_operand(value, true);
                    }
                    parsed.push_flag(flag.name, flag.value.or(next));
                }
                Argument::Operand(text) => {
                    // cargo's `+nightly` is not a subcommand.
                    let is_toolchain = program == "cargo" && text.starts_with('+');
                    parsed.may_hide_flags |= text == ANY_WORDS && parsed.operands.len() <= 1;
                    parsed.push_operand(text, may_be_value || is_toolchain);
                }
            });
            // `-auto-approve` and `-name` were read above as groups of letters, but may be single flags.
            if word.len() > 2 && word.starts_with('-') && !word.starts_with("--") {
                match word.split_once('=') {
                    Some((name, value)) => parsed.push_flag(name, Some(value)),
                    None => parsed.push_flag(word, next),
                }
            }
        }
        match git_subcommand {
            Some("push") => parsed.expand_refspecs(),
            Some("branch") => parsed.expand_forced_branch_flags(),
            _ => {}
        }
        parsed
    }

    fn push_flag(&mut self, name: impl Into<String>, value: Option<&'a str>) {
        self.flags.push(GivenFlag {
            name: name.into(),
            value,
        });
    }

    fn push_operand(&mut self, text: &'a str, after_option: bool) {
        self.operands.push(Operand { text, after_option });
    }

    /// `-D` is `-d` with `-f`, and the other way round.
    fn expand_forced_branch_flags(&mut self) {
        for (forced, plain) in FORCED_BRANCH_FLAGS {
            if self.has_flag(forced) || self.has_branch_flag(plain) && self.has_branch_flag("-f") {
                for name in [forced, plain, "-f"] {
                    self.push_flag(name, None);
                }
            }
        }
    }

    fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    fn has_branch_flag(&self, flag: &str) -> bool {
        spellings::synonyms("git", Some("branch"), flag).any(|name| self.has_flag(name))
    }

    /// In a push, `+main` forces, `:main` deletes, and `HEAD:main` names the branch `main`.
    fn expand_refspecs(&mut self) {
        // The first two operands are `push` and the remote.
        for index in 2..self.operands.len() {
            let refspec = self.operands[index].text;
            if refspec.starts_with('+') {
                self.push_flag("--force", None);
            } else if refspec.starts_with(':') {
                self.push_flag("--delete", None);
            }
            self.operands[index].text = git::destination(refspec);
        }
    }
}
