//! Lowers words, quotes and patterns.
//!
//! The parser is trusted only for where each part lies. The value is taken from the source,
//! because the parser's own unescaping differs by context, and because it silently drops a
//! substitution that it cannot read.

use std::ops::Range;

use shuck_ast as ast;

use super::{Lowerer, braces, invalid_word, unanalyzable_word, zsh};
use crate::action::UnanalyzableReason;
use crate::shell::syntax::{Word, WordPart};

/// The characters that a backslash escapes in double quotes.
pub(super) const QUOTE_ESCAPES: &[char] = &['$', '`', '\\', '"'];
/// The characters that a backslash escapes in a heredoc, or in backticks outside quotes.
pub(super) const HEREDOC_ESCAPES: &[char] = &['$', '`', '\\'];

impl Lowerer<'_> {
    /// Lowers the words of a command, and expands their braces.
    pub(super) fn words<'w>(self, words: impl IntoIterator<Item = &'w ast::Word>) -> Vec<Word> {
        let mut words = words.into_iter().peekable();
        let mut lowered = Vec::with_capacity(words.size_hint().0);
        while let Some(first) = words.next() {
            let mut word = self.word(first);
            let mut has_braces = first.has_active_brace_expansion();
            // The parser splits a word that starts with a bracket, such as `].`, so join it again.
            let mut end = first.span.end.offset();
            while let Some(next) = words.next_if(|next| next.span.start.offset() == end) {
                word.extend(self.word(next));
                has_braces |= next.has_active_brace_expansion();
                end = next.span.end.offset();
            }
            // The parser takes some glob qualifiers, as in `name(e:'code':)`, for a subshell after the command.
            if self.is_zsh()
                && words.peek().is_none()
                && self.source[end..].trim_start_matches(' ').starts_with('(')
            {
                word.extend(unanalyzable_word(UnanalyzableReason::Computed));
            }
            if !has_braces {
                lowered.push(word);
            } else if let Some(expanded) = braces::expand(&word) {
                lowered.extend(expanded);
            } else {
                lowered.push(unanalyzable_word(UnanalyzableReason::TooLarge));
            }
        }
        if self.is_zsh() {
            return lowered.into_iter().flat_map(zsh::expand_groups).collect();
        }
        lowered
    }

    pub(super) fn word(self, word: &ast::Word) -> Word {
        if !self.is_covered(
            byte_range(word.span),
            word.parts.iter().map(|part| part.span),
        ) {
            return invalid_word();
        }
        let mut lowered = self.word_parts(&word.parts, false);
        if self.is_zsh() {
            zsh::strip_equals_sign(&mut lowered);
        }
        lowered
    }

    pub(super) fn pattern(self, pattern: &ast::Pattern) -> Word {
        let mut word = Word::new();
        for part in &pattern.parts {
            match &part.kind {
                ast::PatternPart::Word(inner) => word.extend(self.word(inner)),
                ast::PatternPart::Group { .. } => word.push(self.opaque(part.span, false)),
                _ => word.push(WordPart::unquoted(self.source_of(part.span))),
            }
        }
        word
    }

    /// Whether `parts` cover all of `whole` in order, apart from line continuations.
    pub(super) fn is_covered(
        self,
        whole: Range<usize>,
        parts: impl Iterator<Item = ast::Span>,
    ) -> bool {
        let mut covered_to = whole.start;
        for part in parts {
            if !self.has_only_continuations(covered_to..part.start.offset()) {
                return false;
            }
            covered_to = part.end.offset();
        }
        self.has_only_continuations(covered_to..whole.end)
    }

    fn has_only_continuations(self, range: Range<usize>) -> bool {
        self.source
            .get(range)
            .is_some_and(|text| text.trim_start_matches("\\\n").is_empty())
    }

    fn word_parts(self, parts: &[ast::WordPartNode], quoted: bool) -> Word {
        let mut word = Word::new();
        let mut previous = "";
        // Adjacent literals are read as one, so that an escape or `$(` cannot fall between them.
        for group in parts.chunk_by(|a, b| is_literal(a) && is_literal(b)) {
            let first = &group[0];
            let last = &group[group.len() - 1];
            let mut raw = self.source_of(first.span.merge(last.span));
            if self.is_zsh() {
                raw = zsh::apply_modifier(&mut word, previous, raw);
            }
            previous = raw;
            match &first.kind {
                ast::WordPart::Literal(_) => word.extend(literal(raw, quoted)),
                ast::WordPart::ZshQualifiedGlob(_) if !raw.contains(['$', '\'', '"']) => {
                    word.extend(literal(raw, quoted))
                }
                ast::WordPart::SingleQuoted { value, .. } => {
                    let plain = strip_delimiters(raw, "'", "'").filter(|_| self.is_zsh());
                    word.push(WordPart::quoted(plain.unwrap_or(value.slice(self.source))))
                }
                ast::WordPart::DoubleQuoted { parts, .. } => {
                    word.extend(self.double_quoted(first.span, parts))
                }
                _ => word.extend(self.expansion(raw, quoted)),
            }
        }
        word
    }

    fn double_quoted(self, span: ast::Span, parts: &[ast::WordPartNode]) -> Word {
        let raw = self.source_of(span).trim_start_matches('$');
        let Some(content) = strip_delimiters(raw, "\"", "\"") else {
            return invalid_word();
        };
        if !content.contains(['$', '`']) {
            return vec![WordPart::quoted(unescape(content, QUOTE_ESCAPES))];
        }
        let closing_quote = span.end.offset() - 1;
        let content_range = closing_quote - content.len()..closing_quote;
        // After an escaped `$`, the parser misplaces the parts of a string, so it is parsed again.
        if content.contains('\\')
            || !self.is_covered(content_range, parts.iter().map(|part| part.span))
        {
            return self.reparse_as_heredoc(content, QUOTE_ESCAPES);
        }
        self.word_parts(parts, true)
    }
}

fn is_literal(part: &ast::WordPartNode) -> bool {
    matches!(part.kind, ast::WordPart::Literal(_))
}

fn literal(raw: &str, quoted: bool) -> Word {
    if contains_substitution(raw) {
        invalid_word()
    } else if quoted {
        vec![WordPart::quoted(unescape(raw, QUOTE_ESCAPES))]
    } else {
        unquoted_literal(raw)
    }
}

/// Lowers text outside quotes, in which a backslash quotes the next character.
fn unquoted_literal(mut raw: &str) -> Word {
    let mut word = Word::new();
    loop {
        let (plain, after_backslash) = raw.split_once('\\').unwrap_or((raw, ""));
        // After an opening brace, the parser reads past the end of the word.
        if plain.contains([' ', '\t', '\n', ';', '&', '<', '>']) {
            word.extend(invalid_word());
            return word;
        }
        word.push(WordPart::unquoted(plain));
        let Some(escaped) = after_backslash.chars().next() else {
            return word;
        };
        if escaped != '\n' {
            word.push(WordPart::quoted(escaped));
        }
        raw = &after_backslash[escaped.len_utf8()..];
    }
}

/// Removes line continuations, and the backslash before each of `escapes`.
pub(super) fn unescape(raw: &str, escapes: &[char]) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut chars = raw.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
        } else if let Some(escaped) = chars.next_if(|next| escapes.contains(next)) {
            text.push(escaped);
        } else if chars.next_if_eq(&'\n').is_none() {
            text.push('\\');
        }
    }
    text
}

/// Whether text that the parser took for a literal has a command substitution in it after all.
pub(super) fn contains_substitution(raw: &str) -> bool {
    let mut bytes = raw.bytes();
    let mut after_dollar = false;
    while let Some(byte) = bytes.next() {
        match byte {
            // A line continuation may separate the two characters of `$(`.
            b'\\' => after_dollar &= bytes.next() == Some(b'\n'),
            b'`' => return true,
            b'(' if after_dollar => return true,
            _ => after_dollar = byte == b'$',
        }
    }
    false
}

pub(super) fn strip_delimiters<'t>(text: &'t str, open: &str, close: &str) -> Option<&'t str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

pub(super) fn byte_range(span: ast::Span) -> Range<usize> {
    span.start.offset()..span.end.offset()
}
