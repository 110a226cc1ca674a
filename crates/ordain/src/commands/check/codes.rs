//! Every kind of finding. Each has an entry in `docs/check.md`.

use serde::Serialize;

/// How much a finding matters, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A sure fault. It fails the run.
    Error,
    /// A fault that does less harm, or rests on a reading of prose.
    Warning,
    /// True, and possibly meant.
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

/// A kind of finding.
#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    /// Its stable name, in every format and in the `ignore` setting.
    pub id: &'static str,
    /// The severity of its worst case.
    pub severity: Severity,
    pub summary: &'static str,
    /// The repair, for the findings that have no more exact one.
    pub repair: &'static str,
}

macro_rules! codes {
    ($($name:ident = $id:literal, $severity:ident, $summary:literal, $repair:literal;)*) => {
        $(pub static $name: Code =
            Code { id: $id, severity: Severity::$severity, summary: $summary, repair: $repair };)*
        pub static ALL: &[&Code] = &[$(&$name),*];
    };
}

codes! {
    OVER_BUDGET = "over-budget", Error,
        "An agent cuts or drops text that does not fit its limit",
        "shorten the files, or move what only some tasks need into skills";
    HIDDEN_FILE = "hidden-file", Error,
        "One instruction file keeps an agent from loading another",
        "link the two files, or import one from the other";
    OVERRIDDEN_FILE = "overridden-file", Warning,
        "An override that git does not ignore replaces a shared file",
        "merge the two files; if the override is yours alone, add it to .gitignore";
    UNREAD_FILE = "unread-file", Warning,
        "An agent in use reads no file of this name",
        "link the file to a name that the agent reads";
    IMPORT_LOST = "import-lost", Warning,
        "An import is skipped when the agent starts in a subfolder",
        "move the imported text into the file, or link to it in place of the import";
    IMPORT_UNREAD = "import-unread", Warning,
        "An import is too deep, or the agent expands none",
        "move the imported text into a file that the agent reads";
    BROKEN_IMPORT = "broken-import", Error,
        "An import names no file",
        "correct the path, which is relative to this file, or remove the import";
    BROKEN_LINK = "broken-link", Error,
        "A Markdown link names no file",
        "correct the link, or remove it";
    STALE_PATH = "stale-path", Warning,
        "The text names a path that does not exist",
        "correct the path, or remove the mention";
    EMPTY_FILE = "empty-file", Warning,
        "An instruction file holds no text",
        "write its instructions, or delete it";
    WRONG_CASE = "wrong-case", Error,
        "A file's name is in the wrong case",
        "rename it";
    SYMLINK_AS_TEXT = "symlink-as-text", Error,
        "A symbolic link has become a file that holds its target's name",
        "make it a link again; on Windows, set `git config core.symlinks true` and check it out afresh";
    DANGLING_SYMLINK = "dangling-symlink", Error,
        "A symbolic link leads nowhere",
        "point it at a file that exists, or delete it";
    LEAVES_REPOSITORY = "leaves-repository", Error,
        "A link or import leads to a file that is not part of the repository",
        "copy the text into the repository, or keep the reference in a personal file that git ignores";
    PERSONAL_FILE_TRACKED = "personal-file-tracked", Error,
        "One developer's file is tracked by git",
        "untrack it with `git rm --cached`, and add its name to .gitignore";
    PERSONAL_FILE_NOT_IGNORED = "personal-file-not-ignored", Warning,
        "One developer's file is not ignored by git",
        "add its name to .gitignore";
    BAD_ENCODING = "bad-encoding", Error,
        "A file is not UTF-8",
        "save it as UTF-8";
    CREDENTIAL = "credential", Error,
        "Instruction text holds a credential",
        "revoke it, and name an environment variable in its place";
    HIDDEN_UNICODE = "hidden-unicode", Error,
        "Instruction text holds characters that a reader cannot see",
        "delete them, and find out who added them";
    INVALID_SKILL = "invalid-skill", Error,
        "A skill's front matter is missing or faulty",
        "start the file with a `name:` line and a `description:` line, between two `---` lines";
    DUPLICATE_SKILL = "duplicate-skill", Warning,
        "Two skills in one folder have the same name",
        "rename one of the two";
    UNLISTED_SKILL = "unlisted-skill", Note,
        "An agent in use does not look in this skill's folder",
        "link the skill into a folder that the agent reads";
    BAD_PATH_RULE = "bad-path-rule", Warning,
        "A file in .claude/rules does not apply where it means to",
        "correct the `paths:` in its front matter";
    BAD_SETTINGS = "bad-settings", Error,
        "A settings file cannot be used",
        "correct the file; until then its settings do not apply";
    BAD_RULE = "bad-rule", Error,
        "A rule in ordain.toml cannot be used",
        "correct the rule; until then the gate refuses every change that it could govern";
    FAILED_EXAMPLE = "failed-example", Error,
        "A rule does not do what its `catches` or `allows` says",
        "correct the rule or the example; `ordain rules try -- COMMAND` traces a decision";
    UNSTATED_RULE = "unstated-rule", Warning,
        "No instruction file holds a rule's sentence",
        "add the sentence to AGENTS.md, or copy today's wording into `says`";
    UNREADABLE = "unreadable", Error,
        "A file or folder cannot be read",
        "repair its permissions, or remove it";
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANUAL: &str = include_str!("../../../../../docs/check.md");

    #[test]
    fn the_manual_has_one_row_and_one_full_entry_for_each_code() {
        let rows: Vec<_> = MANUAL
            .lines()
            .filter(|line| line.starts_with("| [`"))
            .collect();
        let row = |code: &&Code| {
            format!(
                "| [`{0}`](#{0}) | {1} | {2} |",
                code.id,
                code.severity.name(),
                code.summary
            )
        };
        assert_eq!(rows, ALL.iter().map(row).collect::<Vec<_>>());

        let entries: Vec<_> = MANUAL
            .split("\n### ")
            .skip(1)
            .filter_map(|e| e.split_once('\n'))
            .collect();
        assert!(
            entries
                .iter()
                .map(|(id, _)| *id)
                .eq(ALL.iter().map(|code| code.id))
        );
        for (id, entry) in entries {
            for part in ["**Fault.**", "**Harm.**", "**Repair.**"] {
                assert!(entry.contains(part), "{id} lacks {part}");
            }
        }
    }
}
