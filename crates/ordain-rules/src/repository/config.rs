//! Looks up one value in git's settings files.

use std::path::{Path, PathBuf};

use super::{MAX_FILE_BYTES, common_dir, user_file};
use crate::context::EvalContext;

/// Ends the search in files that include each other.
const MAX_FILES: usize = 32;

struct Setting<'a> {
    /// In lower case, with any subsection.
    section: String,
    key: &'a str,
    value: String,
}

/// The value of `section.key` for the repository around `folder`. Every conditional include is assumed to apply.
pub(super) fn get(context: EvalContext, folder: &Path, section: &str, key: &str) -> Option<String> {
    // The last file has the highest priority, and is read first.
    let mut files = vec![PathBuf::from("/etc/gitconfig")];
    files.extend(user_file(context, "config"));
    files.extend(context.env.folder("GIT_CONFIG_GLOBAL", ".gitconfig"));
    files.extend(common_dir(context, folder).map(|dir| dir.join("config")));

    for _ in 0..MAX_FILES {
        let file = files.pop()?;
        let text = context.text(&file, MAX_FILE_BYTES).unwrap_or_default();
        let mut found = None;
        for setting in parse(&text.replace("\\\n", "")) {
            if setting.section == section && setting.key.eq_ignore_ascii_case(key) {
                found = Some(setting.value);
            } else if setting.section.starts_with("include") && setting.key == "path" {
                let included = context.env.expand(Path::new(&setting.value));
                files.push(file.with_file_name("").join(included));
            }
        }
        if found.is_some() {
            return found;
        }
    }
    None
}

fn parse(text: &str) -> Vec<Setting<'_>> {
    let mut settings = Vec::new();
    let mut section = String::new();
    for mut line in text.lines() {
        if let Some(header) = line.trim_start().strip_prefix('[')
            && let Some((name, rest)) = header.split_once(']')
        {
            section = name.trim().to_ascii_lowercase();
            line = rest;
        }
        if let Some((key, value)) = line.split_once('=') {
            settings.push(Setting {
                section: section.clone(),
                key: key.trim(),
                value: unquote(value),
            });
        }
    }
    settings
}

/// The value without its quotes, escapes and trailing comment.
fn unquote(value: &str) -> String {
    let mut text = String::new();
    let mut in_quotes = false;
    let mut chars = value.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => in_quotes = !in_quotes,
            '#' | ';' if !in_quotes => break,
            '\\' => match chars.next() {
                Some('n') => text.push('\n'),
                Some(escaped) => text.push(escaped),
                None => {}
            },
            _ => text.push(c),
        }
    }
    text.trim().to_owned()
}
