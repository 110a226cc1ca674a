//! Finds a rule's sentence in prose, however that is wrapped, capitalised or emphasised.

use std::mem;
use std::ops::Range;

use memchr::memmem;

/// Where the Chinese and Japanese scripts start in Unicode. Their lines are wrapped where there is no space.
const FIRST_CJK_CHAR: char = '\u{2e80}';

/// Where `sentence` first occurs in `text`, as a range of bytes.
pub fn find(text: &str, sentence: &str) -> Option<Range<usize>> {
    SearchableText::new(text).find(sentence)
}

/// A text that is prepared for many searches.
pub struct SearchableText<'a> {
    text: &'a str,
    normalized: String,
}

impl<'a> SearchableText<'a> {
    /// Takes time in proportion to the text.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            normalized: normalize(text),
        }
    }

    /// Where `sentence` first occurs, as a range of bytes. Its closing punctuation need not be there.
    pub fn find(&self, sentence: &str) -> Option<Range<usize>> {
        self.find_prepared(&SearchableText::new(sentence))
    }

    /// Like [`find`](Self::find), for a sentence that is looked for in many texts.
    pub fn find_prepared(&self, sentence: &SearchableText<'_>) -> Option<Range<usize>> {
        let wanted = sentence
            .normalized
            .trim_end_matches(['.', '!', ':', ';', '。', ' '])
            .trim_start();
        if wanted.is_empty() || wanted.len() > self.normalized.len() {
            return None;
        }
        let start = memmem::find_iter(self.normalized.as_bytes(), wanted)
            .find(|&start| !self.splits_word(start) && !self.splits_word(start + wanted.len()))?;
        let found = start..start + wanted.len();

        // Normalize again to find where those characters came from.
        let mut original = 0..0;
        let mut position = 0;
        for_each_normalized(self.text, |offset, c| {
            if position == found.start {
                original.start = offset;
            }
            if found.contains(&position) {
                original.end = self.text.ceil_char_boundary(offset + 1);
            }
            position += c.len_utf8();
        });
        Some(original)
    }

    fn splits_word(&self, offset: usize) -> bool {
        let (before, after) = self.normalized.split_at(offset);
        before.ends_with(is_word_char) && after.starts_with(is_word_char)
    }
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric()
}

fn normalize(text: &str) -> String {
    let mut normalized = String::with_capacity(text.len());
    for_each_normalized(text, |_, c| normalized.push(c));
    normalized
}

/// Gives the characters that carry meaning, each with its offset: in lower case, without markup, and with single spaces.
fn for_each_normalized(text: &str, mut emit: impl FnMut(usize, char)) {
    let mut previous = None;
    let mut at_line_start = true;
    let mut after_space = false;
    let mut link_end = 0;
    for (offset, c) in text.char_indices() {
        let in_link_target = offset < link_end;
        if !in_link_target && c == ']' && text[offset..].starts_with("](") {
            link_end = offset + link_target_len(&text[offset..]);
        }
        let is_markup = in_link_target
            || matches!(c, '*' | '_' | '`' | '~' | '\\' | '[' | ']')
            || at_line_start && c == '>';
        let is_skipped = is_markup || c.is_whitespace();
        at_line_start = c == '\n' || at_line_start && is_skipped;
        after_space |= c.is_whitespace();
        if is_skipped {
            continue;
        }
        if mem::take(&mut after_space)
            && previous.is_some_and(|previous| previous < FIRST_CJK_CHAR)
            && c < FIRST_CJK_CHAR
        {
            emit(offset, ' ');
        }
        emit(offset, fold(c));
        previous = Some(c);
    }
}

/// The length of the `](address)` that starts the text. It ends at a space if this is not a link after all.
fn link_target_len(text: &str) -> usize {
    match text.find([')', ' ', '\n']) {
        Some(end) if text[end..].starts_with(')') => end + 1,
        Some(end) => end,
        None => text.len(),
    }
}

fn fold(c: char) -> char {
    match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}
