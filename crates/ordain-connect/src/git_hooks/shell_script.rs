//! Whether a hook's shell script would reach its call of ordain, and would fail if that call does.
//!
//! This reads the usual shapes of a hook line by line. A call that it cannot follow does not count.

use super::{GitHook, PRE_PUSH};

const OPENING_WORDS: [&str; 6] = ["if", "case", "for", "while", "until", "{"];
const CLOSING_WORDS: [&str; 4] = ["fi", "esac", "done", "}"];
/// Commands that use up the list of references which git gives a `pre-push` hook.
const INPUT_READERS: [&str; 3] = ["while read ", "while IFS=", "git lfs pre-push"];

/// What a shell does when a command fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnFailure {
    Continue,
    /// As under `sh -e`.
    Exit,
}

pub(super) fn enforces(script: &str, hook: GitHook, mut on_failure: OnFailure) -> bool {
    if script
        .lines()
        .next()
        .is_some_and(|line| line.starts_with("#!") && line.ends_with(" -e"))
    {
        on_failure = OnFailure::Exit;
    }
    let lines: Vec<_> = script
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate() {
        if hook.is_called_in(line) {
            let is_last = lines[index + 1..].iter().all(|line| *line == "fi");
            return passes_failure_on(line, is_last || on_failure == OnFailure::Exit);
        }
        if depth == 0 && ends_script(line) || hook == PRE_PUSH && reads_input(line) {
            return false;
        }
        if line.starts_with("set -e") || *line == "set -o errexit" {
            on_failure = OnFailure::Exit;
        } else if line.starts_with("set +e") {
            on_failure = OnFailure::Continue;
        }
        depth += depth_change(line);
    }
    false
}

fn passes_failure_on(line: &str, failure_ends_script: bool) -> bool {
    let call = line.rsplit_once(" gate --").map_or(line, |(_, rest)| rest);
    match call.split_once("||") {
        Some((_, handler)) => handler.contains("exit") && !handler.contains("exit 0"),
        None if call.contains('|') || call.ends_with('&') => false,
        None => failure_ends_script || line.split_whitespace().any(|word| word == "exec"),
    }
}

fn ends_script(line: &str) -> bool {
    let mut words = line.split([' ', ';']).filter(|word| !word.is_empty());
    match words.next() {
        Some("exit") => true,
        // With only redirections, `exec` carries on.
        Some("exec") => words.next().is_some_and(|word| !word.contains(['<', '>'])),
        _ => false,
    }
}

fn reads_input(line: &str) -> bool {
    !line.contains('<') && INPUT_READERS.iter().any(|reader| line.starts_with(reader))
}

/// How many more blocks the line opens than it closes.
fn depth_change(line: &str) -> isize {
    let mut change = 0;
    for command in line.split([';', '&', '|']) {
        let mut words = command.split_whitespace();
        let first = words.next().unwrap_or_default();
        if OPENING_WORDS.contains(&first) || words.next_back() == Some("{") {
            change += 1;
        } else if CLOSING_WORDS.contains(&first) {
            change -= 1;
        }
    }
    change
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_counts_only_if_it_is_reached_and_can_fail_the_hook() {
        for (script, is_enforced) in [
            ("CALL", true),
            ("CALL || exit\nmake", true),
            ("set -eu\r\nCALL\r\nmake\r\n", true),
            ("if [ -n \"$A\" ]; then\n  exit 0\nfi\nexec CALL", true),
            ("die() {\n  exit 1\n}\nexec 1>&2\nCALL", true),
            ("# CALL", false),
            ("exit 0\nCALL", false),
            ("if a; then b; fi\nexec make\nCALL", false),
            ("CALL\nexit 0", false),
            ("CALL || true", false),
            ("CALL | tee log", false),
            ("git lfs pre-push \"$@\"\nCALL", false),
        ] {
            let script = script.replace("CALL", "ordain gate --pre-push \"$1\"");
            assert_eq!(
                enforces(&script, PRE_PUSH, OnFailure::Continue),
                is_enforced,
                "{script}"
            );
        }
    }
}
