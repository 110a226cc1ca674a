//! The settings that keep Gemini CLI from running ordain's hooks.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;
use ordain_system::{Env, System};

use super::trust;
use crate::install::{HookSettingsFiles, InstallPaths, Obstacle, handlers};
use crate::settings::{self, Syntax};

/// What `/hooks` lists the handlers as, and `hooksConfig.disabled` names them by.
pub(super) const NAME: &str = "ordain";

/// The user's settings, in Gemini's home.
pub(super) const USER_SETTINGS: &str = "settings.json";
/// The settings of the start folder.
pub(super) const PROJECT_SETTINGS: &str = ".gemini/settings.json";

/// An administrator's settings, which outrank all others.
pub(super) fn system_settings(env: &Env) -> PathBuf {
    let default = match System::CURRENT {
        System::Linux => "/etc/gemini-cli/settings.json",
        System::MacOs => "/Library/Application Support/GeminiCli/settings.json",
        System::Windows => r"C:\ProgramData\gemini-cli\settings.json",
    };
    env.path("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| default.into())
}

/// The files that can switch the hooks off.
pub(super) fn files(paths: &InstallPaths) -> HookSettingsFiles {
    HookSettingsFiles {
        files: vec![system_settings(paths.env), paths.home.join(trust::FILE)],
        in_any_folder: &[PROJECT_SETTINGS],
    }
}

pub(super) fn obstacle(
    fs: &dyn FileSystem,
    paths: &InstallPaths,
    cwd: &Path,
) -> Result<Option<Obstacle>, ConfigError> {
    if trust::is_distrusted(fs, paths.env, cwd) {
        let file = paths.home.join(trust::FILE);
        return Ok(Some(Obstacle::disabled("`DO_NOT_TRUST`", Some(&file))));
    }
    // The strongest file that has `enabled` decides it. The lists of disabled hooks add up.
    let strongest_first = [
        system_settings(paths.env),
        cwd.join(PROJECT_SETTINGS),
        paths.home.join(USER_SETTINGS),
    ];
    let mut enabled = None;
    for file in strongest_first {
        let config = &settings::read(fs, &file, Syntax::JsonWithComments)?["hooksConfig"];
        enabled = enabled.or(config["enabled"].as_bool());
        if enabled == Some(false) {
            let setting = "`hooksConfig.enabled: false`";
            return Ok(Some(Obstacle::disabled(setting, Some(&file))));
        }
        if handlers::items(&config["disabled"]).any(|(_, name)| name == NAME) {
            let setting = "\"ordain\" in `hooksConfig.disabled`";
            return Ok(Some(Obstacle::disabled(setting, Some(&file))));
        }
        if let Some(obstacle) = Obstacle::if_marked(fs, &file) {
            return Ok(Some(obstacle));
        }
    }
    Ok(None)
}
