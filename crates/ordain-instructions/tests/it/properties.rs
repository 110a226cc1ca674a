//! What must hold after any sequence of edits, touches, compactions and resumes.

use std::collections::BTreeMap;

use fastrand::Rng;
use ordain_instructions::fs::Memory;
use ordain_instructions::{Overrides, Session, State, Step, frame};

use crate::support::{Summary, advance, budget, project, repo};

const FOLDERS: [&str; 6] = ["", "a/", "a/b/", "a/b/c/", "z/", "é \"x\"/"];
const NAMES: [&str; 5] = [
    "AGENTS.md",
    "CLAUDE.md",
    "AGENTS.local.md",
    "notes.md",
    "more.md",
];
const SEEDS: u64 = 150;

struct RandomProject {
    random: Rng,
    files: Memory,
    start: &'static str,
    overrides: Overrides,
}

enum SessionEvent {
    Edit,
    Touch(String),
    Compact,
}

impl RandomProject {
    fn new(seed: u64, max_bytes: impl FnOnce(&mut Rng) -> usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let start = *random.choice(&["/repo", "/repo/a/b"]).unwrap();
        let overrides = budget(max_bytes(&mut random));
        let mut generated = Self {
            random,
            files: repo(&[]),
            start,
            overrides,
        };
        for _ in 0..8 {
            generated.edit();
        }
        generated
    }

    fn session(&self) -> Session {
        Session::new(project(&self.files, self.start, &self.overrides))
    }

    fn edit(&mut self) {
        let random = &mut self.random;
        let (path, head) = match random.u8(..10) {
            0 => ("/home/.config/ordain/global.md".to_owned(), ""),
            1 => (
                "/repo/.claude/rules/r.md".to_owned(),
                *random.choice(&["", "---\npaths: z/**\n---\n"]).unwrap(),
            ),
            2 => (
                format!("/repo/.agents/skills/s{}/SKILL.md", random.u8(..3)),
                "---\ndescription: d\n---\n",
            ),
            _ => (
                format!(
                    "/repo/{}{}",
                    random.choice(FOLDERS).unwrap(),
                    random.choice(NAMES).unwrap()
                ),
                "",
            ),
        };
        let fragments = [
            "same\n",
            "規則 ",
            "@notes.md\n",
            "@../more.md\n",
            "</ordain-file>\n",
            &"long line\n".repeat(90),
        ];
        let text: String = (0..random.usize(..5))
            .map(|_| *random.choice(&fragments).unwrap())
            .collect();
        if random.u8(..4) == 0 {
            self.files.remove(path);
        } else {
            self.files.write(path, head.to_owned() + &text);
        }
    }

    fn event(&mut self) -> SessionEvent {
        match self.random.u8(..12) {
            0 => SessionEvent::Compact,
            1..5 => SessionEvent::Touch(format!(
                "/repo/{}f.txt",
                self.random.choice(FOLDERS).unwrap()
            )),
            _ => {
                self.edit();
                SessionEvent::Edit
            }
        }
    }
}

impl SessionEvent {
    fn apply(&self, session: &mut Session) {
        match self {
            Self::Edit => {}
            Self::Touch(path) => session.touch(path),
            Self::Compact => session.compact(),
        }
    }
}

/// What a model would make of the messages, going by their text alone.
fn receive(model: &mut BTreeMap<String, String>, step: &Step) {
    for section in frame::sections(step.text()) {
        match section.text {
            Some(text) => model.insert(section.path, text.to_owned()),
            None => model.remove(&section.path),
        };
    }
}

#[test]
fn no_text_exceeds_its_budget() {
    for seed in 0..SEEDS {
        let mut generated = RandomProject::new(seed, |random| {
            if random.bool() {
                random.usize(500..4000)
            } else {
                random.usize(1..500)
            }
        });
        let mut session = generated.session();
        let limit = generated.overrides.max_bytes.unwrap();
        for _ in 0..30 {
            generated.event().apply(&mut session);
            let step = advance(&mut session, &generated.files);
            // No generated file has a blank line, so one is found only between two texts.
            for text in step.text().split("\n\n") {
                assert!(
                    text.len() <= limit,
                    "seed {seed}: {} bytes under {limit}",
                    text.len()
                );
            }
        }
    }
}

#[test]
fn a_session_settles_and_then_sends_nothing() {
    for seed in 0..SEEDS {
        let mut generated = RandomProject::new(seed, |random| random.usize(1200..6000));
        let mut session = generated.session();
        for _ in 0..20 {
            generated.event().apply(&mut session);
            let settles =
                (0..20).any(|_| advance(&mut session, &generated.files).message.is_none());
            assert!(settles, "seed {seed}");
            assert_eq!(
                session.step(&generated.files),
                Step::default(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn the_messages_add_up_to_what_a_fresh_session_holds() {
    for seed in 0..SEEDS {
        let mut generated = RandomProject::new(seed, |_| 1 << 20);
        let mut session = generated.session();
        let mut model = BTreeMap::new();
        let mut touched = Vec::new();
        for _ in 0..30 {
            let event = generated.event();
            event.apply(&mut session);
            match event {
                SessionEvent::Touch(path) => touched.push(path),
                SessionEvent::Compact => {
                    model.clear();
                    touched.clear();
                }
                SessionEvent::Edit => {}
            }
            // A folder that had nothing at its touch is looked at again only at the next.
            let mut fresh = generated.session();
            for path in &touched {
                session.touch(path);
                fresh.touch(path);
            }
            receive(&mut model, &advance(&mut session, &generated.files));
            let mut expected = BTreeMap::new();
            receive(&mut expected, &fresh.step(&generated.files));
            assert_eq!(model, expected, "seed {seed}");
        }
    }
}

#[test]
fn saving_and_resuming_changes_nothing() {
    for seed in 0..SEEDS {
        let mut generated = RandomProject::new(seed, |_| 1 << 20);
        let mut steady = generated.session();
        let mut resumed = generated.session();
        let mut restored = generated.session();
        for _ in 0..30 {
            let event = generated.event();
            for session in [&mut steady, &mut resumed, &mut restored] {
                event.apply(session);
            }
            let project = steady.project().clone();
            let state = serde_json::to_string(&resumed.save()).unwrap();
            resumed = Session::resume(project.clone(), State::from_json(&state).unwrap());
            restored = Session::from_checkpoint(
                project,
                serde_json::from_value(serde_json::json!(restored.into_checkpoint())).unwrap(),
            );

            let expected = advance(&mut steady, &generated.files);
            assert_eq!(
                advance(&mut resumed, &generated.files),
                expected,
                "seed {seed}"
            );
            assert_eq!(
                advance(&mut restored, &generated.files),
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_message_that_is_not_committed_is_worked_out_again() {
    for seed in 0..SEEDS {
        let mut generated = RandomProject::new(seed, |random| random.usize(1200..6000));
        let mut session = generated.session();
        for _ in 0..20 {
            generated.event().apply(&mut session);
            assert_eq!(
                session.step(&generated.files).message,
                advance(&mut session, &generated.files).message,
                "seed {seed}"
            );
        }
    }
}
