//! Connects Claude Code through the `hooks` of the user's `settings.json`.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;

use super::Claude;
use crate::hook::HookProtocol;
use crate::install::handlers::{HandlerStyle, HookTable};
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};
use crate::settings::{self, Syntax};

const PROJECT: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

/// An administrator's settings, which outrank even the command line.
pub(super) const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

const HANDLERS: HandlerStyle = HandlerStyle::new("claude");

impl Install for Claude {
    fn pieces(&self, site: &InstallPaths) -> Vec<ManagedFile> {
        let table = HookTable::new(Syntax::Json, self.subscriptions(), HANDLERS, site);
        vec![ManagedFile::part(site.home.join("settings.json"), table)]
    }

    fn switches(&self, _site: &InstallPaths) -> HookSettingsFiles {
        HookSettingsFiles {
            files: vec![MANAGED.into()],
            in_any_folder: &[PROJECT, LOCAL],
        }
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &InstallPaths,
        cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        // What `--bare` and `--safe-mode` set.
        let is_on = |name: &&str| site.env.is_on(name);
        if let Some(variable) = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]
            .into_iter()
            .find(is_on)
        {
            return Ok(Some(Obstacle::disabled(variable, None)));
        }
        let user = site.home.join("settings.json");
        for file in [MANAGED.into()]
            .into_iter()
            .chain(project_settings(fs, cwd))
            .chain([user])
        {
            // Claude Code passes over a file that it cannot read.
            let settings = settings::read(fs, &file, Syntax::Json).unwrap_or_default();
            if file == Path::new(MANAGED) && settings["allowManagedHooksOnly"] == true {
                return Ok(Some(Obstacle::disabled(
                    "`allowManagedHooksOnly`",
                    Some(&file),
                )));
            }
            // A project's shared settings can switch hooks off, but not on again.
            let counts = |disabled: &bool| *disabled || file != cwd.join(PROJECT);
            if let Some(disabled) = settings["disableAllHooks"].as_bool().filter(counts) {
                return Ok(disabled.then(|| Obstacle::disabled("`disableAllHooks`", Some(&file))));
            }
        }
        Ok(None)
    }

    fn self_test(&self, site: &InstallPaths) -> SelfTest {
        HANDLERS.self_test(site, &["/bin/sh", "-c"], "PreToolUse", "Bash")
    }
}

/// The project's settings files for a session that starts in `cwd`, strongest first.
pub(super) fn project_settings(fs: &dyn FileSystem, cwd: &Path) -> [PathBuf; 3] {
    let (_, checkout) = settings::project_roots(fs, cwd);
    [checkout.join(LOCAL), cwd.join(LOCAL), cwd.join(PROJECT)]
}
