//! The git hooks that call `ordain gate`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ordain_agents::install::{Connection, Installer, MARK, Piece, hook_binary};
use ordain_instructions::text::shell_word;

use super::report::Report;
use crate::commands::Here;
use crate::commands::gate::repository::Repository;
use crate::terminal::{self, WARN};

const TITLE: &str = "git hooks";

#[derive(Clone, Copy)]
pub struct Hook {
    pub name: &'static str,
    /// The option of `gate`.
    option: &'static str,
    /// How many of git's arguments are passed on.
    arguments: usize,
    /// Its id in `.pre-commit-hooks.yaml`.
    id: &'static str,
}

pub const PRE_COMMIT: Hook = Hook {
    name: "pre-commit",
    option: "--staged",
    arguments: 0,
    id: "ordain-staged",
};
pub const COMMIT_MSG: Hook = Hook {
    name: "commit-msg",
    option: "--message",
    arguments: 1,
    id: "ordain-message",
};
pub const PRE_PUSH: Hook = Hook {
    name: "pre-push",
    option: "--pre-push",
    arguments: 1,
    id: "ordain-push",
};
const PRE_RECEIVE: Hook = Hook {
    name: "pre-receive",
    option: "--pre-receive",
    arguments: 0,
    id: "",
};

/// A program that owns the repository's hooks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manager {
    PreCommit,
    Lefthook,
    Husky,
}

const MANAGERS: [(&str, Manager); 5] = [
    (".pre-commit-config.yaml", Manager::PreCommit),
    ("lefthook.yml", Manager::Lefthook),
    ("lefthook.yaml", Manager::Lefthook),
    (".lefthook.yml", Manager::Lefthook),
    (".husky", Manager::Husky),
];

/// Where a repository's hooks are, and who keeps them.
pub struct Hooks {
    all: &'static [Hook],
    /// The folder that git runs hooks from.
    pub folder: PathBuf,
    /// The repository's own, which is the only one that ordain writes to.
    own_folder: PathBuf,
    manager: Option<(PathBuf, Manager)>,
}

impl Hook {
    fn command(self, program: &str, argument: &str) -> String {
        format!(
            "{program} gate {}{}",
            self.option,
            format!(" {argument}").repeat(self.arguments)
        )
    }

    fn is_called_by(self, file: &Path) -> bool {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let calls = |line: &str| {
            line.contains(&format!("gate {}", self.option))
                || !self.id.is_empty() && line.contains(self.id)
        };
        text.lines()
            .any(|line| !line.trim_start().starts_with('#') && calls(line))
    }
}

impl Hooks {
    pub fn of(cwd: &Path) -> anyhow::Result<Self> {
        let repository = Repository::open(cwd)?;
        let mut managers = MANAGERS
            .into_iter()
            .map(|(name, manager)| (repository.root.join(name), manager));
        Ok(Self {
            all: if repository.is_bare {
                &[PRE_RECEIVE]
            } else {
                &[PRE_COMMIT, COMMIT_MSG, PRE_PUSH]
            },
            folder: repository.path(&["--git-path", "hooks"])?,
            own_folder: repository.path(&["--git-common-dir"])?.join("hooks"),
            manager: managers.find(|(path, _)| path.exists()),
        })
    }

    /// Whether git will call `ordain gate` at this hook.
    pub fn is_live(&self, hook: Hook) -> bool {
        let file = self.folder.join(hook.name);
        let is_managed = self.manager.as_ref().is_some_and(|(path, manager)| {
            hook.is_called_by(&if *manager == Manager::Husky {
                path.join(hook.name)
            } else {
                path.clone()
            })
        });
        file.metadata()
            .is_ok_and(|found| found.permissions().mode() & 0o100 != 0)
            && (is_managed || hook.is_called_by(&file))
    }

    fn is_ours_to_write(&self, hook: Hook) -> bool {
        let file = self.folder.join(hook.name);
        match std::fs::read(&file) {
            Ok(script) => {
                String::from_utf8_lossy(&script).contains(MARK) && self.folder == self.own_folder
            }
            Err(_) => {
                self.manager.is_none() && self.folder == self.own_folder && !file.is_symlink()
            }
        }
    }

    fn connection(&self, hooks: &[Hook], here: &Here) -> anyhow::Result<Connection> {
        let binary = hook_binary(&here.env)?;
        let piece = |hook: &Hook| {
            let script = format!(
                "ordain={}\n\
                 if [ ! -x \"$ordain\" ]; then\n  \
                   echo \"$0 cannot find $ordain: run 'ordain install --git' again, or delete this hook.\" >&2\n  \
                   exit 1\n\
                 fi\n\
                 exec {} >&2\n",
                shell_word(&binary.to_string_lossy()),
                hook.command("\"$ordain\"", "\"$1\""),
            );
            Piece::shell_script(self.own_folder.join(hook.name), &script)
        };
        Ok(Connection {
            name: format!("git in {}", self.own_folder.display()),
            pieces: hooks.iter().map(piece).collect(),
        })
    }

    /// The file to add to, and the lines.
    fn addition(&self, hook: Hook) -> (PathBuf, String) {
        let (name, line) = (hook.name, hook.command("ordain", "\"$1\"") + " || exit");
        match &self.manager {
            None => (self.folder.join(name), line),
            Some((folder, Manager::Husky)) => (folder.join(name), line),
            Some((file, Manager::Lefthook)) => {
                let input = if name == PRE_PUSH.name {
                    "\n      use_stdin: true"
                } else {
                    ""
                };
                (
                    file.clone(),
                    format!(
                        "{name}:\n  commands:\n    ordain:\n      run: {}{input}",
                        hook.command("ordain", "{1}")
                    ),
                )
            }
            Some((file, Manager::PreCommit)) => {
                let (id, option, files) = (hook.id, hook.option, name == COMMIT_MSG.name);
                let lines = format!(
                    "- repo: local\n  hooks:\n    - id: {id}\n      name: {id}\n      entry: ordain gate {option}\n      \
                     language: system\n      stages: [{name}]\n      always_run: true\n      pass_filenames: {files}"
                );
                (file.clone(), lines)
            }
        }
    }
}

/// Writes the hooks that nobody else has, and says what to add to the others.
pub(super) fn install(
    here: &Here,
    installer: &mut Installer,
    program: &Path,
    report: &mut Report,
) -> anyhow::Result<()> {
    let hooks = Hooks::of(&here.cwd)?;
    let (ours, theirs): (Vec<_>, Vec<_>) = hooks
        .all
        .iter()
        .partition(|hook| hooks.is_ours_to_write(**hook));
    let theirs: Vec<_> = theirs
        .into_iter()
        .filter(|hook| !hooks.is_live(*hook))
        .collect();

    let changes = if ours.is_empty() {
        Vec::new()
    } else {
        installer.connect(&hooks.connection(&ours, here)?, program)?
    };
    let unchanged = if theirs.is_empty() {
        "already installed"
    } else {
        "ordain does not change hooks that it did not write"
    };
    report.section(TITLE, &changes, unchanged)?;
    let additions: Vec<_> = theirs.iter().map(|hook| hooks.addition(*hook)).collect();
    for same_file in additions.chunk_by(|(a, _), (b, _)| a == b) {
        report.line(
            WARN,
            "to do",
            format_args!(
                "add this to {}",
                here.env.abbreviate(&same_file[0].0, &here.cwd)
            ),
        )?;
        for line in same_file.iter().flat_map(|(_, lines)| lines.lines()) {
            writeln!(terminal::stdout(), "{:10}{line}", "")?;
        }
    }
    if !theirs.is_empty() && matches!(hooks.manager, Some((_, Manager::PreCommit))) {
        report.line(
            WARN,
            "to do",
            "run `pre-commit install -t pre-commit -t commit-msg -t pre-push`",
        )?;
    }
    Ok(())
}

pub(super) fn uninstall(
    here: &Here,
    installer: &mut Installer,
    report: &mut Report,
) -> anyhow::Result<()> {
    let hooks = Hooks::of(&here.cwd)?;
    let is_ours = |hook: &Hook| {
        std::fs::read_to_string(hooks.own_folder.join(hook.name))
            .map_or(true, |script| script.contains(MARK))
    };
    let ours: Vec<_> = hooks.all.iter().copied().filter(is_ours).collect();
    Ok(report.section(
        TITLE,
        &installer.disconnect(&hooks.connection(&ours, here)?)?,
        "not installed",
    )?)
}
