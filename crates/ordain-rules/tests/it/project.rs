//! A scratch repository on disk, with a guard in front of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ordain_rules::{Guard, GuardOutcome, ToolCall};
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::{Env, paths};

/// Two sibling folders, `home` and `repo`. Paths are given relative to `repo`.
pub struct Project {
    pub root: PathBuf,
    pub env: Env,
    pub can_ask: bool,
    _cleanup: tempfile::TempDir,
}

impl Project {
    pub fn new(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = Disk.resolve(folder.path()).unwrap();
        let env = Env::from_iter([("HOME", base.join("home"))]);
        let project = Self {
            root: base.join("repo"),
            env,
            can_ask: true,
            _cleanup: folder,
        };
        project
            .write(".git/HEAD", "ref: refs/heads/main\n")
            .write("ordain.toml", rules);
        project
    }

    /// A project with one rule, which has these keys besides its name and sentence.
    pub fn with_rule(keys: &str) -> Self {
        Self::new(&rule("it", keys))
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        paths::absolute(&self.root, path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Runs git with the scratch home and no other settings, and returns its output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.path("../home"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(&self.root)
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn answer(&self, call: &ToolCall) -> GuardOutcome {
        let hook_files = [
            self.path("../home/.agent/settings.json"),
            ".agent/local.json".into(),
        ];
        Guard {
            agent_markers: &["AI_AGENT"],
            env: &self.env,
            project: &self.root,
            session: "one",
            hook_files: &|| hook_files.to_vec(),
            can_ask: self.can_ask,
        }
        .answer(call)
    }

    pub fn shell(&self, command: &str) -> GuardOutcome {
        self.answer(&ToolCall::shell(command, self.root.clone()))
    }

    /// Each line is a decision and a command, in which `⏎` stands for a line break. `stop` is `deny` or `ask`.
    #[track_caller]
    pub fn assert_decisions(&self, table: &str) {
        let rows = table
            .lines()
            .map(str::trim)
            .filter(|row| !row.is_empty() && !row.starts_with('#'));
        let mut wrong = Vec::new();
        for row in rows {
            let (wanted, command) = row.split_once(' ').unwrap();
            wrong.extend(self.wrong_decisions(wanted, &command.trim_start().replace('⏎', "\n")));
        }
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }

    /// Describes the mismatch, if the command does not get the wanted decision.
    pub fn wrong_decisions(&self, wanted: &str, command: &str) -> Option<String> {
        let answer = self.shell(command);
        let got = kind(&answer);
        let is_right = got == wanted || wanted == "stop" && matches!(got, "deny" | "ask");
        if is_right {
            return None;
        }
        Some(format!("{command:?}: wanted {wanted}, got {answer:?}"))
    }
}

pub fn rule(id: &str, keys: &str) -> String {
    format!("[[rule]]\nid = '{id}'\nsays = 'Mind {id}.'\n{keys}\n")
}

pub fn kind(answer: &GuardOutcome) -> &'static str {
    match answer {
        GuardOutcome::Allow => "allow",
        GuardOutcome::Warn(_) => "warn",
        GuardOutcome::Ask(_) => "ask",
        GuardOutcome::Deny(_) => "deny",
    }
}
