//! Long histories, many tags and many path rules, each beside a small case of the same kind.

use std::fmt::Write;

use crate::scratch::{ORDAIN, Scratch};
use crate::timing::{median, peak_memory, row};

const COMMITS: usize = 10_000;
const PACKAGES: usize = 1000;
const RULES: &str = "[[rule]]\nid = 'form'\nsays = 'Say what it fixes.'\nmessage_must = '^fix'\nin = '**/*'\nwho = 'everyone'\n\
                     [[rule]]\nid = 'keys'\nsays = 'Leave keys alone.'\nread = '*.pem'\n";
const ENV_RULE: &str = "[[rule]]\nid = 'env'\nsays = 'Never commit it.'\nwrite = '.env'\non = 'commit'\nwho = 'everyone'\n";

pub fn run() {
    range("a message rule", RULES);
    range(
        "a message rule and a path rule",
        &format!("{RULES}{ENV_RULE}"),
    );
    tags();
    let large = packages(PACKAGES);
    let small = packages(PACKAGES / 10);
    let commands: [&[&str]; 7] = [
        &["check"],
        &["rules"],
        &["rules", "suggest"],
        &["explain"],
        &["context"],
        &["skills"],
        &["run", "--", "/bin/true"],
    ];
    for args in commands {
        row(
            &format!("`{}`, 1,000 packages and path rules", args.join(" ")),
            median(large.runner(ORDAIN, args, None, 1)),
            "a tenth of that",
            Some(median(small.runner(ORDAIN, args, None, 1))),
        );
    }
}

fn range(case: &str, rules: &str) {
    let scratch = with_history(rules, COMMITS);
    let whole = ["gate", "--range", "main..long"];
    let tenth = format!("main..long~{}", COMMITS - COMMITS / 10);
    let memory = peak_memory(scratch.command(ORDAIN, &whole));
    row(
        &format!("`gate --range`, 10,000 commits, {case} ({memory})"),
        median(scratch.runner(ORDAIN, &whole, None, 0)),
        "a tenth of that",
        Some(median(scratch.runner(
            ORDAIN,
            &["gate", "--range", &tenth],
            None,
            0,
        ))),
    );
}

fn tags() {
    let scratch = with_history(RULES, 3000);
    let push = ["gate", "--pre-push", "origin"];
    scratch.write("../one", pushed_tags(&scratch, 1));
    scratch.write("../many", pushed_tags(&scratch, 500));
    row(
        "a first push of 500 tags on 3,000 commits",
        median(scratch.runner(ORDAIN, &push, Some("../many"), 0)),
        "one tag",
        Some(median(scratch.runner(ORDAIN, &push, Some("../one"), 0))),
    );
}

/// What git gives its hook for new tags on the latest commits.
fn pushed_tags(scratch: &Scratch, count: usize) -> String {
    let mut git = scratch.command("git", &["rev-list", "-n", &count.to_string(), "long"]);
    let listed = git.stdout(std::process::Stdio::piped()).output().unwrap();
    let mut input = String::new();
    for (number, id) in String::from_utf8(listed.stdout)
        .unwrap()
        .lines()
        .enumerate()
    {
        let none = "0".repeat(id.len());
        writeln!(input, "refs/tags/v{number} {id} refs/tags/v{number} {none}").unwrap();
    }
    input
}

/// The rules on `main`, and a branch `long` on which each commit adds a folder.
fn with_history(rules: &str, commits: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("ordain.toml", rules);
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-qm", "fix: start"]);
    let mut stream = String::from("reset refs/heads/long\nfrom refs/heads/main\n\n");
    for number in 0..commits {
        let group = number / 100;
        writeln!(
            stream,
            "commit refs/heads/long\ncommitter dev <dev@example.com> {number} +0000\ndata 4\nfix\n\
             M 644 inline g{group}/d{number}/f\ndata 2\nx\n"
        )
        .unwrap();
    }
    scratch.write("../stream", stream);
    scratch.runner("git", &["fast-import", "--quiet"], Some("../stream"), 0)();
    scratch
}

fn packages(count: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("ordain.toml", RULES);
    scratch.write("AGENTS.md", "Root.\n");
    for number in 0..count {
        scratch.write(format!("p/{number}/AGENTS.md"), format!("Text {number}.\n"));
        scratch.write(
            format!(".claude/rules/r{number}.md"),
            format!("---\npaths: p/{number}/**\n---\nPath text {number}.\n"),
        );
    }
    scratch.settle()
}
