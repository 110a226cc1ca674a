//! Reads one instruction file. This is the only place that decides what a repository may send.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ordain_system::fs::{FileSystem, Kind, is_absent, is_dangling};
use ordain_system::{git, paths, text};

use crate::trust::{TrustStore, TrustedLink};
use crate::{Notice, NoticeKind, Project, WithheldReason};

/// The most files that git is asked about in one step. Each query starts a process.
pub(crate) const MAX_GIT_QUERIES: usize = 64;

/// Who chose a file, which decides where it may lead.
#[derive(Clone, Copy)]
pub(crate) enum ReadOrigin<'a> {
    /// It is one of the user's own files, which may lead anywhere.
    User,
    /// It lies in the checkout at `root` under a name that ordain or the user chose, but may be a link.
    KnownName { root: &'a Path },
    /// The checkout at `root` chose it, with an import or a setting. Trust is granted to `named_by`.
    Repository { root: &'a Path, named_by: &'a Path },
}

/// A file's content.
pub(crate) struct FileContent {
    /// Where it really is. Inside a checkout this starts with the root as the project spells it.
    pub real: PathBuf,
    pub text: String,
    /// Its size on the disk.
    pub len: u64,
    /// Whether `max_source_bytes` cut it.
    pub truncated: bool,
    /// Whether some bytes were not valid text.
    pub garbled: bool,
}

/// Why there is no content. The user has been told of anything but plain absence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnreadReason {
    Absent,
    /// Something is there, but is not to be sent.
    Skipped,
    /// The attempt failed, which says nothing about what is there.
    Failed,
}

/// The paths at which reading failed.
#[derive(Debug, Default)]
pub(crate) struct FailedPaths(HashSet<PathBuf>);

impl FailedPaths {
    /// Whether the file, or a folder above it, could not be read.
    pub fn covers(&self, file: &Path) -> bool {
        !self.0.is_empty() && file.ancestors().any(|path| self.0.contains(path))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }
}

/// Reads files for one run of discovery, and collects what went wrong.
pub(crate) struct Reader<'a> {
    pub fs: &'a dyn FileSystem,
    pub project: &'a Project,
    pub notices: Vec<Notice>,
    /// The files and folders whose reading failed.
    pub failed: FailedPaths,
    /// For each folder asked about, whether it or one above it in the checkout is a link.
    linked_folders: HashMap<PathBuf, bool>,
    /// Read when it is first needed.
    trust: Option<TrustStore>,
    git_queries: usize,
}

impl<'a> Reader<'a> {
    pub fn new(fs: &'a dyn FileSystem, project: &'a Project) -> Self {
        Self {
            fs,
            project,
            notices: Vec::new(),
            failed: FailedPaths::default(),
            linked_folders: HashMap::default(),
            trust: None,
            git_queries: 0,
        }
    }

    pub fn report(&mut self, file: &Path, problem: NoticeKind) {
        self.notices.push(self.project.notice(file, problem));
    }

    pub fn read(
        &mut self,
        file: &Path,
        origin: ReadOrigin<'_>,
    ) -> Result<FileContent, UnreadReason> {
        let entry = self
            .fs
            .stat(file)
            .map_err(|error| self.report_error(file, &error))?;
        if entry.kind != Kind::File {
            self.report(file, NoticeKind::NotAFile);
            return Err(UnreadReason::Skipped);
        }
        let real = self.resolve_if_allowed(file, entry.linked, origin)?;
        let limit = self.project.settings().max_source_bytes;
        let bytes = self
            .fs
            .read(&real, limit)
            .map_err(|error| self.report_error(file, &error))?;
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
            self.report(file, NoticeKind::UnspellablePath);
        }
        Ok(FileContent {
            real,
            text,
            len: entry.len,
            truncated,
            garbled: replaced,
        })
    }

    /// Reports an error, unless it only says that nothing is there.
    pub fn report_error(&mut self, file: &Path, error: &io::Error) -> UnreadReason {
        if is_dangling(error) {
            self.report(file, NoticeKind::Missing);
        }
        if is_absent(error) {
            return UnreadReason::Absent;
        }
        self.report(file, NoticeKind::Unreadable(error.to_string()));
        self.failed.0.insert(file.to_owned());
        UnreadReason::Failed
    }

    /// Finds where `file` really is, and withholds it if its origin may not lead there.
    fn resolve_if_allowed(
        &mut self,
        file: &Path,
        is_link: bool,
        origin: ReadOrigin<'_>,
    ) -> Result<PathBuf, UnreadReason> {
        let (root, source) = match origin {
            ReadOrigin::User => return self.resolve(file),
            ReadOrigin::KnownName { root } => (root, file),
            ReadOrigin::Repository { root, named_by } => (root, named_by),
        };
        let is_direct = !is_link && file.starts_with(root) && !self.has_linked_folder(root, file);
        let real = if is_direct {
            file.to_owned()
        } else {
            rebase(&self.resolve(file)?, &self.resolve(root)?, root)
        };
        let chosen_by_repository = !is_direct || matches!(origin, ReadOrigin::Repository { .. });
        let Some(reason) = self.reason_to_withhold(root, &real, chosen_by_repository) else {
            return Ok(real);
        };
        let link = TrustedLink {
            source: rebase(source, root, &self.resolve(root)?),
            target: self.resolve(file)?,
        };
        if self.is_trusted(&link) {
            return Ok(real);
        }
        self.report(source, NoticeKind::Withheld { link, reason });
        Err(UnreadReason::Skipped)
    }

    fn reason_to_withhold(
        &mut self,
        root: &Path,
        real: &Path,
        chosen_by_repository: bool,
    ) -> Option<WithheldReason> {
        let Ok(relative) = real.strip_prefix(root) else {
            return Some(WithheldReason::Outside);
        };
        if relative
            .iter()
            .any(|name| name.eq_ignore_ascii_case(git::DIR))
        {
            return Some(WithheldReason::GitInternals);
        }
        if !chosen_by_repository || paths::is_markdown(relative) {
            return None;
        }
        if self.git_queries == MAX_GIT_QUERIES {
            return Some(WithheldReason::TooMany);
        }
        self.git_queries += 1;
        if self.fs.is_tracked(root, relative) {
            None
        } else {
            Some(WithheldReason::Untracked)
        }
    }

    /// Whether a folder between `root` and `file` is a link. Asking costs far less than resolving every file.
    fn has_linked_folder(&mut self, root: &Path, file: &Path) -> bool {
        let Some(folder) = file.parent().filter(|&folder| folder != root) else {
            return false;
        };
        if let Some(&known) = self.linked_folders.get(folder) {
            return known;
        }
        let linked = self.fs.is_link(folder) || self.has_linked_folder(root, folder);
        self.linked_folders.insert(folder.to_owned(), linked);
        linked
    }

    fn resolve(&mut self, path: &Path) -> Result<PathBuf, UnreadReason> {
        self.fs
            .resolve(path)
            .map_err(|error| self.report_error(path, &error))
    }

    fn is_trusted(&mut self, link: &TrustedLink) -> bool {
        let store = self.trust.take().unwrap_or_else(|| self.read_trust_store());
        self.trust.insert(store).links.contains(link)
    }

    /// A store that cannot be read allows nothing.
    fn read_trust_store(&mut self) -> TrustStore {
        // Asking first puts the store in the session's fingerprint, so that new trust takes effect at once.
        if let Some(path) = TrustStore::location(self.project.env())
            && self.fs.is_file(&path)
        {
            match TrustStore::read(self.fs, &path) {
                Ok(store) => return store,
                Err(error) => {
                    self.report_error(&path, &error);
                }
            }
        }
        TrustStore::default()
    }
}

/// Moves a path from below `from` to below `to`. One that lies elsewhere stays as it is.
fn rebase(path: &Path, from: &Path, to: &Path) -> PathBuf {
    match path.strip_prefix(from) {
        Ok(relative) => to.join(relative),
        Err(_) => path.to_owned(),
    }
}
