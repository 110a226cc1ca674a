//! Saved state, and temporary read errors.

use std::cell::Cell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use ordain_instructions::fs::{Entry, FileSystem, Memory};
use ordain_instructions::{Session, State, StateError};

use crate::support::{NONE, Summary, advance, repo, session};

/// Fails for the paths below `broken`, and counts what it is asked.
struct FlakyFiles<'a> {
    files: &'a Memory,
    broken: &'a str,
    stats: Cell<usize>,
    reads: Cell<usize>,
}

impl<'a> FlakyFiles<'a> {
    fn new(files: &'a Memory, broken: &'a str) -> Self {
        Self {
            files,
            broken,
            stats: 0.into(),
            reads: 0.into(),
        }
    }

    fn access(&self, path: &Path, count: &Cell<usize>) -> io::Result<&Memory> {
        count.set(count.get() + 1);
        if path.starts_with(self.broken) {
            Err(io::ErrorKind::TimedOut.into())
        } else {
            Ok(self.files)
        }
    }
}

impl FileSystem for FlakyFiles<'_> {
    fn stat(&self, path: &Path) -> io::Result<Entry> {
        self.access(path, &self.stats)?.stat(path)
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.access(path, &self.reads)?.read(path, limit)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.access(folder, &self.reads)?.list(folder)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.access(path, &self.reads)?.resolve(path)
    }
}

fn busy_session() -> (Memory, Session) {
    let mut files = repo(&[
        ("AGENTS.md", "TEXT @docs/style.md"),
        ("CLAUDE.md", "TEXT @docs/style.md"),
        ("docs/style.md", "TEXT of the import"),
        ("a/AGENTS.md", "TEXT below"),
        (".claude/rules/always.md", "TEXT always"),
        (
            ".claude/rules/scoped.md",
            "---\npaths: a/**\n---\nTEXT @../../docs/more.md",
        ),
        ("docs/more.md", "TEXT of more"),
        (".agents/skills/s/SKILL.md", "---\ndescription: TEXT\n---\n"),
    ]);
    files.write("/home/.config/ordain/global.md", "TEXT global");
    let mut session = session(&files);
    session.touch("a/f");
    assert_eq!(advance(&mut session, &files).changes().len(), 7);
    (files, session)
}

#[test]
fn a_temporary_read_error_is_reported_once_and_changes_nothing() {
    for broken in [
        "/",
        "/repo/AGENTS.md",
        "/repo/docs",
        "/repo/a",
        "/repo/.claude",
        "/repo/.agents",
        "/home",
    ] {
        let (files, mut session) = busy_session();
        let step = advance(&mut session, &FlakyFiles::new(&files, broken));
        assert_eq!((broken, step.text()), (broken, ""));
        assert!(step.problems()[0].starts_with("unreadable"));
        assert_eq!(
            advance(&mut session, &FlakyFiles::new(&files, broken)).problems(),
            NONE
        );
        assert_eq!(advance(&mut session, &files).message, None, "{broken}");
    }
}

#[test]
fn a_touch_that_meets_a_temporary_error_is_not_lost() {
    let (mut files, mut session) = busy_session();
    files.write("/repo/b/AGENTS.md", "b");
    session.touch("b/f");
    assert_eq!(
        advance(&mut session, &FlakyFiles::new(&files, "/repo/b")).message,
        None
    );
    assert_eq!(advance(&mut session, &files).changes(), ["Set b/AGENTS.md"]);
}

#[test]
fn an_idle_step_reads_nothing_and_costs_the_same_however_long_the_session() {
    let (files, mut session) = busy_session();
    let mut cost = |step: usize| {
        let pluralize = FlakyFiles::new(&files, "/nowhere");
        session.touch(format!("bare{step}/f"));
        assert_eq!(advance(&mut session, &pluralize).message, None);
        (pluralize.stats.get(), pluralize.reads.get())
    };
    let at_first = cost(0);
    assert_eq!(at_first.1, 0);
    assert!((1..500).all(|step| cost(step) == at_first));
}

#[test]
fn a_touch_between_a_step_and_its_commit_is_kept() {
    let (mut files, mut session) = busy_session();
    session.step(
        files
            .write("/repo/a/AGENTS.md", "edited")
            .write("/repo/b/AGENTS.md", "b"),
    );
    session.touch("b/f");
    session.commit();
    assert_eq!(session.step(&files).changes(), ["Set b/AGENTS.md"]);
}

#[test]
fn saved_state_holds_no_instruction_text() {
    assert!(
        !serde_json::to_string(&busy_session().1.save())
            .unwrap()
            .contains("TEXT")
    );
}

#[test]
fn state_of_format_1_resumes_without_a_message() {
    let (files, session) = busy_session();
    let state = State::from_json(include_str!("../cases/state-1.json")).unwrap();
    assert_eq!(
        Session::resume(session.project().clone(), state)
            .step(&files)
            .message,
        None
    );
}

#[test]
fn newer_and_damaged_state_are_told_apart() {
    assert!(matches!(
        State::from_json(r#"{"version": 2, "anything": []}"#),
        Err(StateError::Newer(2))
    ));
    for damaged in ["", "[]", r#"{"version": 1}"#] {
        assert!(matches!(
            State::from_json(damaged),
            Err(StateError::Damaged(_))
        ));
    }
}
