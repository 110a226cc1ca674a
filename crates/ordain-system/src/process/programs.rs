//! Finds programs as the system's shell does.

use std::path::{Path, PathBuf};

use crate::fs::is_executable;
use crate::{Env, System, git};

/// The extensions of the files that Windows can start without a shell's help, in their default order.
const STARTABLE_EXTENSIONS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// Every executable file of this name in the absolute folders of `PATH`, in order.
///
/// On Windows the name gets an extension of `PATHEXT`. So of the three files that npm writes for a command, the
/// `.cmd` is found, and not the scripts for sh and for PowerShell.
pub fn programs_on_path(env: &Env, name: &str) -> impl Iterator<Item = PathBuf> {
    let names = file_names(System::CURRENT, env, name);
    std::env::split_paths(env.get("PATH").unwrap_or_default())
        .flat_map(move |folder| in_folder(&folder, &names))
        .filter(|path| path.is_absolute() && is_executable(path))
}

fn in_folder(folder: &Path, names: &[String]) -> Vec<PathBuf> {
    names.iter().map(|name| folder.join(name)).collect()
}

fn file_names(system: System, env: &Env, name: &str) -> Vec<String> {
    if system != System::Windows {
        return vec![name.to_owned()];
    }
    let listed = match env.get("PATHEXT") {
        Some(listed) => listed.to_string_lossy().to_ascii_lowercase(),
        None => STARTABLE_EXTENSIONS.join(";"),
    };
    listed
        .split(';')
        .filter(|extension| STARTABLE_EXTENSIONS.contains(extension))
        .map(|extension| format!("{name}{extension}"))
        .collect()
}

/// The POSIX shell. On Windows it is the one that comes with git, which is seldom on `PATH`.
pub fn posix_shell() -> PathBuf {
    if System::CURRENT == System::Windows
        && let Some(shell) = shell_of_git()
    {
        return shell;
    }
    "sh".into()
}

/// git for Windows keeps its commands in `ROOT/mingw64/libexec/git-core`. `ROOT/bin/sh.exe` sets up `PATH` first.
fn shell_of_git() -> Option<PathBuf> {
    let output = git::command(Path::new(".")).arg("--exec-path").output();
    let commands = String::from_utf8(output.ok()?.stdout).ok()?;
    let root = Path::new(commands.trim()).ancestors().nth(3)?;
    ["bin/sh.exe", "usr/bin/sh.exe"]
        .into_iter()
        .map(|shell| root.join(shell))
        .find(|shell| shell.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::write_program;

    #[test]
    fn windows_tries_the_extensions_that_it_can_start_in_the_users_order() {
        let env = Env::from_iter([("PATHEXT", ".CMD;.PS1;;.EXE;.JS")]);
        assert_eq!(file_names(System::Windows, &env, "a"), ["a.cmd", "a.exe"]);
        assert_eq!(file_names(System::Windows, &Env::default(), "a").len(), 4);
        assert_eq!(file_names(System::MacOs, &env, "a"), ["a"]);
    }

    #[test]
    fn of_the_files_that_npm_writes_the_one_for_this_system_is_found() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["codex", "codex.cmd", "codex.ps1"] {
            write_program(&folder.path().join(name), b"").unwrap();
        }
        let env = Env::from_iter([("PATH", folder.path())]);
        let expected = if cfg!(windows) { "codex.cmd" } else { "codex" };
        let found: Vec<_> = programs_on_path(&env, "codex").collect();
        assert_eq!(found, [folder.path().join(expected)]);
    }
}
