//! Lowers expansions from their source text: `$(…)`, backticks, `<(…)`, `$((…))` and `${…}`.

use std::rc::Rc;

use shuck_ast as ast;

use super::words::{HEREDOC_ESCAPES, QUOTE_ESCAPES, strip_delimiters, unescape};
use super::{Lowerer, invalid_word, is_name_char};
use crate::shell::syntax::{
    DefaultValue, Node, Parameter, ParameterOperator, Subscript, Trim, Word, WordPart, WordPartKind,
};

impl Lowerer<'_> {
    pub(super) fn expansion(self, raw: &str, quoted: bool) -> Word {
        match self.expansion_kind(raw, quoted) {
            Some(kind) => vec![WordPart { kind, quoted }],
            None => invalid_word(),
        }
    }

    /// A part with an unknown value, which still runs the substitutions in `span`.
    pub(super) fn opaque(self, span: ast::Span, quoted: bool) -> WordPart {
        WordPart {
            kind: WordPartKind::Opaque(self.substitutions(self.source_of(span))),
            quoted,
        }
    }

    fn expansion_kind(self, raw: &str, quoted: bool) -> Option<WordPartKind> {
        if let Some(expression) = arithmetic_expression(raw) {
            return Some(WordPartKind::Arithmetic(Rc::new(
                self.arithmetic(expression),
            )));
        }
        if let Some(code) = strip_delimiters(raw, "$(", ")") {
            return Some(WordPartKind::CommandSubstitution(self.nested_code(code)));
        }
        if let Some(code) = strip_delimiters(raw, "`", "`") {
            let escapes = if quoted {
                QUOTE_ESCAPES
            } else {
                HEREDOC_ESCAPES
            };
            let code = unescape(code, escapes);
            return Some(WordPartKind::CommandSubstitution(self.nested_code(&code)));
        }
        if let Some(code) = strip_delimiters(raw, "<(", ")").or(strip_delimiters(raw, ">(", ")")) {
            return Some(WordPartKind::ProcessSubstitution(self.nested_code(code)));
        }
        if let Some(code) = strip_delimiters(raw, "=(", ")") {
            return Some(WordPartKind::ProcessSubstitution(self.nested_code(code)));
        }
        let body = strip_delimiters(raw, "${", "}").or(raw.strip_prefix('$'))?;
        if self.is_zsh() {
            return Some(self.zsh_parameter(body, quoted));
        }
        match self.parameter(body) {
            Some(parameter) => Some(WordPartKind::Parameter(parameter)),
            None => Some(WordPartKind::Opaque(self.substitutions(body))),
        }
    }

    fn nested_code(self, code: &str) -> Rc<Node> {
        Rc::new(self.nested(code).lower_source())
    }

    /// Parses the inside of `${…}`. Returns `None` for the forms that are not evaluated.
    pub(super) fn parameter(self, body: &str) -> Option<Parameter> {
        let (name, rest) = split_parameter_name(body)?;
        let (subscript, rest) = split_subscript(name, rest)?;
        let operator = if rest.is_empty() || is_plain_error_check(rest) {
            None
        } else {
            Some(self.parameter_operator(rest)?)
        };
        Some(Parameter {
            name: name.into(),
            subscript,
            operator,
        })
    }

    fn parameter_operator(self, text: &str) -> Option<ParameterOperator> {
        let has_colon = text.starts_with(':');
        let (sign, operand) = text.strip_prefix(':').unwrap_or(text).split_at_checked(1)?;
        match sign {
            "-" | "=" => Some(ParameterOperator::Default(DefaultValue {
                value: self.default_operand(operand)?,
                replaces_empty: has_colon,
                assigns: sign == "=",
            })),
            "#" | "%" if !has_colon && !operand.contains(['$', '`', '"', '\'', '(']) => {
                Some(ParameterOperator::Trim(Trim {
                    pattern: operand.strip_prefix(sign).unwrap_or(operand).into(),
                    from_end: sign == "%",
                    longest: operand.starts_with(sign),
                }))
            }
            _ => None,
        }
    }

    /// Lowers the `value` of `${name:-value}`, if it is plain text or a single word.
    fn default_operand(self, operand: &str) -> Option<Word> {
        if !operand.contains(['$', '`', '"', '\'', '\\', '(']) {
            return Some(vec![WordPart::unquoted(operand)]);
        }
        let source = format!(": {operand}");
        let inner = self.nested(&source);
        let statements = inner.parse_source().ok()?;
        let ast::Command::Simple(command) = &statements.first()?.command else {
            return None;
        };
        let word = command.args.first()?;
        if inner.source_of(word.span) != operand {
            return None;
        }
        Some(inner.word(word))
    }
}

/// The expression in `$((…))` or `$[…]`.
fn arithmetic_expression(raw: &str) -> Option<&str> {
    match strip_delimiters(raw, "$((", "))") {
        // `$((a + (b)))` is arithmetic, but `$((a); (b))` runs two subshells.
        Some(expression) if !has_unmatched_close(expression) => Some(expression),
        _ => strip_delimiters(raw, "$[", "]"),
    }
}

fn has_unmatched_close(text: &str) -> bool {
    let mut open: usize = 0;
    for byte in text.bytes() {
        match byte {
            b'(' => open += 1,
            b')' if open == 0 => return true,
            b')' => open -= 1,
            _ => {}
        }
    }
    false
}

/// Splits after the name. Of the special parameters, only `@` and `*` are supported.
fn split_parameter_name(body: &str) -> Option<(&str, &str)> {
    if body.starts_with(['@', '*']) {
        return Some(body.split_at(1));
    }
    match body.find(|c| !is_name_char(c)) {
        Some(0) => None,
        Some(end) => Some(body.split_at(end)),
        None => Some((body, "")),
    }
}

/// Reads the subscript after `name`, if there is one. `$@` and `$*` act as their own subscripts.
fn split_subscript<'t>(name: &'t str, text: &'t str) -> Option<(Subscript, &'t str)> {
    let written = text.strip_prefix('[').and_then(|text| text.split_once(']'));
    let (index, rest) = written.unwrap_or((name, text));
    let subscript = match index {
        "@" => Subscript::Each,
        "*" => Subscript::Joined,
        _ if index == name => Subscript::Index(0),
        _ => Subscript::Index(index.parse().ok()?),
    };
    Some((subscript, rest))
}

/// Whether the operator is `?message` or `:?message` with nothing to expand in the message.
/// It leaves the value as it is.
fn is_plain_error_check(operator: &str) -> bool {
    (operator.starts_with('?') || operator.starts_with(":?")) && !operator.contains(['$', '`', '('])
}
