//! Finding `@path` in Markdown.

use std::ops::Range;

use foldhash::HashSet;
use pulldown_cmark::{Event, Parser, Tag};

/// How many imports deep a chain of them is followed.
pub const MAX_DEPTH: usize = 4;

/// A word that starts with `@`, outside code. It is an import only if it names a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImportMention<'a> {
    /// Where the `@` stands.
    pub offset: usize,
    /// Everything from the `@` to the next space, as written.
    pub word: &'a str,
    /// Whether it stands in an HTML comment, where only some agents look.
    pub in_comment: bool,
    /// Whether it stands in a block of HTML, likewise.
    pub in_html: bool,
}

impl ImportMention<'_> {
    /// The path that it names: without a `#fragment` or the sentence's punctuation, and with `\ ` as a space.
    pub fn path(&self) -> String {
        let path = self.word.split('#').next().unwrap_or_default();
        path.trim_end_matches(|c| ".,;:?!)*_。，；：！？）".contains(c))
            .replace("\\ ", " ")
    }
}

/// Every mention in the text, in order.
pub fn mentions(text: &str) -> Vec<ImportMention<'_>> {
    let starts_a_word = |&at: &usize| {
        let before = text[..at].trim_end_matches(['*', '_', '>']);
        before.chars().next_back().is_none_or(char::is_whitespace)
    };
    let mut starts = memchr::memchr_iter(b'@', text.as_bytes())
        .filter(starts_a_word)
        .peekable();
    if starts.peek().is_none() {
        return Vec::new();
    }
    let MarkdownRegions {
        code,
        comments,
        html,
    } = MarkdownRegions::of(text);
    let mut end = 0;
    starts
        .filter(|&offset| !covers(&code, offset))
        .filter_map(|offset| {
            let word = (offset >= end).then(|| word_at(&text[offset + 1..]))?;
            end = offset + word.len();
            (!word.is_empty()).then(|| ImportMention {
                offset,
                word,
                in_comment: covers(&comments, offset),
                in_html: covers(&html, offset),
            })
        })
        .collect()
}

/// The paths that the text's prose mentions, each once.
pub(crate) fn paths(text: &str) -> Vec<String> {
    let mut seen = HashSet::default();
    let in_prose = mentions(text)
        .into_iter()
        .filter(|mention| !mention.in_comment);
    in_prose
        .map(|mention| mention.path())
        .filter(|path| seen.insert(path.clone()))
        .collect()
}

fn word_at(rest: &str) -> &str {
    let is_end =
        |&(at, c): &(usize, char)| c.is_whitespace() && !(c == ' ' && rest[..at].ends_with('\\'));
    &rest[..rest
        .char_indices()
        .find(is_end)
        .map_or(rest.len(), |(at, _)| at)]
}

/// The parts of a Markdown text that are not prose, each list in order.
#[derive(Debug, Default)]
pub struct MarkdownRegions {
    /// Code spans and blocks.
    pub code: Vec<Range<usize>>,
    /// HTML comments.
    pub comments: Vec<Range<usize>>,
    /// Blocks of HTML.
    pub html: Vec<Range<usize>>,
}

impl MarkdownRegions {
    /// Parses the text.
    pub fn of(text: &str) -> Self {
        let mut regions = Self::default();
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => regions.code.push(range),
                Event::InlineHtml(_) => regions.add_comments(text, range),
                Event::Start(Tag::HtmlBlock) => {
                    regions.html.push(range.clone());
                    regions.add_comments(text, range);
                }
                _ => {}
            }
        }
        regions
    }

    fn add_comments(&mut self, text: &str, mut html: Range<usize>) {
        while let Some(open) = text[html.clone()].find("<!--") {
            let start = html.start + open;
            html.start = text[start..html.end]
                .find("-->")
                .map_or(html.end, |close| start + close + 3);
            self.comments.push(start..html.start);
        }
    }
}

/// Whether one of these ranges, which are in order, holds the offset.
pub fn covers(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= offset))
        .is_some_and(|range| range.contains(&offset))
}
