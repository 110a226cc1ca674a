//! Connects OpenCode through a plugin in the user's `plugins` folder. No settings file is edited.

use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;
use serde_json::json;

use super::OpenCode;
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};

impl Install for OpenCode {
    fn pieces(&self, site: &InstallPaths) -> Vec<ManagedFile> {
        // OpenCode takes every export of a file in `plugins` for a plugin, so the code lives elsewhere.
        let module = site.data.join("js/opencode.mjs");
        let loader = format!(
            "import {{ plugin }} from {};\nexport const Ordain = plugin({});\n",
            json!(module.to_string_lossy()),
            json!(site.binary().to_string_lossy()),
        );
        vec![
            ManagedFile::module(
                site.data.join("js/client.mjs"),
                include_str!("../../js/client.mjs"),
            ),
            ManagedFile::module(module, include_str!("../../js/opencode.mjs")),
            ManagedFile::module(site.home.join("plugins/ordain.js"), &loader),
        ]
    }

    fn switches(&self, _site: &InstallPaths) -> HookSettingsFiles {
        HookSettingsFiles::default()
    }

    fn obstacle(
        &self,
        _fs: &dyn FileSystem,
        site: &InstallPaths,
        _cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        // What `--pure` sets.
        Ok(site
            .env
            .is_on("OPENCODE_PURE")
            .then(|| Obstacle::disabled("OPENCODE_PURE", None)))
    }

    fn self_test(&self, site: &InstallPaths) -> SelfTest {
        SelfTest::of_server(site)
    }
}
