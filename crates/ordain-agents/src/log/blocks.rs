//! Reads JSON Lines in blocks of whole lines, in bounded memory however long a line is.

use std::io::{self, BufRead, BufReader, Read};

/// The longest line that is read whole. No model takes this much text in one message, so a longer line is
/// made of images, or of output that the model never got.
pub const MAX_LINE_BYTES: usize = 8 << 20;
/// How much of each string in a longer line is kept.
const MAX_STRING_BYTES: usize = 256 << 10;

/// The length of the longest JSON escape, `\uXXXX`.
const MAX_ESCAPE_BYTES: usize = 6;

pub(crate) struct LineBlockReader<R> {
    source: BufReader<R>,
    size: usize,
}

/// What happened while a block was read.
pub(crate) struct FillResult {
    /// Whether its last line was too long, and was shortened.
    pub is_truncated: bool,
    /// An error that came after the bytes in the block.
    pub end: io::Result<()>,
}

impl<R: Read> LineBlockReader<R> {
    /// Each block will have `size` bytes, and the rest of the line that they end in.
    pub fn new(source: R, size: usize) -> Self {
        Self {
            source: BufReader::new(source),
            size,
        }
    }

    pub fn source(&self) -> &R {
        self.source.get_ref()
    }

    /// Replaces the content of `block` with the next lines, or with nothing at the end.
    pub fn fill(&mut self, block: &mut Vec<u8>) -> FillResult {
        match self.read_lines(block) {
            Ok(true) => FillResult {
                is_truncated: false,
                end: Ok(()),
            },
            Ok(false) => FillResult {
                is_truncated: true,
                end: self.truncate_last_line(block),
            },
            Err(error) => FillResult {
                is_truncated: false,
                end: Err(error),
            },
        }
    }

    /// Returns whether the last line is complete. It is not if it is too long.
    fn read_lines(&mut self, block: &mut Vec<u8>) -> io::Result<bool> {
        self.read_start(block)?;
        if block.ends_with(b"\n") {
            return Ok(true);
        }
        let more = self
            .source
            .by_ref()
            .take(MAX_LINE_BYTES as u64)
            .read_until(b'\n', block)?;
        Ok(more < MAX_LINE_BYTES || block.ends_with(b"\n"))
    }

    /// Reads over the last block in large steps, where `read_to_end` would clear it and start with small ones.
    fn read_start(&mut self, block: &mut Vec<u8>) -> io::Result<()> {
        block.resize(self.size, 0);
        let mut filled = 0;
        let end = loop {
            if filled == self.size {
                break Ok(());
            }
            match self.source.read(&mut block[filled..]) {
                Ok(0) => break Ok(()),
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break Err(error),
            }
        };
        block.truncate(filled);
        end
    }

    /// Reads the rest of the last line, and replaces that line with a copy whose long strings are cut.
    fn truncate_last_line(&mut self, block: &mut Vec<u8>) -> io::Result<()> {
        let start = memchr::memrchr(b'\n', block).map_or(0, |at| at + 1);
        let mut truncator = StringTruncator::default();
        truncator.feed(&block[start..]);
        block.truncate(start);
        loop {
            let bytes = self.source.fill_buf()?;
            let end = memchr::memchr(b'\n', bytes);
            let taken = end.map_or(bytes.len(), |at| at + 1);
            truncator.feed(&bytes[..end.unwrap_or(taken)]);
            self.source.consume(taken);
            if end.is_some() || taken == 0 {
                block.extend(truncator.kept);
                block.push(b'\n');
                return Ok(());
            }
        }
    }
}

/// Copies JSON and cuts each long string short, so that the record keeps its shape.
#[derive(Default)]
struct StringTruncator {
    kept: Vec<u8>,
    /// Where the string that is being copied starts in `kept`; `None` between strings.
    string_start: Option<usize>,
    is_string_cut: bool,
    is_after_backslash: bool,
}

impl StringTruncator {
    fn feed(&mut self, mut bytes: &[u8]) {
        // A line that is still too long stays unfinished, and so counts as damaged.
        while !bytes.is_empty() && self.kept.len() < MAX_LINE_BYTES {
            let mut length = 1;
            if self.is_after_backslash {
                self.is_after_backslash = false;
                self.copy(&bytes[..1]);
            } else if bytes[0] == b'\\' {
                self.is_after_backslash = true;
                self.copy(&bytes[..1]);
            } else if bytes[0] == b'"' {
                self.open_or_close_string();
            } else {
                length = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
                self.copy(&bytes[..length]);
            }
            bytes = &bytes[length..];
        }
    }

    fn copy(&mut self, bytes: &[u8]) {
        let limit = match self.string_start {
            Some(start) => start + MAX_STRING_BYTES,
            None => MAX_LINE_BYTES,
        };
        let length = bytes.len().min(limit - self.kept.len());
        self.is_string_cut |= length < bytes.len();
        self.kept.extend_from_slice(&bytes[..length]);
    }

    fn open_or_close_string(&mut self) {
        let Some(start) = self.string_start.take() else {
            self.kept.push(b'"');
            self.string_start = Some(self.kept.len());
            return;
        };
        if self.is_string_cut {
            self.is_string_cut = false;
            self.kept.truncate(start + safe_length(&self.kept[start..]));
        }
        self.kept.push(b'"');
    }
}

/// A length, near the end of the cut string, that ends inside neither an escape nor a character.
fn safe_length(string: &[u8]) -> usize {
    string
        .windows(MAX_ESCAPE_BYTES)
        .rposition(|end| !end.contains(&b'\\') && end[MAX_ESCAPE_BYTES - 1].is_ascii())
        .map_or(0, |at| at + MAX_ESCAPE_BYTES)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_long_line_keeps_its_shape_and_its_neighbours() {
        for fragment in ["0123456789", "say \"é\"\n\\ and \u{1}😀 on", "\"", "é"] {
            let long = fragment.repeat((MAX_LINE_BYTES + 100) / fragment.len());
            let file = format!("1\n{}\n3", json!({"a": long, "b": "after"}));
            let mut blocks = LineBlockReader::new(file.as_bytes(), 5);
            let mut block = Vec::new();

            assert!(blocks.fill(&mut block).is_truncated);
            let record: Value =
                serde_json::from_slice(block.strip_prefix(b"1\n").unwrap()).unwrap();
            assert!(
                block.len() < 2 * MAX_STRING_BYTES
                    && long.starts_with(record["a"].as_str().unwrap())
            );
            assert_eq!(record["b"], "after");

            assert!(!blocks.fill(&mut block).is_truncated);
            assert_eq!(block, b"3");
        }
    }
}
