//! One approval is enough, whatever happens between the agent's hook and git's.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::gate::{agent, approve, assert_refused, hook, hooked, person, rule};
use crate::sandbox::{ORDAIN, Sandbox};

const PUSH: &str = "git push -q origin main";
const COMMIT: &str = "git commit -q --allow-empty -m more";

fn asking_before_a_push() -> Sandbox {
    let sandbox = hooked(&rule("ask", "command = 'git push'\naction = 'ask'"));
    person(&sandbox, COMMIT).succeeds();
    sandbox
}

fn send(sandbox: &Sandbox, name: &str, session: &str, tool: &str, input: &Value) -> String {
    let event = json!({
        "hook_event_name": name, "session_id": session, "cwd": sandbox.path("repo"),
        "permission_mode": "default", "tool_name": tool, "tool_input": input,
    });
    let mut hook = sandbox.command(ORDAIN);
    sandbox
        .run(hook.args(["hook", "claude"]), &event.to_string())
        .stdout
}

#[test]
fn another_session_cancels_a_pass_only_with_a_command_that_could_push() {
    for (command, is_cancelled) in [("ls", false), ("git commit -m a", false), ("make", true)] {
        let sandbox = asking_before_a_push();
        hook(&sandbox, PUSH, "default");
        send(
            &sandbox,
            "PreToolUse",
            "2",
            "Bash",
            &json!({ "command": command }),
        );
        assert_eq!(agent(&sandbox, PUSH).code != 0, is_cancelled, "{command}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_pass_serves_one_push_where_the_home_and_the_repository_are_read_only() {
    let sandbox = asking_before_a_push();
    let confined = format!(
        "mkdir -p ../tmp; TMPDIR=$PWD/../tmp bwrap --dev-bind / / --ro-bind ~ ~ --ro-bind $PWD/.git $PWD/.git {PUSH}"
    );
    hook(&sandbox, PUSH, "default");
    agent(&sandbox, &confined).succeeds();
    assert_refused(
        &agent(&sandbox, &format!("{COMMIT}; {confined}")),
        "Mind ask.",
    );
}

#[test]
fn a_push_that_fails_on_the_way_does_not_spend_its_approval() {
    let sandbox = asking_before_a_push();
    let decision = || hook(&sandbox, PUSH, "dontAsk");
    approve(&sandbox, &decision().1);
    assert_eq!(decision().0, "allow");
    let offline = format!(
        "mv ../remote.git ../away; {PUSH}; status=$?; mv ../away ../remote.git; exit $status"
    );
    assert_refused(&agent(&sandbox, &offline), "Could not read from remote");

    assert_eq!(decision().0, "allow");
    agent(&sandbox, PUSH).succeeds();
    assert_eq!(decision().0, "deny");
}

#[test]
fn an_approved_edit_can_be_committed_but_nothing_on_top_of_it() {
    const COMMIT_ALL: &str = "git commit -qam edit";
    let sandbox = hooked(&rule(
        "db",
        "write = 'db/**'\non = 'change'\naction = 'ask'",
    ));
    let edit = |content: &str, is_accepted: bool| {
        let input = json!({ "file_path": sandbox.path("repo/db/1.sql"), "content": content });
        assert!(send(&sandbox, "PreToolUse", "1", "Write", &input).contains("\"ask\""));
        sandbox.write("repo/db/1.sql", content);
        if is_accepted {
            send(&sandbox, "PostToolUse", "1", "Write", &input);
        }
    };
    edit("two\n", true);
    edit("three\n", true);
    agent(&sandbox, COMMIT_ALL).succeeds();

    edit("turned down, and written by other means\n", false);
    assert_refused(&agent(&sandbox, COMMIT_ALL), "Mind db.");
    edit("approved, on top of what was not\n", true);
    assert_refused(&agent(&sandbox, COMMIT_ALL), "Mind db.");
}

#[test]
fn a_waiting_request_holds_no_credential() {
    let sandbox = asking_before_a_push();
    hook(
        &sandbox,
        "git push https://me:swordfish@example.com/a.git",
        "dontAsk",
    );
    let stored = sandbox.read("home/.local/state/ordain/approvals/requests.json");
    assert!(
        stored.contains("example.com") && !stored.contains("swordfish"),
        "{stored}"
    );
}

#[test]
fn what_the_first_release_stored_still_counts() {
    let sandbox = asking_before_a_push();
    let until = json!({ "secs_since_epoch": 9_000_000_000_u64, "nanos_since_epoch": 0 });
    let rule = json!({ "id": "ask", "says": "Mind ask." });
    let pass = json!({ "rule": rule, "checkpoint": "push", "repository": null, "excepted": false });
    let request = json!({ "summary": "git push", "rules": [rule], "project": "/a", "session": null, "digest": "0123456789" });
    for (file, entry) in [
        ("passes/0.json", json!([pass, until])),
        (
            "requests.json",
            json!({ "request": request, "standing": "waiting", "until": until }),
        ),
    ] {
        let list = json!({ "version": 1, "entries": [entry] });
        sandbox.write(
            format!("home/.local/state/ordain/approvals/{file}"),
            list.to_string(),
        );
    }
    assert!(
        sandbox
            .ordain(&["approve"])
            .stdout
            .contains("01234567  waiting")
    );
    agent(&sandbox, PUSH).succeeds();
    assert_refused(&agent(&sandbox, &format!("{COMMIT}; {PUSH}")), "Mind ask.");
}
