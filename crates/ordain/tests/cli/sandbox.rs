//! A scratch home and repository, and the program run inside them with an empty environment.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const ORDAIN: &str = env!("CARGO_BIN_EXE_ordain");

/// Two sibling folders: `home`, and `repo`, a git repository. Paths are given relative to their parent.
pub struct Sandbox {
    base: PathBuf,
    _cleanup: tempfile::TempDir,
}

#[derive(Debug)]
pub struct CommandOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sandbox = Self {
            base: folder.path().canonicalize().unwrap(),
            _cleanup: folder,
        };
        fs::create_dir(sandbox.path("repo")).unwrap();
        sandbox.write(
            "home/.gitconfig",
            "[user]\nname = dev\nemail = dev@example.com\n",
        );
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.base.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.with_parents(path), content).unwrap();
        self
    }

    pub fn link(&self, path: impl AsRef<Path>, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.with_parents(path)).unwrap();
        self
    }

    /// Writes an executable shell script.
    pub fn program(&self, path: impl AsRef<Path>, script: &str) -> &Self {
        // A shell writes it: a file that this process held open could not be run by another thread's child.
        let mut shell = self.command("sh");
        shell
            .args(["-c", r#"rm -f "$0" && cat >"$0" && chmod +x "$0""#])
            .arg(self.with_parents(path));
        self.run(&mut shell, &format!("#!/bin/sh\n{script}\n"))
            .succeeds();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// A command that starts in `repo` and knows only `HOME` and `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path("repo"))
            .env_clear()
            .env("HOME", self.path("home"));
        command.env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
    }

    /// Runs a command to its end. The scratch folder's path is taken out of what it printed.
    pub fn run(&self, command: &mut Command, input: &str) -> CommandOutput {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let masked =
            |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(self.base.to_str().unwrap(), "");
        CommandOutput {
            code: output.status.code().unwrap_or(-1),
            stdout: masked(&output.stdout),
            stderr: masked(&output.stderr),
        }
    }

    pub fn ordain(&self, args: &[&str]) -> CommandOutput {
        self.run(self.command(ORDAIN).args(args), "")
    }

    pub fn git(&self, args: &[&str]) -> CommandOutput {
        self.run(self.command("git").args(args), "").succeeds()
    }

    fn with_parents(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

impl CommandOutput {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
