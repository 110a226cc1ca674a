//! Reads a commit message as git will record it. git removes its comments only after the `commit-msg` hook.

use std::fs;
use std::path::Path;

use ordain_system::{Env, text};

use super::error::GateError;
use super::repository::Repository;

/// git drops everything below this line of an edited message.
const SCISSORS: &str = " ------------------------ >8 ------------------------";
/// The characters from which `core.commentChar = auto` chooses.
const AUTOMATIC_COMMENT_CHARACTERS: &str = "#;@!$%^&|:";
const SETTINGS: &str = r"^(core\.comment(char|string)|commit\.cleanup)$";

pub(super) fn read(file: &Path, repository: &Repository, env: &Env) -> Result<String, GateError> {
    let bytes = fs::read(file).map_err(|source| GateError::ReadMessage {
        path: file.into(),
        source,
    })?;
    // git fails if none is set.
    let settings = repository
        .text(&["config", "--get-regexp", SETTINGS])
        .unwrap_or_default();
    // git sets this for its hooks when it starts no editor.
    let used_editor = env.get("GIT_EDITOR").is_none_or(|editor| editor != ":");
    Ok(cleaned(&text::decode(&bytes).text, &settings, used_editor))
}

/// `settings` has a key and a value on each line.
fn cleaned(message: &str, settings: &str, used_editor: bool) -> String {
    let mut comment = "#";
    let mut cleanup = "default";
    for setting in settings.lines() {
        match setting.split_once(' ') {
            Some(("commit.cleanup", mode)) => cleanup = mode,
            Some((_, start)) => comment = start,
            None => {}
        }
    }
    let mut lines: Vec<_> = message.lines().collect();
    let scissors = lines.iter().position(|line| line.ends_with(SCISSORS));
    if comment.eq_ignore_ascii_case("auto") {
        let last = scissors.map_or(message.trim_end().lines().last(), |index| {
            Some(lines[index])
        });
        comment = automatic_comment(last.unwrap_or_default());
    }
    // A user's own `GIT_EDITOR=:` looks like no editor, but git has then written its template.
    let has_template = scissors.is_some() || lines.iter().any(|line| is_template(line, comment));
    let is_edited = used_editor || has_template;
    lines.truncate(scissors.unwrap_or(lines.len()));
    if cleanup == "strip" || cleanup == "default" && is_edited {
        lines.retain(|line| !line.starts_with(comment));
    }
    lines.join("\n")
}

/// The comment character that git chose, as the last line of its template shows it.
fn automatic_comment(line: &str) -> &str {
    line.get(..1)
        .filter(|first| AUTOMATIC_COMMENT_CHARACTERS.contains(first))
        .unwrap_or("#")
}

/// Whether the line lists a file in the way of git's template.
fn is_template(line: &str, comment: &str) -> bool {
    line.strip_prefix(comment)
        .is_some_and(|rest| rest.starts_with('\t'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_git_will_record_is_kept() {
        for (message, settings, used_editor, recorded) in [
            ("a\n# b\n", "", true, "a"),
            ("a\r\n# b\r\n", "", true, "a"),
            ("a\n#12 b\n", "", false, "a\n#12 b"),
            ("a\n# Conflicts:\n#\tfile\n", "", false, "a"),
            ("a\n# b\n", "commit.cleanup strip", false, "a"),
            ("a\n# b\n", "commit.cleanup verbatim", true, "a\n# b"),
            ("#1 a\n// b\n", "core.commentstring //", true, "#1 a"),
            ("#1 a\n; b\n;\n", "core.commentchar auto", true, "#1 a"),
        ] {
            assert_eq!(
                cleaned(message, settings, used_editor),
                recorded,
                "{message:?}"
            );
        }
    }
}
