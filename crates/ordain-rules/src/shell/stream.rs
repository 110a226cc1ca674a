//! The content of pipes and files, and the standard streams of the running command.

use std::mem;
use std::path::PathBuf;
use std::rc::Rc;

use super::{MAX_SOURCE_BYTES, STEP_COST, Shell};
use crate::shell_word::{GAP, ShellWord};

/// What flows through a pipe or into a file.
pub(super) type Stream = Vec<Chunk>;

#[derive(Clone, Debug)]
pub(super) enum Chunk {
    Text(Rc<str>),
    /// The content of a file on disk. It is read only if its text turns out to matter.
    File(PathBuf),
}

impl Chunk {
    pub fn unknown() -> Self {
        Self::Text(GAP.into())
    }
}

/// Whether any of the stream comes from a file on disk.
pub(super) fn includes_files(stream: &[Chunk]) -> bool {
    stream.iter().any(|chunk| matches!(chunk, Chunk::File(_)))
}

/// What to do with a [`Chunk::File`] when a stream is turned into text.
#[derive(Clone, Copy)]
enum FileChunks {
    Read,
    LeaveUnknown,
}

impl Shell<'_> {
    /// A copy of standard input.
    pub(super) fn read_stdin(&mut self) -> Stream {
        self.spend(self.stdin.len() * STEP_COST);
        self.stdin.clone()
    }

    pub(super) fn print(&mut self, text: impl Into<ShellWord>) {
        let text = text.into();
        if self.spend(text.len()) {
            self.stdout.push(Chunk::Text(text.into()));
        }
    }

    pub(super) fn print_unknown(&mut self) {
        self.stdout.push(Chunk::unknown());
    }

    /// Does `work`, and returns what it prints.
    pub(super) fn capture<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Stream {
        let outer = mem::take(&mut self.stdout);
        work(self);
        mem::replace(&mut self.stdout, outer)
    }

    /// The text of a stream, with its files read from disk.
    pub(super) fn stream_text(&mut self, stream: &[Chunk]) -> ShellWord {
        self.concatenate(stream, FileChunks::Read)
    }

    /// The text of a stream, with a gap for each file.
    pub(super) fn stream_text_without_files(&mut self, stream: &[Chunk]) -> ShellWord {
        self.concatenate(stream, FileChunks::LeaveUnknown)
    }

    fn concatenate(&mut self, stream: &[Chunk], files: FileChunks) -> ShellWord {
        let mut text = ShellWord::new();
        for chunk in stream {
            let length_before = text.len();
            match (chunk, files) {
                (Chunk::Text(chunk), _) => text.push_str(chunk),
                (Chunk::File(_), FileChunks::LeaveUnknown) => text.push_str(GAP),
                (Chunk::File(path), FileChunks::Read) => {
                    match self.context.text(path, MAX_SOURCE_BYTES) {
                        Some(content) => {
                            self.mark_private(&content);
                            text.push_str(&content);
                        }
                        None => text.push_str(GAP),
                    }
                }
            }
            if !self.spend(text.len() - length_before) {
                break;
            }
        }
        text
    }
}
