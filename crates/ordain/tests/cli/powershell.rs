//! PowerShell commands through the program.

use serde_json::json;

use crate::hook::HookClient;
use crate::sandbox::Sandbox;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "repo/ordain.toml",
        "[[rule]]\nid = 'generated'\nsays = 'Never edit generated code.'\nwrite = 'gen/**'\n",
    );
    sandbox
}

#[test]
fn the_hook_reads_the_powershell_tool_as_powershell() {
    let sandbox = project();
    let claude = HookClient {
        sandbox: &sandbox,
        agent: "claude",
    };
    let fields = json!({"tool_name": "PowerShell", "tool_input": {"command": r"ac gen\a.ts x"}});
    let reply = claude.send("PreToolUse", &fields);
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn rules_try_takes_powershell_as_code_or_as_words() {
    let sandbox = project();
    for command in [
        &[r"'x' | Out-File gen\a.ts"][..],
        &["Set-Content", "-Value", "it's", "-Path", r"gen\a.ts"],
    ] {
        let arguments = [&["rules", "try", "--powershell", "--"], command].concat();
        let trace = sandbox.ordain(&arguments).stdout;
        assert!(trace.contains("deny write gen/a.ts"), "{trace}");
    }
}
