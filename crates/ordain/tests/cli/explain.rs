//! `ordain explain`.

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::sandbox::{ORDAIN, Sandbox};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    let rules: Vec<_> = (1..=1200)
        .map(|number| format!("- Rule {number:04} must always hold.\n"))
        .collect();
    sandbox.write(
        "repo/AGENTS.md",
        format!(
            "@docs/style.md\n<!-- Kept from Claude. -->\n{}",
            rules.concat()
        ),
    );
    sandbox
        .write("repo/docs/style.md", "Use tabs.\n")
        .write("repo/AGENTS.local.md", "Use port 8080.\n");
    sandbox
        .write("repo/api/AGENTS.md", "Check **every**\ncaller.\n")
        .write("repo/規則/agents.md", "Lower case.\n");
    sandbox.write(
        "repo/.agents/skills/release/SKILL.md",
        "---\nname: release\ndescription: Cut one\n---\nTag it.\n",
    );
    sandbox
}

/// Each agent's status for the file that `path` names.
fn statuses(json: &Value, path: &str) -> Vec<String> {
    let status = |agent: &Value| {
        let file = agent["files"]
            .as_array()
            .unwrap()
            .iter()
            .find(|file| file["path"] == path)
            .unwrap();
        file["status"].as_str().unwrap().to_owned()
            + if file["by_ordain"] == true { "+" } else { "" }
    };
    json["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(status)
        .collect()
}

#[test]
fn bare_ordain_gives_the_table_the_causes_and_the_remedies() {
    let sandbox = project();
    let ran = sandbox
        .run(sandbox.command(ORDAIN).env("HOME", sandbox.path("")), "")
        .succeeds();
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn it_fits_a_narrow_terminal() {
    let sandbox = project();
    for columns in [48, 60, 80] {
        let mut command = sandbox.command(ORDAIN);
        let ran = sandbox
            .run(command.env("COLUMNS", columns.to_string()), "")
            .succeeds();
        assert!(
            ran.stdout.lines().all(|line| line.width() <= columns),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn a_touch_turns_later_into_visible() {
    let sandbox = project();
    let before = sandbox.ordain(&["explain", "--json"]).succeeds().json();
    assert_eq!(
        statuses(&before, "api/AGENTS.md"),
        ["later", "hidden", "hidden", "later", "later"]
    );
    let after = sandbox
        .ordain(&["explain", "--json", "--touch", "api/main.rs"])
        .succeeds()
        .json();
    assert_eq!(
        statuses(&after, "api/AGENTS.md"),
        ["visible", "hidden", "hidden", "visible", "visible"]
    );
}

#[test]
fn find_judges_the_sentence_and_not_its_file() {
    let sandbox = project();
    let find = |sentence, path| {
        statuses(
            &sandbox
                .ordain(&["explain", "--json", "--find", sentence])
                .succeeds()
                .json(),
            path,
        )
    };
    assert_eq!(find("Rule 0002", "AGENTS.md")[..2], ["visible", "visible"]);
    assert_eq!(find("Rule 1199", "AGENTS.md")[..2], ["visible", "hidden"]);
    assert_eq!(
        find("Kept from Claude", "AGENTS.md")[..2],
        ["hidden", "visible"]
    );
    assert_eq!(
        find("check every caller", "api/AGENTS.md")[..2],
        ["later", "hidden"]
    );
    assert_eq!(
        find("Tag it", ".agents/skills/release/SKILL.md")[2],
        "later"
    );
    insta::assert_snapshot!(
        sandbox
            .ordain(&["explain", "--agent", "claude,codex", "--find", "Rule 1199"])
            .stdout
    );
    assert_eq!(
        sandbox
            .ordain(&["explain", "--find", "nowhere at all"])
            .code,
        1
    );
}

#[test]
fn it_shows_what_ordain_delivers_and_when_a_hook_cannot() {
    let sandbox = project();
    sandbox
        .ordain(&["install", "--agent", "claude,codex,gemini"])
        .succeeds();
    let json = sandbox.ordain(&["explain", "--json"]).json();
    assert_eq!(
        statuses(&json, "AGENTS.local.md")[..4],
        ["visible+", "hidden", "visible+", "hidden"]
    );
    assert_eq!(
        statuses(&json, "api/AGENTS.md")[..3],
        ["later", "hidden", "later+"]
    );
    assert!(sandbox.ordain(&[]).stdout.contains("not yet approved"));

    sandbox.write("repo/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    let json = sandbox.ordain(&["explain", "--json"]).json();
    assert_eq!(json["agents"][0]["hooks"], "disabled");
    assert_eq!(statuses(&json, "AGENTS.local.md")[0], "hidden");
}

#[test]
fn a_link_out_of_the_project_is_named_with_the_agents_that_follow_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.ssh/id_rsa", "SECRET")
        .link("repo/AGENTS.md", "../home/.ssh/id_rsa");
    let shown = sandbox.ordain(&[]).succeeds().stdout.replace('\n', " ");
    assert!(
        shown.contains("AGENTS.md leads to ~/.ssh/id_rsa, which may be private")
            && !shown.contains("SECRET")
    );
}

#[test]
fn faulty_settings_are_named_and_the_rest_is_still_explained() {
    let sandbox = project();
    let ran = sandbox
        .write("repo/ordain.toml", "[")
        .write("home/.codex/config.toml", "=")
        .ordain(&[])
        .succeeds();
    assert!(
        ran.stderr.contains("/repo/ordain.toml:1:")
            && ran.stdout.contains("/home/.codex/config.toml:1:")
    );
    assert!(ran.stdout.contains("cut:"));
}
