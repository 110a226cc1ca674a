//! Replacing a file in one step, so that a crash or a full disk leaves either the old content or the new.
//!
//! The new content goes to a draft beside the file, which is then renamed.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tempfile::Builder;

use super::{link_chain, not_regular};

/// A draft's name is these two around random characters. It is long, so that no file of the user's has it.
const DRAFT_PREFIX: &str = ".ordain-unfinished-";
const DRAFT_SUFFIX: &str = ".tmp";
const DRAFT_RANDOM_CHARACTERS: usize = 12;

/// Replaces a file. A link is written through, permissions are kept, and a pipe or a device is never replaced.
///
/// A new file, and its missing folders, are made. Only its owner can read a new file.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = link_chain(path).last().unwrap_or_default();
    let permissions = match fs::symlink_metadata(&target) {
        Ok(old) if old.is_file() => Some(old.permissions()),
        Ok(_) => return Err(not_regular()),
        Err(_) => None,
    };
    replace(&target, content, permissions)
}

/// Puts an executable file at `path`, in place of any file or link there.
pub fn write_program(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, content, Some(Permissions::from_mode(0o755)))
}

/// Puts a link to `target` at `path`, in place of any file or link there.
pub fn write_link(path: &Path, target: &Path) -> io::Result<()> {
    drafts()
        .make_in(create_parent(path)?, |draft| symlink(target, draft))?
        .persist(path)?;
    Ok(())
}

/// Removes the drafts that a killed process left in `folder`. One that stays does no harm.
pub fn remove_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_draft_name) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn replace(path: &Path, content: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut draft = drafts().tempfile_in(create_parent(path)?)?;
    draft.write_all(content)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or_else(not_regular)?;
    fs::create_dir_all(folder)?;
    Ok(folder)
}

fn drafts() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder
        .prefix(DRAFT_PREFIX)
        .rand_bytes(DRAFT_RANDOM_CHARACTERS)
        .suffix(DRAFT_SUFFIX);
    builder
}

fn is_draft_name(name: &str) -> bool {
    let random = name
        .strip_prefix(DRAFT_PREFIX)
        .and_then(|rest| rest.strip_suffix(DRAFT_SUFFIX));
    random.is_some_and(|random| random.len() == DRAFT_RANDOM_CHARACTERS)
}
