//! Lowers heredocs, and uses the heredoc grammar to find the expansions in other text.

use shuck_ast as ast;

use super::words::{HEREDOC_ESCAPES, byte_range, contains_substitution, unescape};
use super::{Lowerer, invalid_word, unanalyzable_word};
use crate::shell::syntax::{Word, WordPart, WordPartKind};
use crate::shell_word::GAP;

impl Lowerer<'_> {
    pub(super) fn heredoc(self, heredoc: &ast::Heredoc) -> Word {
        if heredoc.delimiter.expands_body {
            return self.expanding_heredoc(heredoc, HEREDOC_ESCAPES);
        }
        vec![heredoc_text(heredoc, self.source_of(heredoc.body.span))]
    }

    fn expanding_heredoc(self, heredoc: &ast::Heredoc, escapes: &[char]) -> Word {
        let body = &heredoc.body;
        if !self.is_covered(
            byte_range(body.span),
            body.parts.iter().map(|part| part.span),
        ) {
            // The parser dropped something. That is harmless if it cannot run a command.
            let raw = self.source_of(body.span);
            if contains_substitution(raw) {
                return invalid_word();
            }
            return vec![WordPart::quoted(unescape(raw, escapes))];
        }
        let mut word = Word::new();
        for part in &body.parts {
            let raw = self.source_of(part.span);
            if !matches!(part.kind, ast::HeredocBodyPart::Literal(_)) {
                word.extend(self.expansion(raw, true));
            } else if contains_substitution(raw) {
                word.extend(invalid_word());
            } else {
                word.push(heredoc_text(heredoc, &unescape(raw, escapes)));
            }
        }
        word
    }

    /// A word that, when it is expanded, runs every substitution in `code`.
    pub(super) fn substitutions(self, code: &str) -> Word {
        let mut word = self.command_substitutions(code);
        // A heredoc has no process substitutions, so those are rewritten for a second pass.
        let rewritten = code.replace("<(", "$( ").replace(">(", "$( ");
        if rewritten != code {
            word.extend(self.command_substitutions(&rewritten));
        }
        word
    }

    fn command_substitutions(self, code: &str) -> Word {
        let may_run_commands = code.contains('`') || (code.contains('$') && code.contains('('));
        if !may_run_commands {
            return Word::new();
        }
        self.reparse_as_heredoc(code, HEREDOC_ESCAPES)
    }

    /// Finds the expansions in `text` by parsing it as the body of a heredoc.
    pub(super) fn reparse_as_heredoc(self, text: &str, escapes: &[char]) -> Word {
        // The gap character makes a delimiter that ordinary text does not contain.
        let source = format!(": <<{GAP}END\n{text}\n{GAP}END\n");
        let inner = self.nested(&source);
        let statements = match inner.parse_source() {
            Ok(statements) => statements,
            Err(reason) => return unanalyzable_word(reason),
        };
        let Some(heredoc) = only_heredoc(&statements) else {
            return invalid_word();
        };
        let mut word = inner.expanding_heredoc(heredoc, escapes);
        // Remove the line break that was added before the delimiter.
        if let Some(last) = word.last_mut()
            && let WordPartKind::Literal(text) = &mut last.kind
            && text.ends_with('\n')
        {
            text.pop();
        }
        word
    }
}

fn only_heredoc(statements: &ast::StmtSeq) -> Option<&ast::Heredoc> {
    if statements.len() != 1 {
        return None;
    }
    match &statements.first()?.redirects.first()?.target {
        ast::RedirectTarget::Heredoc(heredoc) => Some(heredoc),
        ast::RedirectTarget::Word(_) => None,
    }
}

/// Literal text in a heredoc. `<<-` removes the tabs at the start of each line.
fn heredoc_text(heredoc: &ast::Heredoc, text: &str) -> WordPart {
    if !heredoc.delimiter.strip_tabs {
        return WordPart::quoted(text);
    }
    let lines = text
        .split_inclusive('\n')
        .map(|line| line.trim_start_matches('\t'));
    WordPart::quoted(lines.collect::<String>())
}
