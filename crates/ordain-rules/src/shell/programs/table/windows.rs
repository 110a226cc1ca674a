//! The rows for Windows' own shells and programs.

use super::{NO_SUBCOMMAND, Program, Role, program};
use crate::shell::powershell::Edition;

pub(super) fn programs(name: &str) -> Option<Program> {
    let row = match name {
        "pwsh" | "pwsh-preview" => program(Role::PowerShell(Edition::Core), &[]),
        "powershell" => program(Role::PowerShell(Edition::Desktop), &[]),
        "cmd" => program(Role::Cmd, &[]),
        "xcopy" | "robocopy" => program(Role::WindowsCopy, &[]),
        "wsl" => program(
            Role::Wraps {
                subcommands: NO_SUBCOMMAND,
            },
            &[
                "-d",
                "-u",
                "--cd",
                "--distribution",
                "--user",
                "--shell-type",
            ],
        ),
        "findstr" => Program {
            leading_operands: 1,
            ..program(Role::Reads, &[])
        },
        _ => return None,
    };
    Some(row)
}
