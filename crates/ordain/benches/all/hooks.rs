//! Each agent's hook as a whole process, beside the cost of starting any process and beside ptuf.

use std::fs::File;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::{ORDAIN, Scratch, prose, random, rules};
use crate::timing::compare;

const COMMAND: &str = "cd api && cargo test --quiet 2>&1 | tail -20";
const READING_COMMAND: &str = "cd api && git log --oneline 2>&1 | tail -20";

pub fn run() {
    for (size, scale) in [("", 1), (", ten times the files and rules", 10)] {
        let scratch = project(scale);
        let claude = Hook::start(&scratch, "claude");
        for (what, command) in [
            ("a decision", READING_COMMAND),
            ("a decision, and notes for the check after it", COMMAND),
        ] {
            let before = claude.event("before", "PreToolUse", &shell("Bash", command));
            let ptuf = scratch.rival("cargo/bin/ptuf", &["hook", "claude-code"], Some(&before), 0);
            let case = format!("{what}, {} rules", 20 * scale);
            compare(
                &case,
                claude.runner(&before, 1),
                vec![scratch.floor(), ("ptuf", ptuf)],
            );
        }

        let after = claude.event(
            "after",
            "PostToolBatch",
            &json!({"tool_calls": [shell("Bash", "cat api/main.rs")]}),
        );
        claude.output(&after);
        assert_eq!(claude.output(&after), "");
        compare(
            &format!("nothing to send{size}"),
            claude.runner(&after, 1),
            vec![scratch.floor()],
        );
    }
}

/// A team file, an overlay, nested files, path rules, skills and twenty hard rules, all times `scale`.
pub fn project(scale: usize) -> Scratch {
    let (scratch, mut random) = (Scratch::new(), random());
    for (file, bytes) in [
        ("AGENTS.md", 3000),
        ("AGENTS.local.md", 80),
        ("api/AGENTS.md", 80),
        ("api/main.rs", 4000),
    ] {
        scratch.write(file, prose(&mut random, bytes * scale));
    }
    for number in 0..3 * scale {
        scratch.write(
            format!(".claude/rules/r{number}.md"),
            format!("---\npaths: r{number}/**\n---\nA rule.\n"),
        );
        scratch.write(
            format!(".claude/skills/s{number}/SKILL.md"),
            format!("---\nname: s{number}\ndescription: d\n---\n"),
        );
    }
    scratch.write("ordain.toml", rules(20 * scale));
    scratch.settle()
}

pub fn shell(tool: &str, command: &str) -> Value {
    json!({"tool_name": tool, "tool_input": {"command": command}})
}

/// One agent's session, past its start.
pub struct Hook<'a> {
    scratch: &'a Scratch,
    agent: &'a str,
}

impl<'a> Hook<'a> {
    pub fn start(scratch: &'a Scratch, agent: &'a str) -> Self {
        let hook = Self { scratch, agent };
        hook.output(&hook.event("start", "SessionStart", &json!({"source": "startup"})));
        hook
    }

    /// Writes an event to a file, and gives the file's name.
    pub fn event(&self, file: &str, name: &str, fields: &Value) -> String {
        let mut event = fields.clone();
        (event["hook_event_name"], event["session_id"], event["cwd"]) =
            (json!(name), json!("s"), json!(self.scratch.path("")));
        let file = format!("../{}-{file}.json", self.agent);
        self.scratch.write(&file, event.to_string());
        file
    }

    pub fn output(&self, event: &str) -> String {
        let mut command = self.scratch.command(ORDAIN, &["hook", self.agent]);
        let output = command
            .stdin(File::open(self.scratch.path(event)).unwrap())
            .stdout(Stdio::piped())
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    pub fn runner(&self, event: &str, part: u8) -> impl FnMut() + use<> {
        self.scratch.runner(
            ORDAIN,
            &["hook", self.agent, "--part", &part.to_string()],
            Some(event),
            0,
        )
    }
}
