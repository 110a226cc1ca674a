use super::{findings, gives, repository};

const ROOT: (&str, &str) = ("AGENTS.md", "Run the tests.\n");
const SKILL: &str = "---\nname: ship\ndescription: Ship it\n---\nBody.\n";

#[test]
fn an_empty_file() {
    gives(
        &[ROOT, ("api/AGENTS.md", " \r\n")],
        &["warning empty-file api/AGENTS.md:1"],
    );
}

#[test]
fn a_name_in_the_wrong_case_unless_it_is_a_page() {
    gives(
        &[("agents.md", "a"), ("api/Agents.md", "a")],
        &[
            "error wrong-case agents.md:1",
            "warning wrong-case api/Agents.md:1",
        ],
    );
    gives(
        &[(".agents/skills/ship/skill.md", SKILL)],
        &["error wrong-case .agents/skills/ship/skill.md:1"],
    );
    gives(
        &[
            ROOT,
            ("docs/agents.md", "a"),
            ("models/gemini.md", "a"),
            ("models/llama.md", "a"),
        ],
        &[],
    );
}

#[test]
fn links_checked_out_as_text_are_one_finding_and_hide_nothing() {
    let skills = [
        (".agents/skills/ship/SKILL.md", SKILL),
        (".claude/skills", "../.agents/skills"),
    ];
    gives(
        &[
            ROOT,
            ("CLAUDE.md", "AGENTS.md"),
            ("api/AGENTS.md", "Check."),
            ("api/CLAUDE.md", "AGENTS.md\r\n"),
        ],
        &["error symlink-as-text CLAUDE.md:1 +api/CLAUDE.md"],
    );
    assert_eq!(
        findings(&repository(&skills))[0],
        "error symlink-as-text .claude/skills:1"
    );
}

#[test]
fn a_dangling_link_unless_an_installer_fills_it() {
    gives(
        &[("CLAUDE.md", "-> AGENTS.md")],
        &["error dangling-symlink CLAUDE.md:1"],
    );
    gives(
        &[("AGENTS.md", "-> AGENTS.md")],
        &["error dangling-symlink AGENTS.md:1"],
    );
    gives(
        &[("ordain.toml", "-> gone")],
        &["error dangling-symlink ordain.toml:1"],
    );
    gives(
        &[(".claude/skills/a", "-> ../../gone")],
        &["error dangling-symlink .claude/skills/a:1"],
    );
    gives(
        &[
            (".claude/skills", "-> ../.agents/skills"),
            (".gitignore", ".agents/skills"),
        ],
        &[],
    );
}

#[test]
fn what_leaves_the_repository_is_reported_and_never_read() {
    let sandbox = repository(&[
        ("AGENTS.md", "-> ../home/notes.md"),
        ("a/AGENTS.md", "-> ../.git/config"),
        (
            "b/AGENTS.md",
            "@../.env\n@~/.ssh/id_rsa\n@~/.claude/mine.md\n",
        ),
        (".gitignore", ".env"),
    ]);
    sandbox.write("home/notes.md", "[private](gone.md)");
    let expected = [
        "error leaves-repository AGENTS.md:1",
        "error leaves-repository a/AGENTS.md:1",
        "error leaves-repository b/AGENTS.md:1",
        "error leaves-repository b/AGENTS.md:2",
        "note leaves-repository b/AGENTS.md:3",
    ];
    assert_eq!(findings(&sandbox), expected);
}

#[test]
fn a_personal_file_must_be_ignored_and_untracked() {
    let sandbox = repository(&[ROOT, ("AGENTS.local.md", "Mine.")]);
    assert_eq!(
        findings(&sandbox),
        ["warning personal-file-not-ignored AGENTS.local.md:1"]
    );
    sandbox.write("repo/.gitignore", "*.local.md");
    assert_eq!(findings(&sandbox), [""; 0]);
    sandbox.git(&["add", "-f", "AGENTS.local.md"]);
    assert_eq!(
        findings(&sandbox),
        ["error personal-file-tracked AGENTS.local.md:1"]
    );
}

#[test]
fn a_tracked_file_in_an_ignored_folder_is_checked() {
    let sandbox = repository(&[
        (".gitignore", "a"),
        ("a/b/AGENTS.md", ""),
        ("a/b-c/AGENTS.md", ""),
    ]);
    sandbox.git(&["add", "-f", "a/b/AGENTS.md"]);
    assert_eq!(findings(&sandbox), ["warning empty-file a/b/AGENTS.md:1"]);
}

#[test]
fn only_utf8_is_sound() {
    let utf16: Vec<_> = "\u{feff}Test."
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let sandbox = repository(&[("AGENTS.md", "\u{feff}Test.\r\n")]);
    sandbox
        .write("repo/a/AGENTS.md", &utf16)
        .write("repo/b/AGENTS.md", &utf16[2..]);
    sandbox.write("repo/c/AGENTS.md", b"One.\nCaf\xe9.");
    let expected = ["a/AGENTS.md:1", "b/AGENTS.md:1", "c/AGENTS.md:2"]
        .map(|at| format!("error bad-encoding {at}"));
    assert_eq!(findings(&sandbox), expected);
}

#[test]
fn invisible_characters_unless_a_script_needs_them() {
    gives(
        &[("AGENTS.md", "Hi.\nBe kind.\u{e0072}\u{e006d}")],
        &["error hidden-unicode AGENTS.md:2"],
    );
    gives(
        &[("AGENTS.md", "Never \u{202e}hsup")],
        &["error hidden-unicode AGENTS.md:1"],
    );
    gives(
        &[("AGENTS.md", "Run np\u{200b}m.")],
        &["warning hidden-unicode AGENTS.md:1"],
    );
    let scotland = "\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
    gives(
        &[(
            "AGENTS.md",
            &format!("👩\u{200d}💻 ⚠\u{fe0f} {scotland} می\u{200c}خواهم \u{2066}npm\u{2069}"),
        )],
        &[],
    );
}

#[test]
fn what_cannot_be_read_does_not_stop_the_rest() {
    let sandbox = repository(&[
        ("a/AGENTS.md/x", ""),
        ("b/AGENTS.md", ""),
        ("c/AGENTS.md", &"x".repeat(9 << 20)),
    ]);
    sandbox
        .run(sandbox.command("mkfifo").arg("AGENTS.md"), "")
        .succeeds();
    let expected = ["AGENTS.md", "a/AGENTS.md", "c/AGENTS.md"]
        .map(|file| format!("error unreadable {file}:1"));
    assert_eq!(
        findings(&sandbox),
        [&expected[..], &["warning empty-file b/AGENTS.md:1".into()]].concat()
    );
}

#[test]
fn a_skills_fault_is_as_grave_as_its_agents_make_it() {
    let at = |folder: &str, text: &str| {
        findings(&repository(&[(
            &format!("{folder}/skills/a/SKILL.md"),
            text,
        )]))
    };
    let (not_yaml, nameless) = (
        "---\nname: a\ndescription: b: c\n---\n",
        "---\ndescription: b\n---\n",
    );
    assert_eq!(
        at(".claude", "# A\n"),
        ["error invalid-skill .claude/skills/a/SKILL.md:1"]
    );
    assert_eq!(
        at(".claude", "---\nname: a\n---\n"),
        ["error invalid-skill .claude/skills/a/SKILL.md:1"]
    );
    assert_eq!(
        at(".claude", not_yaml),
        ["warning invalid-skill .claude/skills/a/SKILL.md:3"]
    );
    assert_eq!(
        at(".dsh", not_yaml),
        ["error invalid-skill .dsh/skills/a/SKILL.md:3"]
    );
    assert_eq!(
        at(".claude", nameless),
        ["note invalid-skill .claude/skills/a/SKILL.md:1"]
    );
    assert_eq!(
        at(".gemini", nameless),
        ["error invalid-skill .gemini/skills/a/SKILL.md:1"]
    );
    assert_eq!(
        at(
            ".claude",
            &format!("\u{feff}{}", SKILL.replace('\n', "\r\n"))
        ),
        [""; 0]
    );
}

#[test]
fn skills_that_are_confused_or_unlisted() {
    let (skill, other) = (
        (".agents/skills/a/SKILL.md", SKILL),
        format!("{SKILL}More."),
    );
    gives(
        &[skill, (".agents/skills/b/SKILL.md", &other)],
        &["warning duplicate-skill .agents/skills/b/SKILL.md:2"],
    );
    gives(
        &[skill, (".claude/settings.json", "")],
        &["note unlisted-skill .agents/skills/a/SKILL.md:1"],
    );
    gives(&[skill, (".claude/skills", "-> ../.agents/skills")], &[]);
    gives(&[skill, (".claude/skills/a/SKILL.md", &other)], &[]);
}

#[test]
fn a_path_rule_must_be_able_to_apply() {
    let rule = |line: &str| {
        findings(&repository(&[
            ("src/a.rs", ""),
            (".claude/rules/a.md", &format!("---\n{line}\n---\nRule.\n")),
        ]))
    };
    for line in ["globs: src/**", "paths: 'src/[a'", "paths: [src/gone/**]"] {
        assert_eq!(
            rule(line),
            ["warning bad-path-rule .claude/rules/a.md:2"],
            "{line}"
        );
    }
    for line in [
        "paths: '**/*.py'",
        "paths: [src/gone/**, src/*.rs]",
        "description: Always",
    ] {
        assert_eq!(rule(line), [""; 0], "{line}");
    }
}
