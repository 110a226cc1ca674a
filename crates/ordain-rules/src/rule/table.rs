//! Reads one `[[rule]]` table, and finds every error in it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ordain_system::{glob, text};
use toml::{Spanned, Value};

use super::expression::ExpressionSubject;
use super::{
    AppliesTo, CommandPattern, Decision, Example, Exception, Expression, PathGlob, Rule, RuleKind,
    RuleSource, Trigger,
};
use crate::tool::ToolPattern;

/// Every key that a rule may have.
pub const KEYS: [&str; 20] = [
    "id",
    "says",
    "instead",
    "action",
    "who",
    "command",
    "tool",
    "write",
    "read",
    "allow_new",
    "on",
    "adds",
    "in",
    "message",
    "message_must",
    "branch",
    "validate",
    "except",
    "catches",
    "allows",
];

const DECISIONS: &[(&str, Decision)] = &[
    ("deny", Decision::Deny),
    ("ask", Decision::Ask),
    ("warn", Decision::Warn),
];
const AUDIENCES: &[(&str, AppliesTo)] = &[
    ("agents", AppliesTo::Agents),
    ("everyone", AppliesTo::Everyone),
];
const TRIGGERS: &[(&str, Trigger)] = &[
    ("edit", Trigger::Edit),
    ("change", Trigger::Change),
    ("commit", Trigger::Commit),
    ("push", Trigger::Push),
    ("finish", Trigger::Finish),
];

pub(super) type Table = BTreeMap<Spanned<String>, Spanned<Value>>;
/// A range of bytes in the rule file.
type Span = Range<usize>;

pub(super) struct TableError {
    pub span: Span,
    pub message: String,
}

/// Takes the keys out of one table, and collects what is wrong with them.
pub(super) struct TableReader {
    table: Table,
    header: Span,
    pub errors: Vec<TableError>,
}

impl TableReader {
    pub fn new(table: Spanned<Table>) -> Self {
        Self {
            header: table.span(),
            table: table.into_inner(),
            errors: Vec::new(),
        }
    }

    /// The rule, which must not be used if there are [`errors`](Self::errors).
    pub fn read_rule(&mut self, source: Arc<RuleSource>) -> Rule {
        let says_span = self.span_of("says");
        let on_span = self.span_of("on");
        let allow_new_span = self.span_of("allow_new");
        let mut examples = self.examples("catches", true);
        examples.extend(self.examples("allows", false));
        let mut rule = Rule {
            id: self.required_text("id", "a short name for it"),
            says: self.required_text("says", "the sentence that it enforces"),
            instead: self.text("instead"),
            action: self.choice("action", DECISIONS).unwrap_or_default(),
            who: self.choice("who", AUDIENCES).unwrap_or_default(),
            on: self.choice("on", TRIGGERS),
            command: self.list("command", |text, _| CommandPattern::parse(text)),
            tool: self.list("tool", |text, _| ToolPattern::parse(text)),
            write: self.list("write", |text, _| PathGlob::parse(text)),
            read: self.list("read", |text, _| PathGlob::parse(text)),
            within: self.list("in", |text, _| PathGlob::parse(text)),
            allow_new: self.flag("allow_new"),
            adds: self.expressions("adds", ExpressionSubject::Lines),
            message: self.expressions("message", ExpressionSubject::Message),
            message_must: self.expressions("message_must", ExpressionSubject::Message),
            branch: self.list("branch", |name, _| glob::validate(&name).map(|()| name)),
            validate: self.list("validate", |text, _| Ok(text)),
            except: self.list("except", |text, _| Exception::parse(text)),
            examples,
            kinds: Vec::new(),
            source,
            header_offset: self.header.start,
            says_offset: says_span.unwrap_or_default().start,
        };
        rule.kinds = RuleKind::all_of(&rule);
        self.report_unknown_keys();
        if self.errors.is_empty() {
            self.report_ineffective_keys(&rule, on_span, allow_new_span);
        }
        rule
    }

    pub fn error_at_header(&mut self, message: impl Into<String>) {
        self.error(self.header.clone(), message);
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.errors.push(TableError {
            span,
            message: message.into(),
        });
    }

    fn span_of(&self, key: &str) -> Option<Span> {
        self.table.get(key).map(Spanned::span)
    }

    fn report_unknown_keys(&mut self) {
        for key in std::mem::take(&mut self.table).into_keys() {
            let nearest = text::nearest(key.get_ref(), KEYS).unwrap_or_default();
            self.error(
                key.span(),
                format!("unknown key `{key}`; the nearest known one is `{nearest}`"),
            );
        }
    }

    /// A key without effect is an error, because its author believes in a protection that does not exist.
    fn report_ineffective_keys(
        &mut self,
        rule: &Rule,
        on_span: Option<Span>,
        allow_new_span: Option<Span>,
    ) {
        if let Some(span) = on_span
            && let Some(message) = trigger_problem(rule)
        {
            self.error(span, message);
        }
        if let Some(span) = allow_new_span
            && rule.write.is_empty()
        {
            self.error(span, "`allow_new` goes only with `write`; remove it");
        }
        if rule.kinds.is_empty() {
            self.error_at_header(
                "this rule matches nothing; give it `command`, `write`, `read`, `adds`, `message`, `message_must`, \
                 `branch`, `tool` or `validate`",
            );
        }
    }

    /// Removes the key and parses its value. An error from `parse` completes a sentence that starts with the key.
    fn take<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(Value, Span) -> Result<T, String>,
    ) -> Option<T> {
        let value = self.table.remove(key)?;
        let span = value.span();
        match parse(value.into_inner(), span.clone()) {
            Ok(parsed) => Some(parsed),
            Err(problem) => {
                self.error(span, format!("`{key}` {problem}"));
                None
            }
        }
    }

    fn text(&mut self, key: &str) -> Option<String> {
        self.take(key, |value, _| {
            non_blank_text(value).ok_or_else(|| "must be some text in quotes".into())
        })
    }

    fn required_text(&mut self, key: &str, meaning: &str) -> String {
        if !self.table.contains_key(key) {
            self.error_at_header(format!("this rule needs `{key}`: {meaning}"));
        }
        self.text(key).unwrap_or_default()
    }

    fn flag(&mut self, key: &str) -> bool {
        let flag = self.take(key, |value, _| {
            value
                .as_bool()
                .ok_or_else(|| "must be true or false, without quotes".into())
        });
        flag.unwrap_or(false)
    }

    fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        self.take(key, |value, _| {
            if let Some((_, choice)) = choices
                .iter()
                .find(|(name, _)| value.as_str() == Some(name))
            {
                return Ok(*choice);
            }
            let names: Vec<_> = choices
                .iter()
                .map(|(name, _)| format!("\"{name}\""))
                .collect();
            Err(format!("must be one of {}", names.join(", ")))
        })
    }

    fn expressions(&mut self, key: &str, subject: ExpressionSubject) -> Vec<Expression> {
        self.list(key, |text, span| Ok(Expression::new(text, span, subject)))
    }

    fn examples(&mut self, key: &str, should_match: bool) -> Vec<Example> {
        self.list(key, |text, span| {
            Ok(Example {
                text,
                span,
                should_match,
            })
        })
    }

    /// Reads a text, or a list of texts.
    fn list<T>(&mut self, key: &str, parse: impl Fn(String, Span) -> Result<T, String>) -> Vec<T> {
        let list = self.take(key, |value, span| {
            let values = match value {
                Value::Array(values) => values,
                single => vec![single],
            };
            let mut entries = Vec::new();
            for value in values {
                let entry = parse(list_entry(value)?, span.clone());
                entries.push(entry.map_err(|problem| format!("cannot be used: {problem}"))?);
            }
            Ok(entries)
        });
        list.unwrap_or_default()
    }
}

fn trigger_problem(rule: &Rule) -> Option<&'static str> {
    let has_write = !rule.write.is_empty();
    let has_validate = !rule.validate.is_empty();
    if !has_write && !has_validate {
        return Some("`on` goes only with `write` or `validate`; remove it");
    }
    match rule.on? {
        Trigger::Push | Trigger::Finish if has_write => {
            Some("with `write`, `on` is \"edit\", \"change\" or \"commit\"")
        }
        Trigger::Edit | Trigger::Change if has_validate => {
            Some("with `validate`, `on` is \"commit\", \"push\" or \"finish\"")
        }
        _ => None,
    }
}

fn list_entry(value: Value) -> Result<String, &'static str> {
    let text = non_blank_text(value).ok_or("must be some text in quotes, or a list of such")?;
    // In a double-quoted TOML string, `\b` is a backspace, which would never match.
    if text.contains('\u{8}') {
        return Err(r"holds a backspace; write `\b` in single quotes");
    }
    Ok(text)
}

fn non_blank_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text),
        _ => None,
    }
}
