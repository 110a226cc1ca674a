//! The options with which a program only describes what it would do.
//!
//! A program that is not listed may ignore such an option, or pass it on to a script.

use super::{git, lookup, plain_name};
use crate::shell::options::{Arguments, OptionNames};
use crate::shell_word::ShellWord;

const LONG: OptionNames = &["--dry-run"];
const LONG_OR_N: OptionNames = &["--dry-run", "-n"];
/// Stands for every subcommand.
const ANY: &[&str] = &[];

/// Programs, their subcommands, and the options that make those a dry run.
const DRY_RUNS: &[(&[&str], &[&str], OptionNames)] = &[
    (
        &["git"],
        &["push", "clean", "add", "rm", "mv", "prune"],
        LONG_OR_N,
    ),
    (&["git"], &["commit", "fetch"], LONG),
    (
        &["npm"],
        &[
            "publish",
            "unpublish",
            "pack",
            "install",
            "i",
            "ci",
            "update",
            "uninstall",
            "prune",
            "dedupe",
        ],
        LONG,
    ),
    (
        &["pnpm", "bun", "poetry", "uv", "deno", "jsr"],
        &["publish"],
        LONG,
    ),
    (
        &["cargo"],
        &["publish", "update", "add", "remove", "clean"],
        LONG_OR_N,
    ),
    (&["pip"], &["install"], LONG),
    (
        &["kubectl"],
        &[
            "apply", "create", "delete", "patch", "replace", "scale", "drain",
        ],
        LONG,
    ),
    (
        &["helm"],
        &["install", "upgrade", "uninstall", "rollback"],
        LONG,
    ),
    (&["aws"], &["s3"], &["--dryrun"]),
    (&["rsync"], ANY, LONG_OR_N),
    (&["make"], ANY, &["--dry-run", "-n", "--just-print"]),
    (&["just"], ANY, LONG_OR_N),
    (&["task"], ANY, &["--dry", "-n"]),
    (&["turbo"], ANY, &["--dry-run", "--dry"]),
];

/// The programs that print their help and stop, wherever `--help` stands among their own arguments.
const HONOURS_HELP: &[&str] = &[
    "git",
    "gh",
    "glab",
    "npm",
    "cargo",
    "pip",
    "uv",
    "poetry",
    "twine",
    "docker",
    "podman",
    "kubectl",
    "helm",
    "terraform",
    "tofu",
    "gcloud",
    "az",
    "make",
    "turbo",
];
/// These run a script for any subcommand that they do not know, so only `publish` is listed for them.
const HONOURS_HELP_FOR_PUBLISH: &[&str] = &["pnpm", "yarn", "bun"];
/// The subcommands whose later arguments belong to another program.
const PASSES_ARGUMENTS_ON: &[&str] = &["run", "exec", "x", "foreach"];
/// Options whose value is free text, and so may look like an option itself.
const TEXT_OPTIONS: OptionNames = &[
    "-m",
    "-b",
    "-t",
    "--message",
    "--body",
    "--title",
    "--subject",
    "--notes",
    "--description",
];

/// Whether the command only prints its help, or what it would do.
pub(crate) fn is_dry_run(words: &[ShellWord]) -> bool {
    let Some((program, words)) = words.split_first() else {
        return false;
    };
    let name = plain_name(program);
    let value_options = match words.first() {
        Some(subcommand) if name == "git" => git::value_options(subcommand).to_vec(),
        _ => [lookup(name).value_options, TEXT_OPTIONS].concat(),
    };
    let arguments = Arguments::parse(words, &value_options);
    let subcommand = arguments.operands.first().copied().unwrap_or_default();
    if arguments.has(&["--help"]) && honours_help(name, &arguments.operands) {
        return true;
    }
    DRY_RUNS.iter().any(|(programs, subcommands, options)| {
        programs.contains(&name)
            && (subcommands.is_empty() || subcommands.contains(&subcommand))
            && is_switched_on(&arguments, options)
    })
}

fn honours_help(program: &str, operands: &[&str]) -> bool {
    if HONOURS_HELP_FOR_PUBLISH.contains(&program) {
        return operands.first() == Some(&"publish");
    }
    let before_last = &operands[..operands.len().saturating_sub(1)];
    HONOURS_HELP.contains(&program)
        && !before_last
            .iter()
            .any(|operand| PASSES_ARGUMENTS_ON.contains(operand))
}

fn is_switched_on(arguments: &Arguments, options: OptionNames) -> bool {
    // npm reads `--dry-run false` as one option.
    if arguments.has(&["--no-dry-run"]) || arguments.operands.contains(&"false") {
        return false;
    }
    let last = arguments
        .flags
        .iter()
        .rfind(|flag| options.contains(&flag.name.as_str()));
    last.is_some_and(|flag| {
        matches!(
            flag.value,
            None | Some("true" | "client" | "server" | "json")
        )
    })
}
