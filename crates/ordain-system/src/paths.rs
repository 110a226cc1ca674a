//! Path arithmetic that needs no file system.

mod folding;
pub mod windows;

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf, is_separator};

pub use folding::NameFolding;

/// Joins `path` to `base` and removes `.` and `..` as written, without looking at links.
pub fn absolute(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let joined = if path.as_os_str().is_empty() {
        native(base, base).into_owned()
    } else {
        join(base, path)
    };
    if is_clean(&joined) {
        return joined;
    }
    let mut clean = PathBuf::with_capacity(joined.as_os_str().len());
    for component in joined.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                clean.pop();
            }
            other => clean.push(other),
        }
    }
    clean
}

/// [`Path::join`] in one allocation. From a folder on a Windows drive, `path` may have any spelling that
/// [`windows::normalize`] knows.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let path = native(base, path.as_ref());
    let base = native(base, base);
    let mut joined = PathBuf::with_capacity(base.as_os_str().len() + 1 + path.as_os_str().len());
    joined.extend([base, path]);
    joined
}

/// The usual spelling of `path` on the system that `base` belongs to. Only Windows has others.
fn native<'a>(base: &Path, path: &'a Path) -> Cow<'a, Path> {
    if cfg!(windows)
        && matches!(base.components().next(), Some(Component::Prefix(_)))
        && let Some(text) = path.to_str()
    {
        return PathBuf::from(windows::normalize(text)).into();
    }
    path.into()
}

/// Whether the path is absolute and has no empty name, `.` or `..`, as most do.
fn is_clean(path: &Path) -> bool {
    let names = path.as_os_str().as_encoded_bytes().strip_prefix(b"/");
    names.is_some_and(|names| {
        names
            .split(|&byte| is_separator(byte.into()))
            .all(|name| !matches!(name, b"" | b"." | b".."))
    })
}

/// The folders from `top` down to `bottom`, both included; none if `bottom` lies elsewhere.
pub fn folders_between<'a>(top: &Path, bottom: &'a Path) -> Vec<&'a Path> {
    let mut folders: Vec<_> = bottom
        .ancestors()
        .take_while(|folder| folder.starts_with(top))
        .collect();
    folders.reverse();
    folders
}

/// The path as text with `/` between its names, as globs and git write it on every system.
pub fn with_slashes(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        return text.replace('\\', "/").into();
    }
    text
}

/// Whether the name ends in a Markdown extension.
pub fn is_markdown(path: &Path) -> bool {
    has_extension(path, &["md", "markdown", "mdx", "mdc"])
}

/// Whether the name ends in one of these extensions, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let found = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|known| found.eq_ignore_ascii_case(known))
}

/// The folder above all others on the way to an absolute path: `/`, or on Windows its drive or share.
pub fn top(path: &Path) -> &Path {
    path.ancestors().last().unwrap_or(path)
}

/// Whether the name starts with a dot.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Stores a path as text where it is UTF-8 and as bytes where it is not, for `#[serde(with)]`.
pub mod lossless {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// Writes the path.
    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().serialize(serializer),
        }
    }

    /// Reads what [`serialize`] wrote.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum StoredPath {
            Text(PathBuf),
            Bytes(OsString),
        }
        Ok(match StoredPath::deserialize(deserializer)? {
            StoredPath::Text(path) => path,
            StoredPath::Bytes(bytes) => bytes.into(),
        })
    }
}

/// Writes a path for a JSON reader, with U+FFFD for bytes that are not UTF-8, for `#[serde(serialize_with)]`.
pub fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
