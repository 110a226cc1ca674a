//! The git hooks, the sandbox, and the commands that set them up.

use crate::scratch::{ORDAIN, Scratch, prose, random, rules};
use crate::timing::{compare, timed};

const FROZEN: &str = "[[rule]]\nid = 'frozen'\nsays = 'Never change these.'\nwrite = 'frozen/**'\non = 'change'\n\
                      [[rule]]\nid = 'todo'\nsays = 'Leave no TODO.'\nadds = 'TODO'\nwho = 'everyone'\n";

pub fn run() {
    for files in [20, 200] {
        gate(files);
    }
    let scratch = project();
    let ordain = |args| scratch.runner(ORDAIN, args, None, 0);
    let bare = ["--dev-bind", "/", "/", "/bin/true"];
    let others = vec![
        (
            "sandbox-runtime",
            scratch.rival(
                "sandbox-runtime/node_modules/.bin/srt",
                &["/bin/true"],
                None,
                0,
            ),
        ),
        (
            "bare bubblewrap",
            timed(scratch.runner("bwrap", &bare, None, 0)),
        ),
    ];
    compare(
        "`run -- /bin/true`",
        ordain(&["run", "--", "/bin/true"]),
        others,
    );
    compare("`rules`", ordain(&["rules"]), vec![scratch.floor()]);
    compare(
        "`rules try`",
        ordain(&["rules", "try", "--", "git", "status"]),
        vec![scratch.floor()],
    );
    compare("`skills`", ordain(&["skills"]), vec![scratch.floor()]);
    let mut install = ordain(&[
        "install",
        "--agent",
        "claude,codex,gemini,opencode,dsh",
        "--no-verify",
    ]);
    let mut uninstall = ordain(&["uninstall"]);
    let both = || {
        install();
        uninstall();
    };
    compare("`install` and `uninstall`, five agents", both, vec![]);
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("ordain.toml", rules(18) + FROZEN);
    for file in ["AGENTS.md", "frozen/a", "secrets3/key"] {
        scratch.write(file, prose(&mut random(), 3000));
    }
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-qm", "Start"]);
    scratch
}

fn gate(files: usize) {
    let (scratch, mut random) = (project(), random());
    for number in 0..files {
        scratch.write(format!("src/{number}.rs"), prose(&mut random, 4000));
    }
    let git = |args| ("`git diff`", timed(scratch.runner("git", args, None, 0)));
    scratch.git(&["add", "."]);
    let staged = scratch.runner(ORDAIN, &["gate", "--staged"], None, 0);
    compare(
        &format!("`gate --staged`, {files} files"),
        staged,
        vec![git(&["diff", "--cached"])],
    );
    scratch.git(&["commit", "-qm", "Add"]);
    let range = scratch.runner(ORDAIN, &["gate", "--range", "HEAD~..HEAD"], None, 0);
    compare(
        &format!("`gate --range`, {files} files"),
        range,
        vec![git(&["diff", "HEAD~..HEAD"])],
    );
}
