//! Which text the hooks send and which they leave out, and that `explain` says the same.

use serde_json::{Value, json};

use crate::hook::HookClient;
use crate::sandbox::Sandbox;

fn context(reply: &Value) -> String {
    let text = reply["hookSpecificOutput"]["additionalContext"].as_str();
    text.unwrap_or_default().to_owned()
}

fn start(sandbox: &Sandbox, agent: &str) -> String {
    let client = HookClient::new(sandbox, agent);
    let reply = context(&client.send("SessionStart", &json!({"source": "startup"})));
    if agent == "gemini" {
        return reply + &context(&client.send("BeforeAgent", &json!({"prompt": "Go."})));
    }
    reply
}

fn codex_runs(sandbox: &Sandbox, command: &str) -> String {
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": ""});
    context(&HookClient::new(sandbox, "codex").send("PostToolUse", &call))
}

/// The reason that `explain` gives for one file.
fn reason(sandbox: &Sandbox, agent: &str, path: &str) -> String {
    let report = sandbox
        .ordain(&["explain", "--json", "--agent", agent])
        .json();
    let files = report["agents"][0]["files"].as_array().unwrap();
    let file = files.iter().find(|file| file["path"] == path).unwrap();
    file["reason"].as_str().unwrap().to_owned()
}

fn skill(sandbox: &Sandbox, folder: &str, name: &str, description: &str) {
    let text = format!("---\nname: {name}\ndescription: {description}\n---\nBody.\n");
    sandbox.write(format!("repo/{folder}/skills/{name}/SKILL.md"), text);
}

#[test]
fn each_agent_has_a_generators_rules_from_its_own_file() {
    let sandbox = Sandbox::new();
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"] {
        sandbox.write(
            format!("repo/{name}"),
            format!("<!-- {name} -->\nUse tabs.\n"),
        );
    }
    for (agent, own, other) in [
        ("claude", "CLAUDE.md", "AGENTS.md"),
        ("codex", "AGENTS.md", "CLAUDE.md"),
        ("gemini", "GEMINI.md", "AGENTS.md"),
    ] {
        assert_eq!(start(&sandbox, agent), "", "{agent}");
        assert_eq!(
            reason(&sandbox, agent, other),
            format!("the same text arrives from {own}")
        );
    }
}

#[test]
fn a_second_repository_counts_once_it_is_edited_or_added() {
    let sandbox = Sandbox::new();
    for name in ["edited", "added"] {
        sandbox
            .write(format!("{name}/.git/HEAD"), "")
            .write(format!("{name}/AGENTS.md"), format!("Rule of {name}."))
            .write(format!("{name}/a"), "a");
    }
    let settings = json!([sandbox.path("added")]);
    let settings = format!("[sandbox_workspace_write]\nwritable_roots = {settings}\n");
    sandbox.write("home/.codex/config.toml", settings);
    start(&sandbox, "codex");
    assert_eq!(codex_runs(&sandbox, "cat ../edited/a"), "");
    assert_eq!(codex_runs(&sandbox, "cp ../edited/a copy"), "");
    assert!(codex_runs(&sandbox, "echo b > ../edited/a").contains("Rule of edited."));
    assert!(codex_runs(&sandbox, "cat ../added/a").contains("Rule of added."));
}

#[test]
fn a_folder_added_with_a_flag_is_found_in_the_log() {
    let sandbox = Sandbox::new();
    let line = json!({"payload": {"runtime_workspace_roots": [sandbox.path("lib")]}});
    sandbox
        .write("lib/.git/HEAD", "")
        .write("lib/AGENTS.md", "Library.")
        .write("lib/a", "a");
    let call = json!({
        "tool_name": "Bash", "tool_input": {"command": "cat ../lib/a"}, "tool_response": "",
        "transcript_path": sandbox.path("log"),
    });
    let client = HookClient::new(&sandbox, "codex");
    sandbox.write("log", json!({"output": line.to_string()}).to_string());
    assert_eq!(context(&client.send("PostToolUse", &call)), "");
    sandbox.write("log", line.to_string());
    assert!(context(&client.send("PostToolUse", &call)).contains("Library."));
}

#[test]
fn a_skill_that_is_switched_off_stays_off() {
    for (agent, folder, file, settings) in [
        (
            "claude",
            ".agents",
            "home/.claude/settings.json",
            r#"{"permissions": {"deny": ["Skill(deploy)"]}}"#,
        ),
        (
            "claude",
            ".agents",
            "home/.claude/settings.json",
            r#"{"skillOverrides": {"deploy": "off"}}"#,
        ),
        (
            "gemini",
            ".claude",
            "home/.gemini/settings.json",
            r#"{"skills": {"disabled": ["deploy"]}}"#,
        ),
        (
            "codex",
            ".agents",
            "home/.codex/config.toml",
            "[[skills.config]]\nname = 'deploy'\nenabled = false",
        ),
        (
            "codex",
            ".claude",
            "repo/.claude/skills/deploy/agents/openai.yaml",
            "policy:\n  allow_implicit_invocation: false",
        ),
    ] {
        let sandbox = Sandbox::new();
        skill(&sandbox, folder, "deploy", "Switched off.");
        skill(&sandbox, folder, "test", "Left on.");
        sandbox.write(file, settings);
        let sent = start(&sandbox, agent);
        assert!(
            sent.contains("Left on.") && !sent.contains("Switched off."),
            "{file}"
        );
        let path = format!("{folder}/skills/deploy/SKILL.md");
        assert!(
            reason(&sandbox, agent, &path).ends_with("keeps it out"),
            "{file}"
        );
    }
}

#[test]
fn the_last_permission_that_matches_decides_in_opencode() {
    let sandbox = Sandbox::new();
    skill(&sandbox, ".agents", "deploy", "d");
    for (rules, is_off) in [
        (r#"{"*": "deny", "dep*": "allow"}"#, false),
        (r#"{"dep*": "allow", "*": "deny"}"#, true),
    ] {
        sandbox.write(
            "repo/opencode.json",
            format!(r#"{{"permission": {{"skill": {rules}}}}}"#),
        );
        let reason = reason(&sandbox, "opencode", ".agents/skills/deploy/SKILL.md");
        assert_eq!(reason.ends_with("keeps it out"), is_off, "{rules}");
    }
}

#[test]
fn descriptions_that_claude_code_may_drop_are_sent() {
    let sandbox = Sandbox::new();
    skill(&sandbox, ".claude", "first", "The first skill.");
    assert_eq!(start(&sandbox, "claude"), "");
    for number in 0..8 {
        skill(&sandbox, ".claude", &format!("s{number}"), &"x".repeat(300));
    }
    assert!(start(&sandbox, "claude").contains("The first skill."));
    let event = json!({"source": "startup", "model": "claude-sonnet-4-5[1m]"});
    assert_eq!(
        context(&HookClient::new(&sandbox, "claude").send("SessionStart", &event)),
        ""
    );
    for settings in [
        r#"{"skillListingBudgetFraction": 0.02}"#,
        r#"{"model": "opus[1m]"}"#,
    ] {
        sandbox.write("home/.claude/settings.json", settings);
        assert_eq!(start(&sandbox, "claude"), "", "{settings}");
    }
}

#[test]
fn what_a_profile_of_codex_cuts_is_sent() {
    let sandbox = Sandbox::new();
    let text = format!("First.\n\n{}\n\nLast.\n", "Filler.\n".repeat(100));
    sandbox
        .write("repo/AGENTS.md", &text)
        .write("repo/CLAUDE.md", format!("<!-- generated -->\n{text}"))
        .write(
            "home/.codex/small.config.toml",
            "project_doc_max_bytes = 100",
        );
    let sent = start(&sandbox, "codex");
    assert_eq!(
        (
            sent.matches("First.").count(),
            sent.matches("Last.").count()
        ),
        (0, 1)
    );
}
