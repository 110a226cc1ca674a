//! Reads files from git's history, through one long-lived `git cat-file`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use ordain_system::fs::{Disk, Entry, FileSystem};

use super::error::GateError;
use super::repository::{Repository, is_rule_file};

/// Each lookup reads every tree on its way, so after this many, listing the commit once costs less.
const MAX_SINGLE_LOOKUPS: usize = 200;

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
        let (description, content) = self.request(name, limit)?;
        if description.ends_with(" blob") {
            Ok(content)
        } else if matches!(&*description, "notdir" | "dangling") {
            Err(io::ErrorKind::NotFound.into())
        } else {
            Err(io::Error::other("it is not a file inside the repository"))
        }
    }

    /// Like [`Repository::commit_id`], without starting a process.
    pub fn commit_id(&self, revision: &str) -> Result<Option<String>, GateError> {
        match self.request(format!("{revision}^{{commit}}").as_bytes(), 0) {
            Ok((description, _)) => Ok(description.strip_suffix(" commit").map(String::from)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(GateError::ReadObject(error)),
        }
    }

    /// git's description of an object, which is `ID TYPE` if it is found, and its first `limit` bytes.
    fn request(&self, name: &[u8], limit: usize) -> io::Result<(String, Vec<u8>)> {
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

        Ok((kind.to_owned(), content))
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
    objects: &'a ObjectReader,
    repository: &'a Repository,
    commit: &'a str,
    lookups: AtomicUsize,
    /// The folders that have a rule file; `None` if git cannot list them.
    rule_folders: OnceLock<Option<HashSet<PathBuf>>>,
}

impl<'a> CommitFiles<'a> {
    pub fn new(objects: &'a ObjectReader, repository: &'a Repository, commit: &'a str) -> Self {
        Self {
            objects,
            repository,
            commit,
            lookups: AtomicUsize::new(0),
            rule_folders: OnceLock::new(),
        }
    }

    fn is_known_to_lack(&self, rule_file: &Path) -> bool {
        if self.lookups.fetch_add(1, Ordering::Relaxed) < MAX_SINGLE_LOOKUPS {
            return false;
        }
        let folders = self.rule_folders.get_or_init(|| {
            self.repository
                .rule_folders(self.commit)
                .ok()
                .map(HashSet::from_iter)
        });
        match (folders, rule_file.parent()) {
            (Some(folders), Some(folder)) => !folders.contains(folder),
            _ => false,
        }
    }
}

impl FileSystem for CommitFiles<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let Ok(relative) = path.strip_prefix(&self.repository.root) else {
            return Disk.read(path, limit);
        };
        if is_rule_file(path) && self.is_known_to_lack(path) {
            return Err(io::ErrorKind::NotFound.into());
        }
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
