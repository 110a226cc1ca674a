//! From a span of a file to its line and column, and an excerpt that is safe to show.

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_rules::secrets;

use crate::commands::check::finding::rest_of_line;
use crate::commands::check::repo::Repo;

/// The most bytes of a line that are kept on each side of a span's start.
const REACH: usize = 2000;

/// Where a finding is.
pub struct Place {
    pub line: usize,
    /// The first character and the one after the last, counted from 1. A span ends with its first line.
    pub columns: Range<usize>,
    /// The line, with credentials masked and invisible characters spelled out.
    pub excerpt: String,
    /// The bytes of the excerpt that are meant.
    pub marked: Range<usize>,
}

/// A file, read through once from its first finding to its last.
pub struct Source {
    pub file: PathBuf,
    text: String,
    masked: String,
    /// An offset, and its line and column.
    reached: (usize, usize, usize),
}

impl Source {
    pub fn of(repo: &Repo, file: &Path) -> Self {
        let text = repo.text(file);
        Self {
            file: file.to_owned(),
            masked: secrets::mask(&text).into_owned(),
            text,
            reached: (0, 1, 1),
        }
    }

    /// Places a span that starts no earlier than the last one did.
    pub fn place(&mut self, span: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(span.start);
        let (from, mut line, mut column) = self.reached;
        for c in self.text[from..start].chars() {
            (line, column) = if c == '\n' {
                (line + 1, 1)
            } else {
                (line, column + 1)
            };
        }
        self.reached = (start, line, column);

        let near = self.text.floor_char_boundary(start.saturating_sub(REACH));
        let first = self.text[near..start]
            .rfind('\n')
            .map_or(near, |newline| near + newline + 1);
        let last = rest_of_line(
            ordain_system::text::prefix(&self.text, start + REACH),
            start,
        )
        .end;
        let end = self.text.floor_char_boundary(span.end).clamp(start, last);
        let [before, marked, after] =
            [first..start, start..end, end..last].map(|part| visible(&self.masked[part]));
        Place {
            line,
            columns: column..column + self.text[start..end].chars().count(),
            marked: before.len()..before.len() + marked.len(),
            excerpt: before + &marked + &after,
        }
    }
}

/// Spells out the characters that cannot be seen, or that act on a terminal.
fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let is_hidden = c != '\t' && c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
            || matches!(c, '\u{fe00}'..='\u{fe0e}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}');
        let _ = if is_hidden {
            write!(shown, "<U+{:04X}>", u32::from(c))
        } else {
            shown.write_char(c)
        };
    }
    shown
}
