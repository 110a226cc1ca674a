//! The session engine inside a harness.
#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::error::Error;
use std::path::Path;

use ordain_instructions::fs::Disk;
use ordain_instructions::{Env, Overrides, Project, Session};

pub(crate) fn converse(env: &Env, cwd: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let mut session = Session::new(Project::open(&Disk, env, cwd, &Overrides::default())?);
    let mut conversation = Vec::new();
    for file in ["api/orders.rs", "README.md"] {
        let step = session.step(&Disk);
        step.notices.iter().for_each(|notice| eprintln!("{notice}"));
        conversation.extend(step.message.map(|message| message.text));
        session.commit();
        // The model request goes here. Suppose that the model then reads a file.
        session.touch(file);
    }
    Ok(conversation)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "{}",
        converse(&Env::current(), &std::env::current_dir()?)?.join("\n\n")
    );
    Ok(())
}
