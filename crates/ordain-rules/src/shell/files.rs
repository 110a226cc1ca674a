//! Files and streams: what a command reads, writes and runs from them.

use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ordain_system::{paths, text};

use super::{MAX_SOURCE_BYTES, STEP, Shell};
use crate::action::{ActionKind, CommandLine, FileChange, FileEffect, UnanalyzableReason};
use crate::word::{
    GAP, ShellWord, {self},
};

/// What flows through a pipe or into a file. Files in it are read only if its text turns out to matter.
pub(super) type Stream = Vec<Piece>;

#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(Rc<str>),
    File(PathBuf),
}

impl Piece {
    pub fn unknown() -> Self {
        Self::Text(GAP.into())
    }
}

/// How a script file is started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// Handed to a shell, whatever its first line says.
    ByShell,
    /// As a program, which may turn out to be no script.
    Directly,
}

impl Shell<'_> {
    /// The absolute path that `name` means here. One that starts with a gap may lie anywhere.
    pub(super) fn locate(&self, name: &str) -> PathBuf {
        let anywhere = name.split('/').next().is_some_and(word::is_blank);
        let path = paths::join(
            if anywhere {
                Path::new("/")
            } else {
                &self.scope.cwd
            },
            name,
        );
        if self.links.is_empty() {
            return path;
        }
        let clean = paths::absolute(&path, "");
        let through = |link: &Path| {
            Some(paths::absolute(
                self.links.get(link)?,
                clean.strip_prefix(link).ok()?,
            ))
        };
        clean.ancestors().find_map(through).unwrap_or(path)
    }

    /// Notes that the file is read, and gives its content.
    pub(super) fn read(&mut self, name: &str) -> Stream {
        if matches!(name, "-" | "/dev/stdin") {
            return self.input();
        }
        let path = self.locate(name);
        if !is_device(&path) && !name.is_empty() {
            self.emit(ActionKind::Read(path.clone()));
        }
        self.content(&path)
    }

    /// What standard input holds.
    pub(super) fn input(&mut self) -> Stream {
        self.spend(self.stdin.len() * STEP);
        self.stdin.clone()
    }

    pub(super) fn content(&mut self, path: &Path) -> Stream {
        let written =
            (!self.written.is_empty()).then(|| self.written.get(&paths::absolute(path, "")));
        let content = match written.flatten() {
            Some(content) => content.clone(),
            None if path == "/dev/null" => Stream::new(),
            None => vec![Piece::File(path.to_owned())],
        };
        if self.spend(content.len() * STEP) {
            content
        } else {
            Stream::new()
        }
    }

    pub(super) fn change(&mut self, path: PathBuf, effect: FileEffect) {
        if !is_device(&path) {
            self.emit(ActionKind::Write(FileChange { path, effect }));
        }
    }

    /// Notes that `content` goes into the file, and remembers it in case the file is run.
    pub(super) fn fill(&mut self, path: PathBuf, content: Stream, append: bool) {
        if is_device(&path) {
            return;
        }
        let text = self.joined(&content, |_, _| None);
        let mut whole = if append {
            self.content(&path)
        } else {
            Stream::new()
        };
        whole.extend(content);
        self.written.insert(paths::absolute(&path, ""), whole);
        self.change(
            path,
            if append {
                FileEffect::Append(text)
            } else {
                FileEffect::Overwrite(text)
            },
        );
    }

    pub(super) fn text_of(&mut self, stream: &[Piece]) -> ShellWord {
        self.joined(stream, |shell, path| {
            shell
                .world
                .text(path, MAX_SOURCE_BYTES)
                .inspect(|text| shell.keep_private(text))
        })
    }

    fn joined(
        &mut self,
        stream: &[Piece],
        read: impl Fn(&mut Self, &Path) -> Option<String>,
    ) -> ShellWord {
        let mut text = ShellWord::new();
        for piece in stream {
            let before = text.len();
            match piece {
                Piece::Text(piece) => text.push_str(piece),
                Piece::File(path) => text.push_str(read(self, path).as_deref().unwrap_or(GAP)),
            }
            if !self.spend(text.len() - before) {
                break;
            }
        }
        text
    }

    /// Runs the shell script that `name` refers to, in this shell.
    pub(super) fn script(&mut self, name: &str, start: Start) {
        let path = self.locate(name);
        let is_piped = matches!(name, "-" | "/dev/stdin") || name.starts_with("/dev/fd/");
        let content = if matches!(name, "-" | "/dev/stdin") {
            mem::take(&mut self.stdin)
        } else {
            self.content(&path)
        };
        let [Piece::File(file)] = content.as_slice() else {
            // The command made this script itself, so it counts as typed.
            let source = self.text_of(&content);
            if start == Start::ByShell
                || is_shell_script(source.as_bytes()) && !word::is_blank(&source)
            {
                self.code(&source);
            }
            return;
        };
        let expected = start == Start::ByShell
            || path
                .extension()
                .is_some_and(|end| end == "sh" || end == "bash");
        let fs = self.world.fs;
        match fs {
            _ if word::is_blank(word::base_name(name)) => self.doubt(UnanalyzableReason::Computed),
            Some(fs) if self.spend(STEP * 16) => {
                let wanted = start == Start::ByShell
                    || fs.read(file, 256).is_ok_and(|head| is_shell_script(&head));
                if wanted && let Ok(bytes) = fs.read(file, MAX_SOURCE_BYTES * 16) {
                    self.follow(file, &text::decode(&bytes).text);
                } else if is_piped {
                    self.doubt(UnanalyzableReason::Computed);
                }
            }
            None if expected => self.doubt(UnanalyzableReason::NotOnRecord),
            _ => {}
        }
    }

    /// A script gets a share of the budget, so that the rest of the command is judged whatever it holds.
    fn follow(&mut self, file: &Path, source: &str) {
        let outer = self.context.clone();
        let script = Some(paths::absolute(file, ""));
        self.context.cause = Some(
            CommandLine {
                words: Vec::new(),
                script,
                parent: outer.cause.clone(),
            }
            .into(),
        );
        self.context.script = Some(source.into());
        let kept = self.fuel / 4 * 3;
        self.fuel -= kept;
        self.code(source);
        self.fuel += kept;
        if mem::take(&mut self.exhausted) {
            self.doubt(UnanalyzableReason::TooLarge);
        }
        self.context = outer;
    }
}

fn is_device(path: &Path) -> bool {
    path.starts_with("/dev")
        && !path.starts_with("/dev/shm")
        && paths::absolute(path, "").starts_with("/dev")
}

/// Text with no `#!` line is run by the shell too.
fn is_shell_script(head: &[u8]) -> bool {
    let line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    match String::from_utf8_lossy(line).strip_prefix("#!") {
        Some(line) => line
            .split_whitespace()
            .any(|word| word::among(word::base_name(word), super::programs::SHELLS)),
        None => !head.contains(&0),
    }
}
