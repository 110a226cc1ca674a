//! Rows for the programs of macOS, and for GNU's as Homebrew names them.

use super::{NO_SUBCOMMAND, Program, Role, lookup, program};

const WRAPS: Role = Role::Wraps {
    subcommands: NO_SUBCOMMAND,
};
/// Homebrew installs these with a `g` in front, beside the system's own.
const GNU_PROGRAMS: &[&str] = &[
    "base64", "cat", "chmod", "cp", "cut", "dd", "echo", "env", "grep", "head", "install", "ln",
    "mkdir", "mv", "nice", "nohup", "patch", "printf", "readlink", "realpath", "rm", "rmdir",
    "shred", "sort", "stat", "stdbuf", "tac", "tail", "tar", "tee", "touch", "truncate", "xargs",
];

pub(super) fn programs(name: &str) -> Option<Program> {
    if let Some(name) = name.strip_prefix('g')
        && GNU_PROGRAMS.contains(&name)
    {
        return Some(lookup(name));
    }
    let row = match name {
        "caffeinate" => program(WRAPS, &["-t", "-w"]),
        "arch" => program(
            WRAPS,
            // The parser would take the last letter of `-arm64e` for `-e`, so that option is not listed.
            &["-arch", "-d"],
        ),
        "xcrun" => program(WRAPS, &["-sdk", "--sdk", "-toolchain", "--toolchain"]),
        "sandbox-exec" => program(WRAPS, &["-f", "-n", "-p", "-D"]),
        "taskpolicy" => program(WRAPS, &["-c", "-d", "-g", "-l", "-t"]),
        "lockf" => Program {
            leading_operands: 1,
            ..program(WRAPS, &["-t"])
        },
        "ditto" => program(Role::Copies, &["--arch", "--bom", "--zlibCompressionLevel"]),
        "open" => Program {
            read_options: &["-i", "--stdin"],
            write_options: &["-o", "--stdout", "--stderr"],
            ..program(
                Role::ReadsAndWritesElsewhere,
                &[
                    "-a", "-b", "-s", "-u", "-i", "-o", "--stdin", "--stdout", "--stderr", "--env",
                ],
            )
        },
        "md5" => program(Role::Reads, &["-s"]),
        "chflags" => Program {
            leading_operands: 1,
            ..program(Role::Touches, &[])
        },
        "mkfile" => Program {
            leading_operands: 1,
            ..program(Role::Edits, &[])
        },
        _ => return None,
    };
    Some(row)
}
