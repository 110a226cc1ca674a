//! Sessions recorded from the dsh loader, and those in which ordain corrects it.

use std::path::{Path, PathBuf};

use ordain_instructions::fs::Memory;
use ordain_instructions::{Overrides, Session, State};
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
    cases.iter().for_each(replay);
}

fn replay(case: &Value) {
    let mut files = lay_out(case);
    let open = |files: &Memory, config: &Value| {
        let mut overrides: Overrides = serde_json::from_value(config.clone()).unwrap();
        overrides.global_file = Some(
            Path::new("/")
                .join(case["home"].as_str().unwrap_or("home"))
                .join("AGENTS.md"),
        );
        project(files, at(&case["cwd"]).to_str().unwrap(), &overrides)
    };
    let mut config = &case["config"];
    let mut session = Session::new(open(&files, config));
    for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
        match step["op"].as_str().unwrap() {
            "write" => _ = files.write(at(&step["path"]), content(&step["content"])),
            "delete" => _ = files.remove(at(&step["path"])),
            "touch" => session.touch(at(&step["path"])),
            "compact" => session.compact(),
            "resume" => {
                config = step.get("config").unwrap_or(config);
                let saved = serde_json::to_string(&session.save()).unwrap();
                session = Session::resume(open(&files, config), State::from_json(&saved).unwrap());
            }
            _ => {
                let got = json!(advance(&mut session, &files).message);
                assert_eq!(
                    essence(&got, "file"),
                    essence(&step["expect"], "path"),
                    "{} step {number}",
                    case["name"]
                );
            }
        }
    }
}

/// The baseline flag and the changes, in no order.
fn essence(message: &Value, path_key: &str) -> (Option<bool>, Vec<(String, PathBuf)>) {
    let changes = message["changes"].as_array().into_iter().flatten();
    let mut changes: Vec<_> = changes
        .map(|change| (change["action"].to_string(), at(&change[path_key])))
        .collect();
    changes.sort();
    (message["baseline"].as_bool(), changes)
}

fn lay_out(case: &Value) -> Memory {
    let mut files = Memory::default();
    for folder in case["dirs"]
        .as_array()
        .unwrap()
        .iter()
        .chain([&case["cwd"]])
    {
        files.folder(at(folder));
    }
    for (name, value) in case["files"].as_object().unwrap() {
        files.write(Path::new("/").join(name), content(value));
    }
    for (name, target) in case["symlinks"].as_object().unwrap() {
        files.link(Path::new("/").join(name), target.as_str().unwrap());
    }
    files
}

fn at(path: &Value) -> PathBuf {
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
