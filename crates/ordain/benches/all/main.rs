//! Times every command and interface beside its peer or its floor, and prints Markdown tables.
//!
//! `scripts/bench` installs the peers and runs this. Arguments name the groups to run. `ORDAIN_SEED` changes
//! the generated inputs, and a peer that is missing from `ORDAIN_PEERS` is left out.

#![expect(clippy::print_stdout, reason = "the tables are this program's output")]

#[cfg(target_os = "linux")]
mod agents;
mod boundaries;
mod effects;
mod engine;
mod growth;
mod history;
mod hooks;
mod logs;
mod repository;
mod scratch;
mod timing;

const GROUPS: &[(&str, fn())] = &[
    ("engine", engine::run),
    ("hooks", hooks::run),
    ("effects", effects::run),
    #[cfg(target_os = "linux")]
    ("agents", agents::run),
    ("repository", repository::run),
    ("boundaries", boundaries::run),
    ("logs", logs::run),
    ("growth", growth::run),
    ("history", history::run),
];

/// A program starts more slowly from the file that the linker wrote than from a copy, which is what users install.
fn replace_program_with_copy() {
    let copy = format!("{}.copy", scratch::ORDAIN);
    std::fs::copy(scratch::ORDAIN, &copy).unwrap();
    std::fs::rename(copy, scratch::ORDAIN).unwrap();
}

fn main() {
    replace_program_with_copy();
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for &(name, run) in GROUPS {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            println!(
                "\n## {name}\n\n| Case | ordain | Beside | Its time | Ratio |\n|---|--:|---|--:|---|"
            );
            run();
        }
    }
}
