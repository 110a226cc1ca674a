//! Regular expressions that are compiled only when there is text to test.

use std::ops::Range;
use std::sync::OnceLock;

use ordain_instructions::config::{ConfigError, ConfigFile};
use regex::bytes::{Regex, RegexBuilder};

const MAX_COMPILED_BYTES: usize = 4 << 20;

/// A value of `adds`, `message` or `message_must`.
#[derive(Debug)]
pub struct Expression {
    text: String,
    span: Range<usize>,
    subject: ExpressionSubject,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

/// The text that an expression is tested on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExpressionSubject {
    Lines,
    Message,
}

impl Expression {
    pub(super) fn new(text: String, span: Range<usize>, subject: ExpressionSubject) -> Self {
        Self {
            text,
            span,
            subject,
            compiled: OnceLock::new(),
        }
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `file` is the one that the expression is written in.
    pub(super) fn regex(&self, file: &ConfigFile) -> Result<&Regex, ConfigError> {
        let compiled = self.compiled.get_or_init(|| self.compile());
        compiled.as_ref().map_err(|error| {
            let error = error.to_string();
            let cause = error.rsplit("error: ").next().unwrap_or_default();
            file.error(
                self.span.clone(),
                format!("this is not a valid regular expression: {cause}"),
            )
        })
    }

    /// Unicode classes take milliseconds to compile, so a pattern for lines gets them only if it needs them.
    fn compile(&self) -> Result<Regex, regex::Error> {
        // Read as bytes, `.{n}` would count the wrong thing and `\x` would name the wrong character.
        let needs_unicode = self.subject == ExpressionSubject::Message
            || !self.text.is_ascii()
            || self.text.contains(".{")
            || self.text.contains(r"\x");
        let mut builder = RegexBuilder::new(&self.text);
        builder
            .multi_line(self.subject == ExpressionSubject::Lines)
            .crlf(true)
            .size_limit(MAX_COMPILED_BYTES);
        if !needs_unicode && let Ok(regex) = builder.unicode(false).build() {
            return Ok(regex);
        }
        builder.unicode(true).build()
    }
}
