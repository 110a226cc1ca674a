//! Reading one instruction file: the only place that decides what a repository may send.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ordain_system::fs::{FileSystem, Kind, is_absent, is_dangling};
use ordain_system::{paths, text};

use crate::trust::{TrustStore, TrustedLink};
use crate::{Notice, NoticeKind, Project, WithheldReason};

/// Each question is a process.
const MAX_GIT_QUESTIONS: usize = 64;

/// On whose word a file is read.
#[derive(Clone, Copy)]
pub(crate) enum ReadOrigin<'a> {
    /// The user's own files may lead anywhere.
    User,
    /// It lies in the checkout at this root under a name that ordain or the user chose, but may be a link.
    Named(&'a Path),
    /// This file of the checkout at this root chose it.
    Chosen { root: &'a Path, by: &'a Path },
}

/// A file's content.
pub(crate) struct Content {
    /// Where it really is. Inside a checkout this starts with the root as the project spells it.
    pub real: PathBuf,
    pub text: String,
    /// Its size on the disk.
    pub len: u64,
    pub truncated: bool,
    pub garbled: bool,
}

/// Why there is no content. The user has been told of anything but plain absence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Absent,
    /// Something is there, but is not to be sent.
    Skipped,
    /// The attempt failed, which says nothing about what is there.
    Failed,
}

/// The paths at which reading failed.
#[derive(Debug, Default)]
pub(crate) struct Failures(HashSet<PathBuf>);

impl Failures {
    /// Whether the file, or a folder above it, could not be read.
    pub fn hide(&self, file: &Path) -> bool {
        !self.0.is_empty() && file.ancestors().any(|path| self.0.contains(path))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }
}

pub(crate) struct Reader<'a> {
    pub fs: &'a dyn FileSystem,
    pub project: &'a Project,
    pub notices: Vec<Notice>,
    /// The files and folders whose reading failed.
    pub failed: Failures,
    linked_folders: HashMap<PathBuf, bool>,
    trust: Option<TrustStore>,
    asked_git: usize,
}

impl<'a> Reader<'a> {
    pub fn new(fs: &'a dyn FileSystem, project: &'a Project) -> Self {
        Self {
            fs,
            project,
            notices: Vec::new(),
            failed: Failures::default(),
            linked_folders: HashMap::default(),
            trust: None,
            asked_git: 0,
        }
    }

    pub fn tell(&mut self, file: &Path, problem: NoticeKind) {
        self.notices.push(self.project.notice(file, problem));
    }

    pub fn read(&mut self, file: &Path, warrant: ReadOrigin<'_>) -> Result<Content, Missing> {
        let entry = self
            .fs
            .stat(file)
            .map_err(|error| self.fail(file, &error))?;
        if entry.kind != Kind::File {
            self.tell(file, NoticeKind::NotAFile);
            return Err(Missing::Skipped);
        }
        let real = self.admit(file, entry.linked, warrant)?;
        let limit = self.project.settings().max_source_bytes;
        let bytes = self
            .fs
            .read(&real, limit)
            .map_err(|error| self.fail(file, &error))?;
        let text::DecodedText {
            mut text,
            mut replaced,
            ..
        } = text::decode(&bytes);
        let truncated = entry.len > limit as u64;
        if truncated && text.ends_with(char::REPLACEMENT_CHARACTER) {
            // The limit fell inside a character.
            text.pop();
            replaced = text.contains(char::REPLACEMENT_CHARACTER);
        }
        if file.to_str().is_none() {
            self.tell(file, NoticeKind::UnspellablePath);
        }
        Ok(Content {
            real,
            text,
            len: entry.len,
            truncated,
            garbled: replaced,
        })
    }

    pub fn fail(&mut self, file: &Path, error: &io::Error) -> Missing {
        if is_dangling(error) {
            self.tell(file, NoticeKind::Missing);
        }
        if is_absent(error) {
            return Missing::Absent;
        }
        self.tell(file, NoticeKind::Unreadable(error.to_string()));
        self.failed.0.insert(file.to_owned());
        Missing::Failed
    }

    /// Finds where `file` really is, and refuses it if the warrant does not reach that far.
    fn admit(
        &mut self,
        file: &Path,
        linked: bool,
        warrant: ReadOrigin<'_>,
    ) -> Result<PathBuf, Missing> {
        let (root, source) = match warrant {
            ReadOrigin::User => return self.resolve(file),
            ReadOrigin::Named(root) => (root, file),
            ReadOrigin::Chosen { root, by } => (root, by),
        };
        let is_direct = !linked && file.starts_with(root) && !self.passes_a_link(root, file);
        let real = if is_direct {
            file.to_owned()
        } else {
            rebase(self.resolve(file)?, &self.resolve(root)?, root)
        };
        let is_chosen = !is_direct || matches!(warrant, ReadOrigin::Chosen { .. });
        let refusal = match real.strip_prefix(root) {
            Err(_) => WithheldReason::Outside,
            Ok(inside) if inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) => {
                WithheldReason::GitInternals
            }
            Ok(inside) if !is_chosen || paths::is_markdown(inside) => return Ok(real),
            Ok(_) if self.asked_git == MAX_GIT_QUESTIONS => WithheldReason::TooMany,
            Ok(inside) => {
                self.asked_git += 1;
                if self.fs.is_tracked(root, inside) {
                    return Ok(real);
                }
                WithheldReason::Untracked
            }
        };
        let link = TrustedLink {
            source: rebase(source.to_owned(), root, &self.resolve(root)?),
            target: self.resolve(file)?,
        };
        if self.trust().links.contains(&link) {
            return Ok(real);
        }
        self.tell(source, NoticeKind::Withheld { link, refusal });
        Err(Missing::Skipped)
    }

    /// Whether a folder between `root` and `file` is a link. Asking costs far less than resolving every file.
    fn passes_a_link(&mut self, root: &Path, file: &Path) -> bool {
        let Some(folder) = file.parent().filter(|&folder| folder != root) else {
            return false;
        };
        if let Some(&known) = self.linked_folders.get(folder) {
            return known;
        }
        let linked = self.fs.is_link(folder) || self.passes_a_link(root, folder);
        self.linked_folders.insert(folder.to_owned(), linked);
        linked
    }

    fn resolve(&mut self, path: &Path) -> Result<PathBuf, Missing> {
        self.fs
            .resolve(path)
            .map_err(|error| self.fail(path, &error))
    }

    fn trust(&mut self) -> &TrustStore {
        let trust = self.trust.take().or_else(|| {
            let path =
                TrustStore::location(self.project.env()).filter(|path| self.fs.is_file(path))?;
            TrustStore::read(self.fs, &path)
                .map_err(|error| self.fail(&path, &error))
                .ok()
        });
        self.trust.insert(trust.unwrap_or_default())
    }
}

fn rebase(path: PathBuf, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from)
        .map(|inside| to.join(inside))
        .unwrap_or(path)
}
