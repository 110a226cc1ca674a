//! What keeps an agent from calling hooks that are installed.

use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;

use super::BOM;

/// Why an agent does not call ordain although its files are in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Something switches the hooks off.
    Disabled {
        /// The setting or variable, as the user would write it.
        setting: String,
        /// The file that holds it; `None` for the environment.
        file: Option<PathBuf>,
    },
    /// The agent waits for the user's consent, which ordain never gives in their place.
    NotApproved {
        /// How the user gives it.
        how: &'static str,
    },
}

impl Obstacle {
    pub(crate) fn disabled(setting: &str, file: Option<&Path>) -> Self {
        Self::Disabled {
            setting: setting.to_owned(),
            file: file.map(Path::to_owned),
        }
    }

    /// For an agent that rejects a settings file if it starts with a byte-order mark.
    pub(crate) fn if_marked(fs: &dyn FileSystem, file: &Path) -> Option<Self> {
        let is_marked = fs
            .read(file, BOM.len())
            .is_ok_and(|start| start == BOM.as_bytes());
        is_marked.then(|| Self::disabled("the byte-order mark", Some(file)))
    }
}
