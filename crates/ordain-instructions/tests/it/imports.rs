//! `@path`.

use crate::support::{NONE, Summary, advance, first, repo, session};

#[test]
fn an_import_follows_its_importer_once() {
    let files = repo(&[
        (
            "AGENTS.md",
            "See @docs/one.md, then **@two.md**.\n@docs/one.md#again\n@sp\\ ace.md",
        ),
        ("AGENTS.local.md", "@two.md"),
        ("docs/one.md", "@../AGENTS.md @deep.md"),
        ("docs/deep.md", "deep"),
        ("two.md", "two"),
        ("sp ace.md", "space"),
    ]);
    let order = [
        "AGENTS.md",
        "docs/one.md",
        "docs/deep.md",
        "two.md",
        "sp ace.md",
        "AGENTS.local.md",
    ];
    assert_eq!(
        first(&files).changes(),
        order.map(|path| format!("Set {path}"))
    );
}

#[test]
fn code_comments_addresses_and_words_that_name_no_file_are_prose() {
    let text = "`@x.md`\n\n```\n@x.md\n```\n\n    @x.md\n\n<!-- @x.md -->\n\nme@x.md, ask @alice, use @types/node in @docs";
    let step = first(&repo(&[
        ("AGENTS.md", text),
        ("x.md", "x"),
        ("docs/y.md", "y"),
    ]));
    assert_eq!(step.changes(), ["Set AGENTS.md"]);
    assert_eq!(step.problems(), NONE);
}

#[test]
fn imports_stop_four_deep_and_say_so() {
    let mut files = repo(&[("AGENTS.md", "@1.md")]);
    for number in 1..=6 {
        files.write(format!("/repo/{number}.md"), format!("@{}.md", number + 1));
    }
    let step = first(&files);
    assert_eq!(step.changes().last().unwrap(), "Set 4.md");
    assert_eq!(step.problems(), ["import-too-deep 4.md"]);
}

#[test]
fn an_import_is_followed_through_its_life() {
    let mut files = repo(&[("AGENTS.md", "@style.md")]);
    let mut session = session(&files);
    advance(&mut session, &files);
    assert_eq!(
        advance(&mut session, files.write("/repo/style.md", "tabs")).changes(),
        ["Set style.md"]
    );
    assert_eq!(
        advance(&mut session, files.write("/repo/style.md", "spaces")).changes(),
        ["Replace style.md"]
    );
    let step = advance(&mut session, files.write("/repo/AGENTS.md", "none"));
    assert_eq!(step.changes(), ["Remove style.md", "Replace AGENTS.md"]);
}

#[test]
fn a_linked_file_imports_from_where_it_really_is() {
    let mut files = repo(&[
        ("docs/rules.md", "@more.md"),
        ("docs/more.md", "right"),
        ("more.md", "wrong"),
    ]);
    assert_eq!(
        first(files.link("/repo/AGENTS.md", "docs/rules.md")).changes(),
        ["Set AGENTS.md", "Set docs/more.md"]
    );
}
