//! A cloned repository cannot make ordain send a private file.

use ordain_instructions::NoticeKind;
use ordain_instructions::fs::Memory;

use crate::support::{NONE, Summary, advance, first, repo, session};

const TARGETS: [&str; 5] = [
    "/home/.ssh/id_rsa",
    "/home/notes.md",
    "/repo/.git/config",
    "/repo/.git/x.md",
    "/repo/.env",
];

fn with_secrets() -> Memory {
    let mut files = repo(&[]);
    for target in TARGETS {
        files.write(target, "---\ndescription: SECRET\n---\nSECRET");
    }
    files
}

#[track_caller]
fn assert_withheld(files: &Memory) {
    let mut session = session(files);
    session.touch("a/f");
    let step = session.step(files);
    assert!(!step.text().contains("SECRET"), "{}", step.text());
    assert!(
        matches!(&*step.notices, [notice] if notice.to_string().contains("ordain trust")),
        "{:?}",
        step.notices
    );
}

#[test]
fn no_link_or_import_reaches_a_private_file() {
    for target in TARGETS {
        for name in [
            "AGENTS.md",
            "a/CLAUDE.local.md",
            ".claude/rules/r.md",
            ".agents/skills/s/SKILL.md",
        ] {
            assert_withheld(with_secrets().link(format!("/repo/{name}"), target));
        }
        assert_withheld(with_secrets().write("/repo/AGENTS.md", format!("@{target}")));
        assert_withheld(
            with_secrets()
                .write("/repo/AGENTS.md", "@x.md")
                .link("/repo/x.md", "y.md")
                .link("/repo/y.md", target),
        );
    }
    assert_withheld(with_secrets().write("/repo/AGENTS.md", "@~/.ssh/id_rsa"));
    assert_withheld(with_secrets().write("/repo/AGENTS.md", "@a/../../home/notes.md"));
}

#[test]
fn nor_does_a_linked_folder() {
    assert_withheld(
        with_secrets()
            .write("/home/p/AGENTS.md", "SECRET")
            .link("/repo/a", "/home/p"),
    );
    assert_withheld(
        with_secrets()
            .write("/repo/AGENTS.md", "@docs/notes.md")
            .link("/repo/docs", "/home"),
    );
    assert_withheld(with_secrets().link("/repo/.claude/rules", "/home"));
    assert_withheld(
        with_secrets()
            .write("/repo-old/x.md", "SECRET")
            .link("/repo/AGENTS.md", "/repo-old/x.md"),
    );
}

#[test]
fn nor_does_a_project_setting() {
    assert_withheld(with_secrets().write(
        "/repo/ordain.toml",
        "[instructions]\ncandidates = [\".env\", \".git/config\"]",
    ));
}

#[test]
fn the_users_own_files_and_names_may_lead_anywhere() {
    let mut files = repo(&[(".cursorrules", "named by the user")]);
    files
        .write("/dots/global.txt", "@more.txt")
        .write("/dots/more.txt", "more");
    files.link("/home/.config/ordain/global.md", "/dots/global.txt");
    files.write(
        "/home/.config/ordain/config.toml",
        "instructions.candidates = [\".cursorrules\"]",
    );
    files
        .write("/dots/s/SKILL.md", "---\ndescription: linked\n---\n")
        .link("/home/.agents/skills/s", "/dots/s");
    let step = first(&files);
    assert_eq!(
        step.changes(),
        [
            "Set ~/.config/ordain/global.md",
            "Set /dots/more.txt",
            "Set .cursorrules"
        ]
    );
    assert!(step.text().contains("linked"));
    assert_eq!(step.problems(), NONE);
}

#[test]
fn trust_covers_one_source_and_one_target_and_takes_effect_at_once() {
    let mut files = with_secrets();
    let mut session = session(files.link("/repo/AGENTS.md", "/home/notes.md"));
    let NoticeKind::Withheld { link, .. } = advance(&mut session, &files).notices.remove(0).problem
    else {
        panic!()
    };
    let trust = serde_json::json!({"version": 1, "links": [link]});
    files.write(
        "/home/.local/state/ordain/trust.json",
        serde_json::to_vec(&trust).unwrap(),
    );
    assert_eq!(advance(&mut session, &files).changes(), ["Set AGENTS.md"]);

    let step = advance(
        &mut session,
        files.link("/repo/AGENTS.md", "/home/.ssh/id_rsa"),
    );
    assert_eq!(
        (step.changes(), step.problems()),
        (
            vec!["Remove AGENTS.md".into()],
            vec!["withheld AGENTS.md".into()]
        )
    );
    assert_withheld(
        files
            .remove("/repo/AGENTS.md")
            .link("/repo/CLAUDE.md", "/home/notes.md"),
    );
}

#[test]
fn a_target_withheld_from_one_importer_is_still_offered_to_the_next() {
    let mut files = with_secrets();
    files
        .write("/repo/AGENTS.md", "@~/notes.md")
        .write("/repo/AGENTS.local.md", "Mine: @~/notes.md");
    assert_eq!(
        first(&files).problems(),
        ["withheld AGENTS.md", "withheld AGENTS.local.md"]
    );
}

#[test]
fn a_checkout_that_the_global_file_imports_from_is_no_more_trusted_for_it() {
    let mut files = with_secrets();
    files
        .folder("/team/.git")
        .write("/team/style.md", "@~/.ssh/id_rsa @more.md")
        .write("/team/more.md", "more");
    assert_withheld(files.write("/home/.config/ordain/global.md", "@/team/style.md"));
    assert_eq!(first(&files).changes().len(), 3);
}
