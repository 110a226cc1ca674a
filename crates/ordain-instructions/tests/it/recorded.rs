//! Sessions recorded from the dsh loader, and those in which ordain corrects it.

use std::path::{Path, PathBuf};

use ordain_instructions::fs::Memory;
use ordain_instructions::{Overrides, Project, Session, State};
use serde_json::{Value, json};

use crate::support::{advance, project};

#[test]
fn named_sessions() {
    replay_all(include_str!("../cases/sessions-named.json"));
}

#[test]
fn random_sessions() {
    replay_all(include_str!("../cases/sessions-random.json"));
}

#[test]
fn corrected_sessions() {
    replay_all(include_str!("../cases/sessions-corrected.json"));
}

fn replay_all(json: &str) {
    let cases: Vec<Value> = serde_json::from_str(json).unwrap();
    assert!(cases.len() > 20);
    for case in &cases {
        replay(case);
    }
}

fn open(files: &Memory, case: &Value, config: &Value) -> Project {
    let mut overrides: Overrides = serde_json::from_value(config.clone()).unwrap();
    let home = Path::new("/").join(case["home"].as_str().unwrap_or("home"));
    overrides.global_file = Some(home.join("AGENTS.md"));
    project(files, absolute(&case["cwd"]).to_str().unwrap(), &overrides)
}

fn replay(case: &Value) {
    let mut files = initial_files(case);
    let mut config = &case["config"];
    let mut session = Session::new(open(&files, case, config));
    for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
        match step["op"].as_str().unwrap() {
            "write" => {
                files.write(absolute(&step["path"]), content(&step["content"]));
            }
            "delete" => {
                files.remove(absolute(&step["path"]));
            }
            "touch" => session.touch(absolute(&step["path"])),
            "compact" => session.compact(),
            "resume" => {
                config = step.get("config").unwrap_or(config);
                let saved = serde_json::to_string(&session.save()).unwrap();
                session = Session::resume(
                    open(&files, case, config),
                    State::from_json(&saved).unwrap(),
                );
            }
            _ => {
                let got = json!(advance(&mut session, &files).message);
                assert_eq!(
                    comparable(&got, "file"),
                    comparable(&step["expect"], "path"),
                    "{} step {number}",
                    case["name"]
                );
            }
        }
    }
}

/// The baseline flag and the changes, in no order.
fn comparable(message: &Value, path_key: &str) -> (Option<bool>, Vec<(String, PathBuf)>) {
    let changes = message["changes"].as_array().into_iter().flatten();
    let mut changes: Vec<_> = changes
        .map(|change| (change["action"].to_string(), absolute(&change[path_key])))
        .collect();
    changes.sort();
    (message["baseline"].as_bool(), changes)
}

fn initial_files(case: &Value) -> Memory {
    let mut files = Memory::default();
    for folder in case["dirs"]
        .as_array()
        .unwrap()
        .iter()
        .chain([&case["cwd"]])
    {
        files.folder(absolute(folder));
    }
    for (name, value) in case["files"].as_object().unwrap() {
        files.write(Path::new("/").join(name), content(value));
    }
    for (name, target) in case["symlinks"].as_object().unwrap() {
        files.link(Path::new("/").join(name), target.as_str().unwrap());
    }
    files
}

fn absolute(path: &Value) -> PathBuf {
    Path::new("/").join(path.as_str().unwrap())
}

fn content(value: &Value) -> Vec<u8> {
    if let Some(hex) = value["hex"].as_str() {
        return (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect();
    }
    let mut bytes = value
        .as_str()
        .or(value["head"].as_str())
        .unwrap()
        .as_bytes()
        .to_vec();
    if let Some(size) = value["pad_to"].as_u64() {
        bytes.resize(size.try_into().unwrap(), b'x');
    }
    bytes
}
