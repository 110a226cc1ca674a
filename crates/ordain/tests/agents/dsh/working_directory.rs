//! The `working_directory` tool, which moves the shell and the file tools. dsh has it from 0.2.

use ordain_agents::launch::{NativeToolCall, RequestKind, ScriptStep, ScriptedCall};
use serde_json::json;

use super::{BUILT_IN, is_0_2_or_later, project, resume};
use crate::lab::{Lab, assert_sees, last};

agent_tests!(
    [dsh]:
    instructions_follow_it,
    instructions_follow_it_to_another_project,
    a_moved_session_is_taken_over,
    rules_and_the_audit_follow_it,
);

fn cd(folder: &str) -> ScriptedCall {
    ScriptedCall::Tool(NativeToolCall::new(
        "working_directory",
        json!({ "cd": folder }),
    ))
}

fn move_to(folder: &str) -> ScriptStep<'static> {
    ScriptStep::parallel([cd(folder)])
}

fn instructions_follow_it(lab: &Lab) {
    if !is_0_2_or_later(lab) {
        return;
    }
    project(lab)
        .write("repo/a/b/AGENTS.md", "BELOW_A")
        .write("repo/a/b/file.txt", "data");
    let transcript = lab.install().play(vec![
        move_to("a"),
        ScriptStep::parallel([ScriptedCall::Shell("cat b/file.txt".into()), cd("../c")]),
    ]);
    let after_the_move = transcript.of(RequestKind::Main).nth(1).unwrap();
    assert_sees(after_the_move, &["TEAM_RULE", "IN_A"], &["BELOW_A"]);
    assert_sees(
        last(&transcript),
        &["TEAM_RULE", "IN_A", "BELOW_A", "IN_C"],
        &["IN_B", BUILT_IN],
    );
}

fn instructions_follow_it_to_another_project(lab: &Lab) {
    if !is_0_2_or_later(lab) {
        return;
    }
    project(lab)
        .write("other/.git/HEAD", "")
        .write("other/AGENTS.md", "OTHER_RULE");
    let transcript = lab
        .install()
        .play(vec![move_to("../other"), ScriptStep::shell("true")]);
    assert_sees(last(&transcript), &["TEAM_RULE", "OTHER_RULE"], &[BUILT_IN]);
}

fn a_moved_session_is_taken_over(lab: &Lab) {
    if !is_0_2_or_later(lab) {
        return;
    }
    project(lab).play(vec![move_to("a")]);
    let transcript = resume(lab.install(), vec![]);
    assert_sees(
        last(&transcript),
        &["IN_A"],
        &["ordain-file", "ordain-removed"],
    );
}

fn rules_and_the_audit_follow_it(lab: &Lab) {
    if !is_0_2_or_later(lab) {
        return;
    }
    let rule = "[[rule]]\nid = 'generated'\nsays = 'Never edit generated code.'\nwrite = 'a/**'\n";
    project(lab).write("repo/ordain.toml", rule);
    lab.install().play(vec![
        ScriptStep::parallel([cd("a"), ScriptedCall::Shell("echo x > shell.txt".into())]),
        ScriptStep::write("tool.txt", "x"),
        ScriptStep::delegate([ScriptStep::write("child.txt", "x")]),
        move_to("../b"),
        ScriptStep::write("a/allowed.txt", "x"),
        // dsh goes back to the session's folder when the working directory is gone.
        move_to("../c"),
        ScriptStep::shell("rm -r ../c"),
        ScriptStep::write("a/back.txt", "x"),
    ]);
    for name in ["shell", "tool", "child", "back"] {
        assert!(!lab.path(format!("repo/a/{name}.txt")).exists(), "{name}");
    }
    assert!(lab.path("repo/b/a/allowed.txt").exists());

    let report = lab.ordain(&["audit", "--json"]).json();
    assert_eq!(report["faults"], json!([]));
    let violations = report["rules"][0]["violations"].as_array().unwrap();
    let outcomes: Vec<_> = violations
        .iter()
        .map(|violation| &violation["outcome"])
        .collect();
    assert_eq!(outcomes, ["blocked"; 4]);
}
