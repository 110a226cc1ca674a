//! Connects Codex through the user's `hooks.json`. Codex runs a hook only once the user has approved it.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;
use ordain_system::paths;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Codex;
use crate::hook::HookProtocol;
use crate::install::handlers::{self, HandlerStyle, HookTable};
use crate::install::{HookSettingsFiles, Install, InstallPaths, ManagedFile, Obstacle, SelfTest};
use crate::settings::{self, Syntax};

const PROJECT: &str = ".codex/config.toml";

const HANDLERS: HandlerStyle = HandlerStyle {
    // Without this, Codex cuts the middle out of any text over 10,000 bytes.
    additional_context_limit: Some(0),
    refuses_by_exit_code: true,
    ..HandlerStyle::new("codex")
};

impl Install for Codex {
    fn pieces(&self, site: &InstallPaths) -> Vec<ManagedFile> {
        let table = HookTable::new(Syntax::Json, self.subscriptions(), HANDLERS, site);
        vec![ManagedFile::part(hooks_file(site), table)]
    }

    fn switches(&self, site: &InstallPaths) -> HookSettingsFiles {
        HookSettingsFiles {
            files: vec![config_file(site)],
            in_any_folder: &[PROJECT],
        }
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &InstallPaths,
        cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        let (file, config_file) = (hooks_file(site), config_file(site));
        let hooks = settings::read(fs, &file, Syntax::Json)?;
        let config = settings::read(fs, &config_file, Syntax::Toml)?;
        let mut keys = hooks
            .as_object()
            .into_iter()
            .flat_map(|object| object.keys());
        if let Some(key) = keys.find(|key| !["hooks", "description"].contains(&key.as_str())) {
            return Ok(Some(Obstacle::disabled(
                &format!("the unknown key `{key}`"),
                Some(&file),
            )));
        }
        if let Some(status) = Obstacle::if_marked(fs, &file).or(feature_off(fs, site, &config, cwd))
        {
            return Ok(Some(status));
        }
        for (key, hash) in approvals_needed(fs, site, &hooks) {
            let state = &config["hooks"]["state"][&key];
            if state["enabled"] == false {
                let setting = format!("`enabled = false` under `[hooks.state.{key:?}]`");
                return Ok(Some(Obstacle::disabled(&setting, Some(&config_file))));
            }
            if state["trusted_hash"] != hash {
                return Ok(Some(Obstacle::NotApproved {
                    how: "start `codex`, type /hooks and approve ordain's hooks",
                }));
            }
        }
        Ok(None)
    }

    fn self_test(&self, site: &InstallPaths) -> SelfTest {
        let shell = site
            .env
            .get("SHELL")
            .and_then(|shell| shell.to_str())
            .unwrap_or("/bin/sh");
        HANDLERS.self_test(site, &[shell, "-c"], "PreToolUse", "Bash")
    }

    fn step_after_removal(&self, fs: &dyn FileSystem, site: &InstallPaths) -> Option<String> {
        let hooks = settings::read(fs, &hooks_file(site), Syntax::Json).ok()?;
        let moves_others = handlers::our_groups(&hooks)
            .any(|(event, at, _)| !hooks["hooks"][event][at + 1].is_null());
        let step = "start `codex`, type /hooks and approve your own hooks again: Codex knows them by their position";
        moves_others.then(|| step.to_owned())
    }
}

fn hooks_file(site: &InstallPaths) -> PathBuf {
    site.home.join("hooks.json")
}

fn config_file(site: &InstallPaths) -> PathBuf {
    site.home.join("config.toml")
}

/// The nearest setting of the `hooks` feature decides. A project's settings count only if it is trusted.
fn feature_off(
    fs: &dyn FileSystem,
    site: &InstallPaths,
    config: &Value,
    cwd: &Path,
) -> Option<Obstacle> {
    let (root, checkout) = settings::project_roots(fs, cwd);
    let is_trusted =
        |folder: &Path| config["projects"][&*folder.to_string_lossy()]["trust_level"] == "trusted";
    let folders = paths::descent(root, cwd).into_iter().rev();
    let trusted = folders.filter(|folder| [folder, root, &checkout].into_iter().any(is_trusted));
    let (file, enabled) = trusted
        .map(|folder| folder.join(PROJECT))
        .chain([config_file(site)])
        .find_map(|file| {
            let enabled =
                settings::read(fs, &file, Syntax::Toml).ok()?["features"]["hooks"].as_bool()?;
            Some((file, enabled))
        })?;
    (!enabled).then(|| Obstacle::disabled("`hooks = false` under `[features]`", Some(&file)))
}

/// For each of ordain's handlers, its key under `hooks.state` and the hash that approves it.
fn approvals_needed(
    fs: &dyn FileSystem,
    site: &InstallPaths,
    hooks: &Value,
) -> Vec<(String, String)> {
    // Codex resolves the links in CODEX_HOME, but not in its default home.
    let resolved = site
        .env
        .get("CODEX_HOME")
        .and_then(|_| fs.resolve(&site.home).ok());
    let file = resolved.map_or_else(|| hooks_file(site), |home| home.join("hooks.json"));
    let mut needed = Vec::new();
    for (event, position, group) in handlers::our_groups(hooks) {
        let event = snake_case(event);
        for (index, handler) in
            handlers::items(&group["hooks"]).filter(|(_, found)| handlers::is_ours(found))
        {
            let mut definition = json!({ "event_name": event, "hooks": [handler] });
            definition["hooks"][0]["async"] = (handler["async"] == true).into();
            if let Some(matcher) = group.get("matcher") {
                definition["matcher"] = matcher.clone();
            }
            definition.sort_all_objects();
            let key = format!("{}:{event}:{position}:{index}", file.display());
            needed.push((
                key,
                format!("sha256:{:x}", Sha256::digest(definition.to_string())),
            ));
        }
    }
    needed
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
