//! Reads JSON Lines a few at a time, in bounded memory however long one of them is.

use std::io::{
    BufRead, BufReader, Read, {self},
};

/// The longest line that is read whole. No model takes this much text in one message, so a longer line is
/// made of images, or of output that the model never got.
pub const MAX_LINE_BYTES: usize = 8 << 20;
/// How much of each string in a longer line is kept.
const KEPT_OF_A_STRING: usize = 256 << 10;

pub(crate) struct Blocks<R> {
    source: BufReader<R>,
    size: usize,
}

/// How the filling of a block went.
pub(crate) struct Filled {
    /// Whether its last line was too long, and was shortened.
    pub abridged: bool,
    /// An error that came after the bytes in the block.
    pub end: io::Result<()>,
}

impl<R: Read> Blocks<R> {
    /// Each block will have `size` bytes, and the rest of the line that they end in.
    pub fn new(source: R, size: usize) -> Self {
        Self {
            source: BufReader::with_capacity(8 << 10, source),
            size,
        }
    }

    pub fn source(&self) -> &R {
        self.source.get_ref()
    }

    /// Replaces the content of `block` with the next lines, or with nothing at the end.
    pub fn fill(&mut self, block: &mut Vec<u8>) -> Filled {
        let mut abridged = false;
        let end = self.read_lines(block).and_then(|is_whole| {
            abridged = !is_whole;
            if is_whole {
                Ok(())
            } else {
                self.abridge_last_line(block)
            }
        });
        Filled { abridged, end }
    }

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

    fn abridge_last_line(&mut self, block: &mut Vec<u8>) -> io::Result<()> {
        let start = memchr::memrchr(b'\n', block).map_or(0, |at| at + 1);
        let mut abridger = Abridger::default();
        abridger.feed(&block[start..]);
        block.truncate(start);
        loop {
            let bytes = self.source.fill_buf()?;
            let end = memchr::memchr(b'\n', bytes);
            let taken = end.map_or(bytes.len(), |at| at + 1);
            abridger.feed(&bytes[..end.unwrap_or(taken)]);
            self.source.consume(taken);
            if end.is_some() || taken == 0 {
                block.extend(abridger.kept);
                block.push(b'\n');
                return Ok(());
            }
        }
    }
}

/// Copies JSON and cuts each long string short, so that the record keeps its shape.
#[derive(Default)]
struct Abridger {
    kept: Vec<u8>,
    /// Where the string that is being copied starts in `kept`.
    string: Option<usize>,
    is_cut: bool,
    after_backslash: bool,
}

impl Abridger {
    fn feed(&mut self, mut bytes: &[u8]) {
        // What is still too long stays unfinished, and so counts as damaged.
        while !bytes.is_empty() && self.kept.len() < MAX_LINE_BYTES {
            let plain = if std::mem::take(&mut self.after_backslash) {
                1
            } else {
                memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())
            };
            match bytes[0] {
                b'"' if plain == 0 => self.quote(),
                _ => self.copy(&bytes[..plain.max(1)]),
            }
            self.after_backslash = plain == 0 && bytes[0] == b'\\';
            bytes = &bytes[plain.max(1)..];
        }
    }

    fn copy(&mut self, bytes: &[u8]) {
        let room = self
            .string
            .map_or(MAX_LINE_BYTES, |start| start + KEPT_OF_A_STRING)
            - self.kept.len();
        self.is_cut |= bytes.len() > room;
        self.kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn quote(&mut self) {
        let closed = self.string.take();
        if let Some(start) = closed.filter(|_| std::mem::take(&mut self.is_cut)) {
            // The cut must fall inside neither an escape nor a character.
            let is_safe = |last: &[u8]| !last.contains(&b'\\') && last[5].is_ascii();
            let safe = self.kept[start..]
                .windows(6)
                .rposition(is_safe)
                .map_or(0, |at| at + 6);
            self.kept.truncate(start + safe);
        }
        self.kept.push(b'"');
        self.string = closed.is_none().then_some(self.kept.len());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_long_line_keeps_its_shape_and_its_neighbours() {
        for piece in ["0123456789", "say \"é\"\n\\ and \u{1}😀 on", "\"", "é"] {
            let long = piece.repeat((MAX_LINE_BYTES + 100) / piece.len());
            let file = format!("1\n{}\n3", json!({"a": long, "b": "after"}));
            let (mut blocks, mut block) = (Blocks::new(file.as_bytes(), 5), Vec::new());

            assert!(blocks.fill(&mut block).abridged);
            let record: Value =
                serde_json::from_slice(block.strip_prefix(b"1\n").unwrap()).unwrap();
            assert!(
                block.len() < 2 * KEPT_OF_A_STRING
                    && long.starts_with(record["a"].as_str().unwrap())
            );
            assert_eq!(record["b"], "after");

            assert!(!blocks.fill(&mut block).abridged);
            assert_eq!(block, b"3");
        }
    }
}
