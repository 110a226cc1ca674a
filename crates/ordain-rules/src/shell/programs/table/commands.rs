//! Rows for programs that run other commands or code.

use super::{NO_SUBCOMMAND, Program, Role, Subcommands, program};
use crate::shell::options::OptionNames;
use crate::shell::programs::inline::Language;
use crate::shell::programs::output::OutputKind;
use crate::shell::scripts::SHELLS;

const CONTAINER_VALUED: OptionNames = &[
    "-e",
    "-v",
    "-w",
    "-u",
    "-p",
    "-f",
    "-c",
    "-n",
    "-l",
    "-H",
    "-m",
    "--env",
    "--env-file",
    "--volume",
    "--workdir",
    "--user",
    "--publish",
    "--name",
    "--network",
    "--mount",
    "--platform",
    "--entrypoint",
    "--file",
    "--container",
    "--namespace",
    "--context",
    "--profile",
];

/// A program that runs its operands as a command, such as `sudo`.
fn wrapper(value_options: OptionNames) -> Program {
    runner(NO_SUBCOMMAND, value_options)
}

/// A program that runs the command after one of its subcommands, such as `uv run`.
fn runner(subcommands: Subcommands, value_options: OptionNames) -> Program {
    program(Role::Wraps { subcommands }, value_options)
}

/// Programs that run one command with other privileges, limits or variables.
pub(super) fn wrappers(name: &str) -> Option<Program> {
    let row = match name {
        "env" => Program {
            chdir_options: &["-C", "--chdir"],
            ..program(
                Role::Env,
                &[
                    "-u",
                    "-C",
                    "-P",
                    "-S",
                    "-a",
                    "--unset",
                    "--chdir",
                    "--split-string",
                ],
            )
        },
        "sudo" | "doas" | "pkexec" | "run0" => Program {
            chdir_options: &["-D", "--chdir"],
            ..wrapper(&[
                "-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "-r", "-t", "--user",
                "--group", "--host", "--prompt", "--chdir",
            ])
        },
        "su" | "runuser" | "sg" => Program {
            code_options: &["-c", "--command"],
            leading_operands: 1,
            mode_options: &["-u"],
            ..wrapper(&["-c", "-s", "-g", "-G", "-u", "--command", "--shell"])
        },
        "nohup" | "setsid" | "unbuffer" | "chronic" | "busybox" | "noglob" | "nocorrect"
        | "fakeroot" | "eatmydata" | "torsocks" | "proxychains" | "valgrind" | "firejail"
        | "unshare" | "systemd-run" | "corepack" | "cross-env" | "command" | "builtin"
        | "winpty" | "dbus-run-session" | "sccache" | "ccache" => wrapper(&[]),
        "exec" => wrapper(&["-a"]),
        "time" | "gtime" => Program {
            write_options: &["-o", "--output"],
            ..wrapper(&["-f", "-o", "--format", "--output"])
        },
        "timeout" | "gtimeout" => Program {
            leading_operands: 1,
            ..wrapper(&["-k", "-s", "--kill-after", "--signal"])
        },
        "nice" | "ionice" => wrapper(&["-n", "-c", "--adjustment", "--class", "--classdata"]),
        "stdbuf" => wrapper(&["-i", "-o", "-e", "--input", "--output", "--error"]),
        "chrt" | "taskset" | "chroot" | "setarch" | "faketime" => Program {
            leading_operands: 1,
            ..wrapper(&[])
        },
        "flock" => Program {
            leading_operands: 1,
            code_options: &["-c", "--command"],
            ..wrapper(&["-w", "-E", "-c", "--timeout", "--wait", "--command"])
        },
        "strace" | "ltrace" => wrapper(&["-e", "-o", "-p", "-s", "-u", "-E", "-P"]),
        "xvfb-run" | "sshpass" | "dotenv" | "retry" => {
            wrapper(&["-e", "-f", "-n", "-p", "-s", "-t", "-d"])
        }
        "script" => Program {
            leading_operands: 1,
            code_options: &["-c", "--command"],
            ..wrapper(&["-c", "--command"])
        },
        _ => return None,
    };
    Some(row)
}

/// Programs that run commands later, repeatedly or somewhere else.
pub(super) fn launchers(name: &str) -> Option<Program> {
    let row = match name {
        "nix-shell" => Program {
            code_options: &["--run", "--command"],
            ..runner(&[], &["--run", "--command"])
        },
        "nix" => program(Role::RunsAfter(&["-c", "--command"]), &[]),
        "watch" | "entr" | "watchexec" => program(
            Role::RunsJoined,
            &["-n", "-e", "-w", "--interval", "--exts", "--watch"],
        ),
        "tmux" => program(
            Role::Tmux,
            &["-t", "-s", "-n", "-c", "-L", "-S", "-f", "-x", "-y", "-e"],
        ),
        "screen" => wrapper(&["-S", "-c", "-p"]),
        "hyperfine" | "concurrently" => program(
            Role::RunsEach,
            &[
                "-w",
                "-r",
                "-n",
                "-m",
                "-M",
                "--warmup",
                "--runs",
                "--export-json",
                "--names",
            ],
        ),
        "at" | "batch" => program(Role::RunsInput, &[]),
        "xargs" => Program {
            read_options: &["-a", "--arg-file"],
            ..program(
                Role::Xargs,
                &[
                    "-I",
                    "-n",
                    "-P",
                    "-L",
                    "-d",
                    "-a",
                    "-s",
                    "-E",
                    "-J",
                    "-R",
                    "-S",
                    "-i?",
                    "-l?",
                    "-e?",
                    "--max-args",
                    "--max-procs",
                    "--delimiter",
                    "--arg-file",
                ],
            )
        },
        "parallel" => program(Role::Parallel, &["-j", "-P", "-n", "-N", "-I", "--jobs"]),
        "find" | "gfind" => program(Role::Find, &[]),
        "fd" | "fdfind" => program(
            Role::Fd,
            &[
                "-e",
                "-t",
                "-d",
                "-E",
                "--extension",
                "--type",
                "--max-depth",
                "--exclude",
            ],
        ),
        "ssh" => program(
            Role::Remote {
                subcommands: NO_SUBCOMMAND,
            },
            &[
                "-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R", "-D", "-b", "-c", "-E", "-S", "-W",
            ],
        ),
        "docker" | "podman" | "kubectl" | "docker-compose" => program(
            Role::Remote {
                subcommands: &[
                    &["exec"],
                    &["run"],
                    &["compose", "exec"],
                    &["compose", "run"],
                    &["container", "exec"],
                ],
            },
            CONTAINER_VALUED,
        ),
        _ => return None,
    };
    Some(row)
}

/// Build tools. Their operands are targets.
pub(super) fn build_tools(name: &str) -> Option<Program> {
    let row = match name {
        "make" | "gmake" | "ninja" | "rake" => program(
            Role::Unknown,
            &[
                "-C",
                "-f",
                "-I",
                "-o",
                "-W",
                "--directory",
                "--file",
                "--makefile",
            ],
        ),
        "just" => program(
            Role::Unknown,
            &["-d", "-f", "--working-directory", "--justfile"],
        ),
        "task" => program(Role::Unknown, &["-d", "-t", "--dir", "--taskfile"]),
        "turbo" => program(Role::Unknown, &["-F", "--filter", "--cwd", "--concurrency"]),
        "gradle" | "gradlew" => program(
            Role::Unknown,
            &["-p", "-x", "--project-dir", "--exclude-task"],
        ),
        "mvn" | "mvnw" => program(Role::Unknown, &["-f", "-P", "-pl", "--file", "--projects"]),
        _ => return None,
    };
    Some(row)
}

/// Package and version managers, and other tools that run a command in their own environment.
pub(super) fn package_runners(name: &str) -> Option<Program> {
    let row = match name {
        "npx" | "pnpx" | "bunx" => Program {
            code_options: &["-c", "--call"],
            ..wrapper(&["-p", "-c", "--package", "--call"])
        },
        "npm" => Program {
            code_options: &["-c", "--call"],
            chdir_options: &["-C", "--prefix"],
            ..runner(
                &[&["exec"], &["x"]],
                &[
                    "-w",
                    "-c",
                    "-C",
                    "--package",
                    "--call",
                    "--prefix",
                    "--workspace",
                    "--registry",
                ],
            )
        },
        "pnpm" | "yarn" | "bun" | "deno" => Program {
            chdir_options: &["-C", "--dir", "--cwd"],
            ..program(
                Role::RunsPackages,
                &["-C", "-F", "--dir", "--cwd", "--filter", "--package"],
            )
        },
        "uv" => Program {
            chdir_options: &["--directory"],
            ..runner(
                &[&["run"], &["tool", "run"]],
                &[
                    "-p",
                    "-w",
                    "--python",
                    "--with",
                    "--from",
                    "--project",
                    "--directory",
                    "--package",
                    "--extra",
                    "--group",
                    "--env-file",
                ],
            )
        },
        "uvx" => wrapper(&["-p", "-w", "--python", "--with", "--from"]),
        "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" | "pixi" => {
            runner(&[&["run"]], &["-C", "-e", "--spec", "--directory"])
        }
        "conda" | "mamba" | "micromamba" => Program {
            output: OutputKind::ShellSetup,
            ..runner(&[&["run"]], &["-n", "-p", "--name", "--prefix"])
        },
        "bundle" | "composer" | "asdf" | "cabal" | "stack" => runner(&[&["exec"]], &[]),
        "mise" => Program {
            output: OutputKind::ShellSetup,
            ..program(Role::RunsAfter(&["--"]), &[])
        },
        "direnv" | "aws-vault" => Program {
            output: OutputKind::ShellSetup,
            leading_operands: 1,
            ..runner(&[&["exec"]], &[])
        },
        "rustup" => Program {
            leading_operands: 1,
            ..runner(&[&["run"]], &[])
        },
        "op" | "doppler" | "dotenvx" | "devbox" | "volta" | "ordain" => {
            runner(&[&["run"]], &["-C", "-f", "--env-file"])
        }
        _ => return None,
    };
    Some(row)
}

/// Shells, and interpreters of other languages.
pub(super) fn interpreters(name: &str) -> Option<Program> {
    let row = match name {
        _ if SHELLS.contains(&name) => {
            program(Role::Shell, &["-o", "-O", "--rcfile", "--init-file"])
        }
        "python" | "pypy" | "py" => Program {
            code_options: &["-c"],
            ..program(
                Role::Interprets(Language::Python),
                &["-c", "-m", "-W", "-X"],
            )
        },
        "node" | "nodejs" | "tsx" | "ts-node" => Program {
            code_options: &["-e", "-p", "--eval", "--print"],
            ..program(
                Role::Interprets(Language::JavaScript),
                &[
                    "-e",
                    "-p",
                    "-r",
                    "--eval",
                    "--print",
                    "--require",
                    "--import",
                ],
            )
        },
        "perl" | "ruby" => Program {
            code_options: &["-e", "-E"],
            ..program(
                Role::Interprets(Language::Perl),
                &["-e", "-E", "-I", "-r", "-i?", "-M?", "-F?"],
            )
        },
        "php" => Program {
            code_options: &["-r"],
            ..program(Role::Interprets(Language::Perl), &["-r", "-d"])
        },
        "awk" | "gawk" | "mawk" | "nawk" => Program {
            leading_operands: 1,
            mode_options: &["-f", "--file"],
            read_options: &["-f", "--file"],
            ..program(Role::Awk, &["-F", "-v", "-f", "-i", "--file", "--include"])
        },
        _ => return None,
    };
    Some(row)
}
