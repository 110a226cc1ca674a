//! Variable lookup and parameter expansion.

use ordain_system::glob;

use crate::shell::scope::Elements;
use crate::shell::syntax::{DefaultValue, Parameter, ParameterOperator, Subscript, Trim};
use crate::shell::{STEP_COST, Shell};
use crate::shell_word::{self, ANY_WORDS, GAP, ShellWord};

/// Trimming tries a match at every position, so the result for a longer value is unknown.
const MAX_TRIMMED_BYTES: usize = 1024;
/// The cost of copying an element, apart from its text.
const ELEMENT_COST: usize = 8;
/// Variables that by convention hold a program. If one is unset, `$CC` is taken to be `cc`.
const PROGRAM_VARIABLES: &[&str] = &[
    "AR", "AWK", "BROWSER", "CARGO", "CC", "CMAKE", "CXX", "DOCKER", "EDITOR", "GIT", "GO", "GREP",
    "JAVA", "LD", "MAKE", "NODE", "NPM", "PAGER", "PERL", "PIP", "PYTHON", "RUBY", "RUSTC", "SED",
    "VISUAL",
];

impl Shell<'_> {
    /// The value of a variable, or `None` if nothing is known about it.
    /// A variable with several possible values gives a gap.
    pub(in crate::shell) fn variable(&mut self, name: &str) -> Option<Elements> {
        let elements = match self.scope.possible_values(name).map(AsRef::as_ref) {
            Some([only]) => only.clone(),
            Some(_) => vec![GAP.into()],
            None => self.unassigned_variable(name)?,
        };
        let cost = elements
            .iter()
            .map(|element| element.len() + ELEMENT_COST)
            .sum();
        if !self.spend(cost) {
            return None;
        }
        Some(elements)
    }

    pub(in crate::shell) fn variable_or_gap(&mut self, name: &str) -> ShellWord {
        match self.variable(name) {
            Some(elements) => elements.concat(),
            None => GAP.into(),
        }
    }

    /// The value of a variable that the command has not assigned.
    fn unassigned_variable(&mut self, name: &str) -> Option<Elements> {
        if let Ok(position) = name.parse() {
            return Some(self.positional_argument(position));
        }
        match name {
            "@" | "*" => Some(self.scope.arguments.iter().skip(1).cloned().collect()),
            "BASH_SOURCE" => Some(self.scope.arguments.iter().take(1).cloned().collect()),
            "PWD" => Some(vec![self.scope.cwd.to_string_lossy().into()]),
            // These describe ordain's own process, not the shell that will run the command.
            "_" | "OLDPWD" => None,
            _ => Some(vec![self.environment_variable(name)?]),
        }
    }

    fn positional_argument(&self, position: usize) -> Elements {
        for (index, argument) in self.scope.arguments.iter().enumerate() {
            // After an unknown number of words, no position is known.
            if argument == ANY_WORDS {
                return vec![GAP.into()];
            }
            if index == position {
                return vec![argument.clone()];
            }
        }
        Elements::new()
    }

    fn environment_variable(&mut self, name: &str) -> Option<ShellWord> {
        let Some(value) = self.context.env.get(name) else {
            return conventional_value(name);
        };
        let value = value.to_string_lossy().into_owned();
        // Anything but a path may be a secret.
        if !value.starts_with('/') {
            self.mark_private(&value);
        }
        Some(value)
    }

    /// The elements that `$name` or `${name…}` expands to.
    pub(super) fn parameter_value(&mut self, parameter: &Parameter) -> Elements {
        let value = self
            .variable(&parameter.name)
            .map(|elements| select(elements, parameter.subscript));
        match (&parameter.operator, value) {
            (Some(ParameterOperator::Default(default)), value) => {
                self.apply_default(&parameter.name, value.unwrap_or_default(), default)
            }
            (Some(ParameterOperator::Trim(trim)), Some(elements)) => {
                self.apply_trim(&elements, trim)
            }
            (None, Some(elements)) => elements,
            (_, None) if matches!(parameter.subscript, Subscript::Each | Subscript::NonEmpty) => {
                vec![ANY_WORDS.into()]
            }
            (_, None) => vec![GAP.into()],
        }
    }

    fn apply_default(&mut self, name: &str, value: Elements, default: &DefaultValue) -> Elements {
        // The default is expanded even if it is not used, so that its substitutions are seen.
        let fallback = self.expand_to_string(&default.value);
        let is_missing = if default.replaces_empty {
            value.iter().all(ShellWord::is_empty)
        } else {
            value.is_empty()
        };
        if !is_missing {
            return value;
        }
        if default.assigns {
            self.scope.set(name, fallback.as_str());
        }
        vec![fallback]
    }

    fn apply_trim(&mut self, elements: &[ShellWord], trim: &Trim) -> Elements {
        let positions: usize = elements
            .iter()
            .map(|value| value.len().min(MAX_TRIMMED_BYTES))
            .sum();
        self.spend(positions * STEP_COST);
        elements
            .iter()
            .map(|value| trim_value(value, trim).into())
            .collect()
    }
}

/// The likely value of a variable that is not in the environment.
fn conventional_value(name: &str) -> Option<ShellWord> {
    if PROGRAM_VARIABLES.contains(&name) {
        return Some(name.to_ascii_lowercase());
    }
    match name {
        "SHELL" => Some("bash".into()),
        "TMPDIR" => Some("/tmp".into()),
        _ => None,
    }
}

/// The elements that a subscript selects.
fn select(elements: Elements, subscript: Subscript) -> Elements {
    if let Subscript::Position(position) = subscript {
        // A scalar cannot be told from an array of one element.
        return match position.checked_sub(1) {
            None => Elements::new(),
            Some(index) if elements.len() > 1 => select(elements, Subscript::Index(index)),
            Some(_) => vec![GAP.into()],
        };
    }
    let Subscript::Index(index) = subscript else {
        // An unknown value may be an array of any length.
        return if elements == [GAP] {
            vec![ANY_WORDS.into()]
        } else {
            elements
        };
    };
    if elements
        .iter()
        .any(|element| shell_word::is_wholly_unknown(element))
    {
        return vec![GAP.into()];
    }
    elements.into_iter().skip(index).take(1).collect()
}

fn trim_value<'v>(value: &'v str, trim: &Trim) -> &'v str {
    if value.len() > MAX_TRIMMED_BYTES || glob::validate(&trim.pattern).is_err() {
        return GAP;
    }
    let mut results = (0..=value.len()).filter_map(|at| trim_at(value, at, trim));
    // The longest suffix and the shortest prefix are found at the leftmost position.
    let result = if trim.from_end == trim.longest {
        results.next()
    } else {
        results.next_back()
    };
    result.unwrap_or(value)
}

/// What is left if `value` is cut at `at`, provided that the removed side matches the pattern.
fn trim_at<'v>(value: &'v str, at: usize, trim: &Trim) -> Option<&'v str> {
    let (prefix, suffix) = value.split_at_checked(at)?;
    if trim.from_end {
        shell_word::wildcard_match(&trim.pattern, suffix).then_some(prefix)
    } else {
        shell_word::wildcard_match(&trim.pattern, prefix).then_some(suffix)
    }
}
