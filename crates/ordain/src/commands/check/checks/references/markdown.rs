//! Finding the references in a Markdown text, each with what surrounds it.

use std::ops::Range;
use std::path::Path;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::spelling;
use crate::commands::check::checks::documents::Document;

/// How a reference is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `@path`
    Import,
    /// `[text](path)`
    Link,
    /// A path between backticks.
    Code,
}

#[derive(Debug)]
pub struct Reference {
    pub form: Form,
    /// The path, without a fragment, line number or escapes.
    pub path: String,
    pub span: Range<usize>,
    /// The paragraph, item, row or heading that it stands in.
    pub block: Range<usize>,
    /// Where the list or table that it stands in starts.
    pub list: Option<usize>,
    /// The same, if it is the first thing in its item or cell.
    pub heads: Option<usize>,
}

impl Reference {
    /// The path without what says where it starts from.
    pub fn tail(&self) -> &Path {
        let mut tail = self.path.as_str();
        while let Some(rest) = ["/", "./", "../"]
            .iter()
            .find_map(|start| tail.strip_prefix(start))
        {
            tail = rest;
        }
        Path::new(tail.trim_end_matches('/'))
    }

    /// Whether its line holds nothing else but a list's mark.
    pub fn stands_alone(&self, text: &str) -> bool {
        let before = text[..self.span.start].trim_end_matches([' ', '-', '*']);
        let after = text[self.span.end..].trim_start_matches(' ');
        (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with('\n'))
    }
}

/// The imports, links and paths outside code blocks, comments and text that is struck out.
pub fn references(document: &Document) -> Vec<Reference> {
    let text = document.text();
    let mut found = in_prose(text);
    found.extend(document.mentions().into_iter().filter_map(|mention| {
        let span = mention.offset..mention.offset + 1 + mention.word.len();
        let path =
            Some(mention.path()).filter(|path| spelling::is_plain(path.trim_start_matches('~')))?;
        Some(Reference {
            form: Form::Import,
            path,
            span,
            block: 0..text.len(),
            list: None,
            heads: None,
        })
    }));
    found
}

fn in_prose(text: &str) -> Vec<Reference> {
    let mut found = Vec::new();
    let (mut block, mut lists) = (0..0, Vec::new());
    let (mut is_first, mut is_in_link) = (false, false);
    let mut struck = 0..0;
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        let (form, path) = match event {
            Event::Start(Tag::Link {
                dest_url,
                link_type,
                ..
            }) => {
                is_in_link = true;
                (
                    Form::Link,
                    spelling::of_link(&dest_url).filter(|_| link_type != LinkType::Email),
                )
            }
            // The text of a link is a label, and its destination says where the file is.
            Event::Code(code) => (Form::Code, spelling::of_code(&code).filter(|_| !is_in_link)),
            other => {
                match other {
                    Event::Start(Tag::List(_) | Tag::Table(_)) => lists.push(span.start),
                    Event::End(TagEnd::List(_) | TagEnd::Table) => drop(lists.pop()),
                    Event::Start(Tag::Item) => (block, is_first) = (span, true),
                    Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::TableRow) => {
                        block = span
                    }
                    Event::Start(Tag::Strikethrough) if span.end > struck.end => struck = span,
                    Event::Start(Tag::TableCell) => is_first = true,
                    Event::End(TagEnd::Link) => is_in_link = false,
                    Event::Text(_) => is_first = false,
                    _ => {}
                }
                continue;
            }
        };
        let list = lists.last().copied();
        let heads = list.filter(|_| std::mem::take(&mut is_first));
        let path = path.filter(|_| !struck.contains(&span.start));
        found.extend(path.map(|path| Reference {
            form,
            path,
            span,
            block: block.clone(),
            list,
            heads,
        }));
    }
    found
}
