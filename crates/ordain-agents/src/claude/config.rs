//! Where Claude Code keeps its settings and its state.

use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;
use ordain_system::{Env, System};

use crate::settings;

/// The user's settings, in Claude Code's home.
pub(super) const USER: &str = "settings.json";
/// The settings that a project shares.
pub(super) const PROJECT: &str = ".claude/settings.json";
/// The user's own settings for a project.
pub(super) const LOCAL: &str = ".claude/settings.local.json";
/// The last settings that the organisation's server sent, in Claude Code's home.
pub(super) const REMOTE: &str = "remote-settings.json";

/// The folder of an administrator's settings and instructions.
pub(super) fn managed_folder() -> &'static Path {
    Path::new(match System::CURRENT {
        System::Linux => "/etc/claude-code",
        System::MacOs => "/Library/Application Support/ClaudeCode",
        System::Windows => r"C:\Program Files\ClaudeCode",
    })
}

/// An administrator's settings, which outrank even the command line.
pub(super) fn managed_file() -> PathBuf {
    managed_folder().join("managed-settings.json")
}

/// The folder whose files are laid over the [`managed_file`], in the order of their names.
pub(super) fn drop_in_folder() -> PathBuf {
    managed_folder().join("managed-settings.d")
}

/// The administrator's settings files on this machine, strongest first.
pub(super) fn managed_files(fs: &dyn FileSystem) -> Vec<PathBuf> {
    let folder = drop_in_folder();
    let mut names = fs.list(&folder).unwrap_or_default();
    names.retain(|name| {
        let name = name.as_encoded_bytes();
        name.ends_with(b".json") && !name.starts_with(b".")
    });
    names.sort_unstable();
    let mut files: Vec<_> = names.iter().rev().map(|name| folder.join(name)).collect();
    files.push(managed_file());
    files
}

/// The project's settings files for a session that starts in `cwd`, strongest first.
pub(super) fn project_files(fs: &dyn FileSystem, cwd: &Path) -> [PathBuf; 3] {
    let (_, checkout) = settings::project_roots(fs, cwd);
    [checkout.join(LOCAL), cwd.join(LOCAL), cwd.join(PROJECT)]
}

/// The file that records which folders the user trusts, and caches feature flags.
pub(super) fn state_file(env: &Env) -> Option<PathBuf> {
    Some(env.folder("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"))
}

/// The value that the [`state_file`] has cached for a feature flag.
///
/// The file grows to several megabytes and hooks ask this, so it is searched and not parsed.
pub(super) fn cached_flag(fs: &dyn FileSystem, env: &Env, flag: &str) -> Option<bool> {
    // Without telemetry, Claude Code ignores the cache.
    if env.is_on("DISABLE_TELEMETRY") {
        return None;
    }
    let state = settings::read_bytes(fs, &state_file(env)?).ok()??;
    let flags = after(&state, "\"cachedGrowthBookFeatures\"")?;
    let value = after(flags, &format!("\"{flag}\":"))?.trim_ascii_start();
    if value.starts_with(b"true") {
        Some(true)
    } else if value.starts_with(b"false") {
        Some(false)
    } else {
        None
    }
}

fn after<'a>(bytes: &'a [u8], needle: &str) -> Option<&'a [u8]> {
    let start = memchr::memmem::find(bytes, needle.as_bytes())?;
    Some(&bytes[start + needle.len()..])
}
