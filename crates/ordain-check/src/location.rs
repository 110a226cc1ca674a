//! Turns a byte range of a file into a line, columns, and an excerpt that is safe to print.

use std::fmt::Write;
use std::ops::Range;

use ordain_rules::secrets;
use ordain_system::text::prefix;

use crate::finding::rest_of_line;

/// The most bytes of a line that an excerpt keeps on each side of the start of a span.
const EXCERPT_RADIUS: usize = 2000;

/// Where in its file a diagnostic is.
#[derive(Clone, Debug)]
pub struct Location {
    /// The line, counted from 1.
    pub line: usize,
    /// The characters of that line, counted from 1. A span is cut at the end of its first line.
    pub columns: Range<usize>,
    /// The line, with credentials masked and invisible characters spelled out.
    pub excerpt: String,
    /// The bytes of the excerpt to underline.
    pub highlight: Range<usize>,
}

/// Locates spans of one text in ascending order, so that the text is scanned only once.
pub struct Locator {
    text: String,
    /// The text with its credentials masked. Offsets are the same in both.
    masked: String,
    offset: usize,
    line: usize,
    column: usize,
}

impl Locator {
    pub fn new(text: String) -> Self {
        Self {
            masked: secrets::mask(&text).into_owned(),
            text,
            offset: 0,
            line: 1,
            column: 1,
        }
    }

    /// Locates a span, which must not start before the previous one.
    pub fn locate(&mut self, span: &Range<usize>) -> Location {
        let start = self.text.floor_char_boundary(span.start);
        self.advance_to(start);

        let shown = self.excerpt_around(start);
        let end = self
            .text
            .floor_char_boundary(span.end)
            .clamp(start, shown.end);
        let before = escape_invisible(&self.masked[shown.start..start]);
        let highlighted = escape_invisible(&self.masked[start..end]);
        let after = escape_invisible(&self.masked[end..shown.end]);
        Location {
            line: self.line,
            columns: self.column..self.column + self.text[start..end].chars().count(),
            highlight: before.len()..before.len() + highlighted.len(),
            excerpt: before + &highlighted + &after,
        }
    }

    fn advance_to(&mut self, offset: usize) {
        for c in self.text[self.offset..offset].chars() {
            if c == '\n' {
                self.line += 1;
                self.column = 1;
            } else {
                self.column += 1;
            }
        }
        self.offset = offset;
    }

    fn excerpt_around(&self, offset: usize) -> Range<usize> {
        let earliest = self
            .text
            .floor_char_boundary(offset.saturating_sub(EXCERPT_RADIUS));
        let start = match self.text[earliest..offset].rfind('\n') {
            Some(newline) => earliest + newline + 1,
            None => earliest,
        };
        let end = rest_of_line(prefix(&self.text, offset + EXCERPT_RADIUS), offset).end;
        start..end
    }
}

/// Spells out the characters that cannot be seen, or that control a terminal.
fn escape_invisible(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) {
            let _ = write!(escaped, "<U+{:04X}>", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn is_invisible(c: char) -> bool {
    match c {
        '\t' => false,
        // Zero-width characters, separators and direction controls.
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
        // Variation selectors, except the one that emoji use, and tags.
        | '\u{fe00}'..='\u{fe0e}' | '\u{e0000}'..='\u{e01ef}' => true,
        _ => c.is_control(),
    }
}
