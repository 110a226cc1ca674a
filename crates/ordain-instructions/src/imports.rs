//! Finds `@path` in Markdown.

use std::ops::Range;

use foldhash::HashSet;
use pulldown_cmark::{Event, Parser, Tag};

/// How many imports deep a chain of them is followed.
pub const MAX_DEPTH: usize = 4;

/// A word that starts with `@`, outside code. It is an import only if it names a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImportMention<'a> {
    /// Where the `@` is.
    pub offset: usize,
    /// Everything from the `@` to the next space, as written.
    pub word: &'a str,
    /// Whether it is in an HTML comment, where only some agents look.
    pub in_comment: bool,
    /// Whether it is in a block of HTML, likewise.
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
    let starts: Vec<_> = memchr::memchr_iter(b'@', text.as_bytes())
        .filter(|&offset| starts_word(text, offset))
        .collect();
    // Most files have no import, and need not be parsed.
    if starts.is_empty() {
        return Vec::new();
    }
    let regions = MarkdownRegions::of(text);
    let mut mentions = Vec::new();
    let mut previous_end = 0;
    for offset in starts {
        if offset < previous_end || covers(&regions.code, offset) {
            continue;
        }
        let word = first_word(&text[offset + 1..]);
        previous_end = offset + word.len();
        if !word.is_empty() {
            mentions.push(ImportMention {
                offset,
                word,
                in_comment: covers(&regions.comments, offset),
                in_html: covers(&regions.html, offset),
            });
        }
    }
    mentions
}

/// The paths that the text mentions outside comments, each once.
pub(crate) fn paths(text: &str) -> Vec<String> {
    let mut seen = HashSet::default();
    let mut paths = Vec::new();
    for mention in mentions(text) {
        let path = mention.path();
        if !mention.in_comment && seen.insert(path.clone()) {
            paths.push(path);
        }
    }
    paths
}

/// Whether only marks of emphasis or quotation lie between `offset` and the white space before it.
fn starts_word(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches(['*', '_', '>']);
    before.chars().next_back().is_none_or(char::is_whitespace)
}

/// The text up to the first white space that is not an escaped space.
fn first_word(text: &str) -> &str {
    for (offset, character) in text.char_indices() {
        let is_escaped = character == ' ' && text[..offset].ends_with('\\');
        if character.is_whitespace() && !is_escaped {
            return &text[..offset];
        }
    }
    text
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
                .map_or(html.end, |close| start + close + "-->".len());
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
