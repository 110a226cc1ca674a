//! Compares files with what git has of them, without running a filter.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{self, Disk};
use ordain_system::git;
use ordain_system::git_objects::ObjectReader;
use sha2::{Digest, Sha256};

const MAX_COMPARED_BYTES: usize = 64 << 20;
/// How many earlier values of `HEAD` may show that git removed a file. A rebase takes one for each commit.
const MAX_EARLIER_HEADS: &str = "--max-count=30";
const LFS_POINTER_START: &[u8] = b"version https://git-lfs";

/// Starts git only when it is asked about a file, and once for each repository.
#[derive(Default)]
pub(super) struct CommittedFiles {
    checkouts: HashMap<PathBuf, Option<Checkout>>,
}

struct Checkout {
    objects: ObjectReader,
    earlier_heads: Vec<String>,
}

impl CommittedFiles {
    /// Whether the file is as `HEAD` has it. A missing file is, if git removed it on its way to this commit.
    pub fn equals_head(&mut self, path: &Path) -> bool {
        let Some((checkout, name)) = self.locate(path) else {
            return false;
        };
        match (
            checkout.read("HEAD", &name),
            fs::read_whole(&Disk, path, MAX_COMPARED_BYTES),
        ) {
            (Ok(committed), Ok(Some(current))) => is_checkout_of(&committed, &current),
            (Err(error), Ok(None)) if fs::is_absent(&error) => checkout
                .earlier_heads
                .iter()
                .any(|commit| checkout.read(commit, &name).is_ok()),
            _ => false,
        }
    }

    /// Whether the file is as the index has it.
    pub fn equals_index(&mut self, path: &Path) -> bool {
        let Some((checkout, name)) = self.locate(path) else {
            return false;
        };
        match (
            checkout.read(":0", &name),
            fs::read_whole(&Disk, path, MAX_COMPARED_BYTES),
        ) {
            (Ok(staged), Ok(Some(current))) => is_checkout_of(&staged, &current),
            _ => false,
        }
    }

    /// Whether the index has the file differently from `HEAD`.
    pub fn is_staged(&mut self, path: &Path) -> bool {
        self.locate(path).is_some_and(|(checkout, name)| {
            checkout.read(":0", &name).ok() != checkout.read("HEAD", &name).ok()
        })
    }

    /// The file's checkout, and git's name for it there.
    fn locate(&mut self, path: &Path) -> Option<(&Checkout, Vec<u8>)> {
        let root = git::root(&Disk, path.parent()?)?;
        let names: Vec<_> = path
            .strip_prefix(root)
            .ok()?
            .iter()
            .map(std::ffi::OsStr::as_encoded_bytes)
            .collect();
        let checkout = self
            .checkouts
            .entry(root.to_owned())
            .or_insert_with(|| Checkout::open(root));
        Some((checkout.as_ref()?, names.join(&b'/')))
    }
}

impl Checkout {
    fn open(root: &Path) -> Option<Self> {
        let heads = output(root, &["rev-list", "-g", MAX_EARLIER_HEADS, "HEAD", "--"]);
        Some(Self {
            objects: ObjectReader::open(git::command(root)).ok()?,
            earlier_heads: heads.lines().map(String::from).collect(),
        })
    }

    fn read(&self, revision: &str, name: &[u8]) -> io::Result<Vec<u8>> {
        let object = [revision.as_bytes(), b":", name].concat();
        self.objects.read(&object, MAX_COMPARED_BYTES)
    }
}

/// Whether a merge, a rebase or the like has stopped at a conflict.
pub(super) fn has_conflicts(root: &Path) -> bool {
    !output(root, &["ls-files", "--unmerged"]).is_empty()
}

/// The paths that `git ls-files` lists with these arguments.
pub(super) fn list_files(root: &Path, arguments: &[&str]) -> Vec<PathBuf> {
    output(root, &[&["ls-files", "-z"], arguments].concat())
        .split_terminator('\0')
        .map(|name| root.join(name))
        .collect()
}

/// What git prints; nothing if it fails.
fn output(root: &Path, arguments: &[&str]) -> String {
    match git::command(root).args(arguments).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(_) => String::new(),
    }
}

/// Whether git would write `current` for this blob: as it is, with other line ends, or through Git LFS.
fn is_checkout_of(blob: &[u8], current: &[u8]) -> bool {
    if blob == current || without_returns(blob).eq(without_returns(current)) {
        return true;
    }
    blob.starts_with(LFS_POINTER_START)
        && String::from_utf8_lossy(blob).contains(&format!("{:x}", Sha256::digest(current)))
}

fn without_returns(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.iter().filter(|&&byte| byte != b'\r')
}
