//! Words. The parser says where each part lies, and its value is taken from the source: the parser's own
//! unescaping differs by context, and it drops a substitution that it cannot read without a word.

use std::ops::Range;

use shuck_ast as ast;

use super::{Lowering, unreadable};
use crate::action::UnanalyzableReason;
use crate::shell::braces;
use crate::shell::syntax::{Index, Kind, Operator, Parameter, Part, Text};
use crate::word::GAP;

/// The characters that a backslash escapes in each context.
const IN_QUOTES: &str = "$`\\\"";
const IN_HEREDOC: &str = "$`\\";

impl Lowering<'_> {
    /// Words of a command, with braces spelled out.
    pub(super) fn words<'w>(self, words: impl IntoIterator<Item = &'w ast::Word>) -> Vec<Text> {
        let mut words = words.into_iter().peekable();
        let mut texts = Vec::with_capacity(words.size_hint().0);
        while let Some(mut piece) = words.next() {
            let (mut text, mut has_braces) = (self.word(piece), piece.has_active_brace_expansion());
            // The parser splits a word that starts with a bracket, such as `].`, in two.
            while let Some(next) =
                words.next_if(|next| next.span.start.offset() == piece.span.end.offset())
            {
                text.extend(self.word(next));
                (piece, has_braces) = (next, has_braces || next.has_active_brace_expansion());
            }
            if has_braces {
                texts.extend(
                    braces::expand(&text)
                        .unwrap_or_else(|| vec![unreadable(UnanalyzableReason::TooLarge)]),
                );
            } else {
                texts.push(text);
            }
        }
        texts
    }

    pub(super) fn word(self, word: &ast::Word) -> Text {
        if !self.is_tiled(range(word.span), word.parts.iter().map(|part| part.span)) {
            return unreadable(UnanalyzableReason::Syntax);
        }
        let mut text = Text::new();
        self.parts(&word.parts, false, &mut text);
        text
    }

    /// Whether the parts account for all of the source, but for continued lines.
    fn is_tiled(self, whole: Range<usize>, parts: impl Iterator<Item = ast::Span>) -> bool {
        let mut reached = whole.start;
        parts
            .map(|span| (span.start.offset(), span.end.offset()))
            .chain([(whole.end, whole.end)])
            .all(|(start, end)| {
                let skipped = self.source.get(std::mem::replace(&mut reached, end)..start);
                skipped
                    .is_some_and(|skipped| skipped.as_bytes().chunks(2).all(|pair| pair == b"\\\n"))
            })
    }

    pub(super) fn pattern(self, pattern: &ast::Pattern) -> Text {
        let lowered = |part: &ast::PatternPartNode| match &part.kind {
            ast::PatternPart::Word(word) => self.word(word),
            ast::PatternPart::Group { .. } => vec![self.opaque(self.slice(part.span), false)],
            _ => vec![Part::literal(self.slice(part.span), false)],
        };
        pattern.parts.iter().flat_map(lowered).collect()
    }

    pub(super) fn heredoc(self, heredoc: &ast::Heredoc) -> Text {
        if !heredoc.delimiter.expands_body {
            return vec![Part::literal(
                untabbed(heredoc, self.slice(heredoc.body.span).into()),
                true,
            )];
        }
        self.heredoc_parts(heredoc, IN_HEREDOC)
    }

    fn heredoc_parts(self, heredoc: &ast::Heredoc, special: &str) -> Text {
        let parts = &heredoc.body.parts;
        if !self.is_tiled(range(heredoc.body.span), parts.iter().map(|part| part.span)) {
            // Text that only looked like an expansion can be taken as it stands.
            let raw = self.slice(heredoc.body.span);
            return if hides_substitution(raw) {
                unreadable(UnanalyzableReason::Syntax)
            } else {
                vec![Part::literal(unescape(raw, special), true)]
            };
        }
        let lowered = |part: &ast::HeredocBodyPartNode| match (&part.kind, self.slice(part.span)) {
            (ast::HeredocBodyPart::Literal(_), raw) if hides_substitution(raw) => {
                unreadable(UnanalyzableReason::Syntax)
            }
            (ast::HeredocBodyPart::Literal(_), raw) => {
                vec![Part::literal(
                    untabbed(heredoc, unescape(raw, special)),
                    true,
                )]
            }
            (_, raw) => self.expansion(raw, true),
        };
        parts.iter().flat_map(lowered).collect()
    }

    /// The expansions in any stretch of code.
    pub(super) fn substitutions(self, code: &str) -> Text {
        // A heredoc has no process substitutions, so those are found in a second reading, as ordinary ones.
        let respelled = code.replace("<(", "$( ").replace(">(", "$( ");
        let readings = [code]
            .into_iter()
            .chain((respelled != code).then_some(respelled.as_str()));
        let may_run = |code: &&str| code.contains(['(', '`']) && code.contains(['$', '`']);
        readings
            .filter(may_run)
            .flat_map(|code| self.as_heredoc(code, IN_HEREDOC))
            .collect()
    }

    /// Finds the expansions in text by having the parser read it as the body of a heredoc.
    fn as_heredoc(self, text: &str, special: &str) -> Text {
        let source = format!(": <<{GAP}END\n{text}\n{GAP}END\n");
        let inner = self.nested(&source);
        let mut text = match inner.tree() {
            Ok(tree) => match tree
                .first()
                .and_then(|statement| Some(&statement.redirects.first()?.target))
            {
                Some(ast::RedirectTarget::Heredoc(heredoc)) if tree.len() == 1 => {
                    inner.heredoc_parts(heredoc, special)
                }
                _ => unreadable(UnanalyzableReason::Syntax),
            },
            Err(doubt) => unreadable(doubt),
        };
        if let Some(Part {
            kind: Kind::Literal(last),
            ..
        }) = text.last_mut()
        {
            last.truncate(last.strip_suffix('\n').unwrap_or(last).len());
        }
        text
    }

    /// After an escaped `$`, the parser misplaces the parts of a string. Such a one is read again.
    fn double_quoted(self, span: ast::Span, parts: &[ast::WordPartNode], text: &mut Text) {
        let raw = self.slice(span);
        let Some(inside) = raw
            .trim_start_matches('$')
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
        else {
            return text.extend(unreadable(UnanalyzableReason::Syntax));
        };
        if !inside.contains(['$', '`']) {
            text.push(Part::literal(unescape(inside, IN_QUOTES), true));
        } else if inside.contains('\\')
            || !self.is_tiled(inside_of(span, inside), parts.iter().map(|part| part.span))
        {
            text.extend(self.as_heredoc(inside, IN_QUOTES));
        } else {
            self.parts(parts, true, text);
        }
    }

    pub(super) fn opaque(self, code: &str, quoted: bool) -> Part {
        Part {
            kind: Kind::Opaque(self.substitutions(code)),
            quoted,
        }
    }

    fn parts(self, parts: &[ast::WordPartNode], quoted: bool, text: &mut Text) {
        let is_literal = |part: &ast::WordPartNode| matches!(part.kind, ast::WordPart::Literal(_));
        for run in parts.chunk_by(|a, b| is_literal(a) && is_literal(b)) {
            let raw = self.slice(run[0].span.merge(run[run.len() - 1].span));
            match &run[0].kind {
                ast::WordPart::Literal(_) if hides_substitution(raw) => {
                    text.extend(unreadable(UnanalyzableReason::Syntax));
                }
                ast::WordPart::Literal(_) if quoted => {
                    text.push(Part::literal(unescape(raw, IN_QUOTES), true));
                }
                ast::WordPart::Literal(_) => bare(raw, text),
                ast::WordPart::SingleQuoted { value, .. } => {
                    text.push(Part::literal(value.slice(self.source), true));
                }

                ast::WordPart::DoubleQuoted { parts, .. } => {
                    self.double_quoted(run[0].span, parts, text)
                }
                _ => text.extend(self.expansion(raw, quoted)),
            }
        }
    }

    fn expansion(self, raw: &str, quoted: bool) -> Text {
        let between = |open: &str, close: &str| raw.strip_prefix(open)?.strip_suffix(close);
        let code = |source: &str| self.nested(source).script().into();
        let kind = if let Some(sum) = between("$((", "))")
            .filter(|sum| is_balanced(sum))
            .or(between("$[", "]"))
        {
            Kind::Number(self.arithmetic(sum).into())
        } else if let Some(source) = between("$(", ")") {
            Kind::Output(code(source))
        } else if let Some(source) = between("`", "`") {
            Kind::Output(code(&unescape(
                source,
                if quoted { IN_QUOTES } else { IN_HEREDOC },
            )))
        } else if let Some(source) = between("<(", ")").or(between(">(", ")")) {
            Kind::Pipe(code(source))
        } else if let Some(body) = between("${", "}").or(raw.strip_prefix('$')) {
            self.parameter(body)
                .map_or_else(|| Kind::Opaque(self.substitutions(body)), Kind::Parameter)
        } else {
            return unreadable(UnanalyzableReason::Syntax);
        };
        vec![Part { kind, quoted }]
    }

    /// The forms of `${…}` that are worked out.
    fn parameter(self, body: &str) -> Option<Parameter> {
        let length = match body.find(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            Some(0) if body.starts_with(['@', '*']) => 1,
            Some(0) => return None,
            end => end.unwrap_or(body.len()),
        };
        let (name, rest) = body.split_at(length);
        let (subscript, rest) = rest
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
            .unwrap_or((name, rest));
        let index = match subscript {
            "@" => Index::Each,
            "*" => Index::Joined,
            _ if subscript == name => Index::At(0),
            number => Index::At(number.parse().ok()?),
        };
        let operator = match (
            rest.strip_prefix(':').unwrap_or(rest).split_at_checked(1),
            rest.starts_with(':'),
        ) {
            (None, _) if rest.is_empty() => None,
            (Some(("?", message)), _) if !message.contains(['$', '`', '(']) => None,
            (Some((sign @ ("-" | "="), operand)), if_empty) => Some(Operator::Default {
                text: self.operand(operand)?,
                if_empty,
                assign: sign == "=",
            }),
            (Some((sign @ ("#" | "%"), pattern)), false)
                if !pattern.contains(['$', '`', '"', '\'', '(']) =>
            {
                let (longest, pattern) = pattern
                    .strip_prefix(sign)
                    .map_or((false, pattern), |rest| (true, rest));
                Some(Operator::Trim {
                    pattern: pattern.into(),
                    from_end: sign == "%",
                    longest,
                })
            }
            _ => return None,
        };
        Some(Parameter {
            name: name.into(),
            index,
            operator,
        })
    }

    fn operand(self, operand: &str) -> Option<Text> {
        if !operand.contains(['$', '`', '"', '\'', '\\', '(']) {
            return Some(vec![Part::literal(operand, false)]);
        }
        let source = format!(": {operand}");
        let inner = self.nested(&source);
        match &inner.tree().ok()?.first()?.command {
            ast::Command::Simple(ast::SimpleCommand { args, .. }) => args
                .first()
                .filter(|word| inner.slice(word.span) == operand)
                .map(|word| inner.word(word)),
            _ => None,
        }
    }
}

/// Unquoted text, in which a backslash quotes the next character.
fn bare(mut raw: &str, text: &mut Text) {
    loop {
        let (plain, after) = raw.split_once('\\').unwrap_or((raw, ""));
        // After an opening brace, the parser reads past the end of the word.
        if plain.contains([' ', '\t', '\n', ';', '&', '<', '>']) {
            return text.extend(unreadable(UnanalyzableReason::Syntax));
        }
        text.push(Part::literal(plain, false));
        let Some(escaped) = after.chars().next() else {
            return;
        };
        text.extend((escaped != '\n').then(|| Part::literal(escaped, true)));
        raw = &after[escaped.len_utf8()..];
    }
}

fn unescape(raw: &str, special: &str) -> String {
    let (mut text, mut chars) = (String::with_capacity(raw.len()), raw.chars().peekable());
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '\\' && (next == '\n' || special.contains(next))) {
            Some('\n') => {}
            escaped => text.push(escaped.unwrap_or(c)),
        }
    }
    text
}

/// Whether text that the parser took for a literal would run something.
fn hides_substitution(raw: &str) -> bool {
    let (mut bytes, mut after_dollar) = (raw.bytes(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => after_dollar &= bytes.next() == Some(b'\n'),
            b'`' => return true,
            b'(' if after_dollar => return true,
            _ => after_dollar = byte == b'$',
        }
    }
    false
}

/// Tells the arithmetic `$((a + (b)))` from the subshells `$((a); (b))`.
fn is_balanced(text: &str) -> bool {
    let step = |open: usize, byte| match byte {
        b'(' => Some(open + 1),
        b')' => open.checked_sub(1),
        _ => Some(open),
    };
    text.bytes().try_fold(0, step).is_some()
}

fn untabbed(heredoc: &ast::Heredoc, text: String) -> String {
    if heredoc.delimiter.strip_tabs {
        text.split_inclusive('\n')
            .map(|line| line.trim_start_matches('\t'))
            .collect()
    } else {
        text
    }
}

/// Where the content of a string lies.
fn inside_of(string: ast::Span, inside: &str) -> Range<usize> {
    let end = string.end.offset() - 1;
    end - inside.len()..end
}

fn range(span: ast::Span) -> Range<usize> {
    span.start.offset()..span.end.offset()
}
