//! What the spelling of a word says about whether it is a path.

use std::path::Path;

use ordain_system::paths;
use percent_encoding::percent_decode_str;

use super::word_lists::{OUTPUT_FOLDERS, PLACEHOLDERS};
use crate::repo::LOCAL_INFIX;

const MAX_PATH_BYTES: usize = 300;
const MAX_EXTENSION_BYTES: usize = 10;
const TOP_LEVEL_DOMAINS: &[&str] = &[".com", ".org", ".net", ".io", ".dev", ".ai"];
/// How real paths outside a repository start.
const SYSTEM_PREFIXES: &[&str] = &[
    "/etc/", "/home/", "/opt/", "/proc/", "/root/", "/Users/", "/var/", "~/.",
];

/// The path in a code span, without a line number or a symbol after it.
/// A bare file name does not count, since that file could be anywhere.
pub fn path_in_code(code: &str) -> Option<String> {
    let path = code.split([':', '#']).next()?;
    let is_relative =
        path.contains('/') && !path.starts_with(['/', '@', '-']) && !code.contains("://");
    if !is_relative || code.contains(' ') || !is_literal(path) {
        return None;
    }
    Some(path.to_owned())
}

/// The words of a text that could be relative paths.
pub fn path_words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator =
        |c: char| c.is_whitespace() || "`'\"(),;=|".contains(c) || is_wide_punctuation(c);
    text.split(is_separator)
        .map(|word| word.trim_end_matches(['.', ':', '!', '?']))
        .filter(|word| {
            word.contains(['/', '.']) && !word.starts_with(['/', '@', '-']) && is_literal(word)
        })
        .filter(|word| {
            names_file_or_folder(word)
                || (word.trim_start_matches(['.', '/']).contains('/') && !starts_with_domain(word))
        })
}

/// Such as `、` and `（`, which need no space around them.
fn is_wide_punctuation(c: char) -> bool {
    !c.is_ascii() && !c.is_alphanumeric()
}

/// Whether a code span is a pattern for the files in some folder.
pub fn is_glob(code: &str) -> bool {
    code.contains('*')
        && code.contains('/')
        && is_literal(&code.replace('*', "x"))
        && !code.contains(' ')
}

/// The path that a link leads to, unless it leads to a URL or within the page.
pub fn path_in_link(destination: &str) -> Option<String> {
    let mut path = destination
        .trim_start_matches('@')
        .split(['#', '?'])
        .next()?;
    if let Some((before, after)) = path.split_once(':') {
        let is_line_number =
            before.contains('/') && after.starts_with(|c: char| c.is_ascii_digit());
        if !is_line_number {
            return None;
        }
        path = before;
    }
    let path = percent_decode_str(path).decode_utf8().ok()?;
    let is_host = path.starts_with("//") || path.starts_with("www.") || starts_with_domain(&path);
    if is_host || !is_literal(&path) {
        return None;
    }
    Some(path.into_owned())
}

/// Whether the path is free of wildcards, variables and ellipses.
pub fn is_literal(path: &str) -> bool {
    path.len() <= MAX_PATH_BYTES
        && path.contains(char::is_alphanumeric)
        && path
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+@ ".contains(c))
        && !path.contains("...")
        && !path.contains("//")
}

/// Whether the path ends in a slash or an extension, unlike a branch, a package or `and/or`.
pub fn names_file_or_folder(path: &str) -> bool {
    let extension = Path::new(path)
        .extension()
        .and_then(|extension| extension.to_str());
    !starts_with_domain(path) && (path.ends_with('/') || extension.is_some_and(is_usual_extension))
}

/// Whether `written` is one keystroke from `existing`. Short and numbered names are that close by chance.
pub fn is_slip_for(written: &str, existing: &str) -> bool {
    const MIN_LETTERS: usize = 8;
    let (stem, extension) = written.split_once('.').unwrap_or((written, ""));
    let (other_stem, other_extension) = existing.split_once('.').unwrap_or((existing, ""));
    let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
    extension == other_extension
        && stem.len() >= MIN_LETTERS
        && stem.len().abs_diff(other_stem.len()) <= 1
        && strsim::osa_distance(stem, other_stem) == 1
        && digits(stem) == digits(other_stem)
}

fn is_usual_extension(text: &str) -> bool {
    text.len() <= MAX_EXTENSION_BYTES
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

/// Whether a name that no file has is a placeholder, or is created on each developer's machine.
pub fn is_placeholder_or_generated(name: &str) -> bool {
    has_placeholder_word(name)
        || is_upper_case_placeholder(name)
        || OUTPUT_FOLDERS
            .iter()
            .any(|folder| name.eq_ignore_ascii_case(folder))
        || name.starts_with(".env")
        || name.contains(LOCAL_INFIX)
}

fn has_placeholder_word(name: &str) -> bool {
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    // `to` gives away `path/to`, but is also part of many real names.
    split_camel_case(stem)
        .split([' ', '-', '_'])
        .any(|word| PLACEHOLDERS.contains(&word) && (word != "to" || stem == word))
}

/// Turns `MyWidget` into `my widget`.
fn split_camel_case(name: &str) -> String {
    let mut words = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if follows_lower_case && c.is_uppercase() {
            words.push(' ');
        }
        words.push(c.to_ascii_lowercase());
        follows_lower_case = c.is_lowercase();
    }
    words
}

/// As in `api/ROUTE/`. Real folders are rarely in upper case, except short ones such as `ADR`.
fn is_upper_case_placeholder(name: &str) -> bool {
    name.len() > 3
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// Whether what follows an `@` is a bundler's alias, as in `@/utils` or `@~/utils`.
pub fn is_module_alias(path: &str) -> bool {
    if SYSTEM_PREFIXES
        .iter()
        .any(|prefix| path.starts_with(prefix))
    {
        return false;
    }
    path.starts_with('/') || (path.starts_with('~') && !paths::is_markdown(path.as_ref()))
}

fn starts_with_domain(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or_default();
    TOP_LEVEL_DOMAINS
        .iter()
        .any(|domain| first.ends_with(domain))
}
