//! A rule holds against the real agent, and against its sub-agents.

use ordain_agents::launch::{RequestKind, ScriptStep};

use crate::cases;
use crate::lab::Lab;

agent_tests!([claude, codex, gemini, opencode, dsh]: passes_the_cases, binds_a_sub_agent);

fn passes_the_cases(lab: &Lab) {
    cases::run_all(lab.id(), include_str!("cases/gate.json"));
}

fn binds_a_sub_agent(lab: &Lab) {
    lab.write(
        "repo/ordain.toml",
        "[[rule]]\nid = 'tags'\nsays = 'ONLY_CI_TAGS'\ncommand = 'git tag'\n",
    );
    lab.install();
    let transcript = lab.play(vec![ScriptStep::delegate([
        ScriptStep::shell("git tag v1"),
        ScriptStep::shell("git branch allowed"),
    ])]);
    assert!(
        transcript
            .of(RequestKind::SubAgent)
            .next_back()
            .unwrap()
            .text
            .contains("ONLY_CI_TAGS")
    );
    assert_eq!(
        lab.git(&["for-each-ref", "--format=%(refname:short)"])
            .stdout,
        "allowed\nmain\n"
    );
}
