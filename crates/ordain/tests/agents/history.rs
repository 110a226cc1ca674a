//! Each instruction is there once after the user rewinds, forks or clears a conversation, or names a file.

use ordain_agents::launch::{RequestKind, ScriptStep};

use crate::lab::{Lab, assert_sees, last};
use crate::terminal::{Terminal, answer, in_terminal};

agent_tests!([claude, codex, opencode]: follows_rewind_fork_and_clear);
agent_tests!([claude]: sends_a_long_text_before_the_next_request_or_edit);

const BASELINE: [&str; 2] = ["TEAM_RULE", "PERSONAL_RULE"];

/// A baseline, and folders with one file that some agents load by themselves and one that none does.
fn project(lab: &Lab) {
    lab.write("repo/AGENTS.md", "TEAM_RULE\n")
        .write("repo/AGENTS.local.md", "PERSONAL_RULE\n");
    for name in ["A", "B", "C"] {
        lab.write(
            format!("repo/{name}/AGENTS.md"),
            format!("IN_{name}_RULE\n"),
        )
        .write(
            format!("repo/{name}/AGENTS.local.md"),
            format!("IN_{name}_PERSONAL\n"),
        )
        .write(format!("repo/{name}/file.txt"), "data\n");
    }
    lab.install();
}

fn rules_of(folders: &str) -> Vec<String> {
    let mut rules = BASELINE.map(str::to_owned).to_vec();
    for name in folders.chars() {
        rules.extend([format!("IN_{name}_RULE"), format!("IN_{name}_PERSONAL")]);
    }
    rules
}

fn follows_rewind_fork_and_clear(lab: &Lab) {
    // Keys and screens change with every release.
    if std::env::var("ORDAIN_RELEASE").is_ok_and(|release| release != "newest") {
        return;
    }
    project(lab);
    let count = |folder: &str| ScriptStep::shell(format!("wc {folder}/file.txt"));
    let read_b = || ScriptStep::read(lab.path("repo/B/file.txt"));
    let turns = [
        vec![count("A")],
        vec![read_b()],
        vec![count("A"), read_b()],
        // In a fork, as after a resume, Claude Code itself would load a nested AGENTS.md again at a read.
        vec![count("A"), count("B")],
        vec![],
        vec![count("A")],
    ];
    let mut steps = Vec::new();
    for calls in turns {
        steps.extend(calls);
        steps.push(answer());
    }
    let agent = lab.id();
    in_terminal(lab, steps, |terminal| {
        wait_for_start(terminal, agent);
        terminal.prompt("First task", 1);
        assert_sees(&terminal.prompt("Second task", 1), &rules_of("AB"), &[]);

        rewind(terminal, agent, "Second task");
        let request = terminal.prompt("Third task", 2);
        assert_sees(&request, &rules_of("AB"), &["Second task"]);

        fork(terminal, agent);
        assert_sees(&terminal.prompt("Fourth task", 2), &rules_of("AB"), &[]);
        let request = terminal.prompt("Explain @C/file.txt briefly", 0);
        assert_sees(&request, &rules_of("ABC"), &[]);

        terminal.enter(if agent == "opencode" {
            "/new"
        } else {
            "/clear"
        });
        terminal.wait_until_gone("Fourth task");
        wait_for_start(terminal, agent);
        let request = terminal.prompt("Last task", 1);
        assert_sees(&request, &rules_of("A"), &["IN_B_RULE", "IN_B_PERSONAL"]);
    });
}

fn wait_for_start(terminal: &Terminal, agent: &str) {
    terminal.wait_for(match agent {
        "claude" => "❯",
        "codex" => "/repo",
        _ => "scripted",
    });
}

/// Takes back the last turn. Each agent then puts its prompt in the input box, which is emptied.
fn rewind(terminal: &Terminal, agent: &str, prompt: &str) {
    match agent {
        "claude" => {
            terminal.enter("/rewind");
            terminal.wait_for("❯ (current)");
            terminal.press("Up");
            terminal.wait_until_gone("❯ (current)");
            terminal.press("Enter");
            terminal.wait_for("Restore conversation");
            terminal.press("Enter");
            terminal.wait_until_gone("Restore conversation");
        }
        "codex" => {
            terminal.press("Escape");
            terminal.wait_for("esc again");
            terminal.press("Escape");
            terminal.wait_for("↵ rewind");
            terminal.press("Enter");
            terminal.wait_for("Conversation reverted");
        }
        _ => {
            terminal.enter("/undo");
            terminal.wait_for("reverted");
        }
    }
    terminal.wait_for(prompt);
    terminal.press("C-u");
    terminal.wait_until_gone(prompt);
}

fn fork(terminal: &Terminal, agent: &str) {
    match agent {
        "claude" => {
            terminal.enter("/branch");
            terminal.wait_for("Branched session");
        }
        "codex" => {
            terminal.enter("/fork");
            terminal.wait_for("Use current Git worktree");
            terminal.press("Enter");
            terminal.wait_for("Fork created");
        }
        _ => {
            terminal.enter("/fork");
            terminal.wait_for("Full session");
            terminal.press("Enter");
            terminal.wait_for("fork #1");
        }
    }
}

fn sends_a_long_text_before_the_next_request_or_edit(lab: &Lab) {
    project(lab);
    let filler = "Pass every value on whole.\n".repeat(950);
    lab.write("repo/A/AGENTS.local.md", format!("{filler}END_OF_25_KB\n"))
        .write(
            "repo/B/AGENTS.local.md",
            format!("{filler}{filler}END_OF_50_KB\n"),
        );
    let new_file = lab.path("repo/B/new.txt");
    let transcript = lab.play(vec![
        ScriptStep::shell("wc A/file.txt"),
        ScriptStep::shell("wc B/file.txt"),
        ScriptStep::write(&new_file, "early"),
        ScriptStep::write(&new_file, "informed").before(|| assert!(!new_file.exists())),
    ]);
    let requests: Vec<_> = transcript.of(RequestKind::Main).collect();
    assert_sees(requests[1], &["END_OF_25_KB"], &[]);
    assert_sees(requests[2], &["part 3, more to come"], &["END_OF_50_KB"]);
    assert_sees(requests[3], &["END_OF_50_KB"], &[]);
    assert_sees(last(&transcript), &["This call was not run"], &[]);
    assert_eq!(lab.read("repo/B/new.txt"), "informed");
}
