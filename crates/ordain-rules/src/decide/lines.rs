//! The lines that a change adds: those that occur more often after it than before.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use ordain_instructions::config::{LOCAL_FILE, PROJECT_FILE};
use ordain_system::paths;
use regex::bytes::Regex;

use super::Match;
use crate::EvalContext;
use crate::action::{FileChange, FileEffect};
use crate::word::{
    among, {self},
};

/// A larger file counts as having had none of the lines.
const MAX_FILE_BYTES: usize = 64 << 20;

pub(super) struct Diff<'a> {
    after: Cow<'a, str>,
    before: OnceCell<Cow<'a, str>>,
    /// Where to read `before`, which is needed only once a line matches.
    path: &'a Path,
    world: EvalContext<'a>,
    certainty: Match,
}

impl<'a> Diff<'a> {
    /// `None` if the change is not seen to add any text.
    pub fn of(change: &'a FileChange, world: EvalContext<'a>) -> Option<Self> {
        let path = &change.path;
        let (before, after): (Option<Cow<str>>, Cow<str>) = match &change.effect {
            FileEffect::Touch | FileEffect::Remove => return None,
            FileEffect::Overwrite(text) => (None, text.into()),
            FileEffect::Create(text) | FileEffect::Append(text) => (Some("".into()), text.into()),
            FileEffect::Lines { removed, added } => (Some(removed.into()), added.into()),
            // A replacement may complete a match with the rest of its line.
            FileEffect::Replace { old, new } => match world
                .text(path, MAX_FILE_BYTES)
                .and_then(|file| around(&file, old, new))
            {
                Some((before, after)) => (Some(before.into()), after.into()),
                None => (Some(old.into()), new.into()),
            },
        };
        let certainty = if before.is_none() && world.fs.is_none() {
            Match::Maybe
        } else {
            Match::Yes
        };
        let before = before.map_or_else(OnceCell::new, OnceCell::from);
        (!after.is_empty() && !word::is_blank(&after)).then_some(Self {
            after,
            before,
            path,
            world,
            certainty,
        })
    }

    pub fn certainty(&self) -> Match {
        self.certainty
    }

    pub fn first_added(&self, regex: &Regex) -> Option<&str> {
        // One pass over the whole text settles the usual case, in which nothing matches.
        if !regex.is_match(self.after.as_bytes()) && !regex.as_str().contains(r"\A") {
            return None;
        }
        let before = self.before.get_or_init(|| {
            self.world
                .text(self.path, MAX_FILE_BYTES)
                .unwrap_or_default()
                .into()
        });
        let matches = |line: &&str| regex.is_match(line.as_bytes());
        // Indenting a line, or moving it, does not add it.
        let mut stock = HashMap::<&str, usize>::new();
        for line in before.lines().filter(matches) {
            *stock.entry(line.trim()).or_default() += 1;
        }
        let is_new = |line: &&str| {
            stock
                .get_mut(*line)
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_none()
        };
        self.after
            .lines()
            .filter(matches)
            .map(str::trim)
            .find(is_new)
    }
}

/// The whole lines that hold the first `old` in `file`, before and after the replacement.
fn around(file: &str, old: &str, new: &str) -> Option<(String, String)> {
    let (head, tail) = file.split_once(old)?;
    let (head, tail) = (head.rsplit('\n').next()?, tail.split('\n').next()?);
    Some(([head, old, tail].concat(), [head, new, tail].concat()))
}

/// Instruction and rule files have to be able to name what they forbid.
pub(super) fn states_rules(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_instruction = among(
        name.split('.').next().unwrap_or_default(),
        "AGENTS CLAUDE GEMINI SKILL",
    ) || path
        .ancestors()
        .any(|folder| folder.ends_with(".claude/rules"));
    name == PROJECT_FILE || name == LOCAL_FILE || is_instruction && paths::is_markdown(path)
}
