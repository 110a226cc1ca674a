//! The gate through `ordain hook`, in each agent's dialect.

use serde_json::{Value, json};

use crate::hook::{HookClient, shell};
use crate::sandbox::{ORDAIN, Sandbox};

const RULES: &str = "
[[rule]]
id = 'push'
says = 'Do not push without approval.'
action = 'ask'
command = 'git push'

[[rule]]
id = 'generated'
says = 'Never edit generated code.'
write = 'gen/**'

[[rule]]
id = 'lock'
says = 'Mind the lock file.'
action = 'warn'
write = 'Cargo.lock'
";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/ordain.toml", RULES);
    sandbox
}

/// The decision and its reason, wherever the agent's format puts them.
fn decision_of(reply: &Value) -> (&str, &str) {
    let output = &reply["hookSpecificOutput"];
    let reason = [
        &output["permissionDecisionReason"],
        &reply["reason"],
        &reply["refusal"],
    ]
    .into_iter()
    .find_map(Value::as_str);
    reason.map_or(("pass", ""), |reason| {
        (
            output["permissionDecision"].as_str().unwrap_or("deny"),
            reason,
        )
    })
}

fn before(sandbox: &Sandbox, agent: &str, tool: &str, input: &Value) -> Value {
    let name = if agent == "gemini" {
        "BeforeTool"
    } else {
        "PreToolUse"
    };
    let fields = json!({"tool_name": tool, "tool_input": input,
        "hook": "tool.execute.before", "directory": sandbox.path("repo"), "tool": tool, "args": input});
    HookClient { sandbox, agent }.send(name, &fields)
}

#[test]
fn every_tool_that_writes_is_judged() {
    let sandbox = project();
    let patch = "*** Begin Patch\n*** Add File: PATH\n+x\n*** End Patch";
    for (agent, tool, input) in [
        (
            "claude",
            "Write",
            json!({"file_path": "PATH", "content": "x"}),
        ),
        (
            "claude",
            "Edit",
            json!({"file_path": "PATH", "old_string": "a", "new_string": "b"}),
        ),
        (
            "claude",
            "MultiEdit",
            json!({"file_path": "PATH", "edits": [{"old_string": "a", "new_string": "b"}]}),
        ),
        (
            "claude",
            "NotebookEdit",
            json!({"notebook_path": "PATH", "new_source": "b"}),
        ),
        ("claude", "Bash", json!({"command": "touch PATH"})),
        ("codex", "apply_patch", json!({"command": patch})),
        ("codex", "Bash", json!({"command": "touch PATH"})),
        (
            "gemini",
            "write_file",
            json!({"file_path": "PATH", "content": "x"}),
        ),
        (
            "gemini",
            "replace",
            json!({"file_path": "PATH", "old_string": "a", "new_string": "b"}),
        ),
        (
            "gemini",
            "run_shell_command",
            json!({"command": "touch ../PATH", "dir_path": "a"}),
        ),
        (
            "opencode",
            "edit",
            json!({"filePath": "PATH", "oldString": "a", "newString": "b"}),
        ),
        ("opencode", "apply_patch", json!({"patchText": patch})),
        (
            "opencode",
            "bash",
            json!({"command": "touch ../PATH", "workdir": "a"}),
        ),
        (
            "dsh",
            "str_replace_editor",
            json!({"command": "create", "path": "PATH", "file_text": "x"}),
        ),
    ] {
        let at = |path| {
            before(
                &sandbox,
                agent,
                tool,
                &serde_json::from_str(&input.to_string().replace("PATH", path)).unwrap(),
            )
        };
        let refused = at("gen/x");
        assert!(
            matches!(decision_of(&refused), ("deny", why) if why.contains("Never edit generated code.")),
            "{agent} {tool}"
        );
        assert_eq!(at("src/x"), json!({}), "{agent} {tool}");
    }
}

#[test]
fn only_an_attended_claude_is_asked_and_the_others_get_a_code() {
    let sandbox = project();
    let push = json!({"command": "git push"});
    assert_eq!(
        decision_of(&before(&sandbox, "claude", "Bash", &push)).0,
        "ask"
    );
    let mut unattended = shell("git push");
    unattended["permission_mode"] = json!("bypassPermissions");
    let others = [
        ("codex", "Bash"),
        ("gemini", "run_shell_command"),
        ("opencode", "bash"),
    ];
    let replies = others.map(|(agent, tool)| before(&sandbox, agent, tool, &push));
    for reply in replies.into_iter().chain([HookClient {
        sandbox: &sandbox,
        agent: "claude",
    }
    .send("PreToolUse", &unattended)])
    {
        assert!(
            matches!(decision_of(&reply), ("deny", why) if why.contains("ordain approve ")),
            "{reply}"
        );
    }
}

#[test]
fn a_warning_reaches_the_model_at_once_or_with_the_tool_s_result() {
    let sandbox = project();
    let touch = json!({"command": "touch Cargo.lock"});
    let holds_it = |reply: Value| {
        reply["hookSpecificOutput"]["additionalContext"]
            .to_string()
            .contains("Mind the lock")
    };
    assert!(holds_it(before(&sandbox, "codex", "Bash", &touch)));
    assert_eq!(
        decision_of(&before(&sandbox, "gemini", "run_shell_command", &touch)).0,
        "pass"
    );
    let after = json!({"tool_name": "run_shell_command", "tool_input": touch});
    assert!(holds_it(
        HookClient {
            sandbox: &sandbox,
            agent: "gemini"
        }
        .send("AfterTool", &after)
    ));
}

#[test]
fn a_command_run_elsewhere_does_not_leave_the_session_s_rules_behind() {
    let sandbox = project();
    let mut event = shell("git push");
    event["cwd"] = json!(sandbox.path("home"));
    assert_eq!(
        decision_of(
            &HookClient {
                sandbox: &sandbox,
                agent: "codex"
            }
            .send("PreToolUse", &event)
        )
        .0,
        "deny"
    );
}

#[test]
fn a_malformed_event_is_a_refusal_where_there_are_rules_and_a_notice_elsewhere() {
    let lacking =
        r#"{"hook_event_name": "PreToolUse", "hook": "tool.execute.before", "tool_name": "Bash"}"#;
    for agent in ["claude", "codex", "gemini", "opencode", "dsh"] {
        let lacking = if agent == "gemini" {
            lacking.replace("PreToolUse", "BeforeTool")
        } else {
            lacking.into()
        };
        for input in ["", "{", "[]", "\u{0}", &lacking] {
            let answer = |sandbox: Sandbox| {
                sandbox
                    .run(sandbox.command(ORDAIN).args(["hook", agent]), input)
                    .succeeds()
                    .json()
            };
            assert_eq!(decision_of(&answer(project())).0, "deny", "{agent} {input}");
            let elsewhere = answer(Sandbox::new());
            assert!(
                decision_of(&elsewhere).0 == "pass"
                    && elsewhere.to_string().contains("the hook failed"),
                "{agent} {input}"
            );
        }
    }
}

#[test]
fn an_event_that_never_ends_is_answered_at_the_deadline() {
    let sandbox = project();
    let (input, _held_open) = std::io::pipe().unwrap();
    let output = sandbox
        .command(ORDAIN)
        .args(["hook", "claude"])
        .stdin(input)
        .output()
        .unwrap();
    assert!(output.status.success());
    let reply = serde_json::from_slice(&output.stdout).unwrap();
    assert!(matches!(decision_of(&reply), ("deny", why) if why.contains("ran out of time")));
}

#[test]
fn a_refusal_holds_without_a_home_and_despite_a_fault_in_the_instruction_settings() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "repo/ordain.toml",
            format!("[instructions]\nmax_byte = 1\n{RULES}"),
        )
        .write("file", "");
    for (command, expected) in [
        ("git push", "deny"),
        ("touch gen/x", "deny"),
        ("touch src/x", "pass"),
    ] {
        let mut event = shell(command);
        event["hook_event_name"] = json!("PreToolUse");
        let mut hook = sandbox.command(ORDAIN);
        hook.args(["hook", "codex"])
            .env("HOME", sandbox.path("file"));
        let printed = sandbox.run(&mut hook, &event.to_string()).succeeds().stdout;
        assert_eq!(
            decision_of(&serde_json::from_str(&printed).unwrap_or_default()).0,
            expected,
            "{command}"
        );
    }
}
