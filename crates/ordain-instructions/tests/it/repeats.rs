//! Paragraphs that the model has from one file are left out of another.

use std::collections::HashMap;

use ordain_instructions::fs::Memory;
use ordain_instructions::{Applicability, NativeFile, NativeLoader, Session, Step, frame};

use crate::support::{NONE, Summary, budget, first, project, repo, session};

/// An agent that has loaded these files by itself.
#[derive(Default)]
struct Hooks(Vec<NativeFile>);

impl NativeLoader for Hooks {
    fn skips_repeats(&self) -> bool {
        true
    }

    fn loaded_files(&self) -> &[NativeFile] {
        &self.0
    }
}

fn advance(session: &mut Session, files: &Memory) -> Step {
    let step = session.step_with(files, &Hooks::default());
    session.commit();
    step
}

/// What is sent of `CLAUDE.md` beside this `AGENTS.md`.
fn sent_of_second(first: &str, second: &str) -> Option<String> {
    let files = repo(&[("AGENTS.md", first), ("CLAUDE.md", second)]);
    let step = advance(&mut session(&files), &files);
    let mut sections = frame::sections(step.text());
    let section = sections.find(|section| section.path == "CLAUDE.md")?;
    section.text.map(str::to_owned)
}

#[test]
fn a_copy_that_differs_only_in_form_is_not_sent() {
    let original = "# AGENTS.md\n\nIndent with tabs.\n\n## Tests\n\n- One\n- Two\n\n- Three\n";
    for copy in [
        "<!-- generated -->\nIndent with tabs.\n",
        "\u{feff}# CLAUDE.md\r\n\r\nIndent with\r\ntabs.\r\n",
        "---\nroot: true\n---\n### Tests\n\n- Three\n\n---\n",
    ] {
        assert_eq!(sent_of_second(original, copy), None, "{copy}");
    }
}

#[test]
fn the_rest_keeps_its_headings() {
    let sent = sent_of_second(
        "Shared.\n\nAlso shared.\n",
        "# Title\n\n## Gone\n\nShared.\n\n## Kept\n\nAlso shared.\n\n### Inner\n\nNew.\n",
    );
    assert_eq!(sent.unwrap(), "# Title\n\n## Kept\n\n### Inner\n\nNew.\n");
}

#[test]
fn text_whose_meaning_depends_on_its_neighbours_stays() {
    for (first, second) in [
        ("## Always\n\nRebase.\n", "## Never\n\nRebase.\n"),
        ("Run:\n\n- a\n\n- b\n", "Never run:\n\n- a\n\n- b\n"),
        (
            "## Allowed\n\n### Git\n\n- a\n",
            "## Forbidden\n\n### Git\n\n- a\n",
        ),
        ("**Do**\n\n- a\n", "**Do not**\n\n- a\n"),
        ("Use\n\n- a\n", "Never use\n\n- a\n"),
        ("Run:\n\n- a\n", "Run:\n\n- b\n"),
        ("Build\n\n```\na\n```\n", "Build\n\n```\nb\n```\n"),
        ("```\na\n\n b\n```\n", "```\na\n\nb\n```\n"),
        ("<!--\n\nRebase.\n\n-->\n", "Rebase.\n"),
    ] {
        assert_eq!(sent_of_second(first, second).unwrap(), second);
    }
    for statement in ["# Never push\n", "[a]: https://example.com\n"] {
        let second = format!("Shared.\n\n{statement}");
        assert_eq!(sent_of_second("Shared.\n", &second).unwrap(), statement);
    }
}

#[test]
fn only_a_file_that_covers_the_scope_counts() {
    let files = repo(&[
        ("api/AGENTS.md", "Shared.\n\nAPI.\n"),
        ("api/v1/AGENTS.md", "Shared.\n\nOne.\n"),
        ("web/AGENTS.md", "Shared.\n\nWeb.\n"),
        (
            ".claude/rules/a.md",
            "---\npaths: '*.py'\n---\nWeb.\n\nPython.\n",
        ),
    ]);
    let mut session = session(&files);
    for file in ["a.py", "api/v1/a", "web/a"] {
        session.touch(file);
    }
    let step = advance(&mut session, &files);
    assert_eq!(step.text().matches("Shared.").count(), 2);
    assert_eq!(step.text().matches("Web.").count(), 2);
}

#[test]
fn a_paragraph_is_sent_once_its_other_copy_goes() {
    let mut files = repo(&[
        ("AGENTS.md", "Shared.\n\nOld.\n"),
        ("CLAUDE.md", "Shared.\n"),
    ]);
    let mut session = session(&files);
    assert_eq!(advance(&mut session, &files).changes(), ["Set AGENTS.md"]);
    session = Session::resume(session.project().clone(), session.save());
    assert_eq!(advance(&mut session, &files).changes(), NONE);

    files.write("/repo/AGENTS.md", "Shared.\n\nNew.\n");
    assert_eq!(
        advance(&mut session, &files).changes(),
        ["Replace AGENTS.md"]
    );
    files.write("/repo/AGENTS.md", "New.\n");
    let step = advance(&mut session, &files);
    assert_eq!(step.changes(), ["Replace AGENTS.md", "Set CLAUDE.md"]);
    assert!(step.text().contains("Shared."));

    // The earlier version is withdrawn although the new one has nothing of its own.
    files.write("/repo/CLAUDE.md", "<!-- generated -->\nNew.\n");
    let step = advance(&mut session, &files);
    assert_eq!(step.changes(), ["Replace CLAUDE.md"]);
    assert!(!step.text().contains("New."));
}

#[test]
fn a_file_that_only_the_agent_reads_counts_until_it_changes() {
    let mut files = repo(&[
        ("GEMINI.md", "Shared.\n"),
        ("AGENTS.md", "Shared.\n"),
        ("api/AGENTS.md", "Shared.\n\nAPI.\n"),
    ]);
    let loaded = Hooks(vec![NativeFile {
        file: "/repo/GEMINI.md".into(),
        applies_to: Applicability::Below("/repo".into()),
        bytes: usize::MAX,
    }]);
    let mut session = session(&files);
    assert_eq!(session.step_with(&files, &loaded).message, None);
    session.touch("api/a");
    assert!(!advance(&mut session, &files).text().contains("Shared."));
    files.write("/repo/GEMINI.md", "Other.\n");
    assert_eq!(
        advance(&mut session, &files)
            .text()
            .matches("Shared.")
            .count(),
        1
    );
}

#[test]
fn a_file_that_does_not_fit_holds_nothing() {
    let large = format!("{}\n\nShared.\n", "x".repeat(2000));
    let files = repo(&[("AGENTS.md", &large), ("api/AGENTS.md", "Shared.\n")]);
    for start in ["/repo", "/repo/api"] {
        let mut session = Session::new(project(&files, start, &budget(1000)));
        session.touch("/repo/api/a");
        assert!(
            advance(&mut session, &files).text().contains("Shared."),
            "{start}"
        );
    }
}

#[test]
fn a_cut_names_the_line_of_the_file() {
    let second = format!("Shared.\n\n{}", "line\n".repeat(500));
    let mut files = repo(&[("AGENTS.md", "Shared.\n")]);
    let mut session = Session::new(project(&files, "/repo", &budget(1000)));
    advance(&mut session, &files);
    files.write("/repo/CLAUDE.md", second);
    let step = advance(&mut session, &files);
    let whole_lines = step.text().matches("line\n").count();
    let next = [whole_lines + 2, whole_lines + 3].map(|line| format!("from line {line}\""));
    assert!(
        next.iter().any(|it| step.text().contains(it)),
        "{}",
        step.text()
    );
}

#[test]
fn a_plain_session_sends_both_files() {
    let files = repo(&[
        ("AGENTS.md", "Shared.\n"),
        ("CLAUDE.md", "Shared.\n\nNew.\n"),
    ]);
    assert_eq!(first(&files).text().matches("Shared.").count(), 2);
}

#[test]
fn after_any_edits_the_model_has_every_paragraph() {
    const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "api/AGENTS.md"];
    const BLOCKS: [&str; 10] = [
        "One.",
        "Two.",
        "Thrée.",
        "Run:",
        "- four",
        "## A",
        "## B",
        "```\nfive\n```",
        "<!-- c -->",
        "[a]: b",
    ];
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut files = repo(&[]);
        let mut session = session(&files);
        let mut on_disk = HashMap::new();
        let mut in_model = HashMap::new();
        for _ in 0..12 {
            let name = NAMES[random.usize(..NAMES.len())];
            let blocks: Vec<_> = (0..random.usize(..5))
                .map(|_| BLOCKS[random.usize(..BLOCKS.len())])
                .collect();
            files.write(format!("/repo/{name}"), blocks.join("\n\n"));
            on_disk.insert(name, blocks);
            session.touch("api/a");
            let step = advance(&mut session, &files);
            for section in frame::sections(step.text()) {
                in_model.insert(section.path, section.text.unwrap_or_default().to_owned());
            }
            for (name, blocks) in &on_disk {
                for block in blocks.iter().filter(|block| !block.starts_with(['#', '<'])) {
                    let is_known = in_model.iter().any(|(path, text)| {
                        (path == name || !path.contains('/')) && text.contains(block)
                    });
                    assert!(is_known, "seed {seed}: {block} of {name}");
                }
            }
            assert_eq!(advance(&mut session, &files).message, None, "seed {seed}");
        }
    }
}
