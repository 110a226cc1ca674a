//! Reads a log from its end, so that the cost does not depend on its length.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ordain_system::fs::{Disk, FileSystem};

const MIN_READ_BYTES: usize = 32 << 10;

/// The lines of a file, last first. A read error ends them.
pub(crate) struct ReverseLines {
    file: File,
    /// How many bytes at the start of the file have not been read.
    unread: u64,
    /// What has been read and not yet returned.
    buffer: Vec<u8>,
}

impl ReverseLines {
    pub fn open(path: &Path) -> Option<Self> {
        Self::open_up_to(path, u64::MAX)
    }

    /// The lines before the offset `end`.
    pub fn open_up_to(path: &Path, end: u64) -> Option<Self> {
        // Opening a pipe would block.
        if !Disk.is_file(path) {
            return None;
        }
        let file = File::open(path).ok()?;
        Some(Self {
            unread: file.metadata().ok()?.len().min(end),
            file,
            buffer: Vec::new(),
        })
    }

    /// At least doubles the buffer, which keeps the work for a very long line linear.
    fn read_more(&mut self) -> Option<()> {
        let wanted = self.buffer.len().max(MIN_READ_BYTES);
        let length = usize::try_from(self.unread).map_or(wanted, |unread| unread.min(wanted));
        let start = self.unread - length as u64;
        let mut bytes = vec![0; length];
        self.file.seek(SeekFrom::Start(start)).ok()?;
        self.file.read_exact(&mut bytes).ok()?;
        bytes.append(&mut self.buffer);
        self.buffer = bytes;
        self.unread = start;
        Some(())
    }
}

impl Iterator for ReverseLines {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some(newline) = memchr::memrchr(b'\n', &self.buffer) {
                let line = self.buffer.split_off(newline + 1);
                self.buffer.pop();
                return Some(line);
            }
            if self.unread > 0 {
                self.read_more()?;
            } else if self.buffer.is_empty() {
                return None;
            } else {
                return Some(std::mem::take(&mut self.buffer));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_any_length_come_back_in_reverse() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lengths = [
            1,
            MIN_READ_BYTES - 1,
            0,
            5 * MIN_READ_BYTES,
            MIN_READ_BYTES,
            7,
        ];
        let mut lines = lengths.map(|length| vec![b'x'; length]);
        std::fs::write(&file, lines.join(&b'\n')).unwrap();
        lines.reverse();
        assert!(ReverseLines::open(file.path()).unwrap().eq(lines));
    }

    #[test]
    fn the_last_line_of_a_long_file_takes_one_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "line\n".repeat(MIN_READ_BYTES) + "last").unwrap();
        let mut lines = ReverseLines::open(file.path()).unwrap();
        assert_eq!(lines.next().unwrap(), b"last");
        assert!(lines.buffer.len() < MIN_READ_BYTES);
    }
}
