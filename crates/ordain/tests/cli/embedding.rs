//! The examples of `docs/embedding.md`, taken from the page itself.

use std::process::Command;

use crate::sandbox::{ORDAIN, Sandbox};

const PAGE: &str = include_str!("../../../../docs/embedding.md");

fn example(language: &str) -> &'static str {
    let (_, rest) = PAGE.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_page_shows_the_example_files() {
    assert_eq!(example("rust"), include_str!("../../examples/harness.rs"));
    assert_eq!(example("python"), include_str!("../../examples/harness.py"));
}

#[path = "../../examples/harness.rs"]
#[expect(dead_code, reason = "its `main` would read the real home")]
mod harness;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/AGENTS.md", "TEAM_RULE")
        .write("repo/api/AGENTS.md", "API_RULE");
    sandbox
}

#[track_caller]
fn assert_delivered(conversation: &str) {
    let found: Vec<_> = conversation
        .lines()
        .filter(|line| line.ends_with("_RULE"))
        .collect();
    assert_eq!(found, ["TEAM_RULE", "API_RULE"], "{conversation}");
}

#[test]
fn the_rust_example_runs() {
    let sandbox = project();
    let env = [("HOME", sandbox.path("home"))].into_iter().collect();
    let conversation = harness::converse(&env, &sandbox.path("repo")).unwrap();
    assert_delivered(&conversation.join("\n"));
}

#[test]
fn the_python_example_runs() {
    let sandbox = project();
    sandbox.link("home/bin/ordain", ORDAIN);
    // The `python3` on PATH may be a version manager's shim, which needs this process's environment.
    let python = Command::new("python3")
        .args(["-c", "import sys; print(sys.executable)"])
        .output()
        .unwrap()
        .stdout;
    let mut python = sandbox.command(str::from_utf8(&python).unwrap().trim());
    python.env("PATH", sandbox.path("home/bin"));
    let ran = sandbox.run(&mut python, example("python")).succeeds();
    assert_delivered(&ran.stdout);
}
