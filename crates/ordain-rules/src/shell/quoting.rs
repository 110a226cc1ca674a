//! Conversions between words and quoted or escaped text.

use crate::shell_word::{ANY_WORDS, ShellWord};

/// Splits one simple command into words. Quotes are removed and wildcards are left as they are.
/// Returns `None` if a quote is not closed.
pub(crate) fn split(command: &str) -> Option<Vec<ShellWord>> {
    let mut words = Vec::new();
    let mut word: Option<ShellWord> = None;
    let mut open_quote = None;
    for c in command.chars() {
        if open_quote == Some(c) {
            open_quote = None;
        } else if open_quote.is_none() && matches!(c, '"' | '\'') {
            open_quote = Some(c);
            // Empty quotes still make a word.
            word.get_or_insert_default();
        } else if open_quote.is_none() && c.is_whitespace() {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(c);
        }
    }
    if open_quote.is_some() {
        return None;
    }
    words.extend(word);
    Some(words)
}

/// Shell code that expands to exactly these words.
pub(super) fn quote_words(words: &[impl AsRef<str>]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

/// Shell code that expands to exactly this word.
pub(super) fn quote(word: &str) -> String {
    // In quotes, "any number of words" would become a single word.
    if word == ANY_WORDS {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Interprets backslash escapes, as `echo -e` does.
pub(super) fn interpret_escapes(text: &str) -> ShellWord {
    let mut result = ShellWord::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let (c, length) = numeric_escape(after).unwrap_or_else(|| character_escape(after));
        result.push_str(before);
        result.push(c);
        rest = &after[length..];
    }
    result + rest
}

/// Reads an escape such as `x41` or `101` after a backslash. Returns its character and length.
fn numeric_escape(text: &str) -> Option<(char, usize)> {
    let (start, radix, max_digits) = match text.chars().next()? {
        'x' => (1, 16, 2),
        'u' => (1, 16, 4),
        '0' => (0, 8, 4),
        _ => (0, 8, 3),
    };
    let digits = text[start..]
        .chars()
        .take(max_digits)
        .take_while(|c| c.is_digit(radix));
    let end = start + digits.count();
    match char::from_u32(u32::from_str_radix(&text[start..end], radix).ok()?)? {
        // NUL separates items for `xargs -0`, whose input is read as lines here.
        '\0' => Some(('\n', end)),
        c => Some((c, end)),
    }
}

/// Reads an escape such as `n` after a backslash. An unknown escape keeps its backslash.
fn character_escape(text: &str) -> (char, usize) {
    match text.chars().next() {
        Some('n') => ('\n', 1),
        Some('t') => ('\t', 1),
        Some(c @ ('\\' | '"' | '\'')) => (c, 1),
        _ => ('\\', 0),
    }
}
