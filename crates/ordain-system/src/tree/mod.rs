//! Looking through a project's folders: briefly for `explain`, and all of them for `check`.

mod snapshot;
mod tracked;
mod walk;

use std::ffi::OsStr;

pub use snapshot::{FileTree, PathLookup, TreeEntry, TreeFolder, TreeNode};

/// Folders that hold other people's files, test data, build output or the makings of other projects.
/// An `AGENTS.md` there is not addressed to this project's agents.
const FOREIGN: [&str; 24] = [
    ".git",
    ".venv",
    "3rdparty",
    "__fixtures__",
    "__snapshots__",
    "_vendor",
    "bower_components",
    "dist",
    "fixture",
    "fixtures",
    "node_modules",
    "site-packages",
    "snapshots",
    "template",
    "templates",
    "test-data",
    "test_data",
    "testdata",
    "third-party",
    "third_party",
    "thirdparty",
    "vendor",
    "vendored",
    "venv",
];

/// Whether a folder of this name holds vendored code, fixtures or the like.
pub fn is_foreign(name: &OsStr) -> bool {
    FOREIGN
        .iter()
        .any(|foreign| name.eq_ignore_ascii_case(foreign))
        || name.as_encoded_bytes().ends_with(b"_fixtures")
        || name.as_encoded_bytes().ends_with(b"-fixtures")
}
