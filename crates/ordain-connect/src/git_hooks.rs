//! The git hooks that call `ordain gate`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ordain_agents::install::{MARK, ManagedFile, hook_binary};
use ordain_rules::gate::repository::Repository;
use ordain_system::Env;
use ordain_system::text::shell_word;

use crate::install::{Connection, InstallError};

#[derive(Clone, Copy)]
pub struct GitHook {
    pub name: &'static str,
    /// The option of `gate`.
    option: &'static str,
    /// How many of git's arguments are passed on.
    arguments: usize,
    /// Its id in `.pre-commit-hooks.yaml`.
    id: &'static str,
}

pub const PRE_COMMIT: GitHook = GitHook {
    name: "pre-commit",
    option: "--staged",
    arguments: 0,
    id: "ordain-staged",
};
pub const COMMIT_MSG: GitHook = GitHook {
    name: "commit-msg",
    option: "--message",
    arguments: 1,
    id: "ordain-message",
};
pub const PRE_PUSH: GitHook = GitHook {
    name: "pre-push",
    option: "--pre-push",
    arguments: 1,
    id: "ordain-push",
};
const PRE_RECEIVE: GitHook = GitHook {
    name: "pre-receive",
    option: "--pre-receive",
    arguments: 0,
    id: "",
};

/// A program that owns the repository's hooks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookManager {
    PreCommit,
    Lefthook,
    Husky,
}

const MANAGERS: [(&str, HookManager); 5] = [
    (".pre-commit-config.yaml", HookManager::PreCommit),
    ("lefthook.yml", HookManager::Lefthook),
    ("lefthook.yaml", HookManager::Lefthook),
    (".lefthook.yml", HookManager::Lefthook),
    (".husky", HookManager::Husky),
];

/// Where a repository's hooks are, and who keeps them.
pub struct GitHooks {
    pub all: &'static [GitHook],
    /// The folder that git runs hooks from.
    pub folder: PathBuf,
    /// The repository's own, which is the only one that ordain writes to.
    pub own_folder: PathBuf,
    pub manager: Option<(PathBuf, HookManager)>,
}

impl GitHook {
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

impl GitHooks {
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
    pub fn is_live(&self, hook: GitHook) -> bool {
        let file = self.folder.join(hook.name);
        let is_managed = self.manager.as_ref().is_some_and(|(path, manager)| {
            hook.is_called_by(&if *manager == HookManager::Husky {
                path.join(hook.name)
            } else {
                path.clone()
            })
        });
        file.metadata()
            .is_ok_and(|found| found.permissions().mode() & 0o100 != 0)
            && (is_managed || hook.is_called_by(&file))
    }

    pub fn is_ours_to_write(&self, hook: GitHook) -> bool {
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

    pub fn connection(&self, hooks: &[GitHook], env: &Env) -> anyhow::Result<Connection> {
        let binary = hook_binary(env).ok_or(InstallError::NoHome)?;
        let piece = |hook: &GitHook| {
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
            ManagedFile::shell_script(self.own_folder.join(hook.name), &script)
        };
        Ok(Connection {
            name: format!("git in {}", self.own_folder.display()),
            pieces: hooks.iter().map(piece).collect(),
        })
    }

    /// The file to add to, and the lines.
    pub fn addition(&self, hook: GitHook) -> (PathBuf, String) {
        let (name, line) = (hook.name, hook.command("ordain", "\"$1\"") + " || exit");
        match &self.manager {
            None => (self.folder.join(name), line),
            Some((folder, HookManager::Husky)) => (folder.join(name), line),
            Some((file, HookManager::Lefthook)) => {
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
            Some((file, HookManager::PreCommit)) => {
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
