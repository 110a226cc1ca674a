//! Regular expressions that are compiled only when there is text to test.

use std::ops::Range;
use std::sync::OnceLock;

use ordain_instructions::config::ConfigError;
use regex::bytes::{Regex, RegexBuilder};

use super::Rule;

const MAX_COMPILED_BYTES: usize = 4 << 20;

/// A value of `adds`, `message` or `message_must`.
#[derive(Debug)]
pub struct Expression {
    text: String,
    span: Range<usize>,
    for_lines: bool,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Expression {
    pub(super) fn for_lines(text: String, span: Range<usize>) -> Self {
        Self {
            text,
            span,
            for_lines: true,
            compiled: OnceLock::new(),
        }
    }

    pub(super) fn for_message(text: String, span: Range<usize>) -> Self {
        Self {
            for_lines: false,
            ..Self::for_lines(text, span)
        }
    }

    /// As written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn regex(&self, rule: &Rule) -> Result<&Regex, ConfigError> {
        self.compiled
            .get_or_init(|| self.compile())
            .as_ref()
            .map_err(|error| {
                let error = error.to_string();
                let cause = error.rsplit("error: ").next().unwrap_or_default();
                rule.config().error(
                    self.span.clone(),
                    format!("this is not a valid regular expression: {cause}"),
                )
            })
    }

    /// Unicode classes take milliseconds to compile, so lines get them only from a pattern that needs them.
    fn compile(&self) -> Result<Regex, regex::Error> {
        let build = |unicode| {
            let mut builder = RegexBuilder::new(&self.text);
            builder
                .unicode(unicode)
                .multi_line(self.for_lines)
                .crlf(true)
                .size_limit(MAX_COMPILED_BYTES)
                .build()
        };
        // Read as bytes, these would count or name the wrong characters.
        let needs_unicode = [".{", r"\x"].iter().any(|sign| self.text.contains(sign));
        if self.for_lines && self.text.is_ascii() && !needs_unicode {
            build(false).or_else(|_| build(true))
        } else {
            build(true)
        }
    }
}
