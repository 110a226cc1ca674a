//! Word expansion: from words as they are written to words as a program receives them.

mod fields;
mod variables;
mod wildcards;

use self::fields::{Field, FieldBuilder};
use super::Shell;
use super::syntax::{Node, Parameter, ParameterOperator, Subscript, Word, WordPartKind};
use crate::shell_word::{self, ANY_WORDS, GAP, ShellWord};

const DEFAULT_IFS: &str = " \t\n";
/// The descriptor that bash gives to the first process substitution.
const FIRST_SUBSTITUTION_FD: usize = 63;

/// Text that starts with a digit, and so cannot name a program, a subcommand or an absolute path.
pub(super) fn unknown_number() -> ShellWord {
    format!("0{GAP}")
}

impl Shell<'_> {
    /// Expands the words of a command, with field splitting and wildcards.
    pub(super) fn expand_words(&mut self, words: &[Word]) -> Vec<ShellWord> {
        let ifs = self.assigned_ifs();
        let mut builder = FieldBuilder::splitting_at(ifs.as_deref().unwrap_or(DEFAULT_IFS));
        for word in words {
            self.expand_into(word, &mut builder);
            builder.end_field();
        }
        let mut expanded = Vec::with_capacity(words.len());
        for field in builder.finish() {
            if field.has_wildcard {
                expanded.extend(self.expand_wildcards(field));
            } else if !field.has_quoted_text && shell_word::is_wholly_unknown(&field.text) {
                // An unknown value outside quotes may split into any number of words.
                expanded.push(ANY_WORDS.into());
            } else {
                expanded.push(field.text);
            }
        }
        expanded
    }

    /// Expands a word without splitting it, as on the right of an assignment.
    pub(super) fn expand_to_string(&mut self, word: &Word) -> ShellWord {
        self.expand_unsplit(word).text.replace(ANY_WORDS, GAP)
    }

    /// Expands a `case` pattern into a glob.
    pub(super) fn expand_to_pattern(&mut self, word: &Word) -> ShellWord {
        self.expand_unsplit(word).pattern().into()
    }

    fn assigned_ifs(&self) -> Option<ShellWord> {
        let value = self.scope.possible_values("IFS")?.first()?;
        value.first().cloned()
    }

    fn expand_unsplit(&mut self, word: &Word) -> Field {
        let mut builder = FieldBuilder::default();
        self.expand_into(word, &mut builder);
        builder.finish().pop().unwrap_or_default()
    }

    fn expand_into(&mut self, word: &Word, builder: &mut FieldBuilder) {
        for (index, part) in word.iter().enumerate() {
            let quoted = part.quoted;
            match &part.kind {
                WordPartKind::Literal(text) => {
                    self.spend(text.len());
                    if index == 0
                        && !quoted
                        && let Some((variable, rest)) = split_tilde(text)
                    {
                        builder.push_literal(&self.variable_or_gap(variable), true);
                        builder.push_literal(rest, false);
                    } else {
                        builder.push_literal(text, quoted);
                    }
                }
                WordPartKind::Parameter(parameter) => {
                    self.expand_parameter_into(parameter, quoted, builder)
                }
                WordPartKind::CommandSubstitution(node) => {
                    let output = self.capture_subshell(node);
                    let text = self.stream_text(&output);
                    builder.push_expansion(text.trim_end_matches('\n'), quoted);
                }
                WordPartKind::ProcessSubstitution(node) => {
                    builder.push_expansion(&self.substitute_process(node), quoted);
                }
                WordPartKind::Arithmetic(node) => {
                    self.run(node);
                    builder.push_expansion(&unknown_number(), quoted);
                }
                WordPartKind::Opaque(substitutions) => {
                    self.expand_to_string(substitutions);
                    builder.push_expansion(GAP, quoted);
                }
            }
        }
    }

    fn expand_parameter_into(
        &mut self,
        parameter: &Parameter,
        quoted: bool,
        builder: &mut FieldBuilder,
    ) {
        let elements = self.parameter_value(parameter);
        let is_list = matches!(parameter.subscript, Subscript::Each | Subscript::NonEmpty);
        if !is_list || !builder.splits() {
            builder.push_expansion(&elements.join(" ").replace(ANY_WORDS, GAP), quoted);
            return;
        }
        let is_zsh_value = parameter.subscript == Subscript::NonEmpty && !self.zsh_splits_values;
        let has_default = matches!(parameter.operator, Some(ParameterOperator::Default(_)));
        for (index, element) in elements.iter().enumerate() {
            if index > 0 {
                builder.end_field();
            }
            // An unknown value may be empty or an array, and a default is a word as it is written.
            let may_change = element.is_empty()
                || shell_word::is_wholly_unknown(element)
                || has_default && element.contains(['*', '?', '[']);
            let stays_whole = is_zsh_value && !may_change;
            builder.push_expansion(element, quoted || stays_whole);
        }
    }

    /// Runs the code of `<(…)`, and returns the name of a file that holds its output.
    fn substitute_process(&mut self, node: &Node) -> ShellWord {
        let output = self.capture_subshell(node);
        let name = format!(
            "/dev/fd/{}",
            FIRST_SUBSTITUTION_FD + self.written_files.len()
        );
        self.written_files
            .insert(self.resolve_normalized(&name), output);
        name
    }
}

/// The variable that a leading `~`, `~+` or `~-` means, and the path that follows. `~user` is not expanded.
fn split_tilde(text: &str) -> Option<(&'static str, &str)> {
    let (first, rest) = text.split_at(text.find('/').unwrap_or(text.len()));
    match first {
        "~" => Some(("HOME", rest)),
        "~+" => Some(("PWD", rest)),
        "~-" => Some(("OLDPWD", rest)),
        _ => None,
    }
}
