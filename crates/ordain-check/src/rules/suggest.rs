//! Drafts `[[rule]]` tables for the sentences that no rule enforces.

use std::collections::HashSet;
use std::path::Path;

use ordain_instructions::config::ConfigFile;
use ordain_rules::{ProjectRules, RuleFile};
use ordain_system::Env;
use ordain_system::text::printable;
use serde_json::Value;

use super::phrases::{Meaning, PhraseMatcher, SubjectKey};
use super::prose::{ProjectInstructions, SourceLine};

/// How many words of a rule's subject go into its id.
const MAX_ID_WORDS: usize = 3;

/// The result of [`suggest`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Suggestions {
    /// The drafts, in the order of their sentences.
    pub drafts: Vec<RuleDraft>,
    /// How many sentences no rule enforces, with or without a draft.
    pub unenforced_sentences: usize,
}

/// A valid rule for the root's `ordain.toml`, which a person should review.
#[derive(Debug)]
#[non_exhaustive]
pub struct RuleDraft {
    /// Where its sentence is.
    pub source: SourceLine,
    /// The `[[rule]]` table, without a final line break.
    pub toml: String,
}

/// Drafts a rule for each sentence whose meaning is clear from its form, and that `rules` lacks.
pub fn suggest(env: &Env, cwd: &Path, rules: &ProjectRules) -> Suggestions {
    let sentences = ProjectInstructions::load(env, cwd).unenforced_sentences(env, rules);
    let matcher = PhraseMatcher::new();
    let mut taken_ids: HashSet<_> = rules.rules().map(|rule| rule.id.clone()).collect();
    let mut drafted = HashSet::new();
    let mut drafts = Vec::new();
    for sentence in &sentences {
        let text = sentence.text.as_str();
        if drafted.contains(text) || printable(text) != text {
            continue;
        }
        let Some(mut meaning) = matcher.interpret(text) else {
            continue;
        };
        let folder = nested_folder(&sentence.path, &rules.root);
        if let Some(folder) = &folder {
            make_paths_relative_to_root(&mut meaning, folder);
        }
        let id = unused_id(&meaning, &taken_ids);
        let toml = rule_table(&id, text, &meaning, folder.as_deref());
        if is_valid(&sentence.path, &toml) {
            drafted.insert(text);
            taken_ids.insert(id);
            drafts.push(RuleDraft {
                source: sentence.source.clone(),
                toml,
            });
        }
    }
    Suggestions {
        drafts,
        unenforced_sentences: sentences.len(),
    }
}

/// The folder below the root that the sentences of `file` are about.
fn nested_folder(file: &Path, root: &Path) -> Option<String> {
    let folder = file.parent()?.strip_prefix(root).ok()?.to_string_lossy();
    if folder.is_empty() || folder.starts_with(".claude") {
        return None;
    }
    Some(folder.into_owned())
}

fn make_paths_relative_to_root(meaning: &mut Meaning, folder: &str) {
    if !matches!(meaning.key, SubjectKey::Write | SubjectKey::Read) {
        return;
    }
    for path in &mut meaning.subjects {
        // A pattern without an inner slash matches at any depth, so it needs no prefix.
        if path.trim_end_matches('/').contains('/') && !path.starts_with(folder) {
            *path = format!("{folder}/{}", path.trim_start_matches("./"));
        }
    }
}

/// An id such as `no-npm-publish`, with a number added if it is taken.
fn unused_id(meaning: &Meaning, taken: &HashSet<String>) -> String {
    let verb = match meaning.key {
        SubjectKey::Validate => "run",
        SubjectKey::Write | SubjectKey::Read => "protect",
        SubjectKey::Command | SubjectKey::Adds => "no",
    };
    let subject = meaning.subjects.first().map_or("", String::as_str);
    let subject = subject.replace(r"\b", "").to_lowercase();
    let words = subject
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut parts = vec![verb];
    parts.extend(words.take(MAX_ID_WORDS));
    let base = parts.join("-");

    let mut id = base.clone();
    let mut number = 1;
    while taken.contains(&id) {
        number += 1;
        id = format!("{base}-{number}");
    }
    id
}

fn rule_table(id: &str, says: &str, meaning: &Meaning, folder: Option<&str>) -> String {
    let mut lines = vec![
        "[[rule]]".to_owned(),
        format!("id = {}", quote(id)),
        format!("says = {}", quote(says)),
        format!(
            "{} = {}",
            meaning.key.name(),
            quote_one_or_many(&meaning.subjects)
        ),
    ];
    if let Some((key, value)) = &meaning.option {
        lines.push(format!("{key} = {}", quote(value)));
    }
    if meaning.allow_new {
        lines.push("allow_new = true".to_owned());
    }
    if let Some(folder) = folder {
        lines.push(format!("in = {}", quote(&format!("./{folder}"))));
    }
    if meaning.asks {
        lines.push(format!("action = {}", quote("ask")));
    }
    lines.join("\n")
}

/// A JSON string is also a TOML string, and always stays on one line.
fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

fn quote_one_or_many(values: &[String]) -> String {
    if let [only] = values {
        return quote(only);
    }
    let quoted: Vec<_> = values.iter().map(|value| quote(value)).collect();
    format!("[{}]", quoted.join(", "))
}

fn is_valid(file: &Path, toml: &str) -> bool {
    let parsed = RuleFile::parse(ConfigFile::from_bytes(file, toml.as_bytes()), None);
    parsed.all_errors().is_empty()
}
