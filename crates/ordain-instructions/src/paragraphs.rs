//! Splits Markdown into the parts that can be left out without changing what the rest means.

use std::ops::Range;

use ordain_system::text;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};
use xxhash_rust::xxh3::xxh3_64;

use crate::front_matter::FrontMatter;

/// A text as a sequence of blocks.
pub(crate) struct Outline {
    blocks: Vec<Block>,
}

/// A paragraph, with the list or code that it introduces.
pub(crate) struct Paragraph {
    /// Whole lines, with the blank ones that follow.
    pub range: Range<usize>,
    pub digest: u64,
    /// The digest of the nearest heading above it, unless that is the title of the file.
    pub heading: Option<u64>,
}

struct Block {
    kind: BlockKind,
    range: Range<usize>,
    digest: u64,
    heading: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BlockKind {
    Heading(HeadingLevel),
    Prose,
    /// Bullets with no blank line between them.
    Bullets,
    Code,
    /// Any other content, such as a numbered list or a quotation.
    Other,
    /// A comment, a horizontal line or a lone HTML tag, which says nothing by itself.
    Markup,
}

impl BlockKind {
    fn is_content(self) -> bool {
        !matches!(self, Self::Heading(_) | Self::Markup)
    }
}

impl Outline {
    pub fn parse(text: &str) -> Self {
        let start = FrontMatter::parse(text).map_or(0, |front_matter| front_matter.end);
        let starts = join_dependent_blocks(text, block_starts(text, start));
        let mut blocks = Vec::new();
        for (index, &(kind, start)) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(text.len(), |next| next.1);
            blocks.push(Block {
                kind,
                range: start..end,
                digest: digest(kind, &text[start..end]),
                heading: None,
            });
        }
        assign_headings(&mut blocks);
        Self { blocks }
    }

    pub fn paragraphs(&self) -> impl Iterator<Item = Paragraph> {
        let content = self.blocks.iter().filter(|block| block.kind.is_content());
        content.map(|block| Paragraph {
            range: block.range.clone(),
            digest: block.digest,
            heading: block.heading,
        })
    }

    /// The ranges to leave out for the paragraphs at `starts`, which are in order: those paragraphs, and the
    /// heading of each section that has no other.
    pub fn ranges_without(&self, starts: &[usize]) -> Vec<Range<usize>> {
        // For each heading level, whether a paragraph is kept between here and the end of a section of that level.
        let mut keeps_text = [false; HeadingLevel::H6 as usize + 1];
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for block in self.blocks.iter().rev() {
            let is_kept = match block.kind {
                BlockKind::Heading(level) => {
                    let is_kept = keeps_text[level as usize];
                    keeps_text[level as usize..].fill(false);
                    is_kept
                }
                BlockKind::Markup => true,
                _ => {
                    let is_kept = starts.binary_search(&block.range.start).is_err();
                    if is_kept {
                        keeps_text.fill(true);
                    }
                    is_kept
                }
            };
            if is_kept {
                continue;
            }
            match ranges.last_mut() {
                Some(next) if next.start == block.range.end => next.start = block.range.start,
                _ => ranges.push(block.range.clone()),
            }
        }
        ranges.reverse();
        ranges
    }
}

/// The kind of each top-level block after `offset`, and the start of its first line.
fn block_starts(text: &str, offset: usize) -> Vec<(BlockKind, usize)> {
    let body = &text[offset..];
    let mut starts = Vec::new();
    let mut depth = 0;
    let mut covered = 0;
    for (event, range) in Parser::new(body).into_offset_iter() {
        if depth == 0 {
            if let Some(start) = link_definition(body, covered..range.start) {
                starts.push((BlockKind::Other, offset + start));
            }
            covered = range.end;
            let kind = block_kind(&event, &body[range.clone()]);
            starts.push((kind, offset + line_start(body, range.start)));
        } else if depth == 1
            && event == Event::Start(Tag::Item)
            && let Some(&(BlockKind::Bullets, list_start)) = starts.last()
        {
            // Two lists that a generator has put one after the other parse as one.
            let start = offset + line_start(body, range.start);
            if start > list_start && text[..start].ends_with("\n\n") {
                starts.push((BlockKind::Bullets, start));
            }
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    if let Some(start) = link_definition(body, covered..body.len()) {
        starts.push((BlockKind::Other, offset + start));
    }
    // Blocks must not overlap, even where the parser starts one on the last line of another.
    starts.dedup_by(|next, previous| next.1 <= previous.1);
    starts
}

/// Where the text in a gap between two blocks starts. The parser has no event for the definition of a link.
fn link_definition(text: &str, gap: Range<usize>) -> Option<usize> {
    let at = text.get(gap.clone())?.find(|c: char| !c.is_whitespace())?;
    Some(line_start(text, gap.start + at))
}

fn block_kind(event: &Event<'_>, source: &str) -> BlockKind {
    match event {
        Event::Start(Tag::Heading { level, .. }) => BlockKind::Heading(*level),
        Event::Start(Tag::Paragraph) => BlockKind::Prose,
        Event::Start(Tag::List(None)) => BlockKind::Bullets,
        Event::Start(Tag::CodeBlock(_)) => BlockKind::Code,
        Event::Start(Tag::HtmlBlock) if is_only_markup(source.trim()) => BlockKind::Markup,
        Event::Rule => BlockKind::Markup,
        _ => BlockKind::Other,
    }
}

/// Whether a block of HTML is one comment or one tag.
fn is_only_markup(html: &str) -> bool {
    let close = if html.starts_with("<!--") { "-->" } else { ">" };
    html.split_once(close)
        .is_some_and(|(_, rest)| rest.is_empty())
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(['\n', '\r']).map_or(0, |at| at + 1)
}

/// Joins code to the text before it, and other content to the paragraph that introduces it.
fn join_dependent_blocks(text: &str, starts: Vec<(BlockKind, usize)>) -> Vec<(BlockKind, usize)> {
    let mut joined: Vec<(BlockKind, usize)> = Vec::new();
    let mut previous = BlockKind::Markup;
    let mut is_in_introduced_list = false;
    for (kind, start) in starts {
        let is_dependent = match (previous, kind) {
            (BlockKind::Bullets, BlockKind::Bullets) => is_in_introduced_list,
            (_, BlockKind::Code) => previous.is_content(),
            (BlockKind::Prose, _) => introduces(&text[..start], kind),
            _ => false,
        };
        is_in_introduced_list = is_dependent;
        previous = kind;
        match joined.last_mut() {
            Some(last) if is_dependent => last.0 = BlockKind::Other,
            _ => joined.push((kind, start)),
        }
    }
    joined
}

/// Whether the paragraph that ends `text` is a label for the next block, and no whole sentence.
fn introduces(text: &str, next: BlockKind) -> bool {
    let text = text.trim_end();
    let plain = text.trim_end_matches(['*', '_']);
    let is_sentence = plain.ends_with(['.', '。']);
    let is_emphasized = plain.len() < text.len();
    next.is_content()
        && (plain.ends_with([':', '：'])
            || !is_sentence && (is_emphasized || next == BlockKind::Bullets))
}

/// Prose is the same however it is wrapped, and a heading at whatever level. In the rest, indentation has meaning.
fn digest(kind: BlockKind, source: &str) -> u64 {
    match kind {
        BlockKind::Heading(_) => xxh3_64(source.trim().trim_matches('#').trim().as_bytes()),
        BlockKind::Prose => xxh3_64(text::collapse_whitespace(source).trim().as_bytes()),
        _ => xxh3_64(source.trim().as_bytes()),
    }
}

/// Gives each block its heading. A heading with nothing below it is a statement, and becomes content.
fn assign_headings(blocks: &mut [Block]) {
    let top_level = BlockKind::Heading(HeadingLevel::H1);
    let has_title = blocks.iter().filter(|it| it.kind == top_level).count() == 1;
    // The headings above the current block, the outermost first. Each holds the digest of those above it too.
    let mut open: Vec<(HeadingLevel, u64)> = Vec::new();
    for block in &mut *blocks {
        match block.kind {
            BlockKind::Heading(HeadingLevel::H1) if has_title => open.clear(),
            BlockKind::Heading(level) => {
                open.retain(|&(outer, _)| outer < level);
                let above = open.last().map_or(0, |&(_, digest)| digest);
                open.push((level, above.wrapping_add(block.digest)));
            }
            _ => block.heading = open.last().map(|&(_, digest)| digest),
        }
    }

    let mut next = BlockKind::Heading(HeadingLevel::H1);
    for block in blocks.iter_mut().rev() {
        let kind = block.kind;
        if let (BlockKind::Heading(level), BlockKind::Heading(next_level)) = (kind, next)
            && next_level <= level
        {
            block.kind = BlockKind::Other;
        }
        if kind != BlockKind::Markup {
            next = kind;
        }
    }
}
