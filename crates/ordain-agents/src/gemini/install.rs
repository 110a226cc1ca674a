//! Connects Gemini CLI through the `hooks` of the user's `settings.json`.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::Env;
use ordain_system::fs::FileSystem;

use super::Gemini;
use crate::hook::HookProtocol;
use crate::install::handlers::{self, HandlerStyle, HookTable, TIMEOUT_SECONDS};
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};
use crate::loading::LoadContext;
use crate::settings::{self, Syntax};

/// What `/hooks` lists the handlers as, and `hooksConfig.disabled` names them by.
const NAME: &str = "ordain";
const PROJECT: &str = ".gemini/settings.json";

const HANDLERS: HandlerStyle = HandlerStyle {
    name: Some(NAME),
    timeout: TIMEOUT_SECONDS * 1000,
    refuses_by_exit_code: true,
    ..HandlerStyle::new("gemini")
};

impl Install for Gemini {
    fn pieces(&self, site: &InstallPaths) -> Vec<ManagedFile> {
        let table = HookTable::new(
            Syntax::JsonWithComments,
            self.subscriptions(),
            HANDLERS,
            site,
        );
        vec![ManagedFile::part(site.home.join("settings.json"), table)]
    }

    fn switches(&self, site: &InstallPaths) -> HookSettingsFiles {
        // In a folder that is not trusted, even the user's own hooks are off.
        let files = vec![
            system_settings(site.env),
            site.home.join("trustedFolders.json"),
        ];
        HookSettingsFiles {
            files,
            in_any_folder: &[PROJECT],
        }
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &InstallPaths,
        cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        if is_distrusted(fs, site.env, cwd) {
            return Ok(Some(Obstacle::disabled(
                "`DO_NOT_TRUST`",
                Some(&site.home.join("trustedFolders.json")),
            )));
        }
        let mut enabled = None;
        // Strongest first for `enabled`; the lists of disabled hooks add up.
        for file in [
            system_settings(site.env),
            cwd.join(PROJECT),
            site.home.join("settings.json"),
        ] {
            let config = &settings::read(fs, &file, Syntax::JsonWithComments)?["hooksConfig"];
            enabled = enabled.or(config["enabled"].as_bool());
            if enabled == Some(false) {
                return Ok(Some(Obstacle::disabled(
                    "`hooksConfig.enabled: false`",
                    Some(&file),
                )));
            }
            if handlers::items(&config["disabled"]).any(|(_, name)| name == NAME) {
                return Ok(Some(Obstacle::disabled(
                    "\"ordain\" in `hooksConfig.disabled`",
                    Some(&file),
                )));
            }
            if let Some(status) = Obstacle::if_marked(fs, &file) {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    fn self_test(&self, site: &InstallPaths) -> SelfTest {
        HANDLERS.self_test(
            site,
            &["/bin/bash", "-c"],
            "BeforeTool",
            "run_shell_command",
        )
    }
}

/// Whether the user has told Gemini CLI not to trust the folder.
pub(super) fn is_distrusted(fs: &dyn FileSystem, env: &Env, cwd: &Path) -> bool {
    let prediction = LoadContext {
        fs,
        env,
        start: cwd,
        version: None,
        touches: &[],
    }
    .predict_instructions(&Gemini);
    prediction.barring(&cwd.join("GEMINI.md")).is_some()
}

/// An administrator's settings, which outrank all others.
pub(super) fn system_settings(env: &Env) -> PathBuf {
    let folder = if cfg!(target_os = "macos") {
        "/Library/Application Support/GeminiCli"
    } else {
        "/etc/gemini-cli"
    };
    env.path("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| Path::new(folder).join("settings.json"))
}
