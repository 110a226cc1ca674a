//! Finds the changes to an instruction file that take a rule's sentence out of it.

use std::collections::HashSet;
use std::path::Path;

use ordain_instructions::config::MAX_BYTES;
use ordain_system::paths;

use crate::action::{Action, ActionKind, FileChange, FileEffect};
use crate::context::EvalContext;
use crate::decide::is_instruction_file;
use crate::rule_set::RuleSet;
use crate::sentence::{self, SearchableText};
use crate::shell_word;

/// An edit by `sed` or the like is taken to be aimed at a sentence if it quotes this many of its words in a row.
const QUOTED_WORDS: usize = 2;

/// Whether the action removes or rewords the sentence of a rule that governs `project` or the changed file.
pub(crate) fn changes_a_sentence(
    action: &Action,
    rules: &RuleSet,
    project: &Path,
    context: EvalContext,
) -> bool {
    let ActionKind::Write(change) = &action.kind else {
        return false;
    };
    let path = paths::absolute(&change.path, "");
    if !paths::is_markdown(&path) || action.is_automatic || !is_instruction_file(&path, context) {
        return false;
    }
    let Some(before) = context.text(&path, MAX_BYTES) else {
        return false;
    };
    let after = text_after(change, &before);
    let after = after.as_deref().map(SearchableText::new);
    let before = SearchableText::new(&before);
    let mut files = rules.files(project);
    files.extend(rules.files(path.parent().unwrap_or(project)));
    files
        .iter()
        .flat_map(|file| &file.rules)
        .filter(|rule| before.find(&rule.says).is_some())
        .any(|rule| match &after {
            Some(after) => after.find(&rule.says).is_none(),
            None => is_aimed_at(action, change, &rule.says),
        })
}

/// `None` if the change does not show it.
fn text_after(change: &FileChange, before: &str) -> Option<String> {
    let before = before.replace("\r\n", "\n");
    match &change.effect {
        FileEffect::Remove => Some(String::new()),
        FileEffect::Append(_) => Some(before),
        FileEffect::Create(text) | FileEffect::Overwrite(text) if shell_word::is_known(text) => {
            Some(text.clone())
        }
        FileEffect::Replace { old, new } => Some(before.replace(&old.replace("\r\n", "\n"), new)),
        FileEffect::Lines { removed, added } => {
            let removed: HashSet<_> = removed.lines().collect();
            let added_lines: HashSet<_> = added.lines().collect();
            let mut kept: Vec<_> = before
                .lines()
                .filter(|line| !removed.contains(line) || added_lines.contains(line))
                .collect();
            kept.push(added);
            Some(kept.join("\n"))
        }
        _ => None,
    }
}

/// For a change whose result is unknown: whether it replaces the whole file, or its command quotes the sentence.
fn is_aimed_at(action: &Action, change: &FileChange, says: &str) -> bool {
    if let FileEffect::Overwrite(text) = &change.effect {
        return sentence::find(text, says).is_none();
    }
    let Some(command) = &action.cause else {
        return false;
    };
    let command = command.words.join(" ");
    let command = SearchableText::new(&command);
    let words: Vec<_> = says.split_whitespace().collect();
    words
        .windows(QUOTED_WORDS.min(words.len()).max(1))
        .any(|quoted| command.find(&quoted.join(" ")).is_some())
}
