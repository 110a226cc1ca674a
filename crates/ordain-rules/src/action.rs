//! The few things that a rule can be about. Every boundary turns what it sees into these.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::word::{
    ShellWord, {self},
};

/// One thing that a call, a commit or a push does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// What is done.
    pub deed: ActionKind,
    /// The working folder.
    pub cwd: PathBuf,
    /// The branches that it lands on, where `HEAD` is the one checked out. `None` means just that one.
    pub branches: Option<Vec<ShellWord>>,
    /// The innermost command that brings it about.
    pub cause: Option<Arc<CommandLine>>,
    /// False if it was only inferred, as from inline Python.
    pub certain: bool,
    /// Whether it follows `&&` or `||`, and so depends on what came before.
    pub conditional: bool,
    /// Texts that the command took from files and variables, which may be secret.
    pub private: Arc<[Arc<str>]>,
}

/// The kinds of [`Action`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// Run a program: its name, then its arguments.
    Run(Vec<ShellWord>),
    /// Read a file, or search a folder.
    Read(PathBuf),
    /// Change a path with a file tool, a patch or a shell command.
    Write(FileChange),
    /// Record a change in git, whichever program made it.
    Commit(FileChange),
    /// Give a commit this message.
    Message(ShellWord),
    /// Keep git's hooks from judging a commit or a push.
    SkipHooks(GitStage),
    /// Run code that cannot be read beforehand.
    Unknown {
        /// Why not.
        doubt: UnanalyzableReason,
        /// Its source, if a script file was at hand but could not be followed.
        source: Option<Arc<str>>,
    },
}

/// A moment at which git calls its hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitStage {
    /// Before a commit.
    Commit,
    /// Before a push.
    Push,
}

/// Why code cannot be read beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnanalyzableReason {
    /// It comes from a variable, a pipe or a download.
    #[error("it runs code that is only known at run time")]
    Computed,
    /// It does not parse.
    #[error("its syntax cannot be read")]
    Syntax,
    /// It is past a limit.
    #[error("it is too long or too deeply nested to follow")]
    TooLarge,
    /// It is in a script or a git alias, and the disk may not be consulted.
    #[error("it runs a script or an alias whose text is not on record")]
    NotOnRecord,
}

/// A change to one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// The path: absolute, with `..` and links as they were given.
    pub path: PathBuf,
    /// What happens to it.
    pub effect: FileEffect,
}

/// What a [`FileChange`] does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileEffect {
    /// Creates or alters it, in a way that is not known.
    Touch,
    /// Makes a file that is known to be new, with this text.
    Create(ShellWord),
    /// Creates it, or replaces all of its text.
    Overwrite(ShellWord),
    /// Creates it, or adds to its end.
    Append(ShellWord),
    /// Replaces a stretch of text, which need not be whole lines.
    Replace {
        /// What goes.
        old: String,
        /// What comes.
        new: String,
    },
    /// Removes and adds whole lines of an existing file.
    Lines {
        /// The lines that go.
        removed: String,
        /// The lines that come.
        added: String,
    },
    /// Takes it away, with everything below it.
    Remove,
}

/// A command, and the commands that it runs within.
#[derive(Debug, PartialEq, Eq)]
pub struct CommandLine {
    /// The program and its arguments.
    pub words: Vec<ShellWord>,
    /// The script file whose text it runs, if any.
    pub script: Option<PathBuf>,
    /// The wrapper, shell or script around it.
    pub parent: Option<Arc<CommandLine>>,
}

impl Action {
    /// An action that is certain, and that no command is known to cause.
    pub fn new(deed: ActionKind, cwd: &Path) -> Self {
        Self {
            deed,
            cwd: cwd.to_owned(),
            branches: None,
            cause: None,
            certain: true,
            conditional: false,
            private: Arc::default(),
        }
    }

    /// The path that is read or changed.
    pub fn path(&self) -> Option<&Path> {
        match &self.deed {
            ActionKind::Read(path)
            | ActionKind::Write(FileChange { path, .. })
            | ActionKind::Commit(FileChange { path, .. }) => Some(path),
            _ => None,
        }
    }

    /// The commands that bring it about, from the innermost outwards.
    pub fn causes(&self) -> impl Iterator<Item = &CommandLine> {
        std::iter::successors(self.cause.as_deref(), |invocation| {
            invocation.parent.as_deref()
        })
    }

    /// The innermost script file that it stands in.
    pub fn script(&self) -> Option<&Path> {
        self.causes()
            .find_map(|invocation| invocation.script.as_deref())
    }

    /// The start of a text that came with the action, with `…` for what is unknown or [private](Self::private).
    pub(crate) fn excerpt(&self, text: &str) -> String {
        const LONGEST: usize = 200;
        const SHORTEST_SECRET: usize = 4;
        let start = ordain_system::text::prefix(text, LONGEST);
        let veiled = start
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .flat_map(|piece| {
                let (run, mark) =
                    piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
                let is_private = run.len() >= SHORTEST_SECRET
                    && self.private.iter().any(|private| private.contains(run));
                [if is_private { word::GAP } else { run }, mark]
            });
        word::shown(
            &veiled
                .chain((start.len() < text.len()).then_some(word::GAP))
                .collect::<String>(),
        )
    }

    /// A short phrase such as ``run `git push` ``, with paths relative to `root`.
    pub fn describe<'a>(&'a self, root: &'a Path) -> impl fmt::Display + 'a {
        let brief = |text: &str| self.excerpt(text);
        let name = move |path: &Path| {
            let path = ordain_system::paths::absolute(root, path);
            let inside = path
                .strip_prefix(root)
                .ok()
                .filter(|inside| !inside.as_os_str().is_empty());
            brief(&inside.unwrap_or(&path).to_string_lossy())
        };
        fmt::from_fn(move |f| {
            match &self.deed {
                ActionKind::Run(words) => write!(f, "run `{}`", brief(&words.join(" "))),
                ActionKind::Read(path)
                    if path.ends_with(Path::new(word::FOUND).join(word::GAP)) =>
                {
                    write!(
                        f,
                        "read every file in {}",
                        name(path.ancestors().nth(2).unwrap_or(path))
                    )
                }
                ActionKind::Read(path) => write!(f, "read {}", name(path)),
                ActionKind::Write(FileChange {
                    path,
                    effect: FileEffect::Remove,
                }) => write!(f, "remove {}", name(path)),
                ActionKind::Write(change) => write!(f, "write {}", name(&change.path)),
                ActionKind::Commit(change) => {
                    write!(f, "commit a change to {}", name(&change.path))
                }
                ActionKind::Message(text) => {
                    write!(
                        f,
                        "commit with the message \"{}\"",
                        brief(text.lines().next().unwrap_or_default())
                    )
                }
                ActionKind::SkipHooks(GitStage::Commit) => write!(f, "skip git's commit hooks"),
                ActionKind::SkipHooks(GitStage::Push) => write!(f, "skip git's push hook"),
                ActionKind::Unknown { doubt, .. } => write!(f, "do something unknown ({doubt})"),
            }?;
            self.script()
                .map_or(Ok(()), |script| write!(f, " in {}", name(script)))
        })
    }
}
