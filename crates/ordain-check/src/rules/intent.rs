//! What a sentence asks for, in the terms of a rule.

/// The rule key that says what a rule is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SubjectKey {
    Command,
    Write,
    Read,
    Adds,
    Message,
    Validate,
}

impl SubjectKey {
    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Write => "write",
            Self::Read => "read",
            Self::Adds => "adds",
            Self::Message => "message",
            Self::Validate => "validate",
        }
    }

    pub fn takes_paths(self) -> bool {
        matches!(self, Self::Write | Self::Read)
    }
}

/// One command, path or pattern of a rule.
pub struct Subject {
    pub pattern: String,
    /// Something that the pattern matches.
    pub example: String,
}

impl Subject {
    pub fn new(pattern: impl Into<String>, example: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            example: example.into(),
        }
    }

    pub fn literal(text: &str) -> Self {
        Self::new(text, text)
    }
}

pub struct Intent {
    pub key: SubjectKey,
    pub subjects: Vec<Subject>,
    /// More keys with a text for their value, such as `branch` and `main`.
    pub options: Vec<(&'static str, String)>,
    /// Something similar that the sentence allows.
    pub allowed: Option<String>,
    pub allow_new: bool,
    /// Whether a person's approval lifts the rule.
    pub asks: bool,
    /// Whether the rule matches more than the sentence forbids, so that it may only warn.
    pub is_too_wide: bool,
}

impl Intent {
    pub fn new(key: SubjectKey, subjects: Vec<Subject>) -> Self {
        Self {
            key,
            subjects,
            options: Vec::new(),
            allowed: None,
            allow_new: false,
            asks: false,
            is_too_wide: false,
        }
    }

    pub fn with_option(mut self, key: &'static str, value: impl Into<String>) -> Self {
        self.options.push((key, value.into()));
        self
    }

    pub fn allowing(mut self, example: impl Into<String>) -> Self {
        self.allowed = Some(example.into());
        self
    }
}
