//! Finds a rule's sentence in prose, however that is wrapped, capitalised or emphasised.

use std::ops::Range;

/// Where `sentence` first stands in `text`, as a range of bytes.
pub fn find(text: &str, sentence: &str) -> Option<Range<usize>> {
    SearchableText::new(text).find(sentence)
}

/// A text made ready for many searches.
pub struct SearchableText<'a> {
    text: &'a str,
    plain: String,
}

impl<'a> SearchableText<'a> {
    /// Takes time in proportion to the text.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            plain: significant(text).map(|(_, c)| c).collect(),
        }
    }

    /// Where `sentence` first stands, as a range of bytes. Its closing punctuation need not be there.
    pub fn find(&self, sentence: &str) -> Option<Range<usize>> {
        let wanted = Self::plain(sentence);
        let wanted = wanted
            .trim_end_matches(['.', '!', ':', ';', '。', ' '])
            .trim_start();
        let joins = |a: Option<char>, b: Option<char>| {
            [a, b]
                .iter()
                .all(|c| c.is_some_and(|c| c.is_ascii_alphanumeric()))
        };
        let start = memchr::memmem::find_iter(self.plain.as_bytes(), wanted)
            .take_while(|_| !wanted.is_empty())
            .find(|&at| {
                !joins(self.plain[..at].chars().next_back(), wanted.chars().next())
                    && !joins(
                        wanted.chars().next_back(),
                        self.plain[at + wanted.len()..].chars().next(),
                    )
            })?;
        let mut found = significant(self.text)
            .skip(self.plain[..start].chars().count())
            .take(wanted.chars().count());
        let (first, _) = found.next()?;
        let last = found.last().map_or(first, |(at, _)| at);
        Some(first..self.text.ceil_char_boundary(last + 1))
    }

    fn plain(text: &str) -> String {
        SearchableText::new(text).plain
    }
}

/// The characters that carry meaning, in lower case and with their offsets: no markup, and single spaces.
fn significant(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut previous, mut at_line_start, mut spaced, mut resume) = (' ', true, false, 0);
    text.char_indices().flat_map(move |(at, c)| {
        let is_markup = at < resume
            || matches!(c, '*' | '_' | '`' | '~' | '\\' | '[' | ']')
            || at_line_start && c == '>';
        if c == ']' && at >= resume && text[at..].starts_with("](") {
            // The address of a link, which ends at a space if it is no link after all.
            resume = text[at..].find([')', ' ', '\n']).map_or(text.len(), |end| {
                at + end + usize::from(text[at + end..].starts_with(')'))
            });
        }
        at_line_start = c == '\n' || at_line_start && (is_markup || c.is_whitespace());
        spaced |= c.is_whitespace();
        if is_markup || c.is_whitespace() {
            return [None, None].into_iter().flatten();
        }
        let plain = match c {
            '‘' | '’' => '\'',
            '“' | '”' => '"',
            _ => c.to_lowercase().next().unwrap_or(c),
        };
        // Chinese and Japanese lines are wrapped where no space stands.
        let space = std::mem::take(&mut spaced)
            && previous != ' '
            && previous < '\u{2e80}'
            && c < '\u{2e80}';
        previous = c;
        [space.then_some((at, ' ')), Some((at, plain))]
            .into_iter()
            .flatten()
    })
}
