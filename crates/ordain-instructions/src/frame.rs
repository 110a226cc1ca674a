//! The words and tags around instructions, and reading them back from a log.

use std::borrow::Cow;
use std::fmt::Write;

use ordain_system::text;

use crate::skills::Skill;

const RANK: &str = "They rank below the system prompt and below what the user tells you directly.";
const MAX_DESCRIPTION_BYTES: usize = 1024;

pub(crate) const CLOSE: &str = "</ordain-instructions>";
pub(crate) const CLOSE_FILE: &str = "</ordain-file>\n";
const OPEN_FILE: &str = "<ordain-file path=\"";
const OPEN_REMOVED: &str = "<ordain-removed path=\"";

/// Why a text is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Baseline,
    ReplacingBaseline,
    Update,
}

pub(crate) fn open(occasion: Occasion, root: &str) -> String {
    let intro = match occasion {
        Occasion::Baseline => {
            "These files hold the standing instructions for this project, broadest first."
        }
        Occasion::ReplacingBaseline => {
            "The standing instructions for this project were loaded again, and replace their earlier versions."
        }
        Occasion::Update => {
            "The standing instructions for this project have grown or changed as follows."
        }
    };
    let root = attribute(root);
    format!(
        "<ordain-instructions root=\"{root}\">\n{intro} Follow them; where two conflict, the more specific wins. {RANK}\n"
    )
}

/// What the opening tag of a file says about it.
pub(crate) struct Heading<'a> {
    pub path: &'a str,
    /// An attribute that says how far it reaches, and its value.
    pub reach: Option<(&'static str, String)>,
    pub replaces: bool,
    /// The line that the text starts at, when the model already has the lines before it.
    pub from_line: Option<usize>,
}

pub(crate) fn open_file(heading: &Heading<'_>) -> String {
    let mut tag = format!("{OPEN_FILE}{}\"", attribute(heading.path));
    if let Some((name, value)) = &heading.reach {
        let _ = write!(tag, " {name}=\"{}\"", attribute(value));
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
        attribute(path)
    )
}

pub(crate) fn omitted(path: &str) -> String {
    format!(
        "<ordain-omitted path=\"{}\" note=\"no room; read it\"/>\n",
        attribute(path)
    )
}

pub(crate) fn omitted_more(count: usize) -> String {
    format!("<ordain-omitted more=\"{count}\"/>\n")
}

/// The list of skills within `max_bytes`, and how many of them it holds.
pub(crate) fn catalog(skills: &[&Skill], root: &str, max_bytes: usize) -> (String, usize) {
    const CLOSE: &str = "</ordain-skills>";
    let intro = if skills.is_empty() {
        "The skills that ordain listed earlier are no longer available."
    } else {
        "Each skill below holds instructions for one kind of task. When a description fits your task, read that \
         skill's file first. This list replaces any that ordain gave earlier."
    };
    let mut list = format!(
        "<ordain-skills root=\"{}\">\n{intro} {RANK}\n",
        attribute(root)
    );
    let mut listed = 0;
    for skill in skills {
        let description = text::prefix(&skill.description, MAX_DESCRIPTION_BYTES);
        let line = text::printable(&format!("- {} ({}): {description}", skill.name, skill.path))
            .into_owned()
            + "\n";
        let line = defuse(&line);
        if list.len() + line.len() + omitted_more(skills.len()).len() + CLOSE.len() > max_bytes {
            list += &omitted_more(skills.len() - listed);
            break;
        }
        list += &line;
        listed += 1;
    }
    list += CLOSE;
    (
        if list.len() <= max_bytes {
            list
        } else {
            String::new()
        },
        listed,
    )
}

/// Breaks each tag in `content` that would open or close ordain's frame, or one that an agent puts around it.
pub(crate) fn defuse(content: &str) -> Cow<'_, str> {
    const GUARDED: [&str; 3] = ["ordain-", "system-reminder", "hook_context"];
    let mut defused = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'<', content.as_bytes()) {
        let name = content[at + 1..].trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        if GUARDED.iter().any(|tag| {
            name.get(..tag.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(tag))
        }) {
            defused.push_str(&content[copied..=at]);
            defused.push('\\');
            copied = at + 1;
        }
    }
    if copied == 0 {
        content.into()
    } else {
        (defused + &content[copied..]).into()
    }
}

const ENTITIES: [(&str, &str); 4] = [
    ("&", "&amp;"),
    ("\"", "&quot;"),
    ("<", "&lt;"),
    (">", "&gt;"),
];

fn attribute(value: &str) -> Cow<'_, str> {
    ENTITIES
        .iter()
        .fold(text::printable(value), |value, (plain, entity)| {
            if value.contains(plain) {
                value.replace(plain, entity).into()
            } else {
                value
            }
        })
}

/// One file that a delivered text speaks of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// The name that the model was given: relative to the project root, or starting with `~` or `/`.
    pub path: String,
    /// What it was given of the file; `None` if it was told that the file no longer applies.
    pub text: Option<&'a str>,
}

/// Reads back the files in a text that a session rendered, or in one part of such a text.
pub fn sections(rendered: &str) -> impl Iterator<Item = Section<'_>> {
    rendered.match_indices("<ordain-").filter_map(|(at, _)| {
        let tag = &rendered[at..];
        let (path, rest) = tag
            .strip_prefix(OPEN_FILE)
            .or_else(|| tag.strip_prefix(OPEN_REMOVED))?
            .split_once('"')?;
        let path = ENTITIES
            .iter()
            .rev()
            .fold(path.to_owned(), |path, (plain, entity)| {
                path.replace(entity, plain)
            });
        let body = rest.split_once('\n').map_or("", |(_, body)| body);
        let text = tag.starts_with(OPEN_FILE).then(|| {
            let body = body
                .split_once(CLOSE_FILE.trim_end())
                .map_or(body, |(body, _)| body);
            body.split_once("<ordain-").map_or(body, |(body, _)| body)
        });
        Some(Section { path, text })
    })
}
