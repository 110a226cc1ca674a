//! Resolves file names, and records the reads and writes of a command.

use std::path::{Path, PathBuf};

use ordain_system::paths;

use super::stream::{Chunk, Stream};
use super::{STEP_COST, Shell};
use crate::action::{ActionKind, FileChange, FileEffect};
use crate::shell_word;

impl Shell<'_> {
    /// The absolute path that `name` refers to, through the links that the command has made.
    pub(super) fn resolve(&self, name: &str) -> PathBuf {
        // A name that starts with an unknown folder may be anywhere.
        let starts_unknown = name
            .split('/')
            .next()
            .is_some_and(shell_word::is_wholly_unknown);
        let base = if starts_unknown {
            paths::top(&self.scope.cwd)
        } else {
            &self.scope.cwd
        };
        let path = paths::join(base, name);
        self.follow_created_link(&path).unwrap_or(path)
    }

    /// Like [`Self::resolve`], but with `.` and `..` removed.
    pub(super) fn resolve_normalized(&self, name: &str) -> PathBuf {
        normalize(&self.resolve(name))
    }

    fn follow_created_link(&self, path: &Path) -> Option<PathBuf> {
        if self.created_links.is_empty() {
            return None;
        }
        let path = normalize(path);
        for link in path.ancestors() {
            if let Some(target) = self.created_links.get(link) {
                return Some(paths::absolute(target, path.strip_prefix(link).ok()?));
            }
        }
        None
    }

    /// Whether `name` is known to exist on disk.
    pub(super) fn exists(&self, name: &str) -> bool {
        self.context.exists(&self.resolve(name)) == Some(true)
    }

    /// Whether `name` is known to be a folder on disk.
    pub(super) fn is_folder(&self, name: &str) -> bool {
        self.context.is_folder(&self.resolve(name))
    }

    /// Records that the file is read, and returns its content.
    pub(super) fn read_file(&mut self, name: &str) -> Stream {
        if is_stdin(name) {
            return self.read_stdin();
        }
        let path = self.resolve(name);
        if !is_device(&path) && !name.is_empty() {
            self.emit(ActionKind::Read(path.clone()));
        }
        self.file_content(&path)
    }

    /// Records that the files are read, and returns their content in order.
    pub(super) fn read_files(&mut self, names: &[&str]) -> Stream {
        let mut content = Stream::new();
        for name in names {
            content.extend(self.read_file(name));
        }
        content
    }

    /// The content of a file at this point in the command. No read is recorded.
    pub(super) fn file_content(&mut self, path: &Path) -> Stream {
        let content = match self.written_files.get(&normalize(path)) {
            Some(content) => content.clone(),
            None if path == "/dev/null" => Stream::new(),
            None => vec![Chunk::File(path.to_owned())],
        };
        if !self.spend(content.len() * STEP_COST) {
            return Stream::new();
        }
        content
    }

    /// Records a change to a path.
    pub(super) fn change_path(&mut self, path: PathBuf, effect: FileEffect) {
        if !is_device(&path) {
            self.emit(ActionKind::Write(FileChange { path, effect }));
        }
    }

    pub(super) fn change_file(&mut self, name: &str, effect: FileEffect) {
        self.change_path(self.resolve(name), effect);
    }

    pub(super) fn change_files(&mut self, names: &[&str], effect: &FileEffect) {
        for name in names {
            self.change_file(name, effect.clone());
        }
    }

    /// Records that the files are read, and then changed in an unknown way.
    pub(super) fn edit_files(&mut self, names: &[&str]) {
        self.read_files(names);
        self.change_files(names, &FileEffect::Touch);
    }

    /// Records that `content` is written to a file, and remembers it in case the file is run.
    pub(super) fn write_file(&mut self, path: PathBuf, content: Stream, mode: WriteMode) {
        if is_device(&path) {
            return;
        }
        let text = self.stream_text_without_files(&content);
        let (mut whole, effect) = match mode {
            WriteMode::Append => (self.file_content(&path), FileEffect::Append(text)),
            WriteMode::Overwrite => (Stream::new(), FileEffect::Overwrite(text)),
        };
        whole.extend(content);
        self.written_files.insert(normalize(&path), whole);
        self.change_path(path, effect);
    }

    /// Records that the file is overwritten with unknown content.
    pub(super) fn write_unknown(&mut self, name: &str) {
        self.write_file(
            self.resolve(name),
            vec![Chunk::unknown()],
            WriteMode::Overwrite,
        );
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum WriteMode {
    Overwrite,
    Append,
}

/// Removes `.` and `..` from an absolute path, without looking at the disk.
pub(super) fn normalize(path: &Path) -> PathBuf {
    paths::absolute(path, "")
}

pub(super) fn is_stdin(name: &str) -> bool {
    matches!(name, "-" | "/dev/stdin")
}

/// `/dev/shm` holds ordinary files, and `/dev/../etc` is not in `/dev` at all.
fn is_device(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm") && normalize(path).starts_with("/dev")
}
