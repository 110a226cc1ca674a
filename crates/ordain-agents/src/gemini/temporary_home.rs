//! A home for one run of Gemini CLI that must leave no trace.
//!
//! Gemini CLI always logs a session, and it takes a custom address only when its settings file chooses an API key.
//! So the run gets a copy of the user's instructions and settings, with that one change and no credentials.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ordain_system::fs::{Disk, link_or_copy};
use ordain_system::paths;
use serde_json::json;

use super::switches::USER_SETTINGS;
use super::trust;
use crate::launch::LaunchError;
use crate::settings::{self, Syntax};

/// The folders of Gemini's home that are linked and not copied.
const LINKED_FOLDERS: [&str; 3] = ["extensions", "policies", "skills"];
/// The folders that hold past sessions.
const SKIPPED_FOLDERS: [&str; 3] = ["chats", "history", "tool-outputs"];
/// The files that locate a project's memories, or record trust.
const STATE_FILES: [&str; 4] = [
    "projects.json",
    ".project_root",
    trust::FILE,
    "trusted_hooks.json",
];
const MAX_DEPTH: usize = 4;

/// Copies `gemini_home` into a new folder below `scratch`, and returns the value for `GEMINI_CLI_HOME`.
pub(super) fn create(gemini_home: &Path, scratch: &Path) -> Result<PathBuf, LaunchError> {
    let user_home = gemini_home.parent().ok_or(LaunchError::NoHome)?;
    let new_user_home = scratch.join("home");
    let new_gemini_home = new_user_home.join(".gemini");
    fs::create_dir_all(&new_gemini_home)?;
    copy_instructions(gemini_home, &new_gemini_home, 0)?;
    link_if_present(user_home, &new_user_home, ".agents")?;
    for name in LINKED_FOLDERS {
        link_if_present(gemini_home, &new_gemini_home, name)?;
    }
    copy_settings(gemini_home, &new_gemini_home)?;
    Ok(new_user_home)
}

fn link_if_present(from: &Path, to: &Path, name: &str) -> io::Result<()> {
    let target = from.join(name);
    if target.exists() {
        link_or_copy(&to.join(name), &target)?;
    }
    Ok(())
}

fn copy_settings(from: &Path, to: &Path) -> Result<(), LaunchError> {
    let mut settings = settings::read(&Disk, &from.join(USER_SETTINGS), Syntax::JsonWithComments)?;
    let mut security = settings["security"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    security.insert(
        "auth".to_owned(),
        json!({ "selectedType": "gemini-api-key" }),
    );
    security.remove("disableYoloMode");
    settings["security"] = security.into();
    fs::write(to.join(USER_SETTINGS), settings.to_string())?;
    Ok(())
}

/// Copies instruction files, memories and [`STATE_FILES`]. Links would not do: an import may not leave the folder.
fn copy_instructions(from: &Path, to: &Path, depth: usize) -> io::Result<()> {
    let Ok(entries) = fs::read_dir(from) else {
        return Ok(());
    };
    for entry in entries {
        let name = entry?.file_name();
        let source = from.join(&name);
        let copy = to.join(&name);
        if source.is_dir() {
            if depth < MAX_DEPTH
                && !is_among(&name, &LINKED_FOLDERS)
                && !is_among(&name, &SKIPPED_FOLDERS)
            {
                copy_instructions(&source, &copy, depth + 1)?;
            }
        } else if source.is_file() && (is_text(&source) || is_among(&name, &STATE_FILES)) {
            fs::create_dir_all(to)?;
            // A file that is a link stays one, so that it is still the same file as its target.
            if is_text(&source) && source.is_symlink() {
                link_or_copy(&copy, &source)?;
            } else {
                fs::copy(&source, &copy)?;
            }
        }
    }
    Ok(())
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}

fn is_text(path: &Path) -> bool {
    paths::is_markdown(path) || path.extension().is_some_and(|extension| extension == "txt")
}
