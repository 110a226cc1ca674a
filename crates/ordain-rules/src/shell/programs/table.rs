//! What programs do with their arguments. A program that is not here is only seen to run.

use super::{Language, Output, Program, Role, SHELLS};
use crate::word::among;

const PLAIN: Program = Program {
    role: Role::Other,
    output: Output::Unknown,
    valued: "",
    reading: "",
    filtering: "",
    sending: "",
    writing: "",
    entering: "",
    code: "",
    skipped: 0,
    unless: "",
};

const fn does(role: Role, valued: &'static str) -> Program {
    Program {
        role,
        valued,
        ..PLAIN
    }
}

const fn reads(valued: &'static str) -> Program {
    does(Role::Reads, valued)
}

const fn wraps(valued: &'static str) -> Program {
    does(Role::Wraps { after: &[""] }, valued)
}

const fn runs_after(after: &'static [&'static str], valued: &'static str) -> Program {
    does(Role::Wraps { after }, valued)
}

const fn edits_with(switches: &'static str, valued: &'static str) -> Program {
    does(Role::EditsWith(switches), valued)
}

const fn inert(output: Output) -> Program {
    Program {
        output,
        ..does(Role::Inert, "")
    }
}

const GREP: &str = "-e -f -m -A -B -C -d -D --regexp --file --max-count --context --include --exclude --exclude-dir";
const RIPGREP: &str = "-e -f -m -A -B -C -g -t -T -j -M -r -E -d --regexp --file --max-count --context --glob --iglob \
                       --type --type-not --replace --max-depth --sort --color --pre";
const CONTAINER: &str = "-e -v -w -u -p -f -c -n -l -H -m --env --env-file --volume --workdir --user --publish --name \
                         --network --mount --platform --entrypoint --file --container --namespace --context --profile";

/// The row for a program, by its name without folder or version.
#[rustfmt::skip]
#[expect(clippy::too_many_lines, reason = "it is one table")]
pub(crate) fn lookup(name: &str) -> Program {
    match name {
        // Programs that neither read a file's content nor change anything.
        "echo" => inert(Output::Echo),
        "printf" => inert(Output::Printf),
        "pwd" => inert(Output::Folder),
        "dirname" => inert(Output::Parent),
        "basename" => inert(Output::BaseName),
        "realpath" | "readlink" => inert(Output::Absolute),
        "which" | "type" => inert(Output::Operands),
        "ls" => inert(Output::Listing),
        "seq" | "date" | "nproc" => inert(Output::Number),
        "cd" | "pushd" | "popd" | "sleep" | "wait" | "shopt" | "umask" | "ulimit" | "hash" => inert(Output::Nothing),
        "stat" | "file" | "du" | "df" | "tree" | "id" | "whoami" | "uname" | "hostname" | "ps" | "printenv" | "tr"
        | "expr" | "man" | "test" => inert(Output::Unknown),
        "mktemp" => Program { output: Output::Temporary, ..does(Role::Other, "-p --suffix") },

        // Programs that print settings for `eval`.
        "ssh-agent" | "pyenv" | "rbenv" | "nodenv" | "goenv" | "fnm" | "opam" | "brew" | "dircolors" | "zoxide"
        | "starship" | "minikube" | "luarocks" | "keychain" => Program { output: Output::Settings, ..PLAIN },

        // Readers.
        "cat" => Program { output: Output::Content, ..reads("") },
        "head" | "tail" => Program { output: Output::Lines, ..reads("-n -c --lines --bytes") },
        "sort" => Program { writing: "-o --output", output: Output::Lines, ..reads("-k -t -o -S -T --key --output") },
        "uniq" | "tac" => Program { output: Output::Lines, ..reads("-f -s -w") },
        "less" | "more" | "rev" | "wc" | "strings" | "comm" | "cmp" | "zcat" | "md5sum" | "sha1sum" | "sha256sum"
        | "sha512sum" | "cksum" | "expand" | "view" => reads(""),
        "bat" | "batcat" => reads("-l -r --language --line-range --style"),
        "nl" => reads("-b -w -s -v -n -i"),
        "cut" | "paste" | "join" | "column" | "fold" | "fmt" => reads("-d -f -c -b -w"),
        "od" | "xxd" | "hexdump" | "shasum" => reads("-A -t -N -j -l -s -n -a"),
        "base64" | "iconv" => Program { writing: "-o --output", ..reads("-w -f -t -o --output") },
        "diff" | "sdiff" | "colordiff" => reads("-U -C -x -I --label --exclude"),
        "grep" | "egrep" | "fgrep" | "zgrep" => Program {
            skipped: 1, unless: "-e -f --regexp --file", reading: "-f --file", output: Output::Matches,
            filtering: "--include", ..reads(GREP)
        },
        "rg" | "ag" | "ack" => Program {
            skipped: 1, unless: "-e -f --regexp --file --files", reading: "-f --file", output: Output::Matches,
            filtering: "-g --glob --iglob", ..reads(RIPGREP)
        },
        "jq" => Program { skipped: 1, unless: "-f --from-file", ..reads("--indent") },

        // Editors, and readers that edit in place when asked.
        "sed" | "gsed" => Program {
            skipped: 1, unless: "-e -f --expression --file", reading: "-f --file",
            ..does(Role::Sed, "-e -f -l -i? --expression --file")
        },
        "yq" => Program { skipped: 1, ..edits_with("-i --inplace --in-place", "-o -p -I") },
        "prettier" | "gofmt" | "goimports" | "shfmt" | "biome" => edits_with("-w --write", "--config"),
        "eslint" | "stylelint" | "ruff" | "markdownlint" => edits_with("--fix", "-c --config"),
        "clang-format" | "autopep8" | "yapf" => edits_with("-i --in-place", ""),
        "black" | "isort" | "rustfmt" => Program { unless: "--check --diff", ..does(Role::Edits, "-l --config --edition") },
        "sd" => Program { skipped: 2, unless: "-p --preview", ..does(Role::Edits, "-f -n") },
        "ed" | "ex" | "vi" | "vim" | "nvim" | "nano" | "emacs" | "dos2unix" | "unix2dos" => does(Role::Edits, "-c -u -S"),
        "touch" => does(Role::Touches, "-d -r -t --date --reference"),
        "truncate" => does(Role::Touches, "-s -r --size --reference"),
        "chmod" | "chown" | "chgrp" | "chattr" => does(Role::Touches, ""),
        "tee" | "sponge" => does(Role::Tees, ""),
        "mkdir" => does(Role::MakesFolders, "-m --mode"),
        "rm" | "rmdir" | "unlink" | "trash" | "trash-put" | "rimraf" => does(Role::Removes, ""),
        "shred" => does(Role::Removes, "-n -s"),
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => Program {
            unless: "-c -k -l -t --stdout --keep --list --test", ..does(Role::Edits, "-S -T")
        },
        "rename" => Program { skipped: 1, unless: "-n", ..does(Role::Edits, "") },

        // Copiers.
        "cp" => does(Role::Copies, "-t -S --target-directory --suffix"),
        "install" => does(Role::Copies, "-t -m -o -g -S --target-directory --mode --owner --group"),
        "rsync" => Program { unless: "-n --dry-run", ..does(Role::Copies, "-e -f --exclude --include --filter --exclude-from") },
        "scp" => does(Role::Copies, "-i -o -P -F -J"),
        "mv" => does(Role::Moves, "-t -S --target-directory --suffix"),
        "ln" => does(Role::Links, "-t -S --target-directory --suffix"),
        "dd" => does(Role::Dd, ""),
        "tar" | "bsdtar" => does(Role::Tar, "-f -C -T -X --file --directory --exclude"),
        "zip" => Program { skipped: 1, ..does(Role::ReadsAndMore, "-x -i") },
        "unzip" => Program { writing: "-d", ..does(Role::Other, "-d -x") },
        "curl" => Program { writing: "-o --output --output-dir", reading: "-T --upload-file -K --config",
            sending: "-d -F --data --data-binary --form", ..does(Role::Other,
            "-o -T -K -d -F -H -X -u -A -e -w -m --output --output-dir --upload-file --config --data --data-binary --form") },
        "wget" => Program { writing: "-O -P --output-document --directory-prefix",
            ..does(Role::Other, "-O -P --output-document --directory-prefix") },
        "patch" => Program { entering: "-d --directory", writing: "-o --output", unless: "--dry-run",
            ..does(Role::Patch, "-p -i -d -o -r -F --strip --input --directory --output") },
        "apply_patch" | "applypatch" => does(Role::ApplyPatch, ""),

        // Wrappers.
        "env" => Program { entering: "-C --chdir", ..does(Role::Env, "-u -C -S -a --unset --chdir --split-string") },
        "sudo" | "doas" | "pkexec" | "run0" => Program {
            entering: "-D --chdir", ..wraps("-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir")
        },
        "su" | "runuser" | "sg" => Program { code: "-c --command", skipped: 1, unless: "-u",
            ..wraps("-c -s -g -G -u --command --shell") },
        "nohup" | "setsid" | "unbuffer" | "chronic" | "caffeinate" | "busybox" | "noglob" | "nocorrect" | "fakeroot"
        | "eatmydata" | "torsocks" | "proxychains" | "valgrind" | "firejail" | "unshare" | "systemd-run" | "corepack"
        | "cross-env" | "command" | "builtin" | "winpty" | "dbus-run-session" | "sccache" | "ccache" => wraps(""),
        "exec" => wraps("-a"),
        "time" | "gtime" => Program { writing: "-o --output", ..wraps("-f -o --format --output") },
        "timeout" | "gtimeout" => Program { skipped: 1, ..wraps("-k -s --kill-after --signal") },
        "nice" | "ionice" => wraps("-n -c --adjustment --class --classdata"),
        "stdbuf" => wraps("-i -o -e --input --output --error"),
        "chrt" | "taskset" | "chroot" | "setarch" | "faketime" => Program { skipped: 1, ..wraps("") },
        "flock" => Program { skipped: 1, code: "-c --command", ..wraps("-w -E -c --timeout --wait --command") },
        "strace" | "ltrace" => wraps("-e -o -p -s -u -E -P"),
        "xvfb-run" | "sshpass" | "dotenv" | "retry" => wraps("-e -f -n -p -s -t -d"),
        "script" => Program { skipped: 1, code: "-c --command", ..wraps("-c --command") },
        "nix-shell" => Program { code: "--run --command", ..runs_after(&[], "--run --command") },
        "nix" => does(Role::RunsAfter("-c --command"), ""),
        "watch" | "entr" | "watchexec" => does(Role::RunsJoined, "-n -e -w --interval --exts --watch"),
        "tmux" => does(Role::Tmux, "-t -s -n -c -L -S -f -x -y -e"),
        "screen" => wraps("-S -c -p"),
        "hyperfine" | "concurrently" => does(Role::RunsEach, "-w -r -n -m -M --warmup --runs --export-json --names"),
        "at" | "batch" => does(Role::RunsInput, ""),
        "xargs" => Program { reading: "-a --arg-file", ..does(Role::Xargs,
            "-I -n -P -L -d -a -s -E -J -i? -l? -e? --max-args --max-procs --delimiter --arg-file") },
        "parallel" => does(Role::Parallel, "-j -P -n -N -I --jobs"),
        "find" | "gfind" => does(Role::Find, ""),
        "fd" | "fdfind" => does(Role::Fd, "-e -t -d -E --extension --type --max-depth --exclude"),
        "ssh" => does(Role::Remote { after: &[""] }, "-i -p -o -l -F -J -L -R -D -b -c -E -S -W"),
        "docker" | "podman" | "kubectl" | "docker-compose" => {
            does(Role::Remote { after: &["exec", "run", "compose exec", "compose run", "container exec"] }, CONTAINER)
        }

        // Build tools, whose operands are targets.
        "make" | "ninja" | "rake" => does(Role::Other, "-C -f -I -o -W --directory --file --makefile"),
        "just" => does(Role::Other, "-d -f --working-directory --justfile"),
        "task" => does(Role::Other, "-d -t --dir --taskfile"),
        "gradle" | "gradlew" => does(Role::Other, "-p -x --project-dir --exclude-task"),
        "mvn" | "mvnw" => does(Role::Other, "-f -P -pl --file --projects"),

        // Runners.
        "npx" | "pnpx" | "bunx" => Program { code: "-c --call", ..wraps("-p -c --package --call") },
        "npm" => Program { code: "-c --call", entering: "-C --prefix",
            ..runs_after(&["exec", "x"], "-w -c -C --package --call --prefix --workspace --registry") },
        "pnpm" | "yarn" | "bun" => Program { entering: "-C --dir --cwd",
            ..does(Role::RunsPackages, "-C -F --dir --cwd --filter --package") },
        "uv" => Program { entering: "--directory", ..runs_after(&["run", "tool run"],
            "-p -w --python --with --from --project --directory --package --extra --group --env-file") },
        "uvx" => wraps("-p -w --python --with --from"),
        "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" | "pixi" => runs_after(&["run"], "-C -e --spec --directory"),
        "conda" | "mamba" | "micromamba" => Program { output: Output::Settings, ..runs_after(&["run"], "-n -p --name --prefix") },
        "bundle" | "composer" | "asdf" | "cabal" | "stack" => runs_after(&["exec"], ""),
        "mise" => Program { output: Output::Settings, ..does(Role::RunsAfter("--"), "") },
        "direnv" | "aws-vault" => Program { output: Output::Settings, skipped: 1, ..runs_after(&["exec"], "") },
        "rustup" => Program { skipped: 1, ..runs_after(&["run"], "") },
        "op" | "doppler" | "dotenvx" | "devbox" | "volta" | "ordain" => runs_after(&["run"], "-C -f --env-file"),

        // Interpreters.
        _ if among(name, SHELLS) => does(Role::Shell, "-o -O --rcfile --init-file"),
        "python" | "pypy" | "py" => Program { code: "-c", ..does(Role::Interprets(Language::Python), "-c -m -W -X") },
        "node" | "nodejs" | "tsx" | "ts-node" => Program { code: "-e -p --eval --print",
            ..does(Role::Interprets(Language::JavaScript), "-e -p -r --eval --print --require --import") },
        "perl" | "ruby" => Program { code: "-e -E", ..does(Role::Interprets(Language::Perl), "-e -E -I -r -i? -M? -F?") },
        "php" => Program { code: "-r", ..does(Role::Interprets(Language::Perl), "-r -d") },
        "awk" | "gawk" | "mawk" | "nawk" => Program { skipped: 1, unless: "-f --file", reading: "-f --file",
            ..does(Role::Awk, "-F -v -f -i --file --include") },

        "git" | "hub" => does(Role::Git, ""),
        _ => PLAIN,
    }
}
