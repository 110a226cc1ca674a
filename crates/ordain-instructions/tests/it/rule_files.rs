//! `.claude/rules`.

use ordain_instructions::path_rules::PathPatterns;

use crate::support::{NONE, Summary, advance, first, repo, session};

#[test]
fn a_rule_without_paths_stands_between_the_shared_and_the_personal_files() {
    let files = repo(&[
        ("AGENTS.md", "team"),
        ("AGENTS.local.md", "mine"),
        (".claude/rules/b/deep.md", "---\ntitle: hidden\n---\nbody"),
        (".claude/rules/a.md", "---\npaths: \"**\"\n---\nall"),
        (".claude/rules/c.txt", "no rule"),
    ]);
    let step = first(&files);
    let order = [
        "AGENTS.md",
        ".claude/rules/a.md",
        ".claude/rules/b/deep.md",
        "AGENTS.local.md",
    ];
    assert_eq!(step.changes(), order.map(|path| format!("Set {path}")));
    assert!(!step.text().contains("hidden"));
}

#[test]
fn a_rule_with_paths_waits_for_a_match_and_again_after_a_compaction() {
    let mut files = repo(&[
        ("AGENTS.md", "team"),
        (
            ".claude/rules/sql.md",
            "---\npaths: **/*.sql, db/**\n---\nsql",
        ),
    ]);
    let mut session = session(&files);
    advance(&mut session, &files);
    session.touch("web/page.html");
    assert_eq!(advance(&mut session, &files).changes(), NONE);
    session.touch("web/query.sql");
    assert_eq!(
        advance(&mut session, &files).changes(),
        ["Set .claude/rules/sql.md"]
    );

    files.write(
        "/repo/.claude/rules/sql.md",
        "---\npaths: db/**\n---\nedited",
    );
    assert_eq!(
        advance(&mut session, &files).changes(),
        ["Replace .claude/rules/sql.md"]
    );
    session.compact();
    assert_eq!(advance(&mut session, &files).changes(), ["Set AGENTS.md"]);
    session.touch("db/x");
    assert_eq!(
        advance(&mut session, &files).changes(),
        ["Set .claude/rules/sql.md"]
    );
}

#[test]
fn patterns_read_as_in_gitignore() {
    let matches = |patterns: &str, path: &str| {
        PathPatterns(patterns.split(' ').map(String::from).collect()).matches(path.as_ref())
    };
    assert!(
        matches("*.{ts,tsx}", "a/b/c.tsx")
            && matches("src", "a/src/x")
            && matches("./src/*", "src/a/b")
    );
    assert!(
        !matches("src/**", "a/src/x")
            && !matches("/src", "a/src/x")
            && !matches("*.ts !*.d.ts", "a.d.ts")
    );
}

#[test]
fn a_pattern_that_cannot_be_used_is_reported() {
    for pattern in ["src/[a", &"{a,b,c,d}".repeat(10)] {
        let files = repo(&[(
            ".claude/rules/r.md",
            &format!("---\npaths: \"{pattern}\"\n---\nx"),
        )]);
        assert_eq!(
            first(&files).problems(),
            ["front-matter .claude/rules/r.md"]
        );
    }
}

#[test]
fn a_rule_reads_as_it_was_meant_and_names_its_paths() {
    let files = repo(&[
        (
            ".claude/rules/a.md",
            "---\npaths:\n  - **/*.ts  # TypeScript\n---\nA",
        ),
        (
            ".claude/rules/b.md",
            "---\npaths:\n  - src/**\n  - !src/gen/**\n---\nB",
        ),
        (".claude/rules/c.md", "---\nNever force-push.\n---\nC"),
    ]);
    let mut session = session(&files);
    session.touch("src/gen/x.ts");
    let step = session.step(&files);
    assert_eq!(
        step.changes(),
        ["Set .claude/rules/c.md", "Set .claude/rules/a.md"]
    );
    assert!(
        step.text().contains("Never force-push.") && step.text().contains("applies-to=\"**/*.ts\"")
    );
}
