//! Predictions, held against what the real agents were recorded to load.
//!
//! In a case, each file holds a marker, and `visible` lists the files whose marker reached the model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ordain_agents::Version;
use ordain_agents::loading::{LoadContext, MissReason, Prediction, Touch, Visibility};
use ordain_system::Env;
use ordain_system::fs::{FileSystem, Memory};
use serde_json::Value;

fn predict(agent: &str, files: &Memory, start: &Path, touches: &[Touch]) -> Prediction {
    predict_version(agent, None, files, start, touches)
}

fn predict_version(
    agent: &str,
    version: Option<Version>,
    files: &Memory,
    start: &Path,
    touches: &[Touch],
) -> Prediction {
    let env = Env::from_iter([("HOME", "/home")]);
    let start = files.resolve(start).unwrap();
    LoadContext {
        fs: files,
        env: &env,
        start: &start,
        version,
        touches,
    }
    .predict(ordain_agents::by_id(agent).unwrap())
}

fn check(recording: &str) {
    let cases: Vec<Value> = serde_json::from_str(recording).unwrap();
    assert!(cases.len() > 20);
    for case in cases {
        let at = |path: &str| Path::new("/").join(path);
        let (start, mut files, mut marked) = (
            at(case["cwd"].as_str().unwrap()),
            Memory::default(),
            BTreeSet::new(),
        );
        files.folder("/repo/.git").folder(&start);
        for (name, content) in case["files"].as_object().unwrap() {
            let head = content.as_str().or(content["head"].as_str()).unwrap();
            let size = content["pad_to"]
                .as_u64()
                .map_or(0, |size| size.try_into().unwrap());
            files.write(
                at(name),
                head.to_owned() + &"x".repeat(usize::saturating_sub(size, head.len())),
            );
            marked.extend(head.contains("CANARY").then(|| at(name)));
        }
        for (name, target) in case["symlinks"].as_object().unwrap() {
            files.link(at(name), target.as_str().unwrap());
        }
        let steps = case["steps"].as_array().unwrap().iter();
        let touches: Vec<_> = steps
            .map(|step| Touch::read(at(step["read"].as_str().unwrap())))
            .collect();

        let version = case["version"].as_str().and_then(Version::parse);
        let seen = predict_version(
            case["agent"].as_str().unwrap(),
            version,
            &files,
            &start,
            &touches,
        )
        .files
        .into_iter();
        let predicted: BTreeSet<_> = seen
            .filter(|seen| seen.status.arrived())
            .map(|seen| seen.real)
            .collect();
        let recorded = case["visible"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| at(name.as_str().unwrap()));
        assert_eq!(
            &predicted & &marked,
            recorded.collect::<BTreeSet<PathBuf>>(),
            "{}",
            case["name"]
        );
    }
}

#[test]
fn claude() {
    check(include_str!("../cases/loading-claude.json"));
}

#[test]
fn codex() {
    check(include_str!("../cases/loading-codex.json"));
}

#[test]
fn gemini() {
    check(include_str!("../cases/loading-gemini.json"));
}

#[test]
fn opencode() {
    check(include_str!("../cases/loading-opencode.json"));
    check(include_str!("../cases/loading-opencode2.json"));
}

#[test]
fn dsh() {
    check(include_str!("../cases/loading-dsh.json"));
}

#[test]
fn a_cut_is_placed_in_the_decoded_text() {
    let mut files = Memory::default();
    files.folder("/repo/.git").write(
        "/repo/AGENTS.md",
        "\u{feff}".to_owned() + &"é\r\n".repeat(10_000),
    );
    let seen = &predict("codex", &files, "/repo".as_ref(), &[]).files[0];
    // 32,768 bytes are the mark, 8,191 lines and half a character.
    assert_eq!(
        (seen.status, seen.bytes, seen.reach),
        (Visibility::Cut, 32_768, 8191 * "é\n".len())
    );
}

#[test]
fn dsh_fits_exactly_what_it_was_measured_to() {
    let status = |size| {
        let mut files = Memory::default();
        files
            .folder("/repo/.git")
            .write("/repo/AGENTS.md", "x".repeat(size));
        predict("dsh", &files, "/repo".as_ref(), &[]).files[0].status
    };
    assert_eq!(
        (status(65_232), status(65_233)),
        (Visibility::Visible, Visibility::Cut)
    );
}

#[test]
fn a_user_s_own_exclusions_bar_personal_files_too() {
    let barring = |agent, settings, content: &str| {
        let mut files = Memory::default();
        files.folder("/repo/.git").write(settings, content);
        predict(agent, &files, "/repo".as_ref(), &[])
            .barring("/repo/a/AGENTS.local.md".as_ref())
            .cloned()
    };
    for (agent, settings, content) in [
        (
            "claude",
            "/repo/.claude/settings.local.json",
            r#"{"claudeMdExcludes": ["**/a/**"]}"#,
        ),
        (
            "codex",
            "/home/.codex/config.toml",
            "projects.\"/repo\".trust_level = \"untrusted\"",
        ),
        (
            "gemini",
            "/home/.gemini/trustedFolders.json",
            r#"{"/": "TRUST_FOLDER", "/repo": "DO_NOT_TRUST"}"#,
        ),
    ] {
        assert!(
            matches!(
                barring(agent, settings, content),
                Some(MissReason::Excluded(_))
            ),
            "{agent}"
        );
        assert_eq!(barring(agent, settings, ""), None);
    }
}
