//! A rough tokenizer that is good enough for Python, JavaScript, Perl, Ruby, PHP and awk.

use super::Language;
use crate::shell::quoting::interpret_escapes;
use crate::shell_word::{GAP, ShellWord};

#[derive(PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// The value of a string literal, with a gap for each interpolation.
    Str(ShellWord),
    /// A line break, or any other character that is not white space.
    Punct(char),
}

pub(super) fn tokenize(language: Language, mut code: &str) -> Vec<Token<'_>> {
    let comment_start = if language == Language::JavaScript {
        "//"
    } else {
        "#"
    };
    let mut tokens = Vec::new();
    while let Some(c) = code.chars().next() {
        if code.starts_with(comment_start) {
            code = code.trim_start_matches(|c| c != '\n');
        } else if matches!(c, '"' | '\'' | '`') {
            if c == '`' && language == Language::Perl {
                // Backticks run a command, as `system "…"` does.
                tokens.push(Token::Name("system"));
            }
            let (content, rest) = split_string_literal(code);
            tokens.push(Token::Str(replace_interpolations(&interpret_escapes(
                content,
            ))));
            code = rest;
        } else if is_name_char(c) {
            let (name, rest) = code.split_at(code.find(|c| !is_name_char(c)).unwrap_or(code.len()));
            tokens.push(Token::Name(name));
            code = rest;
        } else {
            if c == '\n' || !c.is_whitespace() {
                tokens.push(Token::Punct(c));
            }
            code = &code[c.len_utf8()..];
        }
    }
    tokens
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Splits code that starts with a quote into the string's content and the code after the string.
fn split_string_literal(code: &str) -> (&str, &str) {
    let is_triple_quoted = ["\"\"\"", "'''", "```"]
        .iter()
        .any(|quotes| code.starts_with(quotes));
    let (delimiter, rest) = code.split_at(if is_triple_quoted { 3 } else { 1 });
    for (at, _) in rest.match_indices(delimiter) {
        let backslashes = rest[..at]
            .bytes()
            .rev()
            .take_while(|&byte| byte == b'\\')
            .count();
        if backslashes % 2 == 0 {
            return (&rest[..at], &rest[at + delimiter.len()..]);
        }
    }
    (rest, "")
}

/// Puts a gap in place of each `{name}`, `${name}` or `#{name}`.
fn replace_interpolations(mut text: &str) -> ShellWord {
    let mut result = ShellWord::new();
    while let Some((before, rest)) = text.split_once('{')
        && let Some((_, after)) = rest.split_once('}')
    {
        result.push_str(before.trim_end_matches(['$', '#']));
        result.push_str(GAP);
        text = after;
    }
    result + text
}
