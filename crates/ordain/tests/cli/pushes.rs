//! What the gate makes of first pushes, mirrors, shallow clones and many references, and how it reports.
#![cfg(unix)]

use serde_json::json;

use crate::gate::{agent, assert_refused, hooked, person, rule, unhooked};
use crate::sandbox::Sandbox;

const ENV: &str = "write = '.env'\non = 'commit'\nwho = 'everyone'";
const DEBUG: &str = "adds = 'debugger'\nwho = 'everyone'";
const ADD_MIRROR: &str = "git init -q --bare ../mirror.git && git remote add mirror ../mirror.git";

fn commit(sandbox: &Sandbox, script: &str) {
    person(
        sandbox,
        &format!("{script}; git add -A; git commit -qnm change"),
    )
    .succeeds();
}

#[test]
fn a_forbidden_path_stays_out_of_a_new_remote_however_old_it_is() {
    let sandbox = hooked("");
    commit(&sandbox, "touch .env");
    commit(&sandbox, "rm .env");
    sandbox.write("repo/ordain.toml", rule("env", ENV));
    commit(&sandbox, ADD_MIRROR);
    assert_refused(
        &person(&sandbox, "git push origin main"),
        "which changes .env",
    );
    person(&sandbox, "git push -q --no-verify origin main").succeeds();
    assert_refused(
        &person(&sandbox, "git push mirror main"),
        "which changes .env",
    );
    person(
        &sandbox,
        "git push -q origin main:a && git push -q ../remote.git main:b",
    )
    .succeeds();
}

#[test]
fn old_history_is_judged_by_the_rules_of_its_time() {
    let sandbox = hooked("");
    commit(&sandbox, "echo debugger > old.js");
    sandbox.write("repo/ordain.toml", rule("debug", DEBUG));
    commit(&sandbox, ADD_MIRROR);
    person(&sandbox, "git push -q mirror main").succeeds();

    commit(&sandbox, "printf 'a\\ndebugger\\n' > new.js");
    person(&sandbox, "git push -q --no-verify origin main").succeeds();
    let refusal = person(&sandbox, "git push mirror main");
    assert_refused(&refusal, "new.js:2 in ");
    assert!(!refusal.stderr.contains("old.js"), "{refusal:#?}");
}

#[test]
fn a_merge_in_old_history_answers_only_for_its_own_changes() {
    let sandbox = hooked(&rule("env", ENV));
    commit(&sandbox, "git switch -qc side; git mv src/a.rs src/b.rs");
    commit(&sandbox, "git switch -q main; touch c");
    commit(&sandbox, "git merge -q --no-commit side; touch .env");
    person(&sandbox, ADD_MIRROR).succeeds();
    person(&sandbox, "git push -q mirror side").succeeds();
    assert_refused(&person(&sandbox, "git push mirror main"), "Mind env.");
}

#[test]
fn a_rule_for_one_branch_holds_for_the_history_that_leads_to_it() {
    let sandbox = hooked(&rule("debug", &format!("{DEBUG}\nbranch = 'main'")));
    commit(
        &sandbox,
        &format!("{ADD_MIRROR}; git switch -qc side; echo debugger > a.js"),
    );
    assert_refused(
        &person(&sandbox, "git push mirror side side:main"),
        "Mind debug.",
    );
    person(&sandbox, "git push -q mirror main side").succeeds();
}

#[test]
fn tags_on_one_history_start_no_more_processes_than_one_tag() {
    let sandbox = hooked(&rule("env", ENV));
    let script = "for n in $(seq 12); do git commit -qn --allow-empty -m $n; git tag v$n; done";
    person(&sandbox, script).succeeds();
    let git_calls = |refs: &str| {
        let push = person(&sandbox, &format!("GIT_TRACE=1 git push -qn origin {refs}")).succeeds();
        push.stderr.matches("built-in: git").count()
    };
    assert_eq!(git_calls("--tags"), git_calls("v12"));
}

#[test]
fn a_push_behind_a_colleague_is_not_called_forced_and_a_forced_one_fails() {
    let sandbox = hooked(&rule("force", "command = 'git push --force*'"));
    let colleague = "git clone -q ../remote.git ../other; cd ../other; git commit -q --allow-empty -m a; git push -q";
    person(&sandbox, colleague).succeeds();
    commit(&sandbox, "touch mine");
    for push in ["git push origin main", "git push --force origin main"] {
        let refusal = agent(&sandbox, push);
        assert_refused(&refusal, "run `git pull`");
        assert!(!refusal.stderr.contains("Mind force."), "{refusal:#?}");
    }
    assert_refused(
        &agent(&sandbox, "git fetch -q; git push -f origin main"),
        "Mind force.",
    );
}

#[test]
fn a_shallow_clone_is_told_to_fetch_and_can_still_push() {
    let sandbox = unhooked(&rule("debug", "adds = 'dbg!'\nwho = 'everyone'"));
    commit(&sandbox, "git switch -qc side; touch a");
    commit(&sandbox, "git switch -q main; touch b");
    let clone = "git push -q origin main side; git clone -q --depth 1 --no-single-branch file://$PWD/../remote.git ../shallow";
    person(&sandbox, clone).succeeds();
    let refusal = sandbox.ordain(&["-C", "../shallow", "gate", "--range", "main..origin/side"]);
    assert_refused(&refusal, "git fetch --unshallow");

    sandbox
        .ordain(&["-C", "../shallow", "install", "--git"])
        .succeeds();
    let push =
        "cd ../shallow; git commit -q --allow-empty -m c; git push -q ../remote.git main:new";
    person(&sandbox, push).succeeds();
}

#[test]
fn each_format_names_the_file_and_the_line() {
    let sandbox = unhooked(&rule("debug", "adds = 'dbg!'\nwho = 'everyone'"));
    commit(&sandbox, "echo 'dbg!(new)' >> src/a.rs");
    let gate = |format| sandbox.ordain(&["gate", "--range", "HEAD~..HEAD", "--format", format]);
    assert_refused(&gate("text"), "src/a.rs:3: this line breaks `debug`");
    assert_refused(
        &gate("github"),
        "::error title=ordain (debug),file=src/a.rs,line=3::src/a.rs:3: Mind debug.\n",
    );
    let report = gate("json").json();
    assert_eq!(report["decision"], "deny");
    assert_eq!(
        report["violations"][0]["locations"],
        json!([{ "file": "src/a.rs", "line": 3, "commit": null }])
    );
}
