//! Lowers the words and commands that only zsh has. See <https://zsh.sourceforge.io/Doc/Release/Expansion.html>.

use std::borrow::Cow;
use std::rc::Rc;

use shuck_ast as ast;

use super::{Lowerer, braces, unanalyzable_word};
use crate::action::UnanalyzableReason;
use crate::shell::syntax::{Node, Subscript, Word, WordPart, WordPartKind};

/// The name that zsh itself gives to a function without one.
const ANONYMOUS_FUNCTION: &str = "(anon)";
/// The letters that change a value after a colon, as in `$file:h`.
const MODIFIERS: &str = "aAcehlPqQrstu";
/// Redirections that the parser does not know, each with one of the same length and effect on files.
const REDIRECTIONS: [(&str, &str); 7] = [
    (" =(", " <("),
    (">>&", ">> "),
    (">>|", ">> "),
    ("&>|", "&> "),
    (">&|", ">& "),
    (">&!", ">& "),
    (">!", "> "),
];

/// The source for the parser to find its parts in. Values still come from the original, so quoted text is unharmed.
pub(super) fn simplified_source(source: &str) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(source);
    for (written, replacement) in REDIRECTIONS {
        for (at, _) in source.match_indices(written) {
            let backslashes = source[..at].bytes().rev().take_while(|&byte| byte == b'\\');
            if backslashes.count() % 2 == 0 {
                plain
                    .to_mut()
                    .replace_range(at..at + written.len(), replacement);
            }
        }
    }
    // The parser works out the value of `$'…'` itself, and would use the changed text.
    if !source.contains("$'") {
        for (start, _) in source.match_indices('(') {
            if let Some(group) = glob_group_at(source, start) {
                let masked = group.replace(['(', '|', ')'], "%");
                plain
                    .to_mut()
                    .replace_range(start..start + group.len(), &masked);
            }
        }
    }
    plain
}

/// The group in `name(N)` or `(a|b)/name`, which the parser would take for a subshell.
fn glob_group_at(source: &str, start: usize) -> Option<&str> {
    let (before, rest) = source.split_at(start);
    let inside = rest[1..].find(|c: char| !c.is_alphanumeric() && !"|._-*/@".contains(c))?;
    let after = rest[1 + inside..].strip_prefix(')')?;
    let ends_name = before.ends_with(|c: char| c.is_alphanumeric() || "._-/".contains(c));
    let starts_name = before.ends_with(' ') && after.starts_with(['/', '.', '*']);
    if inside == 0 || !ends_name && !starts_name {
        return None;
    }
    Some(&rest[..rest.len() - after.len()])
}

impl Lowerer<'_> {
    pub(super) fn repeat_command(self, command: &ast::RepeatCommand) -> Node {
        Node::Sequence(vec![
            self.arithmetic(self.source_of(command.count.span)),
            Node::Loop(Box::new(self.sequence(&command.body))),
        ])
    }

    /// Whether the assignment defines a function, an alias or a program, as `functions[name]=code` does.
    pub(super) fn defines_command(self, assignment: &ast::Assignment) -> bool {
        let name = assignment.target.name.as_str();
        self.is_zsh()
            && assignment.target.subscript.is_some()
            && matches!(name, "functions" | "aliases" | "galiases" | "commands")
    }

    pub(super) fn anonymous_function(self, function: &ast::AnonymousFunctionCommand) -> Node {
        let mut words = vec![vec![WordPart::quoted(ANONYMOUS_FUNCTION)]];
        words.extend(self.words(&function.args));
        Node::Sequence(vec![
            Node::Function {
                name: ANONYMOUS_FUNCTION.into(),
                body: Rc::new(self.statement(&function.body)),
            },
            Node::Simple {
                assignments: Vec::new(),
                words,
            },
        ])
    }

    /// Lowers the inside of `${…}`, or what follows `$`.
    pub(super) fn zsh_parameter(self, body: &str, quoted: bool) -> WordPartKind {
        // The flags `e` and `%` expand the value again, which runs the substitutions in it.
        if let Some((flags, _)) = body.strip_prefix('(').and_then(|rest| rest.split_once(')'))
            && flags.contains(['e', '%'])
            && !body.starts_with("(%):-%")
        {
            return WordPartKind::Opaque(unanalyzable_word(UnanalyzableReason::Computed));
        }
        // `${=name}` is split and `${~name}` is a glob, as every value is in bash.
        let name = body.trim_start_matches(['=', '~']);
        let Some(mut parameter) = self.parameter(name) else {
            return WordPartKind::Opaque(self.substitutions(body));
        };
        let has_subscript = name[parameter.name.len()..].starts_with('[');
        parameter.subscript = match parameter.subscript {
            // Arrays count from 1, and a subscript on a scalar selects a character.
            Subscript::Index(position) if has_subscript => Subscript::Position(position),
            Subscript::Index(_) if quoted => Subscript::Joined,
            subscript if quoted => subscript,
            _ if name != body => Subscript::Each,
            _ => Subscript::NonEmpty,
        };
        if quoted && name != body {
            return WordPartKind::Opaque(self.substitutions(body));
        }
        if parameter.name == "argv" {
            parameter.name = "@".into();
        }
        WordPartKind::Parameter(parameter)
    }
}

/// `=git` is the path of that program, which rules know by its name.
pub(super) fn strip_equals_sign(word: &mut Word) {
    let has_more_parts = word.len() > 1;
    if let Some(first) = word.first_mut()
        && !first.quoted
        && let WordPartKind::Literal(text) = &mut first.kind
        && let Some(name) = text.strip_prefix('=')
        && !name.starts_with('=')
        && (has_more_parts || !name.is_empty())
    {
        text.remove(0);
    }
}

/// If `text` starts with a modifier, as after `$file` in `$file:h`, the last part of the word gets an unknown value.
/// Returns the text that is left.
pub(super) fn apply_modifier<'t>(word: &mut Word, last_source: &str, text: &'t str) -> &'t str {
    if let Some(last) = word.last_mut()
        && matches!(last.kind, WordPartKind::Parameter(_))
        && !last_source.ends_with('}')
        && let Some(rest) = text.strip_prefix(':')
        && let Some(rest) = rest.strip_prefix(|c| MODIFIERS.contains(c))
    {
        last.kind = WordPartKind::Opaque(Word::new());
        return rest;
    }
    text
}

/// After `noglob`, wildcards are plain text.
pub(super) fn quote_wildcards(words: &mut [Word]) {
    for part in words.iter_mut().flatten() {
        if matches!(&part.kind, WordPartKind::Literal(text) if !text.starts_with('~')) {
            part.quoted = true;
        }
    }
}

/// The plain globs that together match all that a glob with `(a|b)` or with qualifiers, such as `*(.)`, does.
pub(super) fn expand_groups(mut word: Word) -> Vec<Word> {
    let text: String = word.iter().map(unquoted_text).collect();
    // These groups are bash's, and zsh does not have them by default.
    if !text.contains('(') || ["!(", "@(", "+("].iter().any(|group| text.contains(group)) {
        return vec![word];
    }
    let qualifiers = take_qualifiers(&mut word).unwrap_or_default();
    let text: String = word.iter().map(unquoted_text).collect();
    if runs_code_or_renames(&qualifiers) || text.contains("(#") || !has_only_alternatives(&text) {
        word.extend(unanalyzable_word(UnanalyzableReason::Computed));
        return vec![word];
    }
    for part in &mut word {
        if let WordPartKind::Literal(text) = &mut part.kind
            && !part.quoted
        {
            *text = text.replace('(', "{").replace('|', ",").replace(')', "}");
        }
    }
    let Some(mut words) = braces::expand(&word) else {
        return vec![unanalyzable_word(UnanalyzableReason::TooLarge)];
    };
    if qualifiers.contains('D') {
        let hidden: Vec<Word> = words.iter().filter_map(for_hidden_files).collect();
        words.extend(hidden);
    }
    words
}

fn unquoted_text(part: &WordPart) -> &str {
    match &part.kind {
        WordPartKind::Literal(text) if !part.quoted => text,
        _ => "",
    }
}

/// Removes the last group, unless it lists alternatives.
fn take_qualifiers(word: &mut Word) -> Option<String> {
    let last = word.last_mut()?;
    let (glob, qualifiers) = unquoted_text(last).strip_suffix(')')?.rsplit_once('(')?;
    if qualifiers.contains('|') {
        return None;
    }
    let qualifiers = qualifiers.to_owned();
    *last = WordPart::unquoted(glob);
    Some(qualifiers)
}

/// `e:code:` and `+function` run code for each file. `P:word:` adds a word, and `:r` changes the name.
fn runs_code_or_renames(qualifiers: &str) -> bool {
    let mut after_plus = qualifiers.split('+').skip(1);
    qualifiers.contains(['e', 'P', ':'])
        || after_plus.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether every group has the form `(a|b)`.
fn has_only_alternatives(text: &str) -> bool {
    let mut groups = text.split('(').skip(1);
    groups.all(|rest| {
        rest.split_once(')')
            .is_some_and(|(group, _)| group.contains('|'))
    })
}

/// The glob with a dot before a last name that starts with `*`.
fn for_hidden_files(word: &Word) -> Option<Word> {
    let mut hidden = word.clone();
    let text: String = word.iter().map(unquoted_text).collect();
    let name_start = text.rfind('/').map_or(0, |slash| slash + 1);
    if !text[name_start..].starts_with('*') {
        return None;
    }
    let mut offset = name_start;
    for part in &mut hidden {
        let length = unquoted_text(part).len();
        if offset < length
            && let WordPartKind::Literal(text) = &mut part.kind
        {
            text.insert(offset, '.');
            break;
        }
        offset -= length;
    }
    Some(hidden)
}
