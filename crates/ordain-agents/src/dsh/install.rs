//! Connects dsh through one entry in the patch file of its home, which holds for every profile.
//!
//! The built-in loader's entry is left as it is: the plugin takes its settings and stops it, and so dsh has its
//! loader back whenever ordain is missing.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use ordain_system::fs::FileSystem;
use serde_json::{Value, json};

use super::Dsh;
use super::config::{PATCH_FILE, PLUGIN, Patches};
use crate::install::{
    HookSettingsFiles, Install, InstallPaths, MARK, ManagedFile, Obstacle, SelfTest, SettingsEdit,
};

impl Install for Dsh {
    fn pieces(&self, site: &InstallPaths) -> Vec<ManagedFile> {
        let entry = site.data.join("js/dsh-entry.mjs");
        let binary = json!(site.binary().to_string_lossy());
        let source =
            format!("import {{ plugin }} from \"./dsh.mjs\";\nexport default plugin({binary});\n");
        vec![
            ManagedFile::module(
                site.data.join("js/client.mjs"),
                include_str!("../../js/client.mjs"),
            ),
            ManagedFile::module(
                site.data.join("js/dsh.mjs"),
                include_str!("../../js/dsh.mjs"),
            ),
            ManagedFile::module(entry.clone(), &source),
            ManagedFile::part(site.home.join(PATCH_FILE), Insertion(entry)),
        ]
    }

    fn switches(&self, _site: &InstallPaths) -> HookSettingsFiles {
        HookSettingsFiles::default()
    }

    fn obstacle(
        &self,
        fs: &dyn FileSystem,
        site: &InstallPaths,
        _cwd: &Path,
    ) -> Result<Option<Obstacle>, ConfigError> {
        let is_disabled = Patches::read(fs, site.env)?.plugin().is_none();
        let file = site.home.join(PATCH_FILE);
        Ok(is_disabled
            .then(|| Obstacle::disabled(&format!("`disabled: true` for `{PLUGIN}`"), Some(&file))))
    }

    fn self_test(&self, site: &InstallPaths) -> SelfTest {
        SelfTest::of_server(site)
    }
}

/// The patch that mounts this module. It is one marked line, in a spelling that fits both styles of YAML list,
/// and stands first so that the user's own patches can configure the entry.
struct Insertion(PathBuf);

impl SettingsEdit for Insertion {
    fn add(&self, path: &Path, text: &str) -> Result<String, ConfigError> {
        // dsh imports the name as a URL.
        let name = self
            .0
            .to_string_lossy()
            .replace('%', "%25")
            .replace('#', "%23")
            .replace('?', "%3F");
        let ours = json!({ "insert": [{ "id": PLUGIN, "name": name }] });
        if marked_line(text).is_some() && Patches::parse(path, text)?.as_slice().contains(&ours) {
            return Ok(text.to_owned());
        }
        let mut text = without_marked_line(text);
        let before = Patches::parse(path, &text)?;

        prepend(
            &mut text,
            &format!("{{ insert: [{{ id: {PLUGIN}, name: {} }}] }}", json!(name)),
        );
        let expected: Vec<Value> = [ours]
            .into_iter()
            .chain(before.as_slice().iter().cloned())
            .collect();
        if Patches::parse(path, &text).is_ok_and(|after| after.as_slice() == expected) {
            return Ok(text);
        }
        let message =
            "its list does not start on a line of its own, so no entry can be added".to_owned();
        Err(ConfigError {
            file: path.to_owned(),
            position: None,
            message,
        })
    }

    fn remove(&self, _path: &Path, text: &str) -> Result<String, ConfigError> {
        let mut rest = without_marked_line(text);
        // dsh does not start with a patch file that holds no list.
        let (start, indent) = start_of_list(&rest);
        if rest != text && start + indent.len() == rest.len() {
            rest.push_str(if rest.is_empty() || rest.ends_with('\n') {
                "[]\n"
            } else {
                "\n[]\n"
            });
        }
        Ok(rest)
    }
}

/// Makes `item` the first of the list, on a marked line.
fn prepend(text: &mut String, item: &str) {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let note = format!("# {MARK}{newline}");
    let (line, indent) = start_of_list(text);
    let list = line + indent.len();
    let (place, lines) = match &text[list..] {
        // An empty list makes way for one that the user can go on with in the usual style.
        rest if rest.starts_with("[]") => (line..list + 2, format!("- {item} {note}")),
        rest if rest.starts_with('[') => (list + 1..list + 1, format!("{newline}  {item}, {note}")),
        "" if !text.is_empty() && !text.ends_with('\n') => {
            (line..line, format!("{newline}- {item} {note}"))
        }
        _ => (line..line, format!("{indent}- {item} {note}")),
    };
    text.replace_range(place, &lines);
}

/// Each line with its offset. A byte-order mark is part of none.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let body = text.trim_start_matches('\u{feff}');
    body.split_inclusive('\n')
        .scan(text.len() - body.len(), |next, line| {
            Some((std::mem::replace(next, *next + line.len()), line))
        })
}

fn marked_line(text: &str) -> Option<Range<usize>> {
    let is_ours =
        |line: &str| line.trim_end().ends_with(MARK) && !line.trim_start().starts_with('#');
    lines(text)
        .find(|(_, line)| is_ours(line))
        .map(|(at, line)| at..at + line.len())
}

fn without_marked_line(text: &str) -> String {
    let mut text = text.to_owned();
    text.replace_range(marked_line(&text).unwrap_or_default(), "");
    text
}

/// Where the line that starts the list begins, and its indentation; the end of the text if there is no list.
fn start_of_list(text: &str) -> (usize, &str) {
    let is_preamble = |line: &str| {
        let content = line.split('#').next().unwrap_or_default().trim();
        content.is_empty() || content == "---" || content.starts_with('%')
    };
    let first = lines(text).find(|(_, line)| !is_preamble(line));
    first.map_or((text.len(), ""), |(at, line)| {
        (at, &line[..line.len() - line.trim_start().len()])
    })
}
