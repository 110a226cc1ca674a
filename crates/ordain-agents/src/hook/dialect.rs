//! Which language an agent's plain shell tool speaks. No event names it, but it follows from the system.

use std::path::{Path, PathBuf};

use ordain_rules::{Dialect, ToolCall};

/// The shell of Codex and of Gemini CLI, which is PowerShell on Windows.
pub(crate) fn system_shell(cwd: &Path) -> Dialect {
    if is_on_windows(cwd) {
        Dialect::PowerShell
    } else {
        Dialect::UserShell
    }
}

/// The shell of OpenCode, which on Windows depends on its settings and on what is installed.
pub(crate) fn configured_shell(cwd: &Path) -> Dialect {
    if is_on_windows(cwd) {
        Dialect::PowerShellOrBash
    } else {
        Dialect::UserShell
    }
}

/// A command for the [`system_shell`].
pub(crate) fn system_shell_call(command: String, cwd: PathBuf) -> ToolCall {
    ToolCall::Shell {
        command,
        dialect: system_shell(&cwd),
        cwd,
    }
}

/// The folder shows this, so that a log is read in the same way on any machine.
fn is_on_windows(cwd: &Path) -> bool {
    match cwd.as_os_str().as_encoded_bytes() {
        [b'\\', b'\\', ..] => true,
        // The path in a `file://` URL has a slash before the drive.
        [drive, b':', ..] | [b'/', drive, b':', ..] => drive.is_ascii_alphabetic(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claude::Claude;
    use crate::codex::Codex;
    use crate::dsh::Dsh;
    use crate::gemini::Gemini;
    use crate::hook::HookProtocol;
    use crate::opencode::OpenCode;

    fn dialect_of(agent: &dyn HookProtocol, tool: &str, cwd: &str) -> Dialect {
        let calls = agent.call(tool, r#"{"command": "ls"}"#, Path::new(cwd));
        match calls.unwrap()[..] {
            [ToolCall::Shell { dialect, .. }] => dialect,
            ref other => panic!("{other:?}"),
        }
    }

    #[test]
    fn each_shell_tool_has_its_dialect_on_each_system() {
        use Dialect::{PowerShell, PowerShellOrBash, UserShell};
        let tools: [(&dyn HookProtocol, _, _, _); 7] = [
            (&Claude, "Bash", UserShell, UserShell),
            (&Claude, "PowerShell", PowerShell, PowerShell),
            (&Codex, "Bash", UserShell, PowerShell),
            (&Gemini, "run_shell_command", UserShell, PowerShell),
            (&OpenCode, "bash", UserShell, PowerShellOrBash),
            (&Dsh, "bash", UserShell, UserShell),
            (&Dsh, "pwsh", PowerShell, PowerShell),
        ];
        for (agent, tool, on_unix, on_windows) in tools {
            assert_eq!(dialect_of(agent, tool, "/repo"), on_unix, "{tool}");
            for cwd in [r"C:\repo", r"\\server\share"] {
                assert_eq!(dialect_of(agent, tool, cwd), on_windows, "{tool}");
            }
        }
    }
}
