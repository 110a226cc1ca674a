//! No input makes a reader panic, or take a changed file for an unchanged one.

use std::path::Path;

use fastrand::Rng;
use ordain_instructions::config::ConfigFile;
use ordain_rules::{EvalContext, Guard, RuleFile, ToolCall};

use crate::generate::{
    mutated, {self},
};
use crate::ordinary::{COMMANDS, typical};

#[track_caller]
fn survives<T: std::fmt::Debug>(input: &T, work: impl FnOnce()) {
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_ok(),
        "{input:?}"
    );
}

#[test]
fn any_command_gets_an_answer() {
    let project = typical();
    let guard = Guard {
        env: &project.env,
        project: &project.root,
        session: "",
        hook_files: &Vec::new,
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
        let line = rng.choice(&lines).unwrap().trim().replace('⏎', "\n");
        let line = ["allow", "deny", "ask"]
            .iter()
            .fold(line.as_str(), |line, label| line.trim_start_matches(label));
        let command = match seed % 4 {
            0 => generate::command(rng, 5),
            1 => line
                .split(' ')
                .map(|word| {
                    if rng.u8(..4) == 0 {
                        rng.choice(&words).unwrap()
                    } else {
                        word
                    }
                })
                .collect::<Vec<_>>()
                .join(" "),
            2 => line
                .split(' ')
                .filter(|_| rng.u8(..4) > 0)
                .collect::<Vec<_>>()
                .join(" "),
            _ => line.into(),
        };
        let call = ToolCall::Shell {
            command: if rng.bool() {
                mutated(rng, command)
            } else {
                command
            },
            cwd: project.root.clone(),
        };
        survives(&call, || {
            drop((
                guard.review(&call),
                call.actions(EvalContext::blind(&project.env)),
            ))
        });
    }
}

#[test]
fn a_patch_names_each_of_its_files_whatever_surrounds_the_header() {
    const LINES: [&str; 9] = [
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
    let env = ordain_system::Env::default();
    for seed in generate::seeds(2000) {
        let rng = &mut Rng::with_seed(seed);
        let mut noise = || {
            let lines: Vec<_> = (0..rng.usize(..6))
                .map(|_| *rng.choice(&LINES).unwrap())
                .collect();
            mutated(rng, lines.join("\n"))
        };
        let (before, after) = (noise(), noise());
        let (verb, pad) = (
            rng.choice(["Add File", "Update File", "Delete File", "Move to"])
                .unwrap(),
            rng.choice(["", " ", "\t", "\r"]).unwrap(),
        );
        let text = format!("{before}\n{pad}*** {verb}: a b.rs{pad}\n{after}");
        let actions = ToolCall::Patch {
            text: text.clone(),
            cwd: "/r".into(),
        }
        .actions(EvalContext::blind(&env));
        assert!(
            actions
                .iter()
                .any(|action| action.path() == Some(Path::new("/r/a b.rs"))),
            "{text:?}"
        );
        let diff = format!(
            "git apply <<'END'\n{}\nEND",
            mutated(rng, "--- a/é\n+++ b/é\t1\n@@\n-a\n+b\nrename to c".into())
        );
        survives(&diff, || {
            drop(
                ToolCall::Shell {
                    command: diff.clone(),
                    cwd: "/r".into(),
                }
                .actions(EvalContext::blind(&env)),
            )
        });
    }
}

#[test]
fn a_damaged_rule_file_or_text_is_read_without_a_panic() {
    let rules = std::fs::read_to_string(typical().path("ordain.toml")).unwrap();
    let tables: Vec<_> = rules.split_inclusive("\n\n").collect();
    for seed in generate::seeds(1000) {
        let rng = &mut Rng::with_seed(seed);
        let table = (*rng.choice(&tables).unwrap()).to_owned();
        let text = mutated(rng, table);
        survives(&text, || {
            let file = RuleFile::parse(
                ConfigFile::from_bytes(Path::new("/r/ordain.toml"), text.as_bytes()),
                None,
            );
            drop((file.all_faults(), file.failed_examples()));
            let range = ordain_rules::sentence::find(&text, "never").unwrap_or_default();
            assert!(text.get(range).is_some());
        });
    }
}
