//! From words as written to words as a program gets them.

use std::mem;

use super::scope::Elements;
use super::syntax::{Index, Kind, Operator, Parameter, Part, Text};
use super::{STEP, Shell};
use crate::word::{
    FOUND, GAP, ShellWord, WORDS, {self},
};

/// A wildcard with more matches stands for them as `find` would.
const MAX_MATCHES: usize = 500;
/// Trimming tries every cut, so a longer value is unknown.
const MAX_TRIMMED_BYTES: usize = 1024;
/// Variables that by convention name the program that they are named after.
const TOOLS: &str = "AR AWK BROWSER CARGO CC CMAKE CXX DOCKER EDITOR GIT GO GREP JAVA LD MAKE NODE NPM PAGER PERL \
                     PIP PYTHON RUBY RUSTC SED VISUAL";

/// Words under construction.
#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    current: Option<Field>,
}

#[derive(Default)]
struct Field {
    text: ShellWord,
    /// The text as a glob, once something in it has had to be escaped.
    escaped: Option<String>,
    has_wildcard: bool,
    quoted: bool,
}

impl Field {
    /// The text as a glob, with what was quoted escaped.
    fn pattern(&self) -> &str {
        self.escaped.as_ref().unwrap_or(&self.text)
    }
}

impl Fields {
    fn push(&mut self, text: &str, quoted: bool) {
        if text.is_empty() && !quoted {
            return;
        }
        let field = self.current.get_or_insert_default();
        let is_literal =
            |c| matches!(c, '{' | '}' | '\\') || quoted && matches!(c, '*' | '?' | '[' | ']' | '!');
        if field.escaped.is_some() || text.contains(is_literal) {
            let escaped = field.escaped.get_or_insert_with(|| field.text.clone());
            escaped.extend(
                text.chars()
                    .flat_map(|c| is_literal(c).then_some('\\').into_iter().chain([c])),
            );
        }
        field.text.push_str(text);
        field.quoted |= quoted && !text.is_empty();
        field.has_wildcard |=
            !quoted && (text.contains(['*', '?']) || text.contains('[') && text.contains(']'));
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    /// Adds the value of an expansion, split at `separators`.
    fn push_split(&mut self, value: &str, quoted: bool, separators: &str) {
        for (nth, piece) in value
            .split(|c| !quoted && separators.contains(c))
            .enumerate()
        {
            if nth > 0 {
                self.end();
            }
            self.push(piece, quoted);
        }
    }
}

impl Shell<'_> {
    /// Expands words in full: split, and with wildcards matched.
    pub(super) fn expand_words(&mut self, words: &[Text]) -> Vec<ShellWord> {
        let separators = self
            .scope
            .candidates("IFS")
            .and_then(|values| values.first()?.first().cloned());
        let mut fields = Fields {
            done: Vec::with_capacity(words.len()),
            current: None,
        };
        for text in words {
            self.expand(
                text,
                Some(separators.as_deref().unwrap_or(" \t\n")),
                &mut fields,
            );
            fields.end();
        }
        let mut words = Vec::with_capacity(fields.done.len());
        for field in fields.done {
            match field {
                Field {
                    has_wildcard: true, ..
                } => words.extend(self.matches(field)),
                Field { quoted: false, .. } if word::is_blank(&field.text) => {
                    words.push(WORDS.into())
                }
                Field { text, .. } => words.push(text),
            }
        }
        words
    }

    /// Expands to one word, as on the right of an assignment.
    pub(super) fn expand_whole(&mut self, text: &Text) -> ShellWord {
        self.expand_unsplit(text).text.replace(WORDS, GAP)
    }

    pub(super) fn expand_pattern(&mut self, text: &Text) -> ShellWord {
        self.expand_unsplit(text).pattern().into()
    }

    /// The value of a variable: unknown if it may have several, and `None` if nothing says that it is set.
    pub(super) fn variable(&mut self, name: &str) -> Option<Elements> {
        let elements = match (self.scope.candidates(name).map(AsRef::as_ref), name) {
            (Some([only]), _) => only.clone(),
            (Some(_), _) => vec![GAP.into()],
            (None, "@" | "*") => self.scope.arguments.iter().skip(1).cloned().collect(),
            (None, "BASH_SOURCE") => self.scope.arguments.iter().take(1).cloned().collect(),
            (None, "PWD") => vec![self.scope.cwd.to_string_lossy().into()],
            (None, _) if let Ok(position) = name.parse::<usize>() => {
                if self
                    .scope
                    .arguments
                    .iter()
                    .take(position.saturating_add(1))
                    .any(|word| word == WORDS)
                {
                    vec![GAP.into()]
                } else {
                    self.scope
                        .arguments
                        .get(position)
                        .cloned()
                        .into_iter()
                        .collect()
                }
            }
            // These belong to ordain's own process, not to the shell that will run the command.
            (None, "_" | "OLDPWD") => return None,
            (None, _) => vec![match self.world.env.get(name) {
                Some(value) => {
                    let value = value.to_string_lossy().into_owned();
                    if !value.starts_with('/') {
                        self.keep_private(&value);
                    }
                    value
                }
                None if name == "SHELL" => "bash".into(),
                None if name == "TMPDIR" => "/tmp".into(),
                None if word::among(name, TOOLS) => name.to_ascii_lowercase(),
                None => return None,
            }],
        };
        let size = elements.iter().map(|element| element.len() + 8).sum();
        self.spend(size).then_some(elements)
    }

    fn expand_unsplit(&mut self, text: &Text) -> Field {
        let mut fields = Fields::default();
        self.expand(text, None, &mut fields);
        fields.current.unwrap_or_default()
    }

    fn expand(&mut self, text: &Text, separators: Option<&str>, fields: &mut Fields) {
        for (nth, Part { kind, quoted }) in text.iter().enumerate() {
            let value = match kind {
                Kind::Literal(literal) => {
                    self.spend(literal.len());
                    let rest = literal
                        .strip_prefix('~')
                        .filter(|rest| rest.is_empty() || rest.starts_with('/'));
                    if let Some(rest) = rest.filter(|_| nth == 0 && !quoted) {
                        fields.push(&self.home(), true);
                        fields.push(rest, false);
                    } else {
                        fields.push(literal, *quoted);
                    }
                    continue;
                }
                Kind::Parameter(parameter) => {
                    let mut elements = self.parameter(parameter);
                    if let Some(separators) = separators.filter(|_| parameter.index == Index::Each)
                    {
                        let last = elements.pop();
                        for element in elements {
                            fields.push_split(&element, *quoted, separators);
                            fields.end();
                        }
                        let Some(last) = last else { continue };
                        last
                    } else {
                        elements.join(" ")
                    }
                }
                Kind::Output(node) => {
                    let output = self.capture(|shell| _ = shell.subshell(|shell| shell.run(node)));
                    self.text_of(&output).trim_end_matches('\n').to_owned()
                }
                Kind::Pipe(node) => {
                    let output = self.capture(|shell| _ = shell.subshell(|shell| shell.run(node)));
                    let name = format!("/dev/fd/{}", self.written.len() + 63);
                    self.written.insert(name.as_str().into(), output);
                    name
                }
                Kind::Number(node) => {
                    self.run(node);
                    format!("0{GAP}")
                }
                Kind::Opaque(inner) => {
                    self.expand_whole(inner);
                    GAP.into()
                }
            };
            fields.push_split(&value, *quoted, separators.unwrap_or_default());
        }
    }

    pub(super) fn home(&mut self) -> ShellWord {
        self.variable("HOME")
            .map_or_else(|| GAP.into(), |elements| elements.concat())
    }

    fn parameter(
        &mut self,
        Parameter {
            name,
            index,
            operator,
        }: &Parameter,
    ) -> Elements {
        let selected = self.variable(name).map(|mut elements| match *index {
            Index::Each | Index::Joined if elements == [GAP] => vec![WORDS.into()],
            Index::Each | Index::Joined => elements,
            Index::At(_) if elements.iter().any(|element| word::is_blank(element)) => {
                vec![GAP.into()]
            }
            Index::At(at) => elements.get_mut(at).map(mem::take).into_iter().collect(),
        });
        match (operator, selected) {
            (
                Some(Operator::Default {
                    text,
                    if_empty,
                    assign,
                }),
                selected,
            ) => {
                let default = self.expand_whole(text);
                let is_set = |value: &Elements| {
                    !(value.is_empty() || *if_empty && value.concat().is_empty())
                };
                selected.filter(is_set).unwrap_or_else(|| {
                    if *assign {
                        self.scope.set(name, default.as_str());
                    }
                    vec![default]
                })
            }
            (
                Some(Operator::Trim {
                    pattern,
                    from_end,
                    longest,
                }),
                Some(elements),
            ) => {
                self.spend(
                    elements
                        .iter()
                        .map(|value| value.len().min(MAX_TRIMMED_BYTES) * STEP)
                        .sum(),
                );
                elements
                    .iter()
                    .map(|value| trimmed(value, pattern, *from_end, *longest))
                    .collect()
            }
            (None, Some(elements)) => elements,
            (_, None) => vec![if *index == Index::Each { WORDS } else { GAP }.into()],
        }
    }

    /// The paths that a wildcard matches. Without a match it stands for files that an earlier command may make.
    fn matches(&mut self, field: Field) -> Vec<ShellWord> {
        let mut found = vec![ShellWord::new()];
        for (nth, (name, pattern)) in field
            .text
            .split('/')
            .zip(field.pattern().split('/'))
            .enumerate()
        {
            let mut next = Vec::new();
            for start in &found {
                let folder = if nth == 0 {
                    ShellWord::new()
                } else {
                    format!("{start}/")
                };
                if !name.contains(['*', '?', '['])
                    || ordain_system::glob::validate(pattern).is_err()
                {
                    next.push(folder + name);
                } else if self.spend(STEP * 16) {
                    let names = self.world.names(&self.locate(&folder)).into_iter();
                    let visible =
                        names.filter(|each| name.starts_with('.') || !each.starts_with('.'));
                    let matching = visible.filter(|each| fast_glob::glob_match(pattern, each));
                    next.extend(matching.map(|each| format!("{folder}{each}")));
                }
            }
            if next.len() > MAX_MATCHES {
                let (start, _) = field.text.split_once(['*', '?', '[']).unwrap_or_default();
                let folder = start.rsplit_once('/').map_or(".", |(folder, _)| folder);
                return vec![format!(
                    "{folder}/{FOUND}/{}",
                    word::from_wildcards(word::base_name(&field.text))
                )];
            }
            found = next;
        }
        if !word::base_name(&field.text).contains(['*', '?', '[']) {
            found.retain(|name| self.world.exists(&self.locate(name)) == Some(true));
        }
        if found.is_empty() {
            let unseen = self.world.fs.is_none() || self.disk_changed;
            found.push(if unseen {
                word::from_wildcards(&field.text)
            } else {
                field.text
            });
        }
        found
    }
}

fn trimmed(value: &str, pattern: &str, from_end: bool, longest: bool) -> ShellWord {
    if value.len() > MAX_TRIMMED_BYTES || ordain_system::glob::validate(pattern).is_err() {
        return GAP.into();
    }
    let mut kept = (0..=value.len())
        .filter_map(|at| value.split_at_checked(at))
        .filter_map(|(start, end)| {
            let (cut, kept) = if from_end { (end, start) } else { (start, end) };
            word::wildcard_match(pattern, cut).then_some(kept)
        });
    if from_end == longest {
        kept.next()
    } else {
        kept.next_back()
    }
    .unwrap_or(value)
    .into()
}
