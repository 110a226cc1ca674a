//! Keeps the touches of a hook that runs out of time, for the next hook to answer.
//!
//! Before a hook waits for the lock or reads instructions, it writes its touches to a file of its own, which it keeps
//! locked and deletes when it is done. So a file that nobody has locked belongs to a hook that died.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ordain_agents::loading::{Access, Touch};
use ordain_system::paths;
use ordain_system::store::{self, Format};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

const FORMAT: Format = Format::version(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredTouch {
    #[serde(with = "paths::lossless")]
    file: PathBuf,
    #[serde(with = "StoredAccess")]
    access: Access,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Access", rename_all = "lowercase")]
enum StoredAccess {
    Read,
    Write,
    Print,
    Unnoticed,
}

impl From<&Touch> for StoredTouch {
    fn from(touch: &Touch) -> Self {
        Self {
            file: touch.file.clone(),
            access: touch.access,
        }
    }
}

impl From<StoredTouch> for Touch {
    fn from(StoredTouch { file, access }: StoredTouch) -> Self {
        Self { file, access }
    }
}

#[derive(Serialize, Deserialize)]
struct TouchList {
    touches: Vec<StoredTouch>,
}

/// The files of one conversation's unanswered touches.
pub(super) struct TouchFiles {
    pub folder: PathBuf,
    /// How their names begin.
    pub prefix: String,
}

/// The touches of hooks that died. No other hook takes them while this value lives.
#[derive(Default)]
pub(super) struct AbandonedTouches {
    pub touches: Vec<Touch>,
    files: Vec<(PathBuf, File)>,
}

impl TouchFiles {
    /// Keeps the touches until the result is dropped, which a killed process never does.
    pub fn keep(&self, touches: &[Touch]) -> io::Result<NamedTempFile> {
        store::create_private_folder(&self.folder)?;
        let mut file = NamedTempFile::with_prefix_in(&self.prefix, &self.folder)?;
        file.as_file().lock()?;
        let touches = touches.iter().map(StoredTouch::from).collect();
        file.write_all(&FORMAT.to_json(&TouchList { touches })?)?;
        Ok(file)
    }

    pub fn abandoned(&self) -> AbandonedTouches {
        let mut abandoned = AbandonedTouches::default();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry
                .file_name()
                .to_string_lossy()
                .starts_with(&self.prefix)
                && let Some((file, list)) = read_unless_locked(&path)
            {
                let touches = list.touches.into_iter().map(Touch::from);
                abandoned.touches.extend(touches);
                abandoned.files.push((path, file));
            }
        }
        abandoned
    }
}

impl AbandonedTouches {
    /// Deletes their files, once they have been answered.
    pub fn forget(self) {
        for (path, _lock) in self.files {
            // A file that stays is answered again, which sends nothing.
            let _ = fs::remove_file(path);
        }
    }
}

/// A file that was created just now, and is not locked yet, is empty and so is passed over as well.
fn read_unless_locked(path: &Path) -> Option<(File, TouchList)> {
    let mut file = File::open(path).ok()?;
    file.try_lock().ok()?;
    let mut json = Vec::new();
    file.read_to_end(&mut json).ok()?;
    let list = FORMAT.parse(&json).ok()?;
    Some((file, list))
}
