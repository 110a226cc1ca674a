//! `ordain context`, `skills` and `trust`.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{ORDAIN, Sandbox};

#[test]
fn the_chain_goes_to_stdout_and_notices_to_stderr() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.config/ordain/global.md", "Be brief.\n")
        .write("repo/AGENTS.md", "Run the tests.\n");
    sandbox
        .write("repo/api/AGENTS.md", b"Caf\xe9.\n")
        .write("repo/web/AGENTS.local.md", "Use port 8080.");
    sandbox.write(
        "repo/.agents/skills/release/SKILL.md",
        "---\ndescription: Cut a release\n---\nSteps.\n",
    );
    let ran = sandbox
        .ordain(&["context", "-C", "api", "--touch", "../web"])
        .succeeds();
    insta::assert_snapshot!(ran.stdout);
    assert_eq!(
        ran.stderr,
        "note: api/AGENTS.md holds bytes that are not text; save it as UTF-8\n"
    );

    let json = sandbox
        .ordain(&["context", "--json", "--touch", "api/new.rs"])
        .succeeds()
        .json();
    assert_eq!(json["message"]["changes"][2]["file"], "/repo/api/AGENTS.md");
    assert_eq!(json["notices"][0]["code"], "garbled");
}

#[test]
fn bad_settings_and_a_bad_folder_end_in_status_2() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("repo/ordain.toml", "[instructions]\ncandidate = []\n")
        .ordain(&["context"]);
    let error = "error: /repo/ordain.toml:2:1: unknown key `candidate`; the nearest known one is `candidates`\n";
    assert_eq!((ran.code, &*ran.stderr), (2, error));
    assert_eq!(sandbox.ordain(&["context", "-C", "nowhere"]).code, 2);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "rule\n");
    for command in ["context", "explain"] {
        let closed = std::io::pipe().unwrap().1;
        let output = sandbox
            .command(ORDAIN)
            .arg(command)
            .stdout(closed)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
    }
}

#[test]
fn skills_are_listed_and_printed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "repo/.claude/skills/release/SKILL.md",
        "---\ndescription: Use when: \x1b[31mred\n---\n\nSteps.\n",
    );
    let listed = sandbox.ordain(&["skills"]).succeeds().stdout;
    assert_eq!(
        listed,
        "release  .claude/skills/release/SKILL.md\n    Use when: \\u{1b}[31mred\n"
    );
    assert_eq!(
        sandbox.ordain(&["skills", "release"]).succeeds().stdout,
        "Steps.\n"
    );
    let unknown = sandbox.ordain(&["skills", "relase"]);
    assert!(unknown.code == 2 && unknown.stderr.contains("the nearest is `release`"));
}

#[test]
fn a_person_can_trust_a_link_and_an_agent_cannot() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/mine.md", "MINE")
        .write("repo/a/AGENTS.local.md", "@~/mine.md");
    let context = || sandbox.ordain(&["context", "-C", "a"]).succeeds();
    assert!(
        context()
            .stderr
            .contains("run `ordain trust /repo/a/AGENTS.local.md`")
    );
    let by_agent = sandbox.run(
        sandbox
            .command(ORDAIN)
            .args(["trust", "a/AGENTS.local.md"])
            .env("CLAUDE_CODE_CHILD_SESSION", "1"),
        "",
    );
    assert!(by_agent.code == 1 && !context().stdout.contains("MINE"));

    // A test that an agent runs is no person either.
    if ordain_agents::markers::find(&ordain_system::Env::current()).is_none() {
        let pair = "/repo/a/AGENTS.local.md -> /home/mine.md\n";
        assert_eq!(
            sandbox.ordain(&["trust", "a/AGENTS.local.md"]).stdout,
            format!("trusted {pair}")
        );
        assert!(context().stdout.contains("MINE"));
        assert_eq!(sandbox.ordain(&["trust", "a/AGENTS.local.md"]).code, 2);
        assert_eq!(
            sandbox
                .ordain(&["trust", "--revoke", "../home/mine.md"])
                .stdout,
            format!("revoked {pair}")
        );
        assert!(!context().stdout.contains("MINE"));
    }
}

#[test]
fn trust_of_format_1_is_honoured_and_a_later_format_is_left_alone() {
    const TRUST_FILE: &str = "home/.local/state/ordain/trust.json";
    let sandbox = Sandbox::new();
    sandbox
        .write("home/mine.md", "MINE")
        .link("repo/AGENTS.md", "../home/mine.md");
    let link =
        json!({"source": sandbox.path("repo/AGENTS.md"), "target": sandbox.path("home/mine.md")});
    sandbox.write(
        TRUST_FILE,
        json!({"version": 1, "links": [link]}).to_string(),
    );
    assert!(sandbox.ordain(&["context"]).stdout.contains("MINE"));

    let ran = sandbox
        .write(TRUST_FILE, r#"{"version": 2, "links": 7}"#)
        .ordain(&["trust", "AGENTS.md"]);
    assert!(
        ran.code == 2 && ran.stderr.contains("upgrade ordain"),
        "{ran:?}"
    );
    assert!(
        sandbox.read(TRUST_FILE).contains('7')
            && !sandbox.ordain(&["context"]).stdout.contains("MINE")
    );
}
