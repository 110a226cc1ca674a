//! Reads the `[[rule]]` tables of one file, and finds every fault in them.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ordain_instructions::config::{ConfigError, ConfigFile, ConfigSection};
use ordain_system::text;
use toml::{Spanned, Value};

use super::examples::Example;
use super::{
    AppliesTo, CommandPattern, Decision, Exception, Expression, PathGlob, Rule, Source, Trigger,
};

/// Every key that a rule may have.
pub const KEYS: [&str; 19] = [
    "id",
    "says",
    "instead",
    "action",
    "who",
    "command",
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
const MAX_FAULTS: usize = 100;

type Table = BTreeMap<Spanned<String>, Spanned<Value>>;

/// The rules of one `ordain.toml`, `ordain.local.toml` or `config.toml`.
#[derive(Debug, Default)]
pub struct RuleFile {
    /// The rules that have no fault, in order.
    pub rules: Vec<Arc<Rule>>,
    /// What is wrong with the others, or with the file. Regular expressions are checked only by
    /// [`all_faults`](Self::all_faults), or when a decision needs them.
    pub faults: Vec<ConfigError>,
}

impl RuleFile {
    /// Reads rules that govern `folder`; `None` for the user's own.
    pub fn parse(config: ConfigFile, folder: Option<&Path>) -> Self {
        let tables = match config.section::<Vec<Spanned<Table>>>(ConfigSection::Rule) {
            Ok(tables) => tables.unwrap_or_default(),
            Err(mut fault) => {
                if fault.message.starts_with("invalid type") {
                    fault.message = "each rule must be a table that starts with `[[rule]]`".into();
                }
                return fault.into();
            }
        };
        let source = Arc::new(Source {
            config,
            folder: folder.map(Box::from),
        });
        let (mut file, mut ids) = (Self::default(), HashSet::new());
        for table in tables {
            let mut reader = Reader {
                header: table.span(),
                table: table.into_inner(),
                faults: Vec::new(),
            };
            let rule = reader.rule(&source);
            if !rule.id.is_empty() && !ids.insert(rule.id.clone()) {
                reader.fault_here(format!(
                    "an earlier rule is also called `{}`; rename one",
                    rule.id
                ));
            }
            if reader.faults.is_empty() {
                file.rules.push(rule.into());
            }
            reader.faults.sort_by_key(|(span, _)| span.start);
            let faults = reader
                .faults
                .into_iter()
                .take(MAX_FAULTS - file.faults.len());
            file.faults
                .extend(faults.map(|(span, message)| source.config.error(span, message)));
        }
        file
    }

    /// [`faults`](Self::faults), and the regular expressions that do not compile.
    pub fn all_faults(&self) -> Vec<ConfigError> {
        let broken = self
            .rules
            .iter()
            .flat_map(|rule| rule.expressions().filter_map(|each| each.regex(rule).err()));
        self.faults.iter().cloned().chain(broken).collect()
    }

    /// The `catches` that a rule does not catch, and the `allows` that it does.
    pub fn failed_examples(&self) -> Vec<ConfigError> {
        self.rules
            .iter()
            .flat_map(|rule| {
                rule.examples
                    .iter()
                    .filter_map(|example| example.failure(rule))
            })
            .collect()
    }
}

impl From<ConfigError> for RuleFile {
    fn from(fault: ConfigError) -> Self {
        Self {
            rules: Vec::new(),
            faults: vec![fault],
        }
    }
}

/// Takes keys out of one table, and notes what is wrong with them.
struct Reader {
    table: Table,
    header: Range<usize>,
    faults: Vec<(Range<usize>, String)>,
}

impl Reader {
    fn rule(&mut self, source: &Arc<Source>) -> Rule {
        let span = |key: &str| self.table.get(key).map(Spanned::span);
        let (says, on, allow_new) = (span("says"), span("on"), span("allow_new"));
        let example = |caught| move |text, span| Ok(Example { text, span, caught });
        let branch = |name: String, _| ordain_system::glob::validate(&name).map(|()| name);
        let rule = Rule {
            id: self.required("id", "a short name for it"),
            says: self.required("says", "the sentence that it enforces"),
            instead: self.text("instead"),
            action: (self.choice(
                "action",
                &[
                    ("deny", Decision::Deny),
                    ("ask", Decision::Ask),
                    ("warn", Decision::Warn),
                ],
            ))
            .unwrap_or_default(),
            who: self
                .choice(
                    "who",
                    &[
                        ("agents", AppliesTo::Agents),
                        ("everyone", AppliesTo::Everyone),
                    ],
                )
                .unwrap_or_default(),
            on: self.choice(
                "on",
                &[
                    ("edit", Trigger::Edit),
                    ("change", Trigger::Change),
                    ("commit", Trigger::Commit),
                    ("push", Trigger::Push),
                ],
            ),
            command: self.list("command", |text, _| CommandPattern::parse(text)),
            write: self.list("write", |text, _| PathGlob::parse(text)),
            read: self.list("read", |text, _| PathGlob::parse(text)),
            within: self.list("in", |text, _| PathGlob::parse(text)),
            allow_new: self.flag("allow_new"),
            adds: self.list("adds", |text, span| Ok(Expression::for_lines(text, span))),
            message: self.list("message", |text, span| {
                Ok(Expression::for_message(text, span))
            }),
            message_must: self.list("message_must", |text, span| {
                Ok(Expression::for_message(text, span))
            }),
            branch: self.list("branch", branch),
            validate: self.list("validate", |text, _| Ok(text)),
            except: self.list("except", |text, _| exception(text)),
            examples: [("catches", true), ("allows", false)]
                .into_iter()
                .flat_map(|(key, caught)| self.list(key, example(caught)))
                .collect(),
            source: source.clone(),
            offsets: (self.header.start, says.unwrap_or_default().start),
        };
        for key in self.table.keys() {
            let nearest = text::nearest(key.get_ref(), KEYS).unwrap_or_default();
            self.faults.push((
                key.span(),
                format!("unknown key `{key}`; the nearest known one is `{nearest}`"),
            ));
        }
        if self.faults.is_empty() {
            self.check_sense(&rule, on, allow_new);
        }
        rule
    }

    /// A key that would have no effect is a rule that its author wrongly believes in.
    fn check_sense(
        &mut self,
        rule: &Rule,
        on: Option<Range<usize>>,
        allow_new: Option<Range<usize>>,
    ) {
        let (writes, validates) = (!rule.write.is_empty(), !rule.validate.is_empty());
        let misfit = match rule.on {
            Some(Trigger::Push) if writes => {
                Some("with `write`, `on` is \"edit\", \"change\" or \"commit\"")
            }
            Some(Trigger::Edit | Trigger::Change) if validates => {
                Some("with `validate`, `on` is \"commit\" or \"push\"")
            }
            Some(_) if !writes && !validates => {
                Some("`on` goes only with `write` or `validate`; remove it")
            }
            _ => None,
        };
        self.faults.extend(on.zip(misfit.map(String::from)));
        if let Some(span) = allow_new.filter(|_| !writes) {
            self.faults
                .push((span, "`allow_new` goes only with `write`; remove it".into()));
        }
        if !(writes || validates || rule.has_agent_hook()) {
            self.fault_here(
                "this rule matches nothing; give it `command`, `write`, `read`, `adds`, `message`, `message_must`, \
                 `branch` or `validate`"
                    .into(),
            );
        }
    }

    fn fault_here(&mut self, message: String) {
        self.faults.push((self.header.clone(), message));
    }

    fn take<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(Value, Range<usize>) -> Result<T, String>,
    ) -> Option<T> {
        let value = self.table.remove(key)?;
        let span = value.span();
        read(value.into_inner(), span.clone())
            .map_err(|fault| self.faults.push((span, format!("`{key}` {fault}"))))
            .ok()
    }

    fn text(&mut self, key: &str) -> Option<String> {
        self.take(key, |value, _| {
            filled(value).ok_or_else(|| "must be some text in quotes".into())
        })
    }

    fn required(&mut self, key: &str, meaning: &str) -> String {
        if !self.table.contains_key(key) {
            self.fault_here(format!("this rule needs `{key}`: {meaning}"));
        }
        self.text(key).unwrap_or_default()
    }

    fn flag(&mut self, key: &str) -> bool {
        self.take(key, |value, _| {
            value
                .as_bool()
                .ok_or_else(|| "must be true or false, without quotes".into())
        }) == Some(true)
    }

    fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        self.take(key, |value, _| {
            let chosen = choices
                .iter()
                .find(|(name, _)| value.as_str() == Some(name));
            chosen.map(|&(_, choice)| choice).ok_or_else(|| {
                let names: Vec<_> = choices
                    .iter()
                    .map(|(name, _)| format!("\"{name}\""))
                    .collect();
                format!("must be one of {}", names.join(", "))
            })
        })
    }

    fn list<T>(
        &mut self,
        key: &str,
        parse: impl Fn(String, Range<usize>) -> Result<T, String>,
    ) -> Vec<T> {
        let read = |value, span: Range<usize>| {
            let entry = |value| {
                let text = filled(value).ok_or("must be some text in quotes, or a list of such")?;
                // In a double-quoted TOML string, `\b` is a backspace, which would never match.
                if text.contains('\u{8}') {
                    return Err(r"holds a backspace; write `\b` in single quotes".into());
                }
                parse(text, span.clone()).map_err(|fault| format!("cannot be used: {fault}"))
            };
            match value {
                Value::Array(values) => values.into_iter().map(entry).collect(),
                value => entry(value).map(|only| vec![only]),
            }
        };
        self.take(key, read).unwrap_or_default()
    }
}

fn filled(value: Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text),
        _ => None,
    }
}

fn exception(text: String) -> Result<Exception, String> {
    // `docs/**` is meant as a path, not as every program.
    let names_program = text
        .split(' ')
        .next()
        .is_some_and(|first| !first.contains(['*', '?', '[', '{']));
    match (
        CommandPattern::parse(text.clone())
            .ok()
            .filter(|_| names_program),
        PathGlob::parse(text.clone()),
    ) {
        (None, Err(fault)) => Err(fault),
        (command, path) => Ok(Exception {
            text,
            command,
            path: path.ok(),
        }),
    }
}
