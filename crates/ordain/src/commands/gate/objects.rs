//! File contents out of git's history, through one long-lived `git cat-file`.

use std::ffi::OsString;
use std::io::{
    BufRead, BufReader, Read, Write, {self},
};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::Mutex;

use ordain_rules::gate::repository::Repository;
use ordain_system::fs::{Disk, Entry, FileSystem};

pub struct Objects {
    pipes: Mutex<(ChildStdin, BufReader<ChildStdout>)>,
    git: Child,
}

impl Objects {
    pub fn open(repository: &Repository) -> io::Result<Self> {
        let mut git = repository.command();
        git.args(["cat-file", "--batch", "--follow-symlinks"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut git = git.spawn()?;
        let pipes = git
            .stdin
            .take()
            .zip(git.stdout.take().map(BufReader::new))
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            pipes: pipes.into(),
            git,
        })
    }

    /// The first `limit` bytes of the file that `name` leads to.
    pub fn read(&self, name: &[u8], limit: usize) -> io::Result<Vec<u8>> {
        let ended = || io::Error::other("`git cat-file` ended early");
        if name.contains(&b'\n') {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let (requests, answers) = &mut *self.pipes.lock().map_err(|_| ended())?;
        // A broken pipe must not pass for a closed standard output, which counts as success.
        requests
            .write_all(&[name, b"\n"].concat())
            .map_err(|_| ended())?;
        let mut header = Vec::new();
        answers.read_until(b'\n', &mut header)?;
        let header = String::from_utf8_lossy(&header);
        if header.ends_with(" missing\n") {
            return Err(io::ErrorKind::NotFound.into());
        }
        let (kind, size) = header.trim_end().rsplit_once(' ').ok_or_else(ended)?;
        let size: u64 = size.parse().map_err(|_| ended())?;
        let mut content = Vec::new();
        let kept = answers
            .take(size.min(limit as u64))
            .read_to_end(&mut content)?;
        io::copy(&mut answers.take(size + 1 - kept as u64), &mut io::sink())?;
        match kind {
            _ if kind.ends_with(" blob") => Ok(content),
            "notdir" | "dangling" => Err(io::ErrorKind::NotFound.into()),
            _ => Err(io::Error::other("it is not a file inside the repository")),
        }
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // It only reads, so there is nothing to let it finish.
        let _ = self.git.kill().and_then(|()| self.git.wait());
    }
}

/// The disk, with one commit's files in place of the repository's. It serves to read rule files, and no more.
pub struct Revision<'a> {
    pub objects: &'a Objects,
    pub root: &'a Path,
    pub commit: &'a str,
}

impl FileSystem for Revision<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let Ok(inside) = path.strip_prefix(self.root) else {
            return Disk.read(path, limit);
        };
        self.objects.read(
            &[
                self.commit.as_bytes(),
                b":",
                inside.as_os_str().as_encoded_bytes(),
            ]
            .concat(),
            limit,
        )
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
