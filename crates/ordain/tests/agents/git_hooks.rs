//! git's hooks hold under each real agent, and an approved push gets through the agent's own sandbox.

use std::time::SystemTime;

use ordain_agents::launch::ScriptStep;
use ordain_rules::approvals::ApprovalStore;
use serde_json::json;

use crate::lab::{Lab, last};

agent_tests!([gemini]: runs_ordains_hooks_and_no_others);
agent_tests!([claude, codex]: pushes_once_from_its_own_sandbox);

fn runs_ordains_hooks_and_no_others(lab: &Lab) {
    lab.write(
        "repo/ordain.toml",
        "[[rule]]\nid = 'env'\nsays = 'NO_SECRETS'\nwrite = '.env'\non = 'commit'\n",
    );
    lab.write("repo/.env", "").write("repo/a", "");
    lab.program("repo/.git/hooks/post-commit", "touch ran");
    lab.install().ordain(&["install", "--git"]).succeeds();
    let transcript = lab.play(vec![
        ScriptStep::shell("echo $GIT_CONFIG_KEY_2 > overridden"),
        ScriptStep::shell("git add a && git commit -qm allowed"),
        ScriptStep::shell("git add .env && git commit -qm leak"),
    ]);
    assert!(last(&transcript).text.contains("NO_SECRETS"));
    assert_eq!(lab.git(&["log", "--format=%s"]).stdout, "allowed\nStart\n");
    // Its oldest release leaves git's hooks on.
    let switches_hooks_off = lab.read("repo/overridden") == "core.hooksPath\n";
    assert_eq!(lab.path("repo/ran").exists(), !switches_hooks_off);
}

fn pushes_once_from_its_own_sandbox(lab: &Lab) {
    const PUSH: &str = "git push remote.git HEAD:approved";
    lab.write(
        "repo/ordain.toml",
        "[[rule]]\nid = 'push'\nsays = 'Ask first.'\ncommand = 'git push'\naction = 'ask'\n",
    );
    lab.write(
        "repo/Makefile",
        "release:\n\t-touch ~/written\n\t$(strip git push remote.git HEAD:hidden)\n",
    );
    lab.git(&["init", "-q", "--bare", "remote.git"]);
    switch_sandbox_on(lab);
    let approve = || {
        let approvals = ApprovalStore::open(&lab.env, SystemTime::now()).unwrap();
        let waiting = approvals.entries().unwrap();
        approvals.grant(waiting[0].request.code(), None).unwrap();
    };
    let transcript = lab.play(vec![
        ScriptStep::shell(PUSH),
        ScriptStep::shell(PUSH).before(approve),
        ScriptStep::shell("make release"),
    ]);
    let seen = &last(&transcript).text;
    assert!(
        seen.contains("Read-only file system"),
        "{}",
        transcript.output
    );
    let pushed = lab.git(&[
        "-C",
        "remote.git",
        "for-each-ref",
        "--format=%(refname:short)",
    ]);
    assert_eq!(pushed.stdout, "approved\n", "{}", transcript.output);
}

/// Installs ordain, with the agent set to run its commands in its sandbox.
fn switch_sandbox_on(lab: &Lab) {
    if lab.id() == "claude" {
        let sandbox = json!({ "enabled": true, "failIfUnavailable": true, "enableWeakerNestedSandbox": true });
        lab.write(
            "home/.claude/settings.json",
            json!({ "sandbox": sandbox }).to_string(),
        );
    }
    lab.install().ordain(&["install", "--git"]).succeeds();
    if lab.id() == "codex" {
        // The scratch home is below /tmp, which the sandbox leaves writable by default.
        lab.wrap(
            "codex",
            r#"for word; do
  shift
  case $word in
    --dangerously-bypass-approvals-and-sandbox)
      set -- "$@" --sandbox workspace-write --config sandbox_workspace_write.exclude_slash_tmp=true ;;
    *) set -- "$@" "$word" ;;
  esac
done
exec "$real" "$@""#,
        );
    }
}
