//! Field splitting: collects literal and expanded text into words.

use crate::shell_word::ShellWord;

/// An expanded word, before its wildcards are matched.
#[derive(Default)]
pub(super) struct Field {
    pub text: ShellWord,
    /// Whether it has a wildcard outside quotes.
    pub has_wildcard: bool,
    pub has_quoted_text: bool,
    /// The text as a glob. It is `None` for as long as that is the same as `text`.
    escaped: Option<String>,
}

impl Field {
    /// The text as a glob, in which quoted wildcards are escaped.
    pub fn pattern(&self) -> &str {
        self.escaped.as_ref().unwrap_or(&self.text)
    }

    fn push(&mut self, text: &str, quoted: bool) {
        if self.escaped.is_some() || text.contains(|c| needs_escape(c, quoted)) {
            let escaped = self.escaped.get_or_insert_with(|| self.text.clone());
            for c in text.chars() {
                if needs_escape(c, quoted) {
                    escaped.push('\\');
                }
                escaped.push(c);
            }
        }
        self.text.push_str(text);
        if quoted {
            self.has_quoted_text |= !text.is_empty();
        } else {
            self.has_wildcard |=
                text.contains(['*', '?']) || (text.contains('[') && text.contains(']'));
        }
    }
}

/// Whether the glob matcher would give a meaning to a character that the shell takes literally.
fn needs_escape(c: char, quoted: bool) -> bool {
    match c {
        '{' | '}' | '\\' => true,
        '*' | '?' | '[' | ']' | '!' => quoted,
        _ => false,
    }
}

/// Builds fields from left to right. The default builder does not split.
#[derive(Default)]
pub(super) struct FieldBuilder<'a> {
    /// The characters at which unquoted expansions are split.
    separators: Option<&'a str>,
    finished: Vec<Field>,
    current: Option<Field>,
}

impl<'a> FieldBuilder<'a> {
    pub fn splitting_at(separators: &'a str) -> Self {
        Self {
            separators: Some(separators),
            ..Self::default()
        }
    }

    pub fn splits(&self) -> bool {
        self.separators.is_some()
    }

    /// Adds text to the current field. Empty text starts a field only if it is quoted.
    pub fn push_literal(&mut self, text: &str, quoted: bool) {
        if quoted || !text.is_empty() {
            self.current.get_or_insert_default().push(text, quoted);
        }
    }

    /// Adds the value of an expansion, which is split unless it is quoted.
    pub fn push_expansion(&mut self, value: &str, quoted: bool) {
        let separators = self.separators.unwrap_or_default();
        for (index, text) in value
            .split(|c| !quoted && separators.contains(c))
            .enumerate()
        {
            if index > 0 {
                self.end_field();
            }
            self.push_literal(text, quoted);
        }
    }

    pub fn end_field(&mut self) {
        if let Some(field) = self.current.take() {
            self.finished.push(field);
        }
    }

    pub fn finish(mut self) -> Vec<Field> {
        self.end_field();
        self.finished
    }
}
