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
        for notice in &step.notices {
            eprintln!("{notice}");
        }
        if let Some(message) = step.message {
            conversation.push(message.text);
        }
        session.commit();
        // The model request goes here. Suppose that the model then reads a file.
        session.touch(file);
    }
    Ok(conversation)
}

fn main() -> Result<(), Box<dyn Error>> {
    let conversation = converse(&Env::current(), &std::env::current_dir()?)?;
    println!("{}", conversation.join("\n\n"));
    Ok(())
}
