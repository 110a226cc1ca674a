//! Strings, here-strings, words without quotes, and the variables in them.

use std::mem;

use super::{Parsed, Parser, ends_word, is_line_break, is_name_character, plain_form};
use crate::action::UnanalyzableReason;
use crate::shell::powershell::syntax::Node;

/// Collects the literal text and the expansions of a string.
#[derive(Default)]
struct StringBuilder {
    parts: Vec<Node>,
    text: String,
}

impl StringBuilder {
    fn push_expansion(&mut self, node: Node) {
        self.parts.push(Node::Text(mem::take(&mut self.text)));
        self.parts.push(node);
    }

    fn finish(mut self) -> Node {
        if self.parts.is_empty() {
            return Node::Text(self.text);
        }
        self.parts.push(Node::Text(self.text));
        Node::Interpolated(self.parts)
    }
}

impl Parser<'_> {
    /// A string in single or double quotes.
    pub(super) fn string(&mut self) -> Parsed<Node> {
        let mut builder = StringBuilder::default();
        self.quoted_part(&mut builder)?;
        Ok(builder.finish())
    }

    /// A word that does not start with a quote. It may hold quoted parts and variables.
    pub(super) fn word(&mut self) -> Parsed<Node> {
        if self.peek().is_none_or(ends_word) {
            return Err(UnanalyzableReason::Syntax);
        }
        let mut builder = StringBuilder::default();
        while let Some(c) = self.peek().filter(|&c| !ends_word(c)) {
            if matches!(c, '\'' | '"') {
                self.quoted_part(&mut builder)?;
            } else {
                self.expandable_part(&mut builder)?;
            }
        }
        Ok(builder.finish())
    }

    /// `@'…'@` or `@"…"@`.
    pub(super) fn here_string(&mut self) -> Parsed<Node> {
        self.expect("@")?;
        let quote = plain_form(self.advance()?);
        self.take_while(|c| c.is_whitespace() && !is_line_break(c));
        if !self.eat_line_break() {
            return Err(UnanalyzableReason::Syntax);
        }
        let mut builder = StringBuilder::default();
        let mut is_first_line = true;
        while self.peek() != Some(quote) || self.peek_at(1) != Some('@') {
            if !mem::take(&mut is_first_line) {
                builder.text.push('\n');
            }
            while !self.eat_line_break() {
                if quote == '"' {
                    self.expandable_part(&mut builder)?;
                } else {
                    builder.text.push(self.advance()?);
                }
            }
        }
        self.advance()?;
        self.advance()?;
        Ok(builder.finish())
    }

    fn quoted_part(&mut self, builder: &mut StringBuilder) -> Parsed<()> {
        let quote = plain_form(self.advance()?);
        loop {
            if self.peek() == Some(quote) {
                self.advance()?;
                // A doubled quote stands for itself.
                if self.peek() != Some(quote) {
                    return Ok(());
                }
            } else if quote == '"' {
                self.expandable_part(builder)?;
                continue;
            }
            builder.text.push(self.advance()?);
        }
    }

    /// Reads one character, escape, variable or `$(…)`.
    fn expandable_part(&mut self, builder: &mut StringBuilder) -> Parsed<()> {
        if self.eat("`") {
            builder.text.push(self.escaped_character()?);
        } else if self.eat("$(") {
            builder.push_expansion(self.statements_until(")")?);
        } else if let Some(name) = self.variable_name() {
            builder.push_expansion(Node::Variable(name));
        } else if self.rest.starts_with("${") {
            return Err(UnanalyzableReason::Syntax);
        } else {
            builder.text.push(self.advance()?);
        }
        Ok(())
    }

    fn escaped_character(&mut self) -> Parsed<char> {
        if self.eat("u{") {
            let digits = self.take_while(|c| c.is_ascii_hexdigit());
            self.expect("}")?;
            let code = u32::from_str_radix(digits, 16).ok();
            return code
                .and_then(char::from_u32)
                .ok_or(UnanalyzableReason::Syntax);
        }
        Ok(match self.advance()? {
            '0' => '\0',
            'a' => '\x07',
            'b' => '\x08',
            'e' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other => other,
        })
    }

    /// Takes `$name`, `$scope:name` or `${any text}`, if that is next.
    pub(super) fn variable_name(&mut self) -> Option<String> {
        let after_dollar = self.rest.strip_prefix('$')?;
        if let Some(braced) = after_dollar.strip_prefix('{') {
            let (name, rest) = braced.split_once('}')?;
            self.rest = rest;
            return Some(name.replace('`', ""));
        }
        if after_dollar.starts_with(['$', '?', '^']) {
            let (name, rest) = after_dollar.split_at(1);
            self.rest = rest;
            return Some(name.into());
        }
        if !after_dollar.starts_with(is_name_character) {
            return None;
        }
        self.rest = after_dollar;
        let mut name = self.take_while(is_name_character).to_owned();
        if self.peek_at(1).is_some_and(is_name_character) && self.eat(":") {
            name.push(':');
            name += self.take_while(is_name_character);
        }
        Some(name)
    }
}
