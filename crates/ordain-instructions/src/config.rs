//! The one reader of `ordain.toml`, `ordain.local.toml` and the user's `config.toml`.
//!
//! Each part of ordain asks for its own [`ConfigSection`], so a fault in one table leaves the others usable.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_system::fs::{
    FileSystem, {self},
};
use ordain_system::text;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

/// The name of a folder's shared settings and rules.
pub const PROJECT_FILE: &str = "ordain.toml";
/// The name of one developer's additions to [`PROJECT_FILE`].
pub const LOCAL_FILE: &str = "ordain.local.toml";
/// The name of the user's settings, in [`Env::ordain_home`](ordain_system::Env::ordain_home).
pub const USER_FILE: &str = "config.toml";
/// The largest settings file that is read.
pub const MAX_BYTES: usize = 1 << 20;

const MIN_VERSION: &str = "min_version";

/// A top-level key of a settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConfigSection {
    /// `[instructions]`
    Instructions,
    /// `[check]`
    Check,
    /// `[[rule]]`
    Rule,
}

impl ConfigSection {
    const KEYS: [&str; 3] = ["instructions", "check", "rule"];

    fn key(self) -> &'static str {
        Self::KEYS[self as usize]
    }
}

/// The text of a settings file, and where it came from.
#[derive(Clone, Debug)]
pub struct ConfigFile {
    path: PathBuf,
    text: String,
}

impl ConfigFile {
    /// Reads the file at `path`; `None` if there is none.
    pub fn read(fs: &dyn FileSystem, path: &Path) -> Result<Option<Self>, ConfigError> {
        match fs::read_unless_missing(fs, path, MAX_BYTES) {
            Ok(bytes) => Ok(bytes.map(|bytes| Self::from_bytes(path, &bytes))),
            Err(error) => Err(ConfigError {
                file: path.to_owned(),
                position: None,
                message: format!("cannot be read: {error}; repair or remove it"),
            }),
        }
    }

    /// A file whose content comes from elsewhere, such as a git revision.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Self {
        Self {
            path: path.to_owned(),
            text: text::decode(bytes).text,
        }
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of the line that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        text::line_at(&self.text, offset)
    }

    /// Deserializes one section; `None` if the file lacks it. Fields may be [`toml::Spanned`].
    pub fn section<T: DeserializeOwned>(
        &self,
        section: ConfigSection,
    ) -> Result<Option<T>, ConfigError> {
        let mut table = DeTable::parse(&self.text)
            .map_err(|error| self.located(&error))?
            .into_inner();
        self.require_version(table.remove(MIN_VERSION))?;
        let mut value = table.remove(section.key());
        if let Some(DeValue::Table(inner)) = value.as_mut().map(Spanned::get_mut) {
            self.require_version(inner.remove(MIN_VERSION))?;
        }
        for key in table.keys() {
            let (name, span) = (key.get_ref().as_ref(), key.span());
            // A misspelled table is the fault of the section that it was meant to be. Anything else is everyone's.
            let meant = ConfigSection::KEYS
                .into_iter()
                .find(|known| strsim::jaro_winkler(name, known) > 0.85);
            if !ConfigSection::KEYS.contains(&name)
                && meant.is_none_or(|meant| meant == section.key())
            {
                return Err(self.error(
                    span,
                    unknown_key(name, ConfigSection::KEYS.into_iter().chain([MIN_VERSION])),
                ));
            }
        }
        value
            .map(|value| T::deserialize(ValueDeserializer::from(value)))
            .transpose()
            .map_err(|e| self.located(&e))
    }

    /// An error at these bytes of the file.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> ConfigError {
        let before = text::prefix(&self.text, span.start);
        let column = 1 + before.chars().rev().take_while(|&c| c != '\n').count();
        let position = Position {
            line: self.line_at(span.start),
            column,
            span,
        };
        ConfigError {
            file: self.path.clone(),
            position: Some(position),
            message: message.into(),
        }
    }

    fn located(&self, error: &toml::de::Error) -> ConfigError {
        // serde words this as "unknown field `a`, expected one of `b`, `c`".
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let message = match quoted.next() {
            Some(name) if error.message().starts_with("unknown field") => unknown_key(name, quoted),
            _ => error.message().to_owned(),
        };
        self.error(error.span().unwrap_or_default(), message)
    }

    fn require_version(&self, value: Option<Spanned<DeValue<'_>>>) -> Result<(), ConfigError> {
        const THIS: &str = env!("CARGO_PKG_VERSION");
        let Some(value) = value else { return Ok(()) };
        let numbers = |version: &str| {
            version
                .split('.')
                .map(|part| part.parse().ok())
                .collect::<Option<Vec<u64>>>()
        };
        let message = match value
            .get_ref()
            .as_str()
            .and_then(|wanted| Some((wanted, numbers(wanted)?)))
        {
            Some((_, wanted)) if Some(&wanted) <= numbers(THIS).as_ref() => return Ok(()),
            Some((wanted, _)) => {
                format!(
                    "this file needs ordain {wanted} or later, and this is {THIS}; upgrade ordain"
                )
            }
            None => format!("`{MIN_VERSION}` must be a version in quotes, such as \"{THIS}\""),
        };
        Err(self.error(value.span(), message))
    }
}

fn unknown_key<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match text::nearest(name, known) {
        Some(nearest) => format!("unknown key `{name}`; the nearest known one is `{nearest}`"),
        None => format!("unknown key `{name}`"),
    }
}

/// A fault in a settings file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    /// The file at fault.
    pub file: PathBuf,
    /// Where in it, unless it could not be read at all.
    pub position: Option<Position>,
    /// What is wrong.
    pub message: String,
}

/// A place in a settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// The bytes of the decoded text.
    pub span: Range<usize>,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(Position { line, column, .. }) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.message)
    }
}
