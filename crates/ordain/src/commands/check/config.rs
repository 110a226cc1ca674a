//! The `[check]` table of the root's `ordain.toml`.

use std::path::{Path, PathBuf};

use ordain_agents::Agent;
use ordain_instructions::config::{ConfigError, ConfigFile, ConfigSection, PROJECT_FILE};
use ordain_instructions::path_rules::PathPatterns;
use ordain_system::fs::FileSystem;
use ordain_system::text;
use serde::Deserialize;
use toml::Spanned;

use super::codes::{
    Code, {self},
};

#[derive(Default)]
pub struct Config {
    /// The agents to judge; with none, they are inferred.
    pub agents: Vec<&'static dyn Agent>,
    /// The codes to leave out, each everywhere or only at some paths.
    ignore: Vec<(&'static Code, Option<PathPatterns>)>,
    exclude: PathPatterns,
    /// The folder that patterns are relative to.
    root: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    agents: Vec<Spanned<String>>,
    ignore: Vec<Spanned<String>>,
    exclude: Vec<Spanned<String>>,
}

impl Config {
    /// Reads the settings. A faulty value is passed over and added to `faults`.
    pub fn read(fs: &dyn FileSystem, root: &Path, faults: &mut Vec<ConfigError>) -> Self {
        let written = ConfigFile::read(fs, &root.join(PROJECT_FILE)).and_then(|file| {
            file.map(|file| {
                Ok((
                    file.section::<Written>(ConfigSection::Check)?
                        .unwrap_or_default(),
                    file,
                ))
            })
            .transpose()
        });
        let Ok(Some((written, file))) = written.map_err(|fault| faults.push(fault)) else {
            return Self::default();
        };
        Self {
            agents: each(&file, &written.agents, agent, faults),
            ignore: each(&file, &written.ignore, ignored, faults),
            exclude: PathPatterns(each(&file, &written.exclude, pattern, faults)),
            root: root.to_owned(),
        }
    }

    /// Whether the path is not to be looked at.
    pub fn excludes(&self, path: &Path) -> bool {
        !self.exclude.0.is_empty() && self.covers(&self.exclude, path)
    }

    /// Whether findings of this code are unwanted at the path.
    pub fn silences(&self, code: &Code, path: &Path) -> bool {
        let covers = |paths: &Option<PathPatterns>| {
            paths.as_ref().is_none_or(|paths| self.covers(paths, path))
        };
        self.excludes(path)
            || self
                .ignore
                .iter()
                .any(|(ignored, paths)| ignored.id == code.id && covers(paths))
    }

    fn covers(&self, patterns: &PathPatterns, path: &Path) -> bool {
        path.strip_prefix(&self.root)
            .is_ok_and(|inside| patterns.matches(inside))
    }
}

fn each<T>(
    file: &ConfigFile,
    values: &[Spanned<String>],
    parse: fn(&str) -> Result<T, String>,
    faults: &mut Vec<ConfigError>,
) -> Vec<T> {
    let parse = |value: &Spanned<String>| {
        parse(value.get_ref())
            .map_err(|message| faults.push(file.error(value.span(), message)))
            .ok()
    };
    values.iter().filter_map(parse).collect()
}

fn agent(id: &str) -> Result<&'static dyn Agent, String> {
    let known = ordain_agents::ALL.iter().map(|agent| agent.identity().id);
    ordain_agents::by_id(id).ok_or_else(|| unknown("agent", id, known))
}

/// Reads `code` or `code:pattern`.
fn ignored(value: &str) -> Result<(&'static Code, Option<PathPatterns>), String> {
    let (id, paths) = value
        .split_once(':')
        .map_or((value, None), |(id, paths)| (id, Some(paths.trim())));
    let code = codes::ALL.iter().find(|code| code.id == id);
    let code = code.ok_or_else(|| unknown("code", id, codes::ALL.iter().map(|code| code.id)))?;
    Ok((
        code,
        paths
            .map(pattern)
            .transpose()?
            .map(|paths| PathPatterns(vec![paths])),
    ))
}

fn pattern(value: &str) -> Result<String, String> {
    ordain_system::glob::validate(value)
        .map_err(|fault| format!("`{value}` is not a pattern: {fault}"))?;
    Ok(value.to_owned())
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let nearest = text::nearest(name, known).unwrap_or_default();
    format!("unknown {noun} `{name}`; the nearest known one is `{nearest}`")
}
