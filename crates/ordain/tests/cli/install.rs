//! `ordain install` and `ordain uninstall`.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::sandbox::{CommandOutput, ORDAIN, Sandbox};

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
const INSTALL_ALL: [&str; 3] = ["install", "--agent", "claude,codex,gemini,opencode"];

/// A home with ordain on its `PATH`, and settings as people keep them.
fn lived_in() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .link("home/bin/ordain", ORDAIN)
        .write(
            "home/dotfiles/claude.json",
            "\u{feff}{\"model\": \"opus\", \"env\": {\"KEY\": \"sk-secret\"}}",
        )
        .link("home/.claude/settings.json", "../dotfiles/claude.json")
        .link("home/.codex/hooks.json", "../dotfiles/not-yet.json")
        .write(
            "home/.gemini/settings.json",
            "{\r\n\t// Dark.\r\n\t\"ui\": {} // Always.\r\n}\r\n",
        );
    fs::set_permissions(
        sandbox.path("home/dotfiles/claude.json"),
        Permissions::from_mode(0o640),
    )
    .unwrap();
    sandbox
}

fn command(sandbox: &Sandbox, program: &str, args: &[&str]) -> Command {
    let mut command = sandbox.command(program);
    command.args(args).env("PATH", sandbox.path("home/bin"));
    command
}

fn ordain(sandbox: &Sandbox, args: &[&str]) -> CommandOutput {
    sandbox.run(&mut command(sandbox, ORDAIN, args), "")
}

/// Everything in the home folder: each path's mode, and its content or target.
fn home(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u32, String)> {
    let describe = |path: &Path| {
        let target = fs::read_link(path).map(|target| target.display().to_string());
        let mode = path.symlink_metadata().unwrap().permissions().mode();
        (
            mode,
            target
                .or_else(|_| fs::read_to_string(path))
                .unwrap_or_default(),
        )
    };
    let entries = ignore::WalkBuilder::new(sandbox.path("home"))
        .standard_filters(false)
        .build();
    entries
        .map(|entry| entry.unwrap().into_path())
        .map(|path| (path.clone(), describe(&path)))
        .collect()
}

#[test]
fn install_then_uninstall_leaves_the_home_as_it_was() {
    let sandbox = lived_in();
    let before = home(&sandbox);
    ordain(&sandbox, &["install", "--agent", "claude"]).succeeds();
    let with_one = home(&sandbox);
    let ran = ordain(&sandbox, &INSTALL_ALL).succeeds();
    assert!(
        ran.stdout.contains("type /hooks and approve"),
        "{}",
        ran.stdout
    );

    let installed = home(&sandbox);
    for (path, (mode, _)) in &before {
        assert_eq!(installed[path].0, *mode, "{}", path.display());
    }
    assert!(
        sandbox
            .read("home/dotfiles/not-yet.json")
            .contains("\"additionalContextLimit\":0")
    );
    assert_eq!(
        ordain(&sandbox, &INSTALL_ALL)
            .stdout
            .matches("already installed")
            .count(),
        4
    );
    assert_eq!(home(&sandbox), installed);

    ordain(&sandbox, &["uninstall", "--agent", "codex,gemini,opencode"]).succeeds();
    assert_eq!(home(&sandbox), with_one);
    ordain(&sandbox, &["uninstall"]).succeeds();
    assert_eq!(home(&sandbox), before);
}

#[test]
fn a_dry_run_shows_the_diff_and_changes_nothing() {
    let sandbox = lived_in();
    let before = home(&sandbox);
    let ran = ordain(&sandbox, &["install", "--agent", "gemini", "--dry-run"]).succeeds();
    assert!(
        ran.stdout
            .contains("edit    ~/.gemini/settings.json\n@@ -3"),
        "{}",
        ran.stdout
    );
    assert!(
        ran.stdout.contains("\n+        \"BeforeTool\": [\n"),
        "{}",
        ran.stdout
    );
    assert_eq!(home(&sandbox), before);

    ordain(&sandbox, &INSTALL_ALL).succeeds();
    let installed = home(&sandbox);
    let ran = ordain(&sandbox, &["uninstall", "--dry-run"]).succeeds();
    assert!(
        ran.stdout
            .contains("remove  ~/.local/share/ordain/bin/ordain"),
        "{}",
        ran.stdout
    );
    assert_eq!(home(&sandbox), installed);
}

#[test]
fn without_a_name_it_takes_the_agents_that_it_finds() {
    let sandbox = Sandbox::new();
    let ran = ordain(&sandbox, &["install"]);
    assert_eq!(ran.code, 2);
    assert!(ran.stderr.contains("--agent claude"), "{}", ran.stderr);

    sandbox
        .link("home/bin/codex", "/bin/sh")
        .write("home/.gemini/GEMINI.md", "");
    let ran = ordain(&sandbox, &["install", "--dry-run"]).succeeds();
    let named =
        ["Claude Code", "Codex", "Gemini CLI", "OpenCode"].map(|title| ran.stdout.contains(title));
    assert_eq!(named, [false, true, true, false]);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_other_agents_go_on() {
    let sandbox = lived_in();
    sandbox.write("home/dotfiles/claude.json", "{\n  \"model\": opus\n}");
    let ran = ordain(&sandbox, &INSTALL_ALL);
    assert_eq!(ran.code, 2);
    assert!(
        ran.stderr.contains("/home/.claude/settings.json:2:12: "),
        "{}",
        ran.stderr
    );
    assert_eq!(
        sandbox.read("home/dotfiles/claude.json"),
        "{\n  \"model\": opus\n}"
    );
    assert!(
        sandbox
            .read("home/.gemini/settings.json")
            .contains("hook gemini")
    );
}

#[test]
fn installs_at_the_same_time_lose_nothing() {
    let sandbox = lived_in();
    let before = home(&sandbox);
    for verb in ["install", "uninstall"] {
        let start = |agent| {
            command(&sandbox, ORDAIN, &[verb, "--agent", agent])
                .stdout(Stdio::null())
                .spawn()
        };
        let running: Vec<_> = AGENTS.repeat(3).into_iter().map(start).collect();
        assert!(
            running
                .into_iter()
                .all(|child| child.unwrap().wait().unwrap().success())
        );
        let hooks = sandbox
            .read("home/.gemini/settings.json")
            .matches("\"BeforeTool\"")
            .count();
        assert_eq!(hooks, usize::from(verb == "install"));
    }
    assert_eq!(home(&sandbox), before);
}

#[test]
fn a_kill_in_the_middle_of_any_write_damages_nothing() {
    let sandbox = lived_in();
    sandbox.write("home/.local/state/ordain/other", "");
    let before = home(&sandbox);
    // Past the limit on a file's size, the system kills the writer.
    for blocks in 1..16 {
        let script = format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" \"$@\"");
        let killed = sandbox.run(
            command(&sandbox, "/bin/sh", &["-c", &script, ORDAIN]).args(INSTALL_ALL),
            "",
        );
        assert!(blocks > 1 || killed.code == -1, "{killed:?}");
        if blocks % 2 == 1 {
            ordain(&sandbox, &INSTALL_ALL).succeeds();
        }
        ordain(&sandbox, &["uninstall"]).succeeds();
        assert_eq!(home(&sandbox), before, "killed at {blocks} blocks");
    }
}

#[test]
fn a_hook_whose_program_is_gone_says_so_and_blocks_nothing() {
    let sandbox = lived_in();
    let data = sandbox.path("home/it's my $data");
    sandbox
        .run(
            command(&sandbox, ORDAIN, &["install", "--agent", "codex"]).env("XDG_DATA_HOME", data),
            "",
        )
        .succeeds();
    let hooks: serde_json::Value =
        serde_json::from_str(&sandbox.read("home/.codex/hooks.json")).unwrap();
    let hook = hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let run_hook = || sandbox.run(&mut command(&sandbox, "/bin/sh", &["-c", hook]), "{}");
    assert!(!run_hook().stdout.contains("ordain is missing"));
    fs::remove_file(sandbox.path("home/bin/ordain")).unwrap();
    assert!(
        run_hook().succeeds().json()["systemMessage"]
            .as_str()
            .unwrap()
            .starts_with("ordain is missing")
    );
}

#[test]
fn no_file_of_the_users_is_taken_for_a_draft() {
    let sandbox = lived_in();
    let names = [
        ".ordain-backup",
        ".ordain-drafts",
        ".ordain-unfinished-notes.tmp",
    ];
    for name in names {
        sandbox.write(Path::new("home/.gemini").join(name), "mine");
    }
    ordain(&sandbox, &INSTALL_ALL).succeeds();
    ordain(&sandbox, &["uninstall"]).succeeds();
    for name in names {
        assert_eq!(sandbox.read(Path::new("home/.gemini").join(name)), "mine");
    }
}

#[test]
fn an_install_that_keeps_the_agent_from_running_is_undone() {
    let sandbox = lived_in();
    sandbox.program(
        "home/bin/claude",
        r#"[ "$1" = --version ] && echo 2.1.358 && exit
        ! /bin/grep -q ordain ~/.claude/settings.json || { echo "cannot load hooks"; exit 1; }"#,
    );
    let before = home(&sandbox);
    let ran = ordain(&sandbox, &["install", "--agent", "claude"]);
    assert_eq!(ran.code, 2);
    assert!(
        ran.stdout.contains("undone") && ran.stdout.contains("| cannot load hooks"),
        "{ran:#?}"
    );
    assert_eq!(
        sandbox.read("home/dotfiles/claude.json"),
        before[&sandbox.path("home/dotfiles/claude.json")].1
    );

    ordain(&sandbox, &["install", "--agent", "claude", "--no-verify"]).succeeds();
    assert!(
        sandbox
            .read("home/.claude/settings.json")
            .contains("hook claude")
    );
}

#[test]
fn an_agent_that_does_not_run_without_ordain_either_stays_connected() {
    let sandbox = lived_in();
    sandbox.program("home/bin/claude", "echo 'no licence'; exit 1");
    let ran = ordain(&sandbox, &["install", "--agent", "claude"]).succeeds();
    assert!(
        ran.stdout.contains("could not be tested") && !ran.stdout.contains("proved"),
        "{ran:#?}"
    );
    assert!(
        sandbox
            .read("home/.claude/settings.json")
            .contains("hook claude")
    );
}
