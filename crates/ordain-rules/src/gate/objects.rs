//! Reads files from git's history, through one long-lived `git cat-file`.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::Mutex;

use ordain_system::fs::{Disk, Entry, FileSystem};

use super::repository::Repository;

pub(crate) struct ObjectReader {
    pipes: Mutex<(ChildStdin, BufReader<ChildStdout>)>,
    git: Child,
}

impl ObjectReader {
    pub fn open(repository: &Repository) -> io::Result<Self> {
        let mut git = repository
            .command()
            .args(["cat-file", "--batch", "--follow-symlinks"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let requests = git.stdin.take().ok_or_else(ended_early)?;
        let replies = git.stdout.take().ok_or_else(ended_early)?;
        let pipes = Mutex::new((requests, BufReader::new(replies)));
        Ok(Self { pipes, git })
    }

    /// The first `limit` bytes of a file, given as an object id or as `COMMIT:PATH`.
    pub fn read(&self, name: &[u8], limit: usize) -> io::Result<Vec<u8>> {
        if name.contains(&b'\n') {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let (requests, replies) = &mut *self.pipes.lock().map_err(|_| ended_early())?;
        // Callers take `BrokenPipe` to mean that their own output was closed, which is not a failure.
        requests
            .write_all(&[name, b"\n"].concat())
            .map_err(|_| ended_early())?;

        let mut header = Vec::new();
        replies.read_until(b'\n', &mut header)?;
        let header = String::from_utf8_lossy(&header);
        if header.ends_with(" missing\n") {
            return Err(io::ErrorKind::NotFound.into());
        }
        let (kind, size) = header.trim_end().rsplit_once(' ').ok_or_else(ended_early)?;
        let size: u64 = size.parse().map_err(|_| ended_early())?;

        let mut content = Vec::new();
        let kept = replies
            .take(size.min(limit as u64))
            .read_to_end(&mut content)?;
        // Skip the rest of the object and the newline after it.
        io::copy(&mut replies.take(size + 1 - kept as u64), &mut io::sink())?;

        if kind.ends_with(" blob") {
            Ok(content)
        } else if matches!(kind, "notdir" | "dangling") {
            Err(io::ErrorKind::NotFound.into())
        } else {
            Err(io::Error::other("it is not a file inside the repository"))
        }
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        // The process only reads, so it is safe to kill.
        if self.git.kill().is_ok() {
            let _ = self.git.wait();
        }
    }
}

fn ended_early() -> io::Error {
    io::Error::other("`git cat-file` ended early")
}

/// The disk, with the contents of the repository's files taken from one commit. It is only fit for reading rule files.
pub(super) struct CommitFiles<'a> {
    pub objects: &'a ObjectReader,
    pub root: &'a Path,
    pub commit: &'a str,
}

impl FileSystem for CommitFiles<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let Ok(relative) = path.strip_prefix(self.root) else {
            return Disk.read(path, limit);
        };
        let relative = relative.as_os_str().as_encoded_bytes();
        let name = [self.commit.as_bytes(), b":", relative].concat();
        self.objects.read(&name, limit)
    }

    fn stat(&self, path: &Path) -> io::Result<Entry> {
        Disk.stat(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Disk.list(folder)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.resolve(path)
    }
}
