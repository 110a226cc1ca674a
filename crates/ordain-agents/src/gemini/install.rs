//! Connects Gemini CLI through the `hooks` of the user's `settings.json`.

use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;

use super::Gemini;
use super::switches::{self, NAME};
use crate::hook::HookProtocol;
use crate::install::handlers::{HandlerStyle, HookTable, TIMEOUT_SECONDS};
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};
use crate::settings::Syntax;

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
        switches::files(site)
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &InstallPaths,
        cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        switches::obstacle(fs, site, cwd)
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
