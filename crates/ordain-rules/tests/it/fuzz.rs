//! No input makes a parser panic, or miss a file that a patch changes.

use std::fmt::Debug;
use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use fastrand::Rng;
use ordain_instructions::config::ConfigFile;
use ordain_rules::{EvalContext, Guard, RuleFile, ToolCall, sentence};
use ordain_system::Env;

use crate::generate::{self, mutated};
use crate::ordinary::{COMMANDS, typical_project};

const PATCH_LINES: &[&str] = &[
    "*** Begin Patch",
    "*** End Patch",
    "*** End of File",
    "@@ é",
    "+*** Add File: x",
    "-é",
    " ",
    "*** Move to: y",
    "*** Add File:",
];

#[track_caller]
fn assert_no_panic<T>(input: &impl Debug, work: impl FnOnce() -> T) {
    assert!(
        panic::catch_unwind(AssertUnwindSafe(work)).is_ok(),
        "{input:?}"
    );
}

/// The command in a row of a test table, without the expected decision.
fn command_in_row(row: &str) -> String {
    let mut command = row.trim();
    for decision in ["allow", "deny", "ask"] {
        command = command.trim_start_matches(decision);
    }
    command.replace('⏎', "\n")
}

/// Replaces about a quarter of the words with words from `vocabulary`.
fn replace_some_words(rng: &mut Rng, command: &str, vocabulary: &[&str]) -> String {
    let mut words: Vec<&str> = command.split(' ').collect();
    for word in &mut words {
        if rng.u8(..4) == 0 {
            *word = rng.choice(vocabulary).unwrap();
        }
    }
    words.join(" ")
}

/// Removes about a quarter of the words.
fn remove_some_words(rng: &mut Rng, command: &str) -> String {
    let words: Vec<&str> = command.split(' ').filter(|_| rng.u8(..4) > 0).collect();
    words.join(" ")
}

fn random_patch_lines(rng: &mut Rng) -> String {
    let mut lines = Vec::new();
    for _ in 0..rng.usize(..6) {
        lines.push(*rng.choice(PATCH_LINES).unwrap());
    }
    mutated(rng, lines.join("\n"))
}

#[test]
fn any_command_gets_an_answer() {
    let project = typical_project();
    let guard = Guard {
        env: &project.env,
        project: &project.root,
        session: "",
        hook_files: &Vec::new,
        agent_markers: &["AI_AGENT"],
        can_ask: true,
    };
    let tables = [
        COMMANDS,
        include_str!("commands.rs"),
        include_str!("language.rs"),
    ];
    let lines: Vec<_> = tables.iter().flat_map(|table| table.lines()).collect();
    let words: Vec<_> = lines
        .iter()
        .flat_map(|line| line.split_whitespace())
        .collect();
    for seed in generate::seeds(1200) {
        let rng = &mut Rng::with_seed(seed);
        let sample = command_in_row(rng.choice(&lines).unwrap());
        let mut command = match seed % 4 {
            0 => generate::command(rng, 5),
            1 => replace_some_words(rng, &sample, &words),
            2 => remove_some_words(rng, &sample),
            _ => sample,
        };
        if rng.bool() {
            command = mutated(rng, command);
        }
        let call = ToolCall::shell(command, project.root.clone());
        assert_no_panic(&call, || guard.review(&call));
        assert_no_panic(&call, || {
            call.actions(EvalContext::without_disk(&project.env))
        });
    }
}

#[test]
fn a_patch_names_each_of_its_files_whatever_surrounds_the_header() {
    let env = Env::default();
    for seed in generate::seeds(2000) {
        let rng = &mut Rng::with_seed(seed);
        let before = random_patch_lines(rng);
        let after = random_patch_lines(rng);
        let verb = rng
            .choice(["Add File", "Update File", "Delete File", "Move to"])
            .unwrap();
        let padding = rng.choice(["", " ", "\t", "\r"]).unwrap();
        let text = format!("{before}\n{padding}*** {verb}: a b.rs{padding}\n{after}");
        let call = ToolCall::Patch {
            text,
            cwd: "/r".into(),
        };
        let actions = call.actions(EvalContext::without_disk(&env));
        let expected = Some(Path::new("/r/a b.rs"));
        assert!(
            actions.iter().any(|action| action.path() == expected),
            "{call:?}"
        );
    }
}

#[test]
fn a_mutated_diff_is_read_without_a_panic() {
    let env = Env::default();
    for seed in generate::seeds(2000) {
        let diff = "--- a/é\n+++ b/é\t1\n@@\n-a\n+b\nrename to c";
        let diff = mutated(&mut Rng::with_seed(seed), diff.into());
        let call = ToolCall::shell(format!("git apply <<'END'\n{diff}\nEND"), "/r");
        assert_no_panic(&call, || call.actions(EvalContext::without_disk(&env)));
    }
}

#[test]
fn a_mutated_rule_file_or_text_is_read_without_a_panic() {
    let rules = fs::read_to_string(typical_project().path("ordain.toml")).unwrap();
    let tables: Vec<_> = rules.split_inclusive("\n\n").collect();
    for seed in generate::seeds(1000) {
        let rng = &mut Rng::with_seed(seed);
        let table = (*rng.choice(&tables).unwrap()).to_owned();
        let text = mutated(rng, table);
        assert_no_panic(&text, || {
            let file = RuleFile::parse(
                ConfigFile::from_bytes(Path::new("/r/ordain.toml"), text.as_bytes()),
                None,
            );
            let _problems = file.all_errors();
            let _failures = file.failed_examples();
            let range = sentence::find(&text, "never").unwrap_or_default();
            assert!(text.get(range).is_some());
        });
    }
}
