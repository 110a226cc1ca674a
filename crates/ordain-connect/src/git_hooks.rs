//! The git hooks that call `ordain gate`.

use std::fs;
use std::path::{Path, PathBuf};

use ordain_agents::install::{MARK, ManagedFile, hook_binary};
use ordain_rules::gate::GateError;
use ordain_rules::gate::repository::Repository;
use ordain_rules::{HOOK_MANAGER_FILES, HookManager};
use ordain_system::Env;
use ordain_system::fs::is_executable;
use ordain_system::text::shell_word;

use crate::install::{Connection, InstallError};

/// One of git's hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GitHook {
    /// git's name for it.
    pub name: &'static str,
    /// The option of `gate`.
    option: &'static str,
    /// Whether git's first argument is passed on.
    takes_argument: bool,
    /// Its id in `.pre-commit-hooks.yaml`.
    pre_commit_id: Option<&'static str>,
}

pub(crate) const PRE_COMMIT: GitHook = GitHook {
    name: "pre-commit",
    option: "--staged",
    takes_argument: false,
    pre_commit_id: Some("ordain-staged"),
};
pub(crate) const COMMIT_MSG: GitHook = GitHook {
    name: "commit-msg",
    option: "--message",
    takes_argument: true,
    pre_commit_id: Some("ordain-message"),
};
pub(crate) const PRE_PUSH: GitHook = GitHook {
    name: "pre-push",
    option: "--pre-push",
    takes_argument: true,
    pre_commit_id: Some("ordain-push"),
};
const PRE_RECEIVE: GitHook = GitHook {
    name: "pre-receive",
    option: "--pre-receive",
    takes_argument: false,
    pre_commit_id: None,
};

/// Where a repository's hooks are, and who keeps them.
pub struct GitHooks {
    is_bare: bool,
    /// The folder that git runs hooks from.
    active_folder: PathBuf,
    /// The repository's own folder of hooks, which is the only one that ordain writes to.
    own_folder: PathBuf,
    manager: Option<(PathBuf, HookManager)>,
}

/// Lines that the user must add to a file that ordain did not write.
pub struct ManualAddition {
    /// The file.
    pub file: PathBuf,
    /// The lines.
    pub text: String,
}

impl GitHook {
    fn command(self, program: &str, argument: &str) -> String {
        if self.takes_argument {
            format!("{program} gate {} {argument}", self.option)
        } else {
            format!("{program} gate {}", self.option)
        }
    }

    fn is_called_by(self, file: &Path) -> bool {
        let call = format!("gate {}", self.option);
        let text = fs::read_to_string(file).unwrap_or_default();
        let mut code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        code.any(|line| {
            line.contains(&call) || self.pre_commit_id.is_some_and(|id| line.contains(id))
        })
    }

    fn script(self, program: &Path) -> String {
        let program = shell_word(&program.to_string_lossy()).into_owned();
        let command = self.command("\"$ordain\"", "\"$1\"");
        format!(
            r#"ordain={program}
if [ ! -x "$ordain" ]; then
  echo "$0 cannot find $ordain: run 'ordain install --git' again, or delete this hook." >&2
  exit 1
fi
exec {command} >&2
"#
        )
    }

    fn lefthook_entry(self) -> String {
        let command = self.command("ordain", "{1}");
        let mut entry = format!(
            "{}:\n  commands:\n    ordain:\n      run: {command}",
            self.name
        );
        if self == PRE_PUSH {
            entry.push_str("\n      use_stdin: true");
        }
        entry
    }

    fn pre_commit_entry(self) -> String {
        let Self { name, option, .. } = self;
        let id = self.pre_commit_id.unwrap_or(name);
        let pass_filenames = self == COMMIT_MSG;
        format!(
            "- repo: local
  hooks:
    - id: {id}
      name: {id}
      entry: ordain gate {option}
      language: system
      stages: [{name}]
      always_run: true
      pass_filenames: {pass_filenames}"
        )
    }
}

impl GitHooks {
    /// The hooks of the repository around `cwd`.
    pub fn of(cwd: &Path) -> Result<Self, GateError> {
        let repository = Repository::open(cwd)?;
        let mut managers = HOOK_MANAGER_FILES
            .into_iter()
            .map(|(name, manager)| (repository.root.join(name), manager));
        Ok(Self {
            is_bare: repository.is_bare,
            active_folder: repository.path(&["--git-path", "hooks"])?,
            own_folder: repository.path(&["--git-common-dir"])?.join("hooks"),
            manager: managers.find(|(path, _)| path.exists()),
        })
    }

    /// The hooks that this kind of repository needs.
    pub fn needed(&self) -> &'static [GitHook] {
        if self.is_bare {
            &[PRE_RECEIVE]
        } else {
            &[PRE_COMMIT, COMMIT_MSG, PRE_PUSH]
        }
    }

    /// Whether git will call `ordain gate` at this hook.
    pub fn is_live(&self, hook: GitHook) -> bool {
        let script = self.active_folder.join(hook.name);
        is_executable(&script)
            && (hook.is_called_by(&script) || hook.is_called_by(&self.file_to_edit(hook)))
    }

    /// Whether the repository's own script for this hook is ordain's.
    pub fn is_written_by_ordain(&self, hook: GitHook) -> bool {
        fs::read(self.own_folder.join(hook.name))
            .is_ok_and(|script| String::from_utf8_lossy(&script).contains(MARK))
    }

    /// Whether ordain may write this hook: git would run it, and it is nobody else's.
    pub fn is_writable(&self, hook: GitHook) -> bool {
        self.active_folder == self.own_folder
            && (self.is_written_by_ordain(hook) || self.manager.is_none() && self.is_absent(hook))
    }

    /// Whether the repository has no script of its own for this hook.
    pub fn is_absent(&self, hook: GitHook) -> bool {
        self.own_folder.join(hook.name).symlink_metadata().is_err()
    }

    /// The connection that consists of these hooks.
    pub fn connection(&self, hooks: &[GitHook], env: &Env) -> Result<Connection, InstallError> {
        let program = hook_binary(env).ok_or(InstallError::NoHome)?;
        let mut files = Vec::new();
        for hook in hooks {
            files.push(ManagedFile::shell_script(
                self.own_folder.join(hook.name),
                &hook.script(&program),
            ));
        }
        Ok(Connection {
            name: format!("git in {}", self.own_folder.display()),
            files,
            caches: Vec::new(),
        })
    }

    /// What the user must add so that a hook which ordain may not write calls it.
    pub fn manual_addition(&self, hook: GitHook) -> ManualAddition {
        let text = match self.manager {
            None | Some((_, HookManager::Husky)) => hook.command("ordain", "\"$1\"") + " || exit",
            Some((_, HookManager::Lefthook)) => hook.lefthook_entry(),
            Some((_, HookManager::PreCommit)) => hook.pre_commit_entry(),
        };
        ManualAddition {
            file: self.file_to_edit(hook),
            text,
        }
    }

    /// The command that the hook manager needs after its file has changed.
    pub fn manager_command(&self) -> Option<&'static str> {
        match self.manager {
            Some((_, HookManager::PreCommit)) => {
                Some("pre-commit install -t pre-commit -t commit-msg -t pre-push")
            }
            _ => None,
        }
    }

    /// The file in which the user says what this hook runs.
    fn file_to_edit(&self, hook: GitHook) -> PathBuf {
        match &self.manager {
            None => self.active_folder.join(hook.name),
            Some((folder, HookManager::Husky)) => folder.join(hook.name),
            Some((file, _)) => file.clone(),
        }
    }
}
