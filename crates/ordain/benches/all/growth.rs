//! The same work at one size and at ten times that size, which should cost at most ten times as much.

use serde_json::json;

use crate::engine::{idle_step, session_after, with_folders};
use crate::hooks::{Hook, shell};
use crate::repository::monorepo;
use crate::scratch::{ORDAIN, Scratch, prose, random, rules};
use crate::timing::{median, row};

pub fn run() {
    grows("one decision under 1,000 rules", 1000, |count| {
        let scratch = Scratch::new();
        scratch.write("ordain.toml", rules(count));
        let hook = Hook::start(&scratch, "claude");
        median(hook.runner(
            &hook.event(
                "call",
                "PreToolUse",
                &shell("Bash", "cp a src/b && git status"),
            ),
            1,
        ))
    });
    grows("a write of 10 MB through the gate", 10_000_000, |bytes| {
        let scratch = Scratch::new();
        scratch.write("ordain.toml", rules(20));
        let input = json!({"file_path": "src/big.txt", "content": prose(&mut random(), bytes)});
        let hook = Hook::start(&scratch, "claude");
        median(hook.runner(
            &hook.event(
                "call",
                "PreToolUse",
                &json!({"tool_name": "Write", "tool_input": input}),
            ),
            1,
        ))
    });
    grows("an idle step with 1,000 folders loaded", 1000, |folders| {
        let (scratch, touches) = with_folders(folders);
        let mut session = session_after(&scratch, &touches, 0);
        median(|| idle_step(&mut session, &touches[0]))
    });
    grows("an idle hook with 1,000 folders loaded", 1000, |folders| {
        let (scratch, touches) = with_folders(folders);
        let hook = Hook::start(&scratch, "codex");
        for files in touches.chunks(50) {
            hook.output(&hook.event(
                "call",
                "PostToolUse",
                &shell("Bash", &format!("cat {}", files.join(" "))),
            ));
        }
        median(hook.runner(
            &hook.event("call", "PostToolUse", &shell("Bash", "cat f.txt")),
            1,
        ))
    });
    grows("a whole session of 100,000 steps", 100_000, |steps| {
        let (scratch, touches) = with_folders(3);
        median(|| drop(session_after(&scratch, &touches, steps)))
    });
    grows("`check` on 1,000,000 files", 1_000_000, |files| {
        let scratch = monorepo(files);
        median(scratch.runner(ORDAIN, &["check"], None, 1))
    });
}

fn grows(case: &str, size: usize, time: impl Fn(usize) -> std::time::Duration) {
    row(case, time(size), "a tenth of that", Some(time(size / 10)));
}
