use super::{findings, gives, lines, repository};

const CLAUDE: (&str, &str) = (".claude/settings.json", "{}");
const CODEX: (&str, &str) = (".codex/config.toml", "");
const ROOT: (&str, &str) = ("AGENTS.md", "Run the tests.\n");
const NESTED: (&str, &str) = ("api/AGENTS.md", "Check the caller.\n");

#[test]
fn a_budget_is_one_finding_however_many_files_it_costs() {
    let (big, small) = (lines(400), lines(1));
    gives(
        &[
            ROOT,
            ("api/AGENTS.md", &big),
            ("api/a/AGENTS.md", &small),
            ("api/b/AGENTS.md", &small),
        ],
        &["error over-budget api/AGENTS.md:328 +api/a/AGENTS.md +api/b/AGENTS.md"],
    );
    gives(
        &[
            ("AGENTS.md", &lines(320)),
            ("a/AGENTS.md", &lines(10)),
            ("b/AGENTS.md", &lines(20)),
        ],
        &["error over-budget a/AGENTS.md:8 +b/AGENTS.md"],
    );
}

#[test]
fn a_chain_that_just_fits_is_sound() {
    gives(
        &[
            CODEX,
            ("AGENTS.md", &lines(327)),
            ("a/AGENTS.md", &"x".repeat(68)),
        ],
        &[],
    );
    gives(
        &[
            CODEX,
            ("AGENTS.md", &lines(327)),
            ("a/AGENTS.md", &"x".repeat(69)),
        ],
        &["error over-budget a/AGENTS.md:1"],
    );
}

#[test]
fn the_projects_own_limit_counts() {
    gives(
        &[
            (".codex/config.toml", "project_doc_max_bytes = 60000"),
            ("AGENTS.md", &lines(400)),
        ],
        &[],
    );
}

#[test]
fn an_agent_with_no_sign_of_use_fails_the_run_only_for_the_root_file() {
    let big = lines(400);
    gives(
        &[CLAUDE, ROOT, ("api/AGENTS.md", &big)],
        &["note over-budget api/AGENTS.md:328"],
    );
    gives(
        &[CLAUDE, ("AGENTS.md", &big)],
        &["error over-budget AGENTS.md:328"],
    );
    gives(
        &[
            ("ordain.toml", "check.agents = ['claude']"),
            ("AGENTS.md", &big),
        ],
        &[],
    );
}

#[test]
fn a_root_claude_md_hides_nested_files_without_a_link() {
    let link = ("CLAUDE.md", "-> AGENTS.md");
    gives(&[CLAUDE, ROOT, NESTED], &[]);
    gives(
        &[ROOT, link, NESTED, ("api/CLAUDE.md", "-> AGENTS.md")],
        &[],
    );
    gives(
        &[ROOT, link, NESTED],
        &["error hidden-file api/AGENTS.md:1"],
    );
    gives(
        &[ROOT, link, NESTED, ("web/AGENTS.md", "Use hooks.")],
        &["error hidden-file CLAUDE.md:1 +api/AGENTS.md +web/AGENTS.md"],
    );
}

#[test]
fn a_personal_file_hides_the_teams_even_when_ignored() {
    let ignore = (".gitignore", "*.local.md");
    gives(
        &[ROOT, ignore, ("CLAUDE.local.md", "Be brief.")],
        &["error hidden-file AGENTS.md:1"],
    );
    gives(
        &[
            ROOT,
            ignore,
            ("CLAUDE.local.md", "Be brief."),
            ("CLAUDE.md", "-> AGENTS.md"),
        ],
        &[],
    );
}

#[test]
fn neighbours_are_a_fault_only_if_text_is_lost() {
    gives(
        &[ROOT, ("CLAUDE.md", "Plan first.\n")],
        &["warning hidden-file AGENTS.md:1"],
    );
    gives(
        &[ROOT, ("CLAUDE.md", "# For Claude\n\nRun the tests.\n")],
        &[],
    );
    gives(
        &[
            ("AGENTS.md", "See CLAUDE.md.\n"),
            ("CLAUDE.md", "Plan first.\n"),
        ],
        &[],
    );
    gives(
        &[
            ROOT,
            ("CLAUDE.md", "@AGENTS.md\nPlan first.\n"),
            ("opencode.json", "{}"),
        ],
        &[],
    );
}

#[test]
fn a_nested_file_is_compared_with_its_own_neighbour() {
    let link = ("CLAUDE.md", "-> AGENTS.md");
    gives(&[ROOT, link, NESTED, ("api/CLAUDE.md", NESTED.1)], &[]);
    gives(
        &[
            ROOT,
            ("CLAUDE.md", "Plan first."),
            NESTED,
            ("api/CLAUDE.md", "Be brief."),
        ],
        &["warning hidden-file AGENTS.md:1 +api/AGENTS.md"],
    );
}

#[test]
fn rule_files_reach_only_the_agents_that_have_them() {
    let rule = (".claude/rules/a.md", "Be brief.");
    gives(&[ROOT, rule], &[]);
    gives(
        &[ROOT, rule, CODEX],
        &["note unread-file .claude/rules/a.md:1"],
    );
}

#[test]
fn nested_files_that_hide_the_root_are_one_finding() {
    gives(
        &[ROOT, ("a/CLAUDE.md", "One."), ("b/CLAUDE.md", "Two.")],
        &["warning hidden-file AGENTS.md:1 +b/CLAUDE.md"],
    );
}

#[test]
fn an_override_is_a_fault_unless_it_is_ignored() {
    let file = ("AGENTS.override.md", "Skip the tests.");
    gives(&[ROOT, file], &["warning overridden-file AGENTS.md:1"]);
    gives(&[ROOT, file, (".gitignore", "*.override.md")], &[]);
}

#[test]
fn an_agent_in_use_must_have_a_name_to_read() {
    gives(
        &[ROOT, NESTED, (".gemini/settings.json", "{}")],
        &["warning unread-file AGENTS.md:1 +api/AGENTS.md"],
    );
    gives(
        &[
            ROOT,
            NESTED,
            (
                ".gemini/settings.json",
                r#"{"context": {"fileName": "AGENTS.md"}}"#,
            ),
        ],
        &[],
    );
    gives(&[ROOT, NESTED, (".gemini/config.yaml", "")], &[]);
    gives(
        &[CODEX, ("CLAUDE.md", "Plan.")],
        &["warning unread-file CLAUDE.md:1"],
    );
    gives(
        &[
            (
                ".codex/config.toml",
                "project_doc_fallback_filenames = ['CLAUDE.md']",
            ),
            ("CLAUDE.md", "Plan."),
        ],
        &[],
    );
}

#[test]
fn imports_lost_in_subfolders_are_one_finding() {
    let import = "@AGENTS.md\n";
    gives(
        &[
            ROOT,
            NESTED,
            ("CLAUDE.md", import),
            ("api/CLAUDE.md", import),
            ("api/src/a.rs", ""),
        ],
        &["warning import-lost CLAUDE.md:1 +api/CLAUDE.md"],
    );
    gives(
        &[
            ("CLAUDE.md", "Plan.\n@docs/a.md"),
            ("docs/a.md", "Style."),
            ("src/a.rs", ""),
        ],
        &["note import-lost CLAUDE.md:2"],
    );
}

#[test]
fn imports_that_are_not_expanded() {
    let (a, b, c, d) = (
        ("a.md", "@b.md"),
        ("b.md", "@c.md"),
        ("c.md", "@d.md"),
        ("d.md", "@e.md"),
    );
    gives(
        &[("CLAUDE.md", "@a.md"), a, b, c, d, ("e.md", "Deep.")],
        &["warning import-unread d.md:1"],
    );
    gives(
        &[CODEX, ("AGENTS.md", "@rules.md"), ("rules.md", "Test.")],
        &["warning import-unread AGENTS.md:1"],
    );
}

#[test]
fn other_peoples_folders_raise_nothing() {
    let faulty = "[a](gone.md)\n";
    let skill = (
        ".claude/skills/a/SKILL.md",
        "---\nname: a\ndescription: b\n---\n",
    );
    let sandbox = repository(&[
        ROOT,
        ("CLAUDE.md", "-> AGENTS.md"),
        (".gitignore", "out"),
        skill,
    ]);
    for folder in [
        "vendor/x",
        "tests/fixtures/x",
        "node_modules/x",
        "out",
        "inner",
        ".claude/skills/a",
    ] {
        sandbox.write(format!("repo/{folder}/AGENTS.md"), faulty);
    }
    sandbox.write("repo/inner/.git", "gitdir: elsewhere");
    assert_eq!(findings(&sandbox), [""; 0]);
}

#[test]
fn nothing_outside_the_repository_changes_the_result() {
    let sandbox = repository(&[
        CLAUDE,
        CODEX,
        ROOT,
        ("api/AGENTS.md", &lines(400)),
        ("AGENTS.local.md", "Mine."),
    ]);
    let before = findings(&sandbox);
    assert_eq!(before.len(), 2);
    sandbox
        .write("CLAUDE.md", "Above the root.")
        .write("home/.codex/config.toml", "project_doc_max_bytes = 99999")
        .write("home/.config/git/ignore", "*.local.md")
        .write("home/.config/ordain/config.toml", "not toml")
        .write("repo/.git/info/exclude", "*.local.json\n*.local.toml")
        .write("repo/ordain.local.toml", "not toml")
        .write("repo/.claude/settings.local.json", "not json");
    assert_eq!(findings(&sandbox), before);
}
