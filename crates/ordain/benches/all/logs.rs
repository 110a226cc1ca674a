//! `audit` on generated session logs, beside two other auditors.

use std::process::Command;

use crate::scratch::{ORDAIN, Scratch, seed};
use crate::timing::{compare, peak_memory};

pub fn run() {
    // misfire reads only Claude Code's logs.
    let cases = [
        (100, "claude", false),
        (1000, "claude", false),
        (1000, "claude", true),
        (1000, "codex", false),
    ];
    for (megabytes, agents, is_hard) in cases {
        let scratch = Scratch::new();
        std::fs::remove_dir_all(scratch.path("..")).unwrap();
        let mut generate = Command::new("python3");
        generate
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/make_logs.py"))
            .arg(scratch.path(".."));
        generate.args([
            "--megabytes",
            &megabytes.to_string(),
            "--agents",
            agents,
            "--seed",
            &seed().to_string(),
        ]);
        generate.args(is_hard.then_some("--hard"));
        assert!(generate.output().unwrap().status.success());
        // Writing them out would otherwise take a core from whichever program can use it.
        let _ = Command::new("sync").status();

        let misfire = scratch
            .rival("venv/bin/misfire", &["rank"], None, 0)
            .filter(|_| agents == "claude");
        let keeptrue = scratch.rival("venv/bin/keeptrue", &["scan", "--agent", agents], None, 0);
        let memory = peak_memory(scratch.command(ORDAIN, &["audit"]));
        let kind = if is_hard { "hard " } else { "" };
        let case = format!("`audit`, {megabytes} MB of {kind}{agents} logs (peak {memory})");
        compare(
            &case,
            scratch.runner(ORDAIN, &["audit"], None, 1),
            vec![("keeptrue", keeptrue), ("misfire", misfire)],
        );
    }
}
