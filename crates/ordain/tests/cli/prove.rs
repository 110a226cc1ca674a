//! `ordain prove` where no real agent answers. With the real ones, it is tested in `tests/agents`.

use crate::sandbox::{CommandOutput, ORDAIN, Sandbox};

/// Runs `ordain prove` with a shell script in the place of Codex, and no other agent on `PATH`.
fn prove_with(sandbox: &Sandbox, script: &str, args: &[&str]) -> CommandOutput {
    sandbox.program(
        "bin/codex",
        &format!("PATH=/usr/bin:/bin\n[ \"$1\" = --version ] && exit\n{script}"),
    );
    let mut ordain = sandbox.command(ORDAIN);
    ordain
        .env("PATH", sandbox.path("bin"))
        .env("TMPDIR", sandbox.write("tmp/.keep", "").path("tmp"));
    sandbox.run(
        ordain
            .env("OPENAI_API_KEY", "the-users-own")
            .env("EDITOR", "ed")
            .arg("prove")
            .args(args),
        "",
    )
}

#[test]
fn without_an_agent_it_names_the_remedy() {
    let sandbox = Sandbox::new();
    let none = sandbox.run(sandbox.command(ORDAIN).env("PATH", "").arg("prove"), "");
    assert!(
        none.code == 2 && none.stderr.contains("no coding agent on PATH"),
        "{none:#?}"
    );
    let other = prove_with(&sandbox, "", &["--agent", "claude"]);
    assert!(
        other.code == 2 && other.stdout.contains("`claude` is not on PATH"),
        "{other:#?}"
    );
}

#[test]
fn an_agent_that_fails_is_quoted_and_never_had_the_users_key() {
    let ran = prove_with(
        &Sandbox::new(),
        r#"printf '\033[31mkey=%s editor=%s\n' "$OPENAI_API_KEY" "$EDITOR"; exit 3"#,
        &[],
    );
    assert_eq!(ran.code, 2);
    assert!(
        ran.stdout.contains("(exit status: 3)") && ran.stdout.contains("| key= editor=ed\n"),
        "{ran:#?}"
    );
}

#[test]
fn an_interruption_ends_the_agent_and_leaves_no_temporary_file() {
    let sandbox = Sandbox::new();
    let ran = prove_with(&sandbox, "kill -INT $PPID; exec tail -f /dev/null", &[]);
    assert!(
        ran.code == 2 && ran.stderr.contains("interrupted"),
        "{ran:#?}"
    );
    assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 1);
}

#[test]
fn a_touch_must_name_something_to_read() {
    let ran = prove_with(&Sandbox::new(), "", &["--touch", "nowhere.txt"]);
    assert!(
        ran.code == 2 && ran.stderr.contains("--touch needs a file"),
        "{ran:#?}"
    );
}
