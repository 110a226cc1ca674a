//! Connects dsh through one entry in the patch file of its home, which applies to every profile.
//!
//! The built-in loader's entry is left as it is. The plugin takes its settings and stops it, so dsh has its own
//! loader back whenever ordain is missing.

use std::fmt::Write;
use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;
use ordain_system::paths::with_slashes;
use serde_json::json;

use super::Dsh;
use super::patch_file::{PATCH_FILE, PLUGIN_ID, Patches, PluginPatch};
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};

/// What the user sees if the plugin's modules cannot be imported. It stands in a URL and in a JavaScript string,
/// so it has no `?`, `#`, `%` or `'`.
const IMPORT_FAILED: &str =
    "ordain: its plugin cannot be loaded, so rules are not enforced; run `ordain install`";

impl Install for Dsh {
    fn managed_files(&self, paths: &InstallPaths) -> Vec<ManagedFile> {
        let entry = paths.data.join("js/dsh-entry.mjs");
        let binary = json!(paths.binary().to_string_lossy());
        let entry_source =
            format!("import {{ plugin }} from \"./dsh.mjs\";\nexport default plugin({binary});\n");
        let patch = PluginPatch {
            module_url: guarded_import_url(&entry),
        };
        vec![
            ManagedFile::module(
                paths.data.join("js/client.mjs"),
                include_str!("../../js/client.mjs"),
            ),
            ManagedFile::module(
                paths.data.join("js/dsh.mjs"),
                include_str!("../../js/dsh.mjs"),
            ),
            ManagedFile::module(entry, &entry_source),
            ManagedFile::part(paths.home.join(PATCH_FILE), patch),
        ]
    }

    fn hook_settings_files(&self, _paths: &InstallPaths) -> HookSettingsFiles {
        HookSettingsFiles::default()
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        paths: &InstallPaths,
        _cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        if Patches::read(fs, paths.env)?.plugin().is_some() {
            return Ok(None);
        }
        let setting = format!("`disabled: true` for `{PLUGIN_ID}`");
        Ok(Some(Obstacle::disabled(
            &setting,
            Some(&paths.home.join(PATCH_FILE)),
        )))
    }

    fn self_test(&self, paths: &InstallPaths) -> SelfTest {
        SelfTest::of_server(paths)
    }
}

/// A `data:` URL for a module that exports the plugin in `entry`, or else one that only prints a message.
///
/// dsh 0.1 does not start if it cannot import an entry, and any file that the entry names can be deleted.
fn guarded_import_url(entry: &Path) -> String {
    // The path is decoded twice: as a part of the `data:` URL, and then as a `file:` URL.
    let path = percent_encode(&percent_encode(&with_slashes(entry)));
    format!(
        "data:text/javascript,export default await import('file://{path}')\
         .then(m => m.default, () => ({{ apply() {{ console.error('{IMPORT_FAILED}') }} }}))"
    )
}

fn percent_encode(path: &str) -> String {
    let mut encoded = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/:-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            // Writing to a string cannot fail.
            let _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}
