//! Starts a command with some paths read-only or hidden, and everything else as it is.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Env;

/// Starts the variables that tell [`supervise`] which paths are covered. bubblewrap takes only 9,000 arguments.
pub(super) const COVERED_PREFIX: &str = "ORDAIN_COVERED_";

/// What becomes of a path, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mount {
    /// It stays writable, but cannot be renamed or removed.
    Pinned,
    /// It can be read, and not changed.
    ReadOnly,
    /// It can be neither read nor changed.
    Hidden,
}

/// How a command in the sandbox ended.
#[derive(Debug)]
pub enum SandboxEnd {
    /// By itself.
    Exited {
        /// Its exit status, as a shell reports it.
        status: i32,
        /// How many of its processes are still running.
        left_running: usize,
    },
    /// It was killed, because this path was replaced from outside and so lost its mount.
    Uncovered(PathBuf),
}

/// The `bwrap` program, if this system has one.
pub fn find(env: &Env) -> Option<PathBuf> {
    crate::process::programs_on_path(env, "bwrap")
        .next()
        .filter(|_| cfg!(target_os = "linux"))
}

/// Replaces this process, or returns why it could not. A folder must come before what is in it.
/// `command` must lead to [`supervise`]. A hidden file that has one of the `placeholders` is covered with that.
pub fn exec<'a>(
    program: &Path,
    mounts: impl Iterator<Item = (&'a Path, Mount)>,
    placeholders: &BTreeMap<PathBuf, PathBuf>,
    variables: &[(&str, OsString)],
    command: &[OsString],
) -> std::io::Error {
    let mut bwrap = Command::new(program);
    // Without dropping capabilities, root could simply unmount.
    bwrap.args([
        "--dev-bind",
        "/",
        "/",
        "--die-with-parent",
        "--cap-drop",
        "ALL",
    ]);
    // In the same user namespace, `/proc/PID/root` of a process outside would show the files without these mounts.
    bwrap.arg("--unshare-user");
    for (index, (path, mount)) in mounts.enumerate() {
        if mount != Mount::Pinned {
            bwrap.env(format!("{COVERED_PREFIX}{index}"), path);
        }
        match mount {
            Mount::Pinned => bwrap.arg("--bind").arg(path).arg(path),
            Mount::ReadOnly => bwrap.arg("--ro-bind").arg(path).arg(path),
            Mount::Hidden if path.is_dir() => bwrap
                .args(["--perms", "0", "--tmpfs"])
                .arg(path)
                .arg("--remount-ro")
                .arg(path),
            Mount::Hidden if placeholders.contains_key(path) => {
                bwrap.arg("--ro-bind").arg(&placeholders[path]).arg(path)
            }
            // This mount allows no devices, so opening the file fails rather than finding it empty.
            Mount::Hidden => bwrap.args(["--ro-bind", "/dev/null"]).arg(path),
        };
    }
    bwrap
        .envs(variables.iter().cloned())
        .arg("--")
        .args(command);
    replace_process(&mut bwrap)
}

/// The last step, taken inside the sandbox: runs the command for as long as the covered paths keep their mounts.
#[cfg(target_os = "linux")]
pub fn supervise(program: &OsStr, arguments: &[OsString]) -> std::io::Result<SandboxEnd> {
    super::supervisor::run(program, arguments)
}

/// There is no sandbox on this system.
#[cfg(not(target_os = "linux"))]
pub fn supervise(_: &OsStr, _: &[OsString]) -> std::io::Result<SandboxEnd> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Leaves a placeholder no permission but, if asked, its owner's to execute it.
pub fn make_unreadable(file: &Path, is_executable: bool) -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;

        let mode = if is_executable { 0o100 } else { 0 };
        std::fs::set_permissions(file, std::fs::Permissions::from_mode(mode))
    }
    #[cfg(not(unix))]
    {
        let _ = (file, is_executable);
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

/// Ctrl-C is ignored first: it reaches bubblewrap too, which would die of it and kill a command that meant to carry on.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library cannot ignore a signal")]
fn replace_process(command: &mut Command) -> std::io::Error {
    use std::os::unix::process::CommandExt;

    for signal in [libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: this is one of the system's own dispositions, so no code runs as a handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    command.exec()
}

#[cfg(windows)]
fn replace_process(_command: &mut Command) -> std::io::Error {
    std::io::ErrorKind::Unsupported.into()
}
