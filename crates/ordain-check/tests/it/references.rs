//! Findings about imports, links and paths.

use crate::test_repo::{NO_FINDINGS, TestRepo, assert_findings};

/// The findings for this `AGENTS.md` in a small project.
fn findings_for(text: &str) -> Vec<String> {
    let files = [
        "src/main.ts",
        "src/engine/lock.ts",
        "docs/a b.md",
        "tests/a.ts",
        ".gitmodules",
        "web/app/models/user.rb",
    ];
    let repo = TestRepo::new(&[(".gitignore", "lib/\n/notes/\n"), ("AGENTS.md", text)]);
    for file in files {
        repo.write(file, "x");
    }
    std::fs::create_dir(repo.root().join("submodule")).unwrap();
    repo.findings()
}

#[test]
fn paths_that_are_gone() {
    for text in [
        "Locks live in `src/lock.ts`.",
        "Never push. Handlers are in `./src/handlers/`.",
        "The parser is `src/parser.ts:12`, and `src/parser.ts` is fast.",
        "Follow the pattern in `src/lock.ts`.",
        "`src/main.ts` → `src/lock.ts`",
        "See `docs/DESIGN.md`.",
        "Run `scripts/setup.sh` first.",
        "- `guides/` - how-to\n- `src/` - code\n- `tests/` - tests",
        "| Settings | `tests/settings/` |\n|---|---|",
    ] {
        assert_eq!(
            findings_for(text),
            ["warning stale-path AGENTS.md:1"],
            "{text}"
        );
    }
}

#[test]
fn paths_that_only_look_gone() {
    for text in [
        "Models are in `app/models/user.rb`.",
        "Import `src/main.js`, and call `src/engine/lock.acquire`.",
        "Bundles are in `src/lib/client.js`, `src/dist/a.js` and `notes/today.md`.",
        "Helpers live in `submodule/src/helper.c`.",
        "Tests go in `tests/`, not `src/__tests__/`.",
        "Never add trees such as\n`docs/en/`.",
        "Do not create these:\n\n- `docs/en/`\n- `docs/fr/`",
        "Create `docs/plan.md` first. Keep `docs/plan.md` current.",
        "Read `docs/local.md` if it exists.",
        "Name tests after modules, e.g. `tests/parser.ts`.",
        "See `docs/conventions.md` in that repo.",
        "Use `src/foo.ts`, `src/MyWidget.tsx`, `src/<name>.ts`, `src/*.rs` and `src/path/to/file.ts`.",
        "Branches are `docs/typo` or `fix/`, types `image/png`, and hosts `example.com/a.html`.",
        "- `feat/` - features\n- `fix/` - fixes\n- `docs/` - documentation",
        "Upstream keeps `harness/sm/` and `streams/a.any.js`.",
        "Docs use links such as [Install](./install.md).",
        "Test files follow the pattern `tests/test_module.py`.",
        "Handlers are `src/api/ROUTE/handler.ts`, and notes `docs/changes/1234.bugfix.rst`.",
        "`src/old.ts` → `src/engine/lock.ts`",
        "~~See `docs/old.md` and [a](old.md)~~",
        "Nunca crees `src/api/index.ts`.",
        "禁止创建 `docs/en/`。",
        "```\ncat src/gone.ts [a](gone.md)\n```\n<!-- `src/gone.ts` -->",
    ] {
        assert_eq!(findings_for(text), NO_FINDINGS, "{text}");
    }
}

#[test]
fn links() {
    for text in [
        "[a](docs/gone.md#top)",
        "[a][b]\n\n[b]: gone.md",
        "[`src/gone.ts`](/src/gone.ts)",
        "[a](docs/A%20b.md)",
    ] {
        assert_eq!(
            findings_for(text),
            ["error broken-link AGENTS.md:1"],
            "{text}"
        );
    }
    let valid = "[a](docs/a%20b.md) [a](<docs/a b.md>) [a](#top) [a](https://a.b/c.md) [a](src/main.ts:3) \
        [a](url) [a](/guide/intro.html) [a](../../issues/new.md) [a](notes/a.md) <me@a.md> [`src/x.ts`](src)";
    assert_eq!(findings_for(valid), NO_FINDINGS);
}

#[test]
fn imports() {
    for text in [
        "@gone.md",
        "- @guides/gone.md",
        "Follow @docs/gone.md.",
        "Mind @src/gone.ts too.",
    ] {
        assert_eq!(
            findings_for(text),
            ["error broken-import AGENTS.md:1"],
            "{text}"
        );
    }
    let prose = "Ask @alice or me@gone.md about @types/node, @/mocks/a.ts, @~/utils, @pytest.fixture, \
        @scope/kit/README.md and `@gone.md`.\n@AGENTS.local.md\n@notes/mine.md";
    assert_eq!(findings_for(prose), NO_FINDINGS);
}

#[test]
fn an_import_is_relative_to_its_file() {
    assert_findings(
        &[("api/CLAUDE.md", "@docs/a.md"), ("docs/a.md", "A.")],
        &["error broken-import api/CLAUDE.md:1"],
    );
}

#[test]
fn a_skill_is_checked_only_for_its_own_files() {
    let skill = "---\nname: a\ndescription: b\n---\nEdit `src/gone.ts`.\nRun `scripts/gone.py`.\n[a](gone.md)";
    assert_findings(
        &[
            ("src/a.ts", ""),
            (".claude/skills/a/scripts/b.py", ""),
            (".claude/skills/a/SKILL.md", skill),
        ],
        &[
            "warning stale-path .claude/skills/a/SKILL.md:6",
            "warning broken-link .claude/skills/a/SKILL.md:7",
        ],
    );
}

#[test]
fn reaching_the_limit_on_unresolved_paths_is_reported() {
    assert_eq!(
        findings_for(&"`a/b`\n".repeat(5100)),
        ["warning unreadable AGENTS.md:5001"]
    );
}
