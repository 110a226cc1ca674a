//! The `[instructions]` settings, and how their layers combine.

use std::path::{Path, PathBuf};

use ordain_system::fs::FileSystem;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::config::{ConfigError, ConfigFile, ConfigSection};

/// The settings in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Settings {
    /// The user's file for every session, if they named one.
    #[serde(skip)]
    pub global_file: Option<PathBuf>,
    /// The names that mark a project's root.
    pub root_markers: Vec<String>,
    /// The shared files of a folder, in order.
    pub candidates: Vec<String>,
    /// The personal files of a folder, which follow the shared ones.
    pub local_candidates: Vec<String>,
    /// The most bytes in one rendered text. Zero turns loading off.
    pub max_bytes: usize,
    /// The most bytes read from one file.
    pub max_source_bytes: usize,
    /// Whether the user named the global file themselves, and should hear if it is not there.
    #[serde(skip)]
    pub(crate) expects_global_file: bool,
    /// Whether the repository chose any of the names, which then earn no more trust than a link.
    #[serde(skip)]
    pub(crate) named_by_project: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            global_file: None,
            root_markers: vec![".git".into()],
            candidates: vec!["AGENTS.md".into(), "CLAUDE.md".into()],
            local_candidates: vec!["AGENTS.local.md".into(), "CLAUDE.local.md".into()],
            max_bytes: 65_536,
            max_source_bytes: 1 << 20,
            expects_global_file: false,
            named_by_project: false,
        }
    }
}

/// One layer of [`Settings`]: a harness's own, which outranks every file, or a file's `[instructions]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the fields are those of `Settings`")]
pub struct Overrides {
    pub global_file: Option<PathBuf>,
    pub root_markers: Option<Vec<String>>,
    pub candidates: Option<Vec<String>>,
    pub local_candidates: Option<Vec<String>>,
    pub max_bytes: Option<usize>,
    pub max_source_bytes: Option<usize>,
}

/// The most that a repository may set either byte limit to. The user's own settings have no bound.
const MAX_PROJECT_BYTES: usize = 16 << 20;

impl Settings {
    pub(crate) fn apply(&mut self, layer: &Overrides) {
        // A name with a slash could reach out of its folder.
        let plain = |names: &Vec<String>| {
            let is_plain = |name: &&String| {
                !matches!(name.as_str(), "" | "." | "..") && !name.contains(['/', '\\'])
            };
            names.iter().filter(is_plain).cloned().collect()
        };
        if let Some(file) = &layer.global_file {
            self.global_file = Some(file.clone());
        }
        if let Some(markers) = &layer.root_markers {
            self.root_markers.clone_from(markers);
        }
        if let Some(names) = &layer.candidates {
            self.candidates = plain(names);
        }
        if let Some(names) = &layer.local_candidates {
            self.local_candidates = plain(names);
        }
        self.max_bytes = layer.max_bytes.unwrap_or(self.max_bytes);
        self.max_source_bytes = layer.max_source_bytes.unwrap_or(self.max_source_bytes);
    }

    /// Applies the user's `config.toml`, whose relative `global_file` lies beside it.
    pub(crate) fn apply_user_file(
        &mut self,
        fs: &dyn FileSystem,
        path: &Path,
    ) -> Result<(), ConfigError> {
        let Some(file) = ConfigFile::read(fs, path)? else {
            return Ok(());
        };
        let mut layer: Overrides = file
            .section(ConfigSection::Instructions)?
            .unwrap_or_default();
        self.expects_global_file = layer.global_file.is_some();
        if let Some(global) = layer
            .global_file
            .as_mut()
            .filter(|global| !global.starts_with("~"))
        {
            *global = path.with_file_name(&*global);
        }
        self.apply(&layer);
        Ok(())
    }

    /// Applies a file that came with the repository, and so may not choose what is the user's alone.
    pub(crate) fn apply_project_file(&mut self, file: &ConfigFile) -> Result<(), ConfigError> {
        #[derive(Deserialize)]
        struct Places {
            global_file: Option<Spanned<toml::Value>>,
            root_markers: Option<Spanned<toml::Value>>,
            max_bytes: Option<Spanned<usize>>,
            max_source_bytes: Option<Spanned<usize>>,
        }
        let Some(layer) = file.section::<Overrides>(ConfigSection::Instructions)? else {
            return Ok(());
        };
        let Some(places) = file.section::<Places>(ConfigSection::Instructions)? else {
            return Ok(());
        };
        for (key, value) in [
            ("global_file", places.global_file),
            ("root_markers", places.root_markers),
        ] {
            if let Some(value) = value {
                let message = format!(
                    "a project cannot set `{key}`; move it to your own ~/.config/ordain/config.toml"
                );
                return Err(file.error(value.span(), message));
            }
        }
        let mut limits = places.max_bytes.into_iter().chain(places.max_source_bytes);
        if let Some(limit) = limits.find(|limit| *limit.get_ref() > MAX_PROJECT_BYTES) {
            return Err(file.error(
                limit.span(),
                format!("a project can set this to at most {MAX_PROJECT_BYTES}"),
            ));
        }
        self.named_by_project |= layer.candidates.is_some() || layer.local_candidates.is_some();
        self.apply(&layer);
        Ok(())
    }
}
