//! `ordain run`, on real bubblewrap.
#![cfg(target_os = "linux")]

use std::os::unix::process::CommandExt;

use crate::gate::{person, rule};
use crate::sandbox::{CommandOutput, ORDAIN, Sandbox};

fn protected() -> Sandbox {
    let sandbox = Sandbox::new();
    let rules = [
        rule("gen", "write = ['src/gen/**', '*.lock']\non = 'change'"),
        rule("db", "write = 'db/**'\non = 'change'\nallow_new = true"),
        rule(
            "secrets",
            "read = ['.env*', '~/.ssh/**']\nexcept = '.env.example'",
        ),
        rule("by-hand", "write = 'built/**'"),
    ];
    sandbox
        .write("repo/ordain.toml", rules.concat())
        .write("repo/pkg/ordain.toml", rule("nested", "read = './key'"));
    for file in [
        "src/gen/a",
        "pkg/a.lock",
        "pkg/key",
        "db/1.sql",
        ".env",
        ".env.example",
        "built/a",
        "../home/.ssh/id",
    ] {
        sandbox.write(format!("repo/{file}"), "kept");
    }
    sandbox
}

fn inside(sandbox: &Sandbox, script: &str) -> CommandOutput {
    sandbox.ordain(&["run", "--", "sh", "-c", script])
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_process_can_change_or_read_a_protected_path() {
    let sandbox = protected();
    for script in [
        "echo x > src/gen/a",
        "touch src/gen/new",
        "mv src old",
        "ln src/gen/a src/alias",
        "umount src/gen",
        "rm pkg/a.lock",
        "echo x >> db/1.sql",
        "rm ordain.toml",
        "cat .env",
        "cat /proc/$PPID/root$PWD/.env",
        "echo x > /proc/$PPID/root$PWD/src/gen/a",
        "cat pkg/key",
        "cat ~/.ssh/id",
    ] {
        let ran = inside(&sandbox, &format!("echo started; {script}"));
        assert!(
            ran.code != 0 && ran.stdout == "started\n",
            "{script}: {ran:#?}"
        );
    }
    assert_eq!(sandbox.read("repo/src/gen/a"), "kept");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_folder_that_is_not_searched_is_named_and_a_pattern_can_start_in_it() {
    let sandbox = protected();
    sandbox.write("repo/.next/app/.env", "kept").write(
        "repo/ordain.local.toml",
        rule("built", "read = '.next/**/.env'"),
    );
    let ran = inside(&sandbox, "cat .next/app/.env");
    assert!(
        ran.stdout.is_empty()
            && ran
                .stderr
                .contains("`.env*` for files that do not exist yet, or inside .next,"),
        "{ran:#?}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_signal_shows_in_the_exit_status_and_approve_is_refused() {
    let sandbox = protected();
    assert_eq!(inside(&sandbox, "kill -TERM $$").code, 143);
    let ran = inside(
        &sandbox,
        &format!("env -u ORDAIN_AGENT {ORDAIN} approve 00000000; exit $?"),
    );
    assert!(
        ran.code == 1 && ran.stderr.contains("ORDAIN_AGENT shows"),
        "{ran:#?}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn ctrl_c_is_the_commands_to_handle() {
    let sandbox = protected();
    // A terminal signals the whole process group, as `kill 0` does.
    let interrupted = |script| {
        sandbox.run(
            sandbox
                .command(ORDAIN)
                .process_group(0)
                .args(["run", "--", "sh", "-c", script]),
            "",
        )
    };
    let handled = interrupted("trap 'echo caught' INT; kill -INT 0; exit 7");
    assert_eq!(
        (handled.code, handled.stdout.as_str()),
        (7, "caught\n"),
        "{handled:#?}"
    );
    assert_eq!(interrupted("kill -INT 0; exit 7").code, 130);
}

#[test]
#[ignore = "needs bubblewrap"]
fn everything_else_works_and_gaps_are_listed() {
    let script = "touch src/b db/2.sql built/b ~/note && cat src/gen/a .env.example && git add src && git commit -qm a && echo $ORDAIN_AGENT; exit 7";
    let ran = inside(&protected(), script);
    assert_eq!(
        (ran.code, ran.stdout.as_str()),
        (7, "keptkept1\n"),
        "{ran:#?}"
    );
    assert!(
        ran.stderr.contains(
            "rule `gen`: the sandbox cannot cover `*.lock` for files that do not exist yet"
        ),
        "{ran:#?}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn nothing_runs_without_bubblewrap_or_under_a_broken_rule_file() {
    let sandbox = protected();
    let bare = sandbox.run(
        sandbox
            .command(ORDAIN)
            .env("PATH", "")
            .args(["run", "--", "/bin/echo", "ran"]),
        "",
    );
    assert!(
        bare.code == 2
            && bare.stdout.is_empty()
            && bare.stderr.contains("install the `bubblewrap`"),
        "{bare:#?}"
    );
    let broken = inside(sandbox.write("repo/pkg/ordain.toml", "[[rule"), "echo ran");
    assert!(
        broken.code == 2
            && broken.stdout.is_empty()
            && broken.stderr.contains("pkg/ordain.toml:1:"),
        "{broken:#?}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_command_is_stopped_when_a_covered_file_is_replaced_from_outside() {
    for save in ["sed -i s/kept/new/ .env", "mv .env .env~", "mv pkg old"] {
        // The pipe closes only once the program in the background is gone too.
        let script = format!(
            "{ORDAIN} run -- sh -c '(sleep 100 &); echo ready; sleep 100; echo alive' | {{ read ready; {save}; cat; }}"
        );
        let ran = person(&protected(), &script);
        assert!(
            ran.stdout.is_empty() && ran.stderr.contains("was replaced from outside the sandbox"),
            "{save}: {ran:#?}"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_takes_a_hidden_tracked_file_to_be_unchanged() {
    let sandbox = protected();
    person(
        &sandbox,
        "chmod +x pkg/key; git add -A; git commit -qm start; touch new",
    )
    .succeeds();
    let script =
        "git add -A && git diff && git commit -qam new && git status --short && ! cat .env pkg/key";
    assert_eq!(inside(&sandbox, script).succeeds().stdout, "");
    assert_eq!(
        sandbox.git(&["show", "--format=", "--name-only"]).stdout,
        "new\n"
    );
}
