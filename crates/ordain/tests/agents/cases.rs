//! Runs the cases in `cases/`: a layout, a script, and what must hold afterwards.

use std::collections::BTreeMap;

use ordain_agents::launch::ScriptStep;
use serde::Deserialize;

use crate::lab::{Lab, assert_sees, last};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SessionCase {
    name: String,
    cwd: String,
    files: BTreeMap<String, String>,
    symlinks: BTreeMap<String, String>,
    steps: Vec<CaseStep>,
    /// Texts that must occur exactly once in the last request, and texts that must not occur there.
    once: Vec<String>,
    never: Vec<String>,
    /// Paths that must exist afterwards, and paths that must not.
    made: Vec<String>,
    unmade: Vec<String>,
}

#[derive(Deserialize)]
struct CaseStep {
    #[serde(flatten)]
    call: CaseCall,
    /// Files that someone else writes just before the call.
    #[serde(default)]
    disk: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CaseCall {
    Read { read: String },
    Write { write: String, content: String },
    Shell { shell: String },
}

/// Runs each case of a JSON file in a lab of its own, with ordain installed and `remote.git` as `origin`.
#[expect(
    clippy::print_stdout,
    reason = "a failed test shows its output, and so which case failed"
)]
pub fn run_all(agent: &str, json: &str) {
    for case in serde_json::from_str::<Vec<SessionCase>>(json).unwrap() {
        println!("case: {}", case.name);
        let lab = &Lab::new(agent);
        lab.git(&["init", "-q", "--bare", "../remote.git"]);
        lab.git(&["remote", "add", "origin", "../remote.git"]);
        write_all(lab, &case.files);
        for (path, target) in &case.symlinks {
            lab.link(path, target);
        }
        let mut steps: Vec<_> = case
            .steps
            .iter()
            .map(|step| script_step(lab, step))
            .collect();
        if agent == "opencode" && case.steps.iter().any(|step| !step.disk.is_empty()) {
            // OpenCode 2 learns of an edit from a file watcher, which is slower than a scripted model.
            steps.push(ScriptStep::shell("sleep 2"));
        }
        let transcript = lab.install().play_in(&case.cwd, steps);
        let never: Vec<_> = case.never.iter().map(String::as_str).collect();
        assert_sees(last(&transcript), &case.once, &never);
        let existing: Vec<_> = case
            .made
            .iter()
            .chain(&case.unmade)
            .filter(|path| lab.path(path).exists())
            .collect();
        assert_eq!(existing, case.made.iter().collect::<Vec<_>>());
    }
}

fn script_step<'a>(lab: &'a Lab, step: &'a CaseStep) -> ScriptStep<'a> {
    let call = match &step.call {
        CaseCall::Read { read } => ScriptStep::read(lab.path(read)),
        CaseCall::Write { write, content } => ScriptStep::write(lab.path(write), content),
        CaseCall::Shell { shell } => ScriptStep::shell(shell),
    };
    call.before(move || write_all(lab, &step.disk))
}

fn write_all(lab: &Lab, files: &BTreeMap<String, String>) {
    for (path, content) in files {
        lab.write(path, content);
    }
}
