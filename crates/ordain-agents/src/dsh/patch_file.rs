//! Reads and edits `cordis.patch.yml`, the YAML list in dsh's home that patches every profile.

use std::ops::Range;
use std::path::Path;

use ordain_instructions::config::ConfigError;
use ordain_instructions::locations::dsh_home;
use ordain_system::fs::FileSystem;
use ordain_system::{Env, text};
use serde_json::{Value, json};

use super::config::LoaderConfig;
use crate::install::{MARK, SettingsEdit};
use crate::settings;

pub(super) const PATCH_FILE: &str = "cordis.patch.yml";
/// The id of the plugin's entry.
pub(super) const PLUGIN_ID: &str = "ordain";
const BUILT_IN_LOADER_ID: &str = "agent-instructions";

/// The list in a patch file.
#[derive(Default)]
pub(super) struct Patches(Vec<Value>);

impl Patches {
    /// The patches in dsh's home.
    pub fn read(fs: &dyn FileSystem, env: &Env) -> Result<Self, ConfigError> {
        let Some(home) = dsh_home(env) else {
            return Ok(Self::default());
        };
        let path = home.join(PATCH_FILE);
        let bytes = settings::read_bytes(fs, &path)?.unwrap_or_default();
        Self::parse(&path, &text::decode(&bytes).text)
    }

    fn parse(path: &Path, yaml: &str) -> Result<Self, ConfigError> {
        match serde_saphyr::from_str::<Option<_>>(yaml) {
            Ok(patches) => Ok(Self(patches.unwrap_or_default())),
            Err(error) => {
                let error = error.to_string();
                let cause = error.lines().next().unwrap_or_default();
                Err(file_error(path, format!("not a YAML list ({cause})")))
            }
        }
    }

    /// The built-in loader's settings; `None` if it is disabled.
    pub fn built_in_loader(&self) -> Option<LoaderConfig> {
        self.config_of(BUILT_IN_LOADER_ID)
    }

    /// The plugin's own settings; `None` if it is disabled.
    pub fn plugin(&self) -> Option<LoaderConfig> {
        self.config_of(PLUGIN_ID)
    }

    fn config_of(&self, id: &str) -> Option<LoaderConfig> {
        if self.value_of(id, "disabled") == Some(&Value::Bool(true)) {
            return None;
        }
        Some(LoaderConfig(
            self.value_of(id, "config").cloned().unwrap_or_default(),
        ))
    }

    /// A later patch replaces the whole value of an entry's key.
    fn value_of(&self, id: &str, key: &str) -> Option<&Value> {
        self.0
            .iter()
            .rev()
            .filter(|patch| patch["id"] == id)
            .find_map(|patch| patch.get(key))
    }
}

/// The patch that mounts the plugin. It is one marked line, written so that it fits both styles of YAML list.
/// It comes first, so that the user's own patches can configure the entry.
pub(super) struct PluginPatch {
    /// The URL that dsh imports.
    pub module_url: String,
}

impl SettingsEdit for PluginPatch {
    fn add(&self, path: &Path, text: &str) -> Result<String, ConfigError> {
        let name = json!(self.module_url);
        let insertion = json!({ "insert": [{ "id": PLUGIN_ID, "name": name }] });
        if marked_line(text).is_some() && Patches::parse(path, text)?.0.contains(&insertion) {
            return Ok(text.to_owned());
        }
        let mut edited = without_marked_line(text);
        let mut expected = Patches::parse(path, &edited)?.0;
        expected.insert(0, insertion);

        prepend_item(
            &mut edited,
            &format!("{{ insert: [{{ id: {PLUGIN_ID}, name: {name} }}] }}"),
        );
        if Patches::parse(path, &edited).is_ok_and(|patches| patches.0 == expected) {
            return Ok(edited);
        }
        let message = "its list does not start on a line of its own, so no entry can be added";
        Err(file_error(path, message.to_owned()))
    }

    fn remove(&self, _path: &Path, text: &str) -> Result<String, ConfigError> {
        let mut rest = without_marked_line(text);
        // dsh does not start with a patch file that holds no list.
        if rest != text && first_list_line(&rest).is_none() {
            if lacks_final_newline(&rest) {
                rest.push('\n');
            }
            rest.push_str("[]\n");
        }
        Ok(rest)
    }
}

fn file_error(path: &Path, message: String) -> ConfigError {
    ConfigError {
        file: path.to_owned(),
        position: None,
        message,
    }
}

/// Makes `item` the first of the list, on a marked line.
fn prepend_item(text: &mut String, item: &str) {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let comment = format!("# {MARK}{newline}");
    let block_item = format!("- {item} {comment}");
    let Some((line_start, line)) = first_list_line(text) else {
        if lacks_final_newline(text) {
            text.push_str(newline);
        }
        text.push_str(&block_item);
        return;
    };
    let list = line.trim_start();
    let indent = &line[..line.len() - list.len()];
    let list_start = line_start + indent.len();
    if list.starts_with("[]") {
        // An empty list becomes one that the user can continue in the usual style.
        text.replace_range(line_start..list_start + "[]".len(), &block_item);
    } else if list.starts_with('[') {
        text.insert_str(list_start + 1, &format!("{newline}  {item}, {comment}"));
    } else {
        let indented = format!("{indent}{block_item}");
        text.insert_str(line_start, &indented);
    }
}

fn lacks_final_newline(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

/// The first line that passes `is_wanted`, with its offset. A byte-order mark is part of no line.
fn find_line(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<(usize, &str)> {
    let body = text.trim_start_matches('\u{feff}');
    let mut offset = text.len() - body.len();
    for line in body.split_inclusive('\n') {
        if is_wanted(line) {
            return Some((offset, line));
        }
        offset += line.len();
    }
    None
}

/// The first line after any comments, directives and document marker, with its offset.
fn first_list_line(text: &str) -> Option<(usize, &str)> {
    find_line(text, |line| {
        let content = line.split('#').next().unwrap_or_default().trim();
        !content.is_empty() && content != "---" && !content.starts_with('%')
    })
}

fn marked_line(text: &str) -> Option<Range<usize>> {
    let (start, line) = find_line(text, |line| {
        line.trim_end().ends_with(MARK) && !line.trim_start().starts_with('#')
    })?;
    Some(start..start + line.len())
}

fn without_marked_line(text: &str) -> String {
    let mut rest = text.to_owned();
    if let Some(line) = marked_line(text) {
        rest.replace_range(line, "");
    }
    rest
}
