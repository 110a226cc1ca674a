//! Finds the code in a Markdown text.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A code span, or one line of a code block.
pub struct Code {
    /// Where it is, without the backticks.
    pub span: Range<usize>,
    pub is_in_block: bool,
}

pub fn parser(text: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    Parser::new_ext(text, options)
}

/// All code that is not struck out.
pub fn find(text: &str) -> Vec<Code> {
    let mut found = Vec::new();
    let mut is_in_block = false;
    let mut struck_out = 0..0;
    for (event, span) in parser(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Start(Tag::Strikethrough) => struck_out = span,
            Event::Code(_) if !struck_out.contains(&span.start) => {
                let inside = text[span.clone()].trim_matches('`');
                found.push(Code {
                    span: span_in(text, inside),
                    is_in_block,
                });
            }
            Event::Text(_) if is_in_block => {
                for line in text[span].lines() {
                    found.push(Code {
                        span: span_in(text, line),
                        is_in_block,
                    });
                }
            }
            _ => {}
        }
    }
    found
}

/// The position in `text` of `part`, which must be a slice of it.
pub fn span_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
