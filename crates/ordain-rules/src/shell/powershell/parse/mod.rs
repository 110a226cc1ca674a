//! A recursive-descent parser for PowerShell 5.1 and 7.
//!
//! It has no separate tokenizer, because the same characters form other tokens in an
//! [expression](expressions) than in the arguments of a [command](commands). The rules follow
//! <https://learn.microsoft.com/powershell/module/microsoft.powershell.core/about/about_parsing>.
//! `tree-sitter-powershell` 0.26 is not used because it rejects ordinary commands, such as
//! `Set-Content $dir\a.txt x`.

mod commands;
mod declarations;
mod expressions;
mod statements;
mod strings;

use super::syntax::ScriptBlock;
use crate::action::UnanalyzableReason;
use crate::shell::MAX_SOURCE_BYTES;

/// How deep statements and operands may nest. A pair of brackets takes up to two levels.
const MAX_NESTING: usize = 80;

type Parsed<T> = Result<T, UnanalyzableReason>;

/// Parses a command or a script. PowerShell runs no part of one that has a syntax error.
pub(super) fn parse(source: &str) -> Parsed<ScriptBlock> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(UnanalyzableReason::TooLarge);
    }
    let mut parser = Parser {
        rest: source.trim_start_matches('\u{feff}'),
        depth: 0,
    };
    let block = parser.block_body()?;
    if parser.rest.is_empty() {
        Ok(block)
    } else {
        Err(UnanalyzableReason::Syntax)
    }
}

struct Parser<'s> {
    /// The source that has not been read yet.
    rest: &'s str,
    depth: usize,
}

impl<'s> Parser<'s> {
    /// The next character, with typographic quotes and dashes as their plain forms.
    fn peek(&self) -> Option<char> {
        self.peek_at(0)
    }

    fn peek_at(&self, offset: usize) -> Option<char> {
        self.rest.chars().nth(offset).map(plain_form)
    }

    /// Takes the next character, as it is written.
    fn advance(&mut self) -> Parsed<char> {
        let c = self.rest.chars().next().ok_or(UnanalyzableReason::Syntax)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Takes `text`, which may be on a later line.
    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.skip_lines();
        if self.eat(text) {
            Ok(())
        } else {
            Err(UnanalyzableReason::Syntax)
        }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'s str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    /// Takes a whole word, in any case, which may be on a later line. Otherwise nothing is taken.
    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.rest;
        self.skip_lines();
        let word = self.take_while(|c| c.is_ascii_alphabetic());
        let is_whole = self
            .peek()
            .is_none_or(|c| ends_word(c) || matches!(c, '[' | '<'));
        let is_found = is_whole && word.eq_ignore_ascii_case(keyword);
        if !is_found {
            self.rest = start;
        }
        is_found
    }

    /// Skips blanks, comments and escaped line breaks.
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() && !is_line_break(c));
            if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.eat("#") {
                self.take_while(|c| !is_line_break(c));
            } else if self.peek() == Some('`') && self.peek_at(1).is_some_and(char::is_whitespace) {
                self.eat("`");
                if !self.eat_line_break() {
                    self.take_while(|c| c.is_whitespace() && !is_line_break(c));
                }
            } else {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat_line_break() {
            self.skip_blanks();
        }
    }

    /// Skips what may lie between two statements.
    fn skip_separators(&mut self) {
        self.skip_lines();
        while self.eat(";") {
            self.skip_lines();
        }
    }

    fn eat_line_break(&mut self) -> bool {
        self.eat("\r\n") || self.eat("\n") || self.eat("\r")
    }

    /// Whether the pipeline stage that is being read ends here.
    fn is_at_stage_end(&self) -> bool {
        self.peek()
            .is_none_or(|c| is_line_break(c) || matches!(c, ';' | '|' | '&' | ')' | '}'))
    }

    /// Parses one nesting level deeper, if the limit allows. All recursion goes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(UnanalyzableReason::TooLarge);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}

/// PowerShell accepts typographic quotes and dashes wherever it accepts plain ones.
fn plain_form(c: char) -> char {
    match c {
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201e}' => '"',
        '\u{2013}'..='\u{2015}' => '-',
        _ => c,
    }
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the character ends a word without quotes. `>` and `#` do not.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '&' | '(' | ')' | ',' | ';' | '{' | '|' | '}')
}
