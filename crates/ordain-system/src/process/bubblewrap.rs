//! Starts a command with some paths read-only or hidden, and everything else as it is.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Env;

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

/// The `bwrap` program, if this system has one.
pub fn find(env: &Env) -> Option<PathBuf> {
    crate::process::programs_on_path(env, "bwrap")
        .next()
        .filter(|_| cfg!(target_os = "linux"))
}

/// Replaces this process, or returns why it could not. A folder must come before what is in it.
/// `command` must lead to [`exec_inside`]. It runs with the variable `marker` set.
pub fn exec<'a>(
    program: &Path,
    mounts: impl Iterator<Item = (&'a Path, Mount)>,
    marker: &str,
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
    for (path, mount) in mounts {
        match mount {
            Mount::Pinned => bwrap.arg("--bind").arg(path).arg(path),
            Mount::ReadOnly => bwrap.arg("--ro-bind").arg(path).arg(path),
            Mount::Hidden if path.is_dir() => bwrap
                .args(["--perms", "0", "--tmpfs"])
                .arg(path)
                .arg("--remount-ro")
                .arg(path),
            // This mount allows no devices, so opening the file fails rather than finding it empty.
            Mount::Hidden => bwrap.args(["--ro-bind", "/dev/null"]).arg(path),
        };
    }
    on_keyboard_signals(libc::SIG_IGN);
    bwrap.env(marker, "1").arg("--").args(command).exec()
}

/// The last step, taken inside the sandbox: replaces this process with the command, which gets Ctrl-C again.
pub fn exec_inside(program: &OsStr, arguments: &[OsString]) -> std::io::Error {
    on_keyboard_signals(libc::SIG_DFL);
    Command::new(program).args(arguments).exec()
}

/// Ctrl-C reaches bubblewrap too, which would die of it and kill a command that meant to carry on.
#[expect(unsafe_code, reason = "the standard library cannot ignore a signal")]
fn on_keyboard_signals(disposition: libc::sighandler_t) {
    for signal in [libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: both callers pass one of the system's own dispositions, so no code runs as a handler.
        unsafe { libc::signal(signal, disposition) };
    }
}
