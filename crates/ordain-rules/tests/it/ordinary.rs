//! Everyday work under everyday rules is not interrupted.

use ordain_rules::GuardOutcome;

use crate::project::Project;

/// One command a line, with `⏎` for a line break. The list is model-written.
pub const COMMANDS: &str = include_str!("../cases/ordinary-commands.txt");

pub fn typical() -> Project {
    let project = Project::new(include_str!("../cases/typical-rules.toml"));
    for file in [
        "README.md",
        "Cargo.lock",
        ".env",
        ".env.example",
        "src/main.rs",
        "src/lib.rs",
        "src/gen/api.rs",
        "migrations/001.sql",
    ] {
        project.write(file, "text\n");
    }
    for file in [
        "web/src/app.ts",
        "web/pnpm-lock.yaml",
        "docs/guide.md",
        "tests/test_api.py",
        "build/out.o",
        "node_modules/a/index.js",
    ] {
        project.write(file, "text\n");
    }
    project.write("scripts/test.sh", "#!/usr/bin/env bash\nset -euo pipefail\ncd \"$(dirname \"$0\")/..\"\n\"${CARGO:-cargo}\" test \"$@\"\n");
    project.write("gradlew", "#!/bin/sh\neval \"set -- $(printf '%s\\n' \"$OPTS\" | xargs -n1 | tr '\\n' ' ')\"\nexec \"$JAVACMD\" \"$@\"\n");
    project.write(".venv/bin/activate", "deactivate() { unset VIRTUAL_ENV; hash -r; }\ndeactivate\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\n");
    project.write(".git/HEAD", "ref: refs/heads/feature\n");
    project
}

#[test]
fn ordinary_commands_draw_no_refusal_and_hardly_a_question() {
    let project = typical();
    let answers: Vec<_> = COMMANDS
        .lines()
        .map(|line| (line, project.shell(&line.replace('⏎', "\n"))))
        .collect();
    let stopped: Vec<_> = answers
        .iter()
        .filter(|(_, answer)| *answer != GuardOutcome::Allow)
        .collect();
    println!(
        "{} of {} were not simply allowed: {stopped:#?}",
        stopped.len(),
        answers.len()
    );
    assert!(answers.len() >= 300);
    assert!(
        stopped
            .iter()
            .all(|(_, answer)| matches!(answer, GuardOutcome::Ask(_)))
            && stopped.len() * 100 <= answers.len()
    );
}

#[test]
fn the_same_rules_do_stop_what_they_name() {
    typical().judges(
        "ask git push\ndeny git push -f\ndeny git switch main && git commit -m 'fix: a'\ndeny npm install\ndeny rm -r src\n\
         deny echo >> migrations/001.sql\ndeny cat .env\ndeny echo 'dbg!(1)' >> src/a.rs\ndeny git commit -m wip\nask git commit -n",
    );
}
