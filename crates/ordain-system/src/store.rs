//! JSON files that carry the version of their format, so that no release misreads what a later one wrote.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::fs::{self, FileSystem};

/// The largest stored file that is read.
const MAX_BYTES: usize = 64 << 20;

/// A stored format: a JSON object with its version under one key.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The key that holds the version.
    pub key: &'static str,
    /// The version that this release writes, and the latest that it reads.
    pub version: u64,
}

/// Why a stored value cannot be used. Each caller knows the remedy, and adds it.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A later release wrote it, in this version of the format.
    #[error("a newer ordain wrote it (format version {0})")]
    Newer(u64),
    /// It does not have the format.
    #[error("it is damaged ({0})")]
    Damaged(#[from] serde_json::Error),
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Format {
    /// The format with this `version` key.
    pub const fn version(version: u64) -> Self {
        Self {
            key: "version",
            version,
        }
    }

    /// Reads a value from its JSON. The value's type need not have a field for the version.
    pub fn parse<T: DeserializeOwned>(self, json: &[u8]) -> Result<T, StoreError> {
        // The version is read first, so that a newer format is not reported as damaged.
        let members: std::collections::BTreeMap<String, &serde_json::value::RawValue> =
            serde_json::from_slice(json)?;
        let stated = members
            .get(self.key)
            .ok_or_else(|| <serde_json::Error as serde::de::Error>::missing_field(self.key))?;
        let version = serde_json::from_str(stated.get())?;
        if version > self.version {
            return Err(StoreError::Newer(version));
        }
        Ok(serde_json::from_slice(json)?)
    }

    /// Reads the file at `path`; `None` if there is none.
    pub fn read<T: DeserializeOwned>(
        self,
        files: &dyn FileSystem,
        path: &Path,
    ) -> Result<Option<T>, StoreError> {
        match fs::read_whole(files, path, MAX_BYTES)? {
            Some(json) => self.parse(&json).map(Some),
            None => Ok(None),
        }
    }

    /// The JSON of a value, which must be an object, with the version added.
    pub fn to_json(self, value: &impl Serialize) -> io::Result<Vec<u8>> {
        let mut object = serde_json::to_value(value)?;
        object[self.key] = Value::from(self.version);
        Ok(serde_json::to_vec(&object)?)
    }

    /// Replaces the file at `path` in one step.
    pub fn write(self, path: &Path, value: &impl Serialize) -> io::Result<()> {
        fs::write_atomically(path, &self.to_json(value)?)
    }
}

/// Makes a folder and those above it, for their owner alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Waits for the lock file at `path`, which is held until the result is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    create_private_folder(&path.with_file_name(""))?;
    // Windows does not lock a file that is open only for appending.
    let file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)?;
    file.lock()?;
    Ok(file)
}

/// Waits for a lock on `folder`, which is held until the result is dropped, and leaves no file behind.
#[cfg(unix)]
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock()?;
    Ok(file)
}

/// Waits for a lock on `folder`, which is held until the result is dropped, and leaves no file behind.
///
/// Windows cannot lock a folder. The lock is a file in it that nobody else may open, and that goes when it is closed.
#[cfg(windows)]
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::Duration;

    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    /// Access is denied for an instant while the last holder's file is being deleted.
    const MAX_DENIALS: u32 = 10;

    let mut options = File::options();
    options
        .create(true)
        .write(true)
        .share_mode(0)
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let mut denials = 0;
    loop {
        match options.open(folder.join(".ordain-lock")) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => {}
            Err(error)
                if error.kind() == io::ErrorKind::PermissionDenied && denials < MAX_DENIALS =>
            {
                denials += 1;
            }
            opened => return opened,
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    use super::*;

    fn assert_exclusive(take: impl Fn() -> io::Result<File> + Sync) {
        let is_held = AtomicBool::new(false);
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let _lock = take().unwrap();
                    assert!(!is_held.swap(true, Ordering::SeqCst));
                    thread::yield_now();
                    is_held.store(false, Ordering::SeqCst);
                });
            }
        });
    }

    #[test]
    fn a_lock_has_one_holder_at_a_time() {
        let folder = tempfile::tempdir().unwrap();
        assert_exclusive(|| lock_folder(folder.path()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        assert_exclusive(|| lock(&folder.path().join("state/lock")));
    }
}
