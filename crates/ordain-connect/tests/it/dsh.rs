//! dsh's patch file, and the answers that its plugin gets.

use std::fs;

use ordain_agents::embedded::SyncResult;
use ordain_agents::{Agent, by_id};
use ordain_connect::install::{Connection, InstallError, Installer};
use ordain_connect::status::HookStatus;
use ordain_system::Env;
use ordain_system::fs::{Disk, Memory};
use serde_json::{Value, json};

fn dsh() -> &'static dyn Agent {
    by_id("dsh").unwrap()
}

/// A scratch home with a patch file.
struct ScratchHome(tempfile::TempDir);

impl ScratchHome {
    fn with(patches: &str) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir(home.0.path().join(".dsh")).unwrap();
        fs::write(home.0.path().join("ordain"), "program").unwrap();
        home.write(patches);
        home
    }

    fn env(&self) -> Env {
        Env::from_iter([("HOME", self.0.path())])
    }

    fn write(&self, patches: &str) {
        fs::write(self.0.path().join(".dsh/cordis.patch.yml"), patches).unwrap();
    }

    fn read(&self) -> String {
        fs::read_to_string(self.0.path().join(".dsh/cordis.patch.yml")).unwrap()
    }

    fn connect(&self) -> Result<usize, InstallError> {
        let connection = Connection::to(dsh(), &self.env())?;
        Ok(Installer::open(&self.env(), false)?
            .connect(&connection, &self.0.path().join("ordain"))?
            .len())
    }

    fn disconnect(&self) {
        let connection = Connection::to(dsh(), &self.env()).unwrap();
        Installer::open(&self.env(), false)
            .unwrap()
            .disconnect(&connection)
            .unwrap();
    }

    fn status(&self) -> HookStatus {
        HookStatus::from_settings(dsh(), &Disk, &self.env(), self.0.path(), None)
    }
}

#[test]
fn a_patch_file_in_any_style_is_kept_and_restored() {
    let preambles = [
        "",
        "# Mine\n\n",
        "\u{feff}",
        "---\n",
        "%YAML 1.2\n--- # Mine\n",
        "\u{feff}# 我的\n",
    ];
    let lists = [
        "",
        "[]",
        "[] # None yet",
        "[ ]",
        "- id: a # Mine\n  disabled: !!js process.platform === 'win32'",
        "  - id: a\n    config: &shared { key: 1 }\n  - id: b\n    config: *shared\n...",
        "[{\"id\": \"a\"}, # Mine\n  {id: b}]",
        "[\n  {\"id\": \"a\"}\n]",
    ];
    for (preamble, list) in preambles
        .iter()
        .flat_map(|preamble| lists.map(|list| (preamble, list)))
    {
        for (end, newline) in [("", "\n"), ("\n", "\n"), ("\n# End", "\r\n")] {
            let original = format!("{preamble}{list}{end}").replace('\n', newline);
            let home = ScratchHome::with(&original);
            home.connect()
                .unwrap_or_else(|error| panic!("{original:?}: {error}"));
            assert_eq!(home.status(), HookStatus::Working, "{original:?}");
            assert_eq!(
                home.read().matches('#').count(),
                original.matches('#').count() + 1,
                "{original:?}"
            );
            assert_eq!(home.connect().unwrap(), 0, "{original:?}");
            home.disconnect();
            assert_eq!(home.read(), original);
        }
    }
}

#[test]
fn later_edits_outlive_the_plugin_and_leave_a_list() {
    for (added, left) in [("- id: mine\n", "- id: mine\n"), ("# Mine", "# Mine\n[]\n")] {
        let home = ScratchHome::with("[]");
        home.connect().unwrap();
        home.write(&(home.read() + added));
        home.disconnect();
        assert_eq!(home.read(), left);
    }
}

#[test]
fn a_file_that_is_no_list_is_left_alone() {
    for invalid in ["id: a\n", "- [unclosed\n", "--- [{id: a}]\n"] {
        let home = ScratchHome::with(invalid);
        assert!(
            matches!(home.connect(), Err(InstallError::Settings(_))),
            "{invalid}"
        );
        assert_eq!(home.read(), invalid);
    }
}

#[test]
fn a_patch_can_disable_the_plugin() {
    let home = ScratchHome::with("- id: ordain\n  disabled: true\n");
    home.connect().unwrap();
    assert_eq!(home.status().code(), "disabled");
}

fn sync(files: &Memory, loader: &Value, sources: &[Value], read: &[String]) -> SyncResult {
    let calls: Vec<_> = read
        .iter()
        .map(|path| json!({ "name": "read", "arguments": { "file_path": path } }))
        .collect();
    let conversation =
        json!({ "cwd": "/repo", "loader": loader, "sources": sources, "calls": calls });
    let env = Env::from_iter([("HOME", "/home")]);
    dsh()
        .embedded()
        .unwrap()
        .sync(files, &env, &conversation.to_string())
        .unwrap()
}

fn repository() -> Memory {
    let mut files = Memory::default();
    files.folder("/repo/.git");
    files.write("/repo/AGENTS.md", "Rule. ".repeat(500));
    files
}

/// The size of the first message, rounded up.
fn baseline_kilobytes(files: &Memory, loader: &Value) -> Option<usize> {
    let message = sync(files, loader, &[], &[]).message?;
    Some(message.text.len().div_ceil(1000))
}

#[test]
fn only_what_the_user_chose_overrides_the_projects_settings() {
    let mut files = repository();
    files.write("/repo/ordain.toml", "[instructions]\nmax_bytes = 1000");
    assert_eq!(
        baseline_kilobytes(&files, &json!({ "maxBytes": 65536 })),
        Some(1)
    );
    assert_eq!(
        baseline_kilobytes(&files, &json!({ "maxBytes": 2000 })),
        Some(2)
    );
    for off in [
        json!({ "maxBytes": 0 }),
        json!({ "maxBytes": -1 }),
        json!({ "maxBytes": null }),
        Value::Null,
    ] {
        assert_eq!(baseline_kilobytes(&files, &off), None);
    }
}

#[test]
fn a_hidden_global_file_is_reported() {
    let mut files = repository();
    files.write("/home/.dsh/AGENTS.md", "Old");
    assert_eq!(sync(&files, &json!({}), &[], &[]).notices, [] as [&str; 0]);
    files.write("/home/.config/ordain/global.md", "New");
    assert!(
        sync(&files, &json!({}), &[], &[]).notices[0].contains("~/.dsh/AGENTS.md is not loaded")
    );
}

#[test]
fn the_shared_global_file_is_loaded_unless_it_is_a_copy() {
    let mut files = repository();
    files.write("/home/.dsh/AGENTS.md", "FOR_DSH");
    for shared in ["FOR_ALL", "FOR_DSH"] {
        files.write("/home/.agents/AGENTS.md", shared);
        let text = sync(&files, &json!({}), &[], &[]).message.unwrap().text;
        assert_eq!(text.matches("FOR_DSH").count(), 1, "{text}");
        assert_eq!(text.matches(shared).count(), 1, "{text}");
    }
}

#[test]
fn a_call_touches_files_from_the_folder_that_it_ran_in() {
    let mut files = repository();
    for (folder, rule) in [
        ("a", "IN_A"),
        ("a/b", "BELOW_A"),
        ("b", "IN_B"),
        ("c", "IN_C"),
    ] {
        files.write(format!("/repo/{folder}/AGENTS.md"), rule);
    }
    let call = json!({ "name": "read", "arguments": { "file_path": "b/file" }, "cwd": "/repo/a" });
    let conversation = json!({
        "cwd": "/repo", "working_directory": "/repo/c", "loader": {}, "sources": [], "calls": [call],
    });
    let synced = dsh()
        .embedded()
        .unwrap()
        .sync(&files, &Env::default(), &conversation.to_string());
    let text = synced.unwrap().message.unwrap().text;
    let arrived = ["IN_A", "BELOW_A", "IN_B", "IN_C"].map(|rule| text.contains(rule));
    assert_eq!(arrived, [true, true, false, true]);
}

#[test]
fn a_newer_receipt_is_refused() {
    let sources = [json!({ "kind": "ordain", "receipt": { "version": 99, "files": [] } })];
    let conversation = json!({ "cwd": "/repo", "sources": sources, "calls": [] }).to_string();
    let error = dsh()
        .embedded()
        .unwrap()
        .sync(&repository(), &Env::default(), &conversation)
        .unwrap_err();
    assert!(error.to_string().contains("upgrade ordain"), "{error}");
}

/// Whatever start of the log a compaction takes, the model ends up with the current text of the root's file and
/// of the folder just touched, and a second sync adds nothing.
#[test]
fn any_part_of_the_log_is_enough_to_go_on_from() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut files = repository();
        let mut sources = Vec::new();
        let mut texts = Vec::new();
        for step in 0..20 {
            let folder = ["", "a/", "a/b/", "c/"][rng.usize(..4)];
            let rule = format!("RULE_{step}_");
            files.write(format!("/repo/{folder}AGENTS.md"), rule.clone());
            let dropped = if rng.u8(..4) == 0 {
                rng.usize(..=sources.len())
            } else {
                0
            };
            sources.drain(..dropped);
            texts.drain(..dropped);

            let read = [format!("{folder}file")];
            let SyncResult {
                message, receipt, ..
            } = sync(&files, &json!({}), &sources, &read);
            sources.push(json!({ "kind": "ordain", "receipt": receipt }));
            texts.push(message.unwrap().text);
            assert_eq!(texts.concat().matches(&rule).count(), 1, "seed {seed}");
            assert!(texts.concat().contains("path=\"AGENTS.md\""), "seed {seed}");
            assert_eq!(
                sync(&files, &json!({}), &sources, &read).message,
                None,
                "seed {seed}"
            );
        }
    }
}
