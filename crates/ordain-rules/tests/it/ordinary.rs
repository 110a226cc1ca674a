//! Everyday work under everyday rules is not interrupted.

use ordain_rules::GuardOutcome;

use crate::project::Project;

/// One command a line, with `⏎` for a line break. The list is model-written.
pub const COMMANDS: &str = include_str!("../cases/ordinary-commands.txt");

const FILES: &[&str] = &[
    "README.md",
    "Cargo.lock",
    ".env",
    ".env.example",
    "src/main.rs",
    "src/lib.rs",
    "src/gen/api.rs",
    "migrations/001.sql",
    "web/src/app.ts",
    "web/pnpm-lock.yaml",
    "docs/guide.md",
    "tests/test_api.py",
    "build/out.o",
    "node_modules/a/index.js",
];

const TEST_SCRIPT: &str = r#"#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
"${CARGO:-cargo}" test "$@"
"#;

const GRADLE_WRAPPER: &str = r#"#!/bin/sh
eval "set -- $(printf '%s\n' "$OPTS" | xargs -n1 | tr '\n' ' ')"
exec "$JAVACMD" "$@"
"#;

const VENV_ACTIVATE: &str = r#"deactivate() { unset VIRTUAL_ENV; hash -r; }
deactivate
export PATH="$VIRTUAL_ENV/bin:$PATH"
"#;

/// A project with common rules, files and scripts, on a feature branch.
pub fn typical_project() -> Project {
    let project = Project::new(include_str!("../cases/typical-rules.toml"));
    for file in FILES {
        project.write(file, "text\n");
    }
    project
        .write("scripts/test.sh", TEST_SCRIPT)
        .write("gradlew", GRADLE_WRAPPER)
        .write(".venv/bin/activate", VENV_ACTIVATE)
        .write(".git/HEAD", "ref: refs/heads/feature\n");
    project
}

#[test]
fn ordinary_commands_are_never_denied_and_rarely_asked_about() {
    let project = typical_project();
    let mut asked = Vec::new();
    for line in COMMANDS.lines() {
        match project.shell(&line.replace('⏎', "\n")) {
            GuardOutcome::Allow => {}
            GuardOutcome::Ask(question) => asked.push((line, question)),
            outcome => panic!("{line:?}: {outcome:?}"),
        }
    }
    let total = COMMANDS.lines().count();
    assert!(total >= 300);
    assert!(
        asked.len() * 100 <= total,
        "{} of {total} were asked about: {asked:#?}",
        asked.len()
    );
}

#[test]
fn the_same_rules_do_stop_what_they_name() {
    typical_project().assert_decisions(
        "
        ask  git push
        deny git push -f
        deny git switch main && git commit -m 'fix: a'
        deny npm install
        deny rm -r src
        deny echo >> migrations/001.sql
        deny cat .env
        deny echo 'dbg!(1)' >> src/a.rs
        deny git commit -m wip
        ask  git commit -n
        ",
    );
}
