//! The options of the BSD programs on macOS, where they differ from GNU's.
//!
//! Either kind of program may be installed on either system, so only forms that GNU's would reject are rewritten.

use std::borrow::Cow;

use super::prepend;
use crate::shell_word::ShellWord;

/// The arguments as GNU's program of this name would take them.
pub(super) fn gnu_arguments<'a>(name: &str, words: &'a [ShellWord]) -> Cow<'a, [ShellWord]> {
    match name {
        "sed" => sed_arguments(words).into(),
        "find" => find_arguments(words).into(),
        "script" => script_arguments(words).into(),
        _ => words.into(),
    }
}

/// BSD's `-i` and `-I` take the backup's extension as a word of its own: `sed -i '' …` or `sed -i .bak …`.
fn sed_arguments(mut words: &[ShellWord]) -> Vec<ShellWord> {
    let mut arguments = Vec::new();
    while let Some(word) = words.split_off_first() {
        let letters = word.strip_prefix('-').unwrap_or_default();
        let in_place = letters.trim_start_matches(['E', 'a', 'l', 'n', 'r', 'u']);
        if !in_place.starts_with(['i', 'I']) {
            arguments.push(word.clone());
            continue;
        }
        arguments.push("-i".into());
        if in_place.len() == 1 && words.first().is_some_and(|next| is_extension(next)) {
            words = &words[1..];
        }
    }
    arguments
}

/// No sed script is empty or starts with a dot. After `-e`, GNU's sed takes `.env` as a file, so that is kept.
fn is_extension(word: &str) -> bool {
    word.is_empty() || matches!(word, ".bak" | ".orig" | ".tmp" | ".old" | ".backup" | "~")
}

/// BSD's `find` has more options before its starting points, and `-f` names one.
fn find_arguments(mut words: &[ShellWord]) -> Vec<ShellWord> {
    let mut roots = Vec::new();
    while let [first, rest @ ..] = words
        && let Some(letters) = first.strip_prefix('-')
        && letters.chars().all(|letter| "EHLPXdsxf-".contains(letter))
    {
        words = rest;
        if letters.ends_with('f')
            && let Some(root) = words.split_off_first()
        {
            roots.push(root.as_str());
        }
    }
    prepend(&roots, words)
}

/// BSD's `script -t` takes a number of seconds.
fn script_arguments(words: &[ShellWord]) -> Vec<ShellWord> {
    let mut arguments = words.to_vec();
    let options = words.iter().take_while(|word| word.starts_with('-'));
    let count = options.count();
    if count > 0
        && words[count - 1].ends_with('t')
        && words
            .get(count)
            .is_some_and(|next| next.parse::<u32>().is_ok())
    {
        arguments.remove(count);
    }
    arguments
}

/// The command of `xargs -J`: the items, as separate words, replace the first word that is the placeholder.
pub(super) fn insert_items(
    command: &[ShellWord],
    placeholder: &str,
    items: &[ShellWord],
) -> Vec<ShellWord> {
    match command.iter().position(|word| word == placeholder) {
        Some(at) => [&command[..at], items, &command[at + 1..]].concat(),
        None => [command, items].concat(),
    }
}
