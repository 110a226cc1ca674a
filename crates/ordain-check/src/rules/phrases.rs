//! Recognizes the English phrases whose meaning is clear enough to become a rule.

use regex::{Captures, Regex};

/// Replaces `{NOT}` in a pattern.
const NOT: &str = r"(?:never|do not|don['’]t|must not)(?: ever| manually| directly)?";
/// Replaces `{CODE}` in a pattern. It captures one or more code spans.
const CODE: &str = r"(`[^`]+`(?:(?:,? or |,? and |, |/| nor )`[^`]+`)*)";
const UNLESS_APPROVED: &str = r"(?:without|unless|until)(?: \S+){0,4} (?:approv|ask|permission|confirm|requested|told|consent)";
/// Words that make a sentence hold only sometimes, which a draft would get wrong.
const CONDITION: &str = r"\b(?:without|unless|until|before|after|when|whenever|while|if|except)\b";
/// Words that narrow a phrase, in the rest of its clause.
const QUALIFIER: &str = r"^[^—;.]*\b(?:in|inside|from|for|to|on|with)\b";

/// Programs whose bare name in "never use `x`" is surely a command.
const WELL_KNOWN_PROGRAMS: &[&str] = &[
    "npm", "npx", "yarn", "pnpm", "bun", "pip", "pip3", "poetry", "conda", "sudo", "make", "grep",
    "find", "sed", "awk", "curl", "wget", "python", "python3",
];

/// The rule key that says what a rule is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SubjectKey {
    Command,
    Write,
    Read,
    Adds,
    Validate,
}

impl SubjectKey {
    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Write => "write",
            Self::Read => "read",
            Self::Adds => "adds",
            Self::Validate => "validate",
        }
    }
}

/// What a sentence asks for, in the terms of a rule.
pub struct Meaning {
    pub key: SubjectKey,
    /// The commands, paths or patterns under that key.
    pub subjects: Vec<String>,
    /// One more key and its value, such as `branch` and `main`.
    pub option: Option<(&'static str, String)>,
    pub allow_new: bool,
    /// Whether a person's approval lifts the rule.
    pub asks: bool,
}

impl Meaning {
    fn new(key: SubjectKey, subjects: Vec<String>) -> Self {
        Self {
            key,
            subjects,
            option: None,
            allow_new: false,
            asks: false,
        }
    }

    fn with_option(mut self, key: &'static str, value: impl Into<String>) -> Self {
        self.option = Some((key, value.into()));
        self
    }
}

type Interpret = fn(&Captures<'_>) -> Option<Meaning>;

/// Each phrase's pattern and what it means, in the order that they are tried.
const PHRASES: &[(&str, Interpret)] = &[
    (r"{NOT} (?:use |run )?force[- ]push", |_| {
        let commands = vec!["git push --force*".to_owned()];
        Some(Meaning::new(SubjectKey::Command, commands))
    }),
    (
        r"{NOT} (commit|push|commit or push|push or commit)(?: \w+)? (?:to|on) (?:the )?`?(main|master|develop|trunk)\b",
        |found| Some(git_commands(&found[1]).with_option("branch", &found[2])),
    ),
    (
        r"{NOT} (commit|push|commit or push|push or commit)(?: changes| code| anything)?(?:\.?$| without| unless| until)",
        |found| Some(git_commands(&found[1])),
    ),
    (
        r"(?:run|pass) {CODE} before (?:you |every |each |any |a )?(commit|push)",
        |found| {
            let meaning = commands(SubjectKey::Validate, &found[1])?;
            Some(meaning.with_option("on", found[2].to_lowercase()))
        },
    ),
    (
        r"use {CODE}[,;]? \(?(?:not|never|instead of|rather than) {CODE}",
        |found| {
            let meaning = forbidden_code(&found[2])?;
            Some(meaning.with_option("instead", format!("Use {}.", &found[1])))
        },
    ),
    (r"{NOT} (?:run|execute) {CODE}", |found| {
        commands(SubjectKey::Command, &found[1])
    }),
    (r"{NOT} (?:use|call|add|leave) {CODE}", |found| {
        forbidden_code(&found[1])
    }),
    (
        r"{NOT} (?:hand-)?(?:edit|modify|change|touch|delete|write to)(?: \w+){0,4} {CODE}",
        |found| {
            let mut meaning = paths(SubjectKey::Write, &found[1])?;
            meaning.allow_new = is_about_existing_files(&found[0]);
            Some(meaning)
        },
    ),
    (r"{NOT} (?:read|open|print)(?: \w+){0,3} {CODE}", |found| {
        paths(SubjectKey::Read, &found[1])
    }),
    (r"{NOT} (?:commit|check in)(?: \w+){0,3} {CODE}", |found| {
        Some(paths(SubjectKey::Write, &found[1])?.with_option("on", "commit"))
    }),
];

pub struct PhraseMatcher {
    phrases: Vec<(Regex, Interpret)>,
    unless_approved: Regex,
    condition: Regex,
    qualifier: Regex,
}

impl PhraseMatcher {
    pub fn new() -> Self {
        Self {
            phrases: PHRASES
                .iter()
                .map(|&(pattern, interpret)| (compile(pattern), interpret))
                .collect(),
            unless_approved: compile(UNLESS_APPROVED),
            condition: compile(CONDITION),
            qualifier: compile(QUALIFIER),
        }
    }

    /// What the sentence means, unless it has a condition that a rule cannot express.
    pub fn interpret(&self, sentence: &str) -> Option<Meaning> {
        let asks = self.unless_approved.is_match(sentence);
        let mut meaning = self.first_match(sentence, asks)?;
        meaning.asks = asks;

        // A rule can express two conditions: "without approval", and the "before" of a validation.
        let expressed = usize::from(asks) + usize::from(meaning.key == SubjectKey::Validate);
        let outside_code = sentence.split('`').step_by(2);
        let conditions = outside_code.flat_map(|prose| self.condition.find_iter(prose));
        if conditions.count() > expressed {
            return None;
        }
        Some(meaning)
    }

    fn first_match(&self, sentence: &str, asks: bool) -> Option<Meaning> {
        for (regex, interpret) in &self.phrases {
            let Some(found) = regex.captures(sentence) else {
                continue;
            };
            let rest = &sentence[found.get_match().end()..];
            if !asks && self.qualifier.is_match(rest) {
                continue;
            }
            if let Some(meaning) = interpret(&found) {
                return Some(meaning);
            }
        }
        None
    }
}

fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace("{NOT}", NOT).replace("{CODE}", CODE);
    Regex::new(&format!("(?i){pattern}")).expect("the built-in patterns are valid")
}

/// Turns "commit or push" into `git commit` and `git push`.
fn git_commands(verbs: &str) -> Meaning {
    let verbs = verbs.to_lowercase();
    let commands = verbs.split(" or ").map(|verb| format!("git {verb}"));
    Meaning::new(SubjectKey::Command, commands.collect())
}

fn commands(key: SubjectKey, code: &str) -> Option<Meaning> {
    Some(Meaning::new(key, code_spans_if_all(code, is_command)?))
}

fn paths(key: SubjectKey, code: &str) -> Option<Meaning> {
    Some(Meaning::new(key, code_spans_if_all(code, is_path)?))
}

/// Code that must not be used is a command not to run, or a call not to write.
fn forbidden_code(code: &str) -> Option<Meaning> {
    if let Some(commands) = code_spans_if_all(code, is_surely_command) {
        return Some(Meaning::new(SubjectKey::Command, commands));
    }
    let calls = code_spans_if_all(code, is_call)?;
    let patterns = calls.iter().map(|call| call_pattern(call)).collect();
    Some(Meaning::new(SubjectKey::Adds, patterns))
}

/// A regular expression that finds the call with any arguments.
fn call_pattern(call: &str) -> String {
    let escaped = regex::escape(call.trim_end_matches(')'));
    if call.starts_with(char::is_alphanumeric) {
        format!(r"\b{escaped}")
    } else {
        escaped
    }
}

/// The contents of the code spans in `text`, if `predicate` holds for every one.
fn code_spans_if_all(text: &str, predicate: fn(&str) -> bool) -> Option<Vec<String>> {
    let spans: Vec<_> = text
        .split('`')
        .skip(1)
        .step_by(2)
        .map(String::from)
        .collect();
    if spans.iter().all(|span| predicate(span)) {
        Some(spans)
    } else {
        None
    }
}

fn is_about_existing_files(phrase: &str) -> bool {
    phrase
        .to_lowercase()
        .split(' ')
        .any(|word| word == "delete" || word == "existing")
}

fn is_command(code: &str) -> bool {
    // A script's name may hold punctuation, as in `npm run db:reset`.
    if code.contains(" run ") && !code.contains('<') {
        return true;
    }
    code.starts_with(|c: char| c.is_ascii_lowercase() || c == '.')
        && !code.contains(['(', '<', '{', ';', ':', '…'])
        && !code.contains("...")
}

/// Stricter than [`is_command`], for phrases that may as well be about source code.
fn is_surely_command(code: &str) -> bool {
    let is_source_code = code.starts_with("as ") || code.starts_with("import ");
    is_command(code)
        && !is_source_code
        && (code.contains(' ') || WELL_KNOWN_PROGRAMS.contains(&code))
}

fn is_call(code: &str) -> bool {
    !code.contains(' ')
        && (code.ends_with("()") || code.ends_with('!') || code.starts_with("console."))
}

fn is_path(code: &str) -> bool {
    !code.contains([' ', '(', '<', '=', ':']) && code.contains(['/', '.', '*'])
}
