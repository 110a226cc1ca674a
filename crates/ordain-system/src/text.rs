//! Bytes to text, and positions in text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// The text of a file.
#[derive(Clone, Debug)]
pub struct DecodedText {
    /// The content, without a byte-order mark and with `\n` for each `\r\n`.
    pub text: String,
    /// The encoding that a byte-order mark named, else UTF-8.
    pub encoding: &'static Encoding,
    /// Whether some bytes were not valid and became U+FFFD.
    pub replaced: bool,
}

/// Decodes a file: a byte-order mark decides, otherwise it is UTF-8.
pub fn decode(bytes: &[u8]) -> DecodedText {
    let (text, encoding, replaced) = UTF_8.decode(bytes);
    let text = if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n")
    } else {
        text.into_owned()
    };
    DecodedText {
        text,
        encoding,
        replaced,
    }
}

/// The bytes after a UTF-8 byte-order mark, for content that is not decoded as a whole.
pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    let text = text.as_ref();
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}

/// The offset at which a line starts, counted from 1.
pub fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n')
        .take(line.saturating_sub(1))
        .map(str::len)
        .sum()
}

/// The text on one line, with single spaces between its words.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The longest start of `text` that has at most `bytes` bytes.
pub fn prefix(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Spells out control and direction characters, so that the text stays on its line and cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The entry of `known` that is spelled most like `word`.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(word, candidate);
    known
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Quotes a word, where it needs it, so that a shell takes it as it is.
pub fn shell_quote(word: &str) -> Cow<'_, str> {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+:@,".contains(c));
    if is_plain {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

/// A count with its digits grouped: `12,345`.
pub fn with_thousands_separators(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!(
            "{},{:03}",
            with_thousands_separators(number / 1000),
            number % 1000
        ),
    }
}

/// `a`, `a and b`, `a, b and c`; beyond five, the rest are counted.
pub fn listed(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.len() > 5 {
        let more = items.drain(4..).count();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// A count and its noun: `1 file`, `2 files`.
pub fn pluralize(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        with_thousands_separators(number),
        if number == 1 { "" } else { "s" }
    )
}
