//! The one door through which files reach the engine.

mod disk;
mod memory;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

pub use disk::{Disk, write_atomically};
pub use memory::Memory;

/// The most entries that one [`walk`] visits, since a link may lead to the whole disk.
pub const MAX_WALK: usize = 20_000;

/// A source of files: the local [`Disk`], a tree in [`Memory`], or a harness's own remote one.
///
/// Every path is absolute. An error for which [`is_absent`] holds means that nothing is there;
/// any other is taken to be passing, and removes nothing from a session.
pub trait FileSystem {
    /// Describes what the path leads to, following links.
    fn stat(&self, path: &Path) -> io::Result<Entry>;

    /// The first `limit` bytes of a regular file.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// The names in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// The path with every link in it followed.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;

    /// Whether the git repository at `root` tracks the file. Asked only of link and import targets
    /// that are not Markdown; "no" withholds them.
    fn is_tracked(&self, _root: &Path, _file: &Path) -> bool {
        false
    }

    /// Whether the last name in the path is a link, or may be one.
    fn is_link(&self, path: &Path) -> bool {
        self.stat(path).map_or(true, |entry| entry.linked)
    }

    /// Whether the path leads to a regular file.
    fn is_file(&self, path: &Path) -> bool {
        self.stat(path).is_ok_and(|entry| entry.kind == Kind::File)
    }
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its type.
    pub kind: Kind,
    /// Whether the last name in the path is a link.
    pub linked: bool,
    /// Its size in bytes.
    pub len: u64,
    /// A number that changes whenever the content of the file, or the set of names in the folder, does.
    /// `None` promises nothing, and it is read again at every step.
    pub version: Option<u64>,
}

/// The type of an [`Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Folder,
    /// A pipe, socket or device, which is never opened.
    Special,
}

/// Whether the error says for certain that nothing is at the path.
pub fn is_absent(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
    matches!(
        error.kind(),
        NotFound | NotADirectory | InvalidFilename | InvalidInput
    )
}

#[derive(Debug, thiserror::Error)]
#[error("it is a link whose target is missing")]
struct Dangling;

/// The error of following a link that is itself there. If its target [is absent](is_absent) the result is too,
/// but ordain can then tell the user of a broken link.
pub fn through_link(error: io::Error) -> io::Error {
    if is_absent(&error) {
        io::Error::new(io::ErrorKind::NotFound, Dangling)
    } else {
        error
    }
}

/// Whether the error is that of a link that leads nowhere.
pub fn is_dangling(error: &io::Error) -> bool {
    error
        .get_ref()
        .is_some_and(<dyn std::error::Error + Send + Sync>::is::<Dangling>)
}

/// Reads a whole file of at most `limit` bytes; `None` if there is none.
pub fn read_whole(fs: &dyn FileSystem, path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    match read_unless_missing(fs, path, limit) {
        Err(error) if is_absent(&error) => Ok(None),
        read => read,
    }
}

/// Like [`read_whole`], but a dangling link is an error.
pub fn read_unless_missing(
    fs: &dyn FileSystem,
    path: &Path,
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    match fs.read(path, limit + 1) {
        Ok(bytes) if bytes.len() > limit => Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than {limit} bytes"),
        )),
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absent(&error) && !is_dangling(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

pub(crate) fn not_regular() -> io::Error {
    io::Error::other("it is not a regular file")
}

/// The files below `folder`, at most `depth` folders further down, sorted by path, and the errors met.
///
/// `descend` is asked of each folder, and can keep the walk out of it. Links are followed, but not in circles.
pub fn walk(
    fs: &dyn FileSystem,
    folder: &Path,
    depth: usize,
    mut descend: impl FnMut(&Path) -> bool,
) -> (Vec<PathBuf>, Vec<(PathBuf, io::Error)>) {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    let mut followed = HashSet::new();
    let mut pending = vec![(folder.to_owned(), 0)];
    for _ in 0..MAX_WALK {
        let Some((path, level)) = pending.pop() else {
            return (files, errors);
        };
        let visit = fs.stat(&path).and_then(|entry| {
            if entry.kind != Kind::Folder {
                files.extend((level > 0).then(|| path.clone()));
            } else if level <= depth
                && descend(&path)
                && (!entry.linked || followed.insert(fs.resolve(&path)?))
            {
                let mut names = fs.list(&path)?;
                names.sort_unstable();
                pending.extend(names.iter().rev().map(|name| (path.join(name), level + 1)));
            }
            Ok(())
        });
        errors.extend(
            visit
                .err()
                .filter(|error| !is_absent(error))
                .map(|error| (path, error)),
        );
    }
    errors.push((
        folder.to_owned(),
        io::Error::other(format!("it holds more than {MAX_WALK} entries")),
    ));
    (files, errors)
}
