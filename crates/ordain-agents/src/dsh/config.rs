//! The settings of dsh's instruction loader, which hold for ordain's plugin too.

use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_instructions::{Overrides, Project, Settings};
use ordain_system::fs::FileSystem;
use ordain_system::{Env, text};
use serde::Deserialize;
use serde_json::Value;

use crate::loading::strings;
use crate::settings;

/// The file in dsh's home that patches every profile.
pub(super) const PATCH_FILE: &str = "cordis.patch.yml";
/// The ids of the built-in loader's entry and of the plugin's.
const BUILT_IN: &str = "agent-instructions";
pub(super) const PLUGIN: &str = "ordain";

/// The `config` of the loader's entry.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Config(Value);

impl Config {
    /// The loader's settings with the plugin's on top; `None` if the user has switched the loader off and
    /// has given the plugin no settings of its own.
    pub fn layered(built_in: Option<Self>, plugin: Self) -> Option<Self> {
        let Value::Object(own) = plugin.0 else {
            return built_in;
        };
        if own.is_empty() {
            return built_in;
        }
        let mut all = built_in
            .and_then(|config| config.0.as_object().cloned())
            .unwrap_or_default();
        all.extend(own);
        Some(Self(all.into()))
    }

    /// The settings of the built-in loader.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        // Zero, a negative number and one that JSON cannot hold all turn the loader off.
        let size = |key: &str| {
            let bytes = self.0.get(key).filter(|value| !value.is_string())?;
            Some(
                bytes
                    .as_u64()
                    .map_or(0, |bytes| bytes.try_into().unwrap_or(usize::MAX)),
            )
        };
        let names = |key: &str, setting: &mut Vec<String>| {
            strings(&self.0[key]).map(|names| *setting = names)
        };
        settings.max_bytes = size("maxBytes").unwrap_or(settings.max_bytes);
        settings.max_source_bytes = size("maxSourceBytes").unwrap_or(settings.max_source_bytes);
        names("projectRootMarkers", &mut settings.root_markers);
        names("instructionFileCandidates", &mut settings.candidates);
        names(
            "localInstructionFileCandidates",
            &mut settings.local_candidates,
        );
        settings
    }

    /// The folder of the user's global file.
    pub fn home(&self, env: &Env) -> Option<PathBuf> {
        let named = self.0["dshHome"]
            .as_str()
            .map(|home| env.expand(home.as_ref()));
        named
            .filter(|home| home.is_absolute())
            .or_else(|| ordain_instructions::locations::dsh_home(env))
    }

    /// The project under these settings; under none, nothing is loaded.
    pub fn project(
        config: Option<&Self>,
        fs: &dyn FileSystem,
        env: &Env,
        start: &Path,
    ) -> (Project, Vec<ConfigError>) {
        let overrides = config.map_or(
            Overrides {
                max_bytes: Some(0),
                ..Overrides::default()
            },
            Self::overrides,
        );
        let home = config.and_then(|config| config.home(env));
        let env = env
            .iter()
            .chain(
                home.as_ref()
                    .map(|home| ("DSH_HOME".as_ref(), home.as_os_str())),
            )
            .collect();
        Project::open_leniently(fs, &env, start, None, &overrides)
    }

    /// dsh fills in every default, and a value that nobody chose must not outrank `ordain.toml`.
    fn overrides(&self) -> Overrides {
        fn chosen<T: PartialEq>(value: T, default: &T) -> Option<T> {
            (value != *default).then_some(value)
        }
        let (set, default) = (self.settings(), Settings::default());
        Overrides {
            global_file: None,
            root_markers: chosen(set.root_markers, &default.root_markers),
            candidates: chosen(set.candidates, &default.candidates),
            local_candidates: chosen(set.local_candidates, &default.local_candidates),
            max_bytes: chosen(set.max_bytes, &default.max_bytes),
            max_source_bytes: chosen(set.max_source_bytes, &default.max_source_bytes),
        }
    }
}

/// The list in a patch file.
#[derive(Default)]
pub(super) struct Patches(Vec<Value>);

impl Patches {
    /// The patches in dsh's home.
    pub fn read(fs: &dyn FileSystem, env: &Env) -> Result<Self, ConfigError> {
        let Some(path) =
            ordain_instructions::locations::dsh_home(env).map(|home| home.join(PATCH_FILE))
        else {
            return Ok(Self::default());
        };
        Self::parse(
            &path,
            &text::decode(&settings::read_bytes(fs, &path)?.unwrap_or_default()).text,
        )
    }

    pub fn parse(path: &Path, yaml: &str) -> Result<Self, ConfigError> {
        let patches = serde_saphyr::from_str::<Option<_>>(yaml).map_err(|error| {
            let cause = error
                .to_string()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned();
            ConfigError {
                file: path.to_owned(),
                position: None,
                message: format!("not a YAML list ({cause})"),
            }
        })?;
        Ok(Self(patches.unwrap_or_default()))
    }

    pub fn as_slice(&self) -> &[Value] {
        &self.0
    }

    /// The built-in loader's settings; `None` if it is disabled.
    pub fn built_in(&self) -> Option<Config> {
        self.entry(BUILT_IN)
    }

    /// The plugin's own settings; `None` if it is disabled.
    pub fn plugin(&self) -> Option<Config> {
        self.entry(PLUGIN)
    }

    /// A later patch replaces a key of an entry whole.
    fn entry(&self, id: &str) -> Option<Config> {
        let last = |key| {
            self.0
                .iter()
                .rev()
                .filter(|patch| patch["id"] == id)
                .find_map(|patch| patch.get(key))
        };
        (last("disabled") != Some(&Value::Bool(true)))
            .then(|| Config(last("config").cloned().unwrap_or_default()))
    }
}
