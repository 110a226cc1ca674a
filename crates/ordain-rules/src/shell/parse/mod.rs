//! Turns bash or zsh source into [`Node`]s. Only this module and its children use the `shuck` parser.
//!
//! The parser's tree is *lowered*, that is, converted to the smaller tree in [`super::syntax`].
//! Anything that the parser may have misread becomes [`Node::Unanalyzable`].

mod braces;
mod commands;
mod compound;
mod expansions;
mod heredocs;
mod words;
mod zsh;

use std::rc::Rc;

use shuck_ast as ast;
use shuck_parser::parser::Parser;
use shuck_parser::{ShellDialect, ShellProfile};

use super::MAX_SOURCE_BYTES;
use super::syntax::{Node, Word, WordPart, WordPartKind};
use super::zsh::UnixShell;
use crate::action::UnanalyzableReason;
use crate::shell_word::GAP;

const MAX_GRAMMAR_DEPTH: usize = 40;
const MAX_PARSER_STEPS: usize = 500_000;
/// The text of a substitution is parsed again for each substitution around it.
const MAX_SUBSTITUTION_DEPTH: usize = 8;
/// The parser searches the rest of a word for each open brace, even in quotes.
const MAX_OPEN_BRACES: usize = 200;

pub(super) fn parse(source: &str, shell: UnixShell) -> Node {
    Lowerer {
        shell,
        source,
        substitution_depth: 0,
    }
    .lower_source()
}

/// Parses and lowers one source text. The child modules add a method for each kind of syntax.
#[derive(Clone, Copy)]
struct Lowerer<'a> {
    shell: UnixShell,
    source: &'a str,
    substitution_depth: usize,
}

impl<'a> Lowerer<'a> {
    /// A lowerer for code that is nested in this source, such as the body of `$(…)`.
    fn nested(self, source: &str) -> Lowerer<'_> {
        Lowerer {
            shell: self.shell,
            source,
            substitution_depth: self.substitution_depth + 1,
        }
    }

    fn lower_source(self) -> Node {
        match self.parse_source() {
            Ok(statements) => self.sequence(&statements),
            Err(reason) => Node::Unanalyzable(reason),
        }
    }

    fn parse_source(self) -> Result<ast::StmtSeq, UnanalyzableReason> {
        if self.source.len() > MAX_SOURCE_BYTES
            || self.substitution_depth > MAX_SUBSTITUTION_DEPTH
            || has_too_many_open_braces(self.source)
        {
            return Err(UnanalyzableReason::TooLarge);
        }
        let (dialect, source) = match self.shell {
            UnixShell::Bash => (ShellDialect::Bash, self.source.into()),
            UnixShell::Zsh => (ShellDialect::Zsh, zsh::simplified_source(self.source)),
        };
        let profile = ShellProfile::native(dialect);
        let parsed =
            Parser::with_limits_and_profile(&source, MAX_GRAMMAR_DEPTH, MAX_PARSER_STEPS, profile)
                .parse();
        if !parsed.is_ok() || self.source.contains('\0') {
            return Err(UnanalyzableReason::Syntax);
        }
        Ok(parsed.file.body)
    }

    fn is_zsh(self) -> bool {
        self.shell == UnixShell::Zsh
    }

    fn source_of(self, span: ast::Span) -> &'a str {
        span.slice(self.source)
    }
}

fn has_too_many_open_braces(source: &str) -> bool {
    let mut open: usize = 0;
    for byte in source.bytes() {
        match byte {
            b'{' if open == MAX_OPEN_BRACES => return true,
            b'{' => open += 1,
            b'}' => open = open.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// A word with an unknown value, which reports `reason` when it is expanded.
fn unanalyzable_word(reason: UnanalyzableReason) -> Word {
    let report = WordPart {
        kind: WordPartKind::CommandSubstitution(Rc::new(Node::Unanalyzable(reason))),
        quoted: true,
    };
    vec![report, WordPart::quoted(GAP)]
}

/// A word that the parser has rejected or may have misread.
fn invalid_word() -> Word {
    unanalyzable_word(UnanalyzableReason::Syntax)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
