//! Connects Claude Code through the `hooks` of the user's `settings.json`.

use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;

use super::{Claude, switches};
use crate::hook::HookProtocol;
use crate::install::handlers::{HandlerStyle, HookTable};
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};
use crate::settings::Syntax;

const HANDLERS: HandlerStyle = HandlerStyle::new("claude");

impl Install for Claude {
    fn pieces(&self, site: &InstallPaths) -> Vec<ManagedFile> {
        let table = HookTable::new(Syntax::Json, self.subscriptions(), HANDLERS, site);
        vec![ManagedFile::part(site.home.join("settings.json"), table)]
    }

    fn switches(&self, site: &InstallPaths) -> HookSettingsFiles {
        switches::files(site)
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &InstallPaths,
        cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        Ok(switches::obstacle(fs, site, cwd))
    }

    fn self_test(&self, site: &InstallPaths) -> SelfTest {
        HANDLERS.self_test(site, &["/bin/sh", "-c"], "PreToolUse", "Bash")
    }
}
