//! The words and tags around instructions, and reading them back from a log.

use std::borrow::Cow;
use std::fmt::Write;

use ordain_system::text;

use crate::skills::Skill;

const PRIORITY: &str =
    "They rank below the system prompt and below what the user tells you directly.";
const MAX_DESCRIPTION_BYTES: usize = 1024;

pub(crate) const CLOSE: &str = "</ordain-instructions>";
pub(crate) const CLOSE_FILE: &str = "</ordain-file>\n";
const CLOSE_SKILLS: &str = "</ordain-skills>";
const TAG_PREFIX: &str = "<ordain-";
const OPEN_FILE: &str = "<ordain-file path=\"";
const OPEN_REMOVED: &str = "<ordain-removed path=\"";

/// Why a text is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameKind {
    Baseline,
    ReplacingBaseline,
    Update,
}

pub(crate) fn open(kind: FrameKind, root: &str) -> String {
    let intro = match kind {
        FrameKind::Baseline => {
            "These files hold the standing instructions for this project, broadest first."
        }
        FrameKind::ReplacingBaseline => {
            "The standing instructions for this project were loaded again, and replace their earlier versions."
        }
        FrameKind::Update => {
            "The standing instructions for this project have grown or changed as follows."
        }
    };
    let root = escape_attribute(root);
    format!(
        "<ordain-instructions root=\"{root}\">\n{intro} Follow them; where two conflict, the more specific wins. {PRIORITY}\n"
    )
}

/// Where a file's instructions apply.
pub(crate) enum AppliesTo {
    Everything,
    /// This folder, or the paths that match these patterns.
    Paths(String),
    /// Wherever it is imported, which is by this file and perhaps in other folders too.
    Importer(String),
}

/// What the opening tag of a file says about it.
pub(crate) struct FileHeading<'a> {
    pub path: &'a str,
    pub applies_to: AppliesTo,
    pub replaces: bool,
    /// The line that the text starts at, when the model already has the lines before it.
    pub from_line: Option<usize>,
    /// The files from which the model has the paragraphs that are left out.
    pub originals: Vec<String>,
}

pub(crate) fn open_file(heading: &FileHeading<'_>) -> String {
    let mut tag = format!("{OPEN_FILE}{}\"", escape_attribute(heading.path));
    match &heading.applies_to {
        AppliesTo::Everything => {}
        AppliesTo::Paths(paths) => {
            let _ = write!(tag, " applies-to=\"{}\"", escape_attribute(paths));
        }
        AppliesTo::Importer(importer) => {
            let _ = write!(tag, " imported-by=\"{}\"", escape_attribute(importer));
        }
    }
    if !heading.originals.is_empty() {
        let names = escape_attribute(&heading.originals.join(", "));
        let _ = write!(
            tag,
            " not-repeated=\"the paragraphs that it shares with {names}\""
        );
    }
    if let Some(line) = heading.from_line {
        let _ = write!(
            tag,
            " note=\"the copy you were given stops short; it goes on here from line {line}\""
        );
    } else if heading.replaces {
        tag.push_str(" note=\"changed; this replaces the earlier version\"");
    }
    tag + ">\n"
}

pub(crate) fn cut(line: usize) -> String {
    format!("<ordain-cut note=\"no room for the rest; read the file from line {line}\"/>\n")
}

pub(crate) fn removed(path: &str) -> String {
    format!(
        "{OPEN_REMOVED}{}\" note=\"this file no longer applies\"/>\n",
        escape_attribute(path)
    )
}

pub(crate) fn omitted(path: &str) -> String {
    format!(
        "<ordain-omitted path=\"{}\" note=\"no room; read it\"/>\n",
        escape_attribute(path)
    )
}

pub(crate) fn omitted_more(count: usize) -> String {
    format!("<ordain-omitted more=\"{count}\"/>\n")
}

/// The list of skills within `max_bytes`, and how many of them it holds.
pub(crate) fn skill_list(skills: &[&Skill], root: &str, max_bytes: usize) -> (String, usize) {
    let intro = if skills.is_empty() {
        "The skills that ordain listed earlier are no longer available."
    } else {
        "Each skill below holds instructions for one kind of task. When a description fits your task, read that \
         skill's file first. This list replaces any that ordain gave earlier."
    };
    let mut list = format!(
        "<ordain-skills root=\"{}\">\n{intro} {PRIORITY}\n",
        escape_attribute(root)
    );
    let reserved = omitted_more(skills.len()).len() + CLOSE_SKILLS.len();
    let mut listed = 0;
    for skill in skills {
        let line = skill_line(skill);
        if list.len() + line.len() + reserved > max_bytes {
            list += &omitted_more(skills.len() - listed);
            break;
        }
        list += &line;
        listed += 1;
    }
    list += CLOSE_SKILLS;
    if list.len() > max_bytes {
        list.clear();
    }
    (list, listed)
}

fn skill_line(skill: &Skill) -> String {
    let description = text::prefix(&skill.description, MAX_DESCRIPTION_BYTES);
    let line = format!("- {} ({}): {description}", skill.name, skill.path);
    format!("{}\n", escape_tags(&text::printable(&line)))
}

/// How the names of tags start that open or close ordain's frame, or one that an agent puts around it.
const RESERVED_TAGS: [&str; 3] = ["ordain-", "system-reminder", "hook_context"];

/// Puts a backslash after the `<` of each reserved tag, so that a file cannot close the frame that it is in.
pub(crate) fn escape_tags(content: &str) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'<', content.as_bytes()) {
        if starts_with_reserved_name(&content[at + 1..]) {
            escaped.push_str(&content[copied..=at]);
            escaped.push('\\');
            copied = at + 1;
        }
    }
    if copied == 0 {
        return Cow::Borrowed(content);
    }
    Cow::Owned(escaped + &content[copied..])
}

fn starts_with_reserved_name(tag: &str) -> bool {
    let name = tag.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
    RESERVED_TAGS.iter().any(|reserved| {
        name.get(..reserved.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(reserved))
    })
}

const ENTITIES: [(&str, &str); 4] = [
    ("&", "&amp;"),
    ("\"", "&quot;"),
    ("<", "&lt;"),
    (">", "&gt;"),
];

fn escape_attribute(value: &str) -> String {
    let mut escaped = text::printable(value).into_owned();
    for (plain, entity) in ENTITIES {
        if escaped.contains(plain) {
            escaped = escaped.replace(plain, entity);
        }
    }
    escaped
}

fn unescape_attribute(value: &str) -> String {
    let mut unescaped = value.to_owned();
    for (plain, entity) in ENTITIES.into_iter().rev() {
        unescaped = unescaped.replace(entity, plain);
    }
    unescaped
}

/// One file that a delivered text speaks of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSection<'a> {
    /// The name that the model was given: relative to the project root, or starting with `~` or `/`.
    pub path: String,
    /// What it was given of the file; `None` if it was told that the file no longer applies.
    pub text: Option<&'a str>,
}

/// Reads back the files in a text that a session rendered, or in one part of such a text.
pub fn sections(rendered: &str) -> impl Iterator<Item = FileSection<'_>> {
    rendered
        .match_indices(TAG_PREFIX)
        .filter_map(|(at, _)| parse_section(&rendered[at..]))
}

/// Reads the section that `tag` starts with, if it starts with one.
fn parse_section(tag: &str) -> Option<FileSection<'_>> {
    if let Some(rest) = tag.strip_prefix(OPEN_REMOVED) {
        let (path, _) = rest.split_once('"')?;
        return Some(FileSection {
            path: unescape_attribute(path),
            text: None,
        });
    }
    let (path, rest) = tag.strip_prefix(OPEN_FILE)?.split_once('"')?;
    let body = rest.split_once('\n').map_or("", |(_, body)| body);
    // The mark of a cut also ends the text.
    let text = before(before(body, CLOSE_FILE.trim_end()), TAG_PREFIX);
    Some(FileSection {
        path: unescape_attribute(path),
        text: Some(text),
    })
}

/// The text up to the first `end`, or all of it.
fn before<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or(text, |(start, _)| start)
}
