//! Reads an agent's own settings files, whatever their syntax, into one kind of value.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use ordain_instructions::config::{ConfigError, ConfigFile};
use ordain_system::fs::{self, FileSystem};
use ordain_system::{git, text};
use serde_json::{Map, Value};

/// The largest settings file that is read. Claude Code's `~/.claude.json` grows to several megabytes.
pub const MAX_BYTES: usize = 64 << 20;

/// What an agent accepts in a settings file. A file that the agent rejects is an error here too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Strict JSON: Claude Code's settings and Codex's `hooks.json`.
    Json,
    /// JSON with comments: Gemini CLI's settings.
    JsonWithComments,
    /// JSON with comments and trailing commas: OpenCode's settings.
    Jsonc,
    /// TOML: Codex's `config.toml`.
    Toml,
}

impl Syntax {
    pub(crate) fn json_options(self) -> ParseOptions {
        ParseOptions {
            allow_comments: self != Self::Json,
            allow_trailing_commas: self == Self::Jsonc,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        }
    }
}

/// The settings at `path`, as an object. A missing or blank file gives an empty one.
///
/// Indexing a [`Value`] by a key that it lacks gives null, so `settings["a"]["b"].as_str()` is safe.
pub fn read(fs: &dyn FileSystem, path: &Path, syntax: Syntax) -> Result<Value, ConfigError> {
    parse(path, &read_bytes(fs, path)?.unwrap_or_default(), syntax)
}

/// Where agents look for a project's settings: the git root above `cwd`, and its main checkout. Outside a
/// linked worktree these are the same, and outside a repository both are `cwd`.
pub(crate) fn project_roots<'a>(fs: &dyn FileSystem, cwd: &'a Path) -> (&'a Path, PathBuf) {
    let root = git::root(fs, cwd).unwrap_or(cwd);
    (
        root,
        git::main_checkout(fs, root).unwrap_or_else(|| root.to_owned()),
    )
}

pub(crate) fn read_bytes(fs: &dyn FileSystem, path: &Path) -> Result<Option<Vec<u8>>, ConfigError> {
    fs::read_whole(fs, path, MAX_BYTES).map_err(|error| ConfigError {
        file: path.to_owned(),
        position: None,
        message: format!("cannot be read: {error}"),
    })
}

pub(crate) fn parse(path: &Path, bytes: &[u8], syntax: Syntax) -> Result<Value, ConfigError> {
    let text = text::decode(bytes).text;
    let parsed = match syntax {
        Syntax::Toml => toml::from_str(&text)
            .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned())),
        json => jsonc_parser::parse_to_serde_value(&text, &json.json_options()).map_err(|error| {
            (
                error.range().start..error.range().end,
                error.kind().to_string(),
            )
        }),
    };
    let (span, message) = match parsed {
        Ok(Value::Null) => return Ok(Value::Object(Map::new())),
        Ok(object @ Value::Object(_)) => return Ok(object),
        Ok(_) => (0..0, "settings must be an object, in braces".to_owned()),
        Err(error) => error,
    };
    Err(ConfigFile::from_bytes(path, bytes).error(span, message))
}

#[cfg(test)]
mod tests {
    use ordain_system::fs::Memory;
    use serde_json::json;

    use super::*;

    fn read_text(text: &str, syntax: Syntax) -> Result<Value, String> {
        read(Memory::default().write("/s", text), Path::new("/s"), syntax)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_missing_or_blank_file_sets_nothing() {
        assert_eq!(
            read(&Memory::default(), Path::new("/s"), Syntax::Json),
            Ok(json!({}))
        );
        for syntax in [Syntax::Json, Syntax::Toml] {
            assert_eq!(read_text("\u{feff}\r\n", syntax), Ok(json!({})));
        }
    }

    #[test]
    fn each_syntax_takes_what_its_agent_takes() {
        let (comment, comma) = ("{\n  // why\n  \"a\": 1}", "{\"a\": 1,}");
        assert!(
            read_text(comment, Syntax::Json)
                .unwrap_err()
                .starts_with("/s:2:3: ")
        );
        assert_eq!(
            read_text(comment, Syntax::JsonWithComments),
            Ok(json!({"a": 1}))
        );
        assert!(read_text(comma, Syntax::JsonWithComments).is_err());
        assert_eq!(read_text(comma, Syntax::Jsonc), Ok(json!({"a": 1})));
        assert_eq!(
            read_text("[a]\r\nb = ['c']", Syntax::Toml),
            Ok(json!({"a": {"b": ["c"]}}))
        );
        assert!(
            read_text("a = 1\nb =", Syntax::Toml)
                .unwrap_err()
                .starts_with("/s:2:4: ")
        );
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(read_text(&"{\"a\":".repeat(100_000), Syntax::Json).is_err());
        assert!(read_text(&format!("a = {}", "[".repeat(100_000)), Syntax::Toml).is_err());
    }
}
