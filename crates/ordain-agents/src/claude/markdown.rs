//! How Claude Code reads an instruction file: what it takes out, and what it takes for an import.

use std::ops::Range;
use std::path::Path;

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::imports::{self, ImportMention, MarkdownRegions};

use super::versions::IMPORTS_BEFORE_PUNCTUATION;
use crate::Version;
use crate::version::is_before;

/// The extensions that an import may have, if it has one. `.markdown` and `.mdx` are not among them.
const IMPORT_EXTENSIONS: &[&str] = &[
    "md",
    "txt",
    "text",
    "rst",
    "adoc",
    "org",
    "tex",
    "json",
    "yaml",
    "yml",
    "toml",
    "xml",
    "csv",
    "ini",
    "cfg",
    "conf",
    "properties",
    "env",
    "lock",
    "log",
    "html",
    "css",
    "scss",
    "js",
    "jsx",
    "mjs",
    "cjs",
    "ts",
    "tsx",
    "vue",
    "svelte",
    "py",
    "pyi",
    "rb",
    "go",
    "rs",
    "java",
    "kt",
    "scala",
    "c",
    "h",
    "cpp",
    "hpp",
    "cs",
    "swift",
    "php",
    "lua",
    "sh",
    "bash",
    "zsh",
    "ps1",
    "sql",
    "graphql",
    "proto",
    "ex",
    "dart",
    "gradle",
];

/// The parts that the model does not get: the front matter, and each comment that starts a line.
pub(super) fn stripped_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let body_start = FrontMatter::parse(text).map_or(0, |front_matter| front_matter.end);
    if body_start > 0 {
        ranges.push(0..body_start);
    }
    // Most files have no comment, and need not be parsed.
    if !text.contains("<!--") {
        return ranges;
    }
    for comment in MarkdownRegions::of(text).comments {
        let before = text[..comment.start].trim_end_matches(' ');
        if comment.start >= body_start && (before.is_empty() || before.ends_with('\n')) {
            ranges.push(comment);
        }
    }
    ranges
}

/// Whether nothing but white space is left without the `stripped` parts.
pub(super) fn is_blank(text: &str, stripped: &[Range<usize>]) -> bool {
    text.char_indices()
        .all(|(offset, c)| c.is_whitespace() || imports::covers(stripped, offset))
}

/// The mentions that this version follows, outside the `stripped` parts.
pub(super) fn imports<'a>(
    text: &'a str,
    stripped: &[Range<usize>],
    version: Option<Version>,
) -> Vec<ImportMention<'a>> {
    let mut mentions = imports::mentions(text);
    mentions.retain(|mention| is_import(mention) && !imports::covers(stripped, mention.offset));
    if is_before(version, IMPORTS_BEFORE_PUNCTUATION) {
        mentions.retain(|mention| !ends_in_punctuation(mention));
    }
    mentions
}

fn is_import(mention: &ImportMention<'_>) -> bool {
    let starts_like_a_path = mention
        .word
        .starts_with(|c: char| c.is_ascii_alphanumeric() || "._-/~".contains(c));
    !mention.in_comment
        && !mention.in_html
        && starts_like_a_path
        && is_text_file(mention.path().as_ref())
}

fn is_text_file(path: &Path) -> bool {
    let Some(extension) = path.extension() else {
        return true;
    };
    IMPORT_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether the path is followed at once by punctuation. The marks of bold and italic text do not count.
fn ends_in_punctuation(mention: &ImportMention<'_>) -> bool {
    let written = mention.word.split('#').next().unwrap_or_default();
    written.trim_end_matches(['*', '_']).replace("\\ ", " ") != mention.path()
}
