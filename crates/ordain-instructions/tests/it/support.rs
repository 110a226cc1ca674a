//! A repository at `/repo` and a home at `/home`, in memory, with one session.

use std::path::Path;

use ordain_instructions::fs::{FileSystem, Memory};
use ordain_instructions::{Env, Overrides, Project, Session, Step};

pub fn env() -> Env {
    Env::from_iter([("HOME", "/home")])
}

/// A repository with these files, named relative to its root.
pub fn repo(files: &[(&str, &str)]) -> Memory {
    let mut memory = Memory::default();
    memory.folder("/repo/.git");
    for (name, content) in files {
        memory.write(Path::new("/repo").join(name), *content);
    }
    memory
}

pub fn project(fs: &dyn FileSystem, start: &str, overrides: &Overrides) -> Project {
    Project::open(fs, &env(), start.as_ref(), overrides).unwrap()
}

pub fn session(fs: &dyn FileSystem) -> Session {
    Session::new(project(fs, "/repo", &Overrides::default()))
}

pub fn budget(max_bytes: usize) -> Overrides {
    Overrides {
        max_bytes: Some(max_bytes),
        ..Overrides::default()
    }
}

/// Steps and commits.
pub fn advance(session: &mut Session, fs: &dyn FileSystem) -> Step {
    let step = session.step(fs);
    session.commit();
    step
}

/// The first step of a session at the root.
pub fn first(fs: &dyn FileSystem) -> Step {
    session(fs).step(fs)
}

pub trait Summary {
    /// Each change as `Set AGENTS.md`.
    fn changes(&self) -> Vec<String>;
    /// Each notice as `cut AGENTS.md`.
    fn problems(&self) -> Vec<String>;
    fn text(&self) -> &str;
}

impl Summary for Step {
    fn changes(&self) -> Vec<String> {
        let changes = self.message.iter().flat_map(|message| &message.changes);
        changes
            .map(|change| format!("{:?} {}", change.action, change.path))
            .collect()
    }

    fn problems(&self) -> Vec<String> {
        self.notices
            .iter()
            .map(|notice| format!("{} {}", notice.problem.code(), notice.path))
            .collect()
    }

    fn text(&self) -> &str {
        self.message.as_ref().map_or("", |message| &message.text)
    }
}

pub const NONE: [&str; 0] = [];
