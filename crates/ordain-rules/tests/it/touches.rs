//! Which existing files a tool call reads or writes.

use ordain_rules::ToolCall;
use ordain_system::Env;
use ordain_system::fs::Memory;
use ordain_system::paths::with_slashes;

/// The files that the call touches in a small project, joined by commas.
fn touched(call: &ToolCall) -> String {
    let mut fs = Memory::default();
    for name in [
        "a.rs",
        "pkg/b.rs",
        "pkg/c.rs",
        "pkg/my notes.md",
        "pkg/deep/d.py",
    ] {
        fs.write(format!("/repo/{name}"), "text\n");
    }
    fs.write("/repo/look.sh", "cat pkg/b.rs\n");
    let paths = call.touches(&fs, &Env::default());
    paths
        .iter()
        .map(|path| with_slashes(path.strip_prefix("/repo").unwrap()))
        .collect::<Vec<_>>()
        .join(",")
}

#[test]
fn a_command_touches_the_existing_files_that_it_reads_or_writes() {
    for (command, files) in [
        ("cat pkg/b.rs", "pkg/b.rs"),
        ("cd pkg && sed -n '1,20p' b.rs | head -5", "pkg/b.rs"),
        (
            "(cd pkg/deep; nl -ba d.py); head -n 3 a.rs",
            "pkg/deep/d.py,a.rs",
        ),
        ("cd pkg/deep && tail ../c.rs ../c.rs", "pkg/c.rs"),
        ("bash -lc 'cat \"pkg/my notes.md\"'", "pkg/my notes.md"),
        (r"wc -l < pkg/my\ notes.md", "pkg/my notes.md"),
        ("rg -n a.rs pkg/*.rs", "pkg/b.rs,pkg/c.rs"),
        (
            "for f in pkg/{b,c}.rs; do cat \"$f\"; done",
            "pkg/b.rs,pkg/c.rs",
        ),
        ("echo x >> pkg/b.rs", "pkg/b.rs"),
        ("git -C pkg diff -- c.rs", "pkg/c.rs"),
        (
            "apply_patch <<'E'\n*** Begin Patch\n*** Update File: pkg/b.rs\n@@\n+x\n*** End Patch\nE",
            "pkg/b.rs",
        ),
        ("python3 -c \"print(open('pkg/b.rs').read())\"", "pkg/b.rs"),
        ("cd pkg", ""),
        ("ls pkg pkg/b.rs", ""),
        ("grep -rn text pkg", ""),
        ("rg --files pkg", ""),
        ("find pkg -name '*.rs'", ""),
        ("echo pkg/b.rs", ""),
        ("cat pkg/missing.rs", ""),
        ("sh look.sh", ""),
    ] {
        let call = ToolCall::shell(command, "/repo");
        assert_eq!(touched(&call), files, "{command}");
    }
}

#[test]
fn file_tools_and_patches_touch_their_paths() {
    assert_eq!(
        touched(&ToolCall::Read {
            path: "/repo/pkg/../a.rs".into()
        }),
        "a.rs"
    );
    assert_eq!(
        touched(&ToolCall::Search {
            path: "/repo/pkg".into()
        }),
        ""
    );
    assert_eq!(
        touched(&ToolCall::Search {
            path: "/repo/a.rs".into()
        }),
        "a.rs"
    );
    let text = "*** Begin Patch\r\n*** Update File: b.rs\r\n*** Move to: deep/e.rs\r\n+*** Add File: no\r\n*** End Patch";
    assert_eq!(
        touched(&ToolCall::Patch {
            text: text.into(),
            cwd: "/repo/pkg".into()
        }),
        "pkg/b.rs,pkg/deep/e.rs"
    );
}
