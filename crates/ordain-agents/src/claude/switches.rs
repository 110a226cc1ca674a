//! The settings and variables that keep Claude Code from running ordain's hooks.

use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;
use serde_json::Value;

use super::config;
use crate::install::{HookSettingsFiles, InstallPaths, Obstacle, handlers};
use crate::settings::{self, Syntax};

/// What `--bare` and `--safe-mode` set.
const DISABLING_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

const DISABLE_ALL: &str = "disableAllHooks";
/// The keys with which an administrator switches off the hooks of users, and keeps their own.
const POLICIES: [&str; 2] = ["allowManagedHooksOnly", "strictPluginOnlyCustomization"];

/// The files that can switch the hooks off.
pub(super) fn files(paths: &InstallPaths) -> HookSettingsFiles {
    HookSettingsFiles {
        files: vec![
            config::managed_file(),
            config::drop_in_folder(),
            paths.home.join(config::REMOTE),
        ],
        in_any_folder: &[config::PROJECT, config::LOCAL],
    }
}

pub(super) fn obstacle(fs: &dyn FileSystem, paths: &InstallPaths, cwd: &Path) -> Option<Obstacle> {
    for variable in DISABLING_VARIABLES {
        if paths.env.is_on(variable) {
            return Some(Obstacle::disabled(variable, None));
        }
    }

    let mut layers = Vec::new();
    // A session with a model address of its own does not use the server's settings.
    if paths.env.get("ANTHROPIC_BASE_URL").is_none() {
        layers.push(Layer::read(fs, paths.home.join(config::REMOTE)));
    }
    for file in config::managed_files(fs) {
        layers.push(Layer::read(fs, file));
    }
    for key in POLICIES {
        if let Some(obstacle) = disabled_by(key, &layers) {
            return Some(obstacle);
        }
    }

    for file in config::project_files(fs, cwd) {
        let layer = Layer::read(fs, file);
        // A project's shared settings can switch hooks off, but not on again.
        if !layer.file.ends_with(config::PROJECT) || layer.values[DISABLE_ALL] == true {
            layers.push(layer);
        }
    }
    layers.push(Layer::read(fs, paths.home.join(config::USER)));
    disabled_by(DISABLE_ALL, &layers)
}

struct Layer {
    file: PathBuf,
    values: Value,
}

impl Layer {
    /// Claude Code passes over a file that it cannot read.
    fn read(fs: &dyn FileSystem, file: PathBuf) -> Self {
        let values = settings::read(fs, &file, Syntax::Json).unwrap_or_default();
        Self { file, values }
    }
}

/// Whether `key` switches hooks off. The strongest layer that has a boolean decides, and lists add up.
fn disabled_by(key: &str, layers: &[Layer]) -> Option<Obstacle> {
    for layer in layers {
        let value = &layer.values[key];
        if *value == false {
            return None;
        }
        if *value == true || handlers::items(value).any(|(_, item)| item == "hooks") {
            return Some(Obstacle::disabled(&format!("`{key}`"), Some(&layer.file)));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use ordain_system::Env;
    use ordain_system::fs::Memory;

    use super::*;
    use crate::claude::Claude;

    const MANAGED_ONLY: &str = r#"{"allowManagedHooksOnly": true}"#;

    /// The file that switches the hooks off. Relative paths are in the administrator's folder.
    fn disabling_file(contents: &[(&str, &str)]) -> Option<PathBuf> {
        let mut files = Memory::default();
        for &(path, content) in contents {
            files.write(config::managed_folder().join(path), content);
        }
        let env = Env::from_iter([("HOME", "/home")]);
        let paths = InstallPaths::of(&Claude, &env).unwrap();
        let Obstacle::Disabled {
            file: Some(file), ..
        } = obstacle(&files, &paths, "/repo".as_ref())?
        else {
            panic!("no file is named");
        };
        let protected = super::files(&paths).files;
        assert!(protected.iter().any(|path| file.starts_with(path)));
        Some(file)
    }

    #[test]
    fn each_managed_file_can_switch_hooks_off() {
        for path in [
            "managed-settings.json",
            "managed-settings.d/a.json",
            "/home/.claude/remote-settings.json",
        ] {
            for content in [
                MANAGED_ONLY,
                r#"{"disableAllHooks": true}"#,
                r#"{"strictPluginOnlyCustomization": true}"#,
                r#"{"strictPluginOnlyCustomization": ["mcp", "hooks"]}"#,
            ] {
                let expected = config::managed_folder().join(path);
                assert_eq!(disabling_file(&[(path, content)]), Some(expected));
            }
        }
    }

    #[test]
    fn a_later_drop_in_replaces_a_boolean_and_adds_to_a_list() {
        let switched_on_again = [
            ("managed-settings.json", MANAGED_ONLY),
            ("managed-settings.d/a.json", MANAGED_ONLY),
            (
                "managed-settings.d/b.json",
                r#"{"allowManagedHooksOnly": false}"#,
            ),
        ];
        assert_eq!(disabling_file(&switched_on_again), None);
        let lists = [
            (
                "managed-settings.d/a.json",
                r#"{"strictPluginOnlyCustomization": ["hooks"]}"#,
            ),
            (
                "managed-settings.d/b.json",
                r#"{"strictPluginOnlyCustomization": ["mcp"]}"#,
            ),
        ];
        assert_eq!(
            disabling_file(&lists),
            Some(config::drop_in_folder().join("a.json"))
        );
    }

    #[test]
    fn policies_count_only_in_managed_files() {
        for path in [
            "managed-settings.d/.a.json",
            "managed-settings.d/a.json.old",
            "/home/.claude/settings.json",
        ] {
            assert_eq!(disabling_file(&[(path, MANAGED_ONLY)]), None, "{path}");
        }
    }
}
